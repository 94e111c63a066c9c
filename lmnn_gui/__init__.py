"""This package is the LMNN Explorer window."""
