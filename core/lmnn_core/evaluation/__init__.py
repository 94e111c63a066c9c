"""Whether a metric helps: scores, repeated comparison and Auto."""
