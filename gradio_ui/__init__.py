"""The browser UI. It draws runs and holds no agent logic."""
