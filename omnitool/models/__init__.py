"""Models: one adapter for each wire format."""
