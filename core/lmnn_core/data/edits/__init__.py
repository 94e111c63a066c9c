"""Corrections to a table, kept apart from the table as it was read. Begin at `edited_dataset.py`."""
