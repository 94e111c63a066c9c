"""The native solver works as docs/method.md describes. Begin at solver.py."""
