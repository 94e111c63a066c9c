"""From a file to a `Dataset`. Begin at `reading_steps.py`."""
