"""The native solver, as docs/method.md describes it. Begin at solver.py."""
