"""Compare: every method on the same repeated splits."""
