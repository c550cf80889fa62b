"""The providers' own computer-use tools, turned into our actions."""
