"""What a person hands to a run: files, and their own pointer and keys."""
