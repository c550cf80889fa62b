"""The agent: prompts, deciding, acting on the ledger, and the one loop."""
