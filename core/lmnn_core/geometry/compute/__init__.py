"""Work runs in compiled kernels, with short vectors, on threads or in a child process."""
