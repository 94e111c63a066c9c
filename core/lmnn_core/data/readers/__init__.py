"""From a file to a `Table`: one module for each line of `formats.py`, and what they share."""
