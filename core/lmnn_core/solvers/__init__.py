"""The solvers minimise the LMNN loss, and certify how close they come. Begin at fitting.py."""
