"""Training sets from run folders."""
