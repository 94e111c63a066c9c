"""From a table's values to the features of one fit. Begin at `preparation.py`."""
