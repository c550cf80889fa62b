"""The one path by which actions reach a desktop."""
