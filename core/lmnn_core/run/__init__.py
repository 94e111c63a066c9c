"""One fit of a data set, from request to result."""
