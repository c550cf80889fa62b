"""Runs: their steps, and the folder that holds them."""
