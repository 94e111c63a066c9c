"""The report, as HTML and as PDF. Begin at `contents.py`."""
