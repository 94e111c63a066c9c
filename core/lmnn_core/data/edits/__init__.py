"""Corrections laid over a table, which is never changed. Begin at `laying.py`."""
