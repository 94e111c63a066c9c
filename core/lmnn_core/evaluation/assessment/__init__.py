"""Cross-fitting: every row is judged by a whole pipeline that never saw it."""
