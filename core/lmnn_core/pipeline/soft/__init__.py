"""The soft vote, and what it learns from rows that the metric did not see."""
