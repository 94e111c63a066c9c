"""Several parts of the window share these widgets."""
