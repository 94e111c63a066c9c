"""The panels are made of these plot widgets."""
