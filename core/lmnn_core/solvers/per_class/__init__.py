"""One metric for each class."""
