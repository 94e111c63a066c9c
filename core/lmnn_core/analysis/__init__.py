"""What the panels and the report show of a run, computed without Qt."""
