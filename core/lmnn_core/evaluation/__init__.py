"""Whether a metric helps: scores and their statistics, the assessment, Compare and Auto."""
