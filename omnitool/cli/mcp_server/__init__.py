"""The MCP server. Its client is a model, so it is never taken for a person."""
