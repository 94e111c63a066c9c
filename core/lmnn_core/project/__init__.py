"""The .lmnn file."""
