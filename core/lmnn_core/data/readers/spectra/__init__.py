"""Spectra as instruments save them. A file gives `Scan`s, and `stacking.py` makes one table of many."""
