"""The Python interface: scikit-learn estimators, and models of files."""
