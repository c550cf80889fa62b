"""The Windows 11 virtual machine: its manager, and the helper that runs inside a guest."""
