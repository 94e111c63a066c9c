"""These modules hold what the window shows and would save, and run the work that changes it."""
