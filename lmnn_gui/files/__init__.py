"""These modules open, save, recover and export the user's work."""
