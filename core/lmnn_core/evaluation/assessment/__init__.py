"""The assessment: every row, label and column is judged by models that never saw it."""
