"""Splits, the one cross-validation, and the jobs that spread it over cores."""
