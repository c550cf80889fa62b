"""Desktops: a screen to read, and a pointer and keyboard to drive."""
