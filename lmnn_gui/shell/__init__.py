"""These modules make the main window and its frame."""
