"""The sandbox desktop: Xvnc and a few programs, confined by bubblewrap."""
