"""What the window shows and would save, and the work that changes it."""
