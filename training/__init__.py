"""Rebuilds the files in weights/. See docs/training.md."""
