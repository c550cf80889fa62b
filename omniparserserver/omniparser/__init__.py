"""Microsoft OmniParser's own weights, as an option. PyTorch is imported only when a model is loaded."""
