"""How work runs: compiled kernels, short vectors, threads and a child process."""
