"""The programme as the paper writes it, solved by cvxpy."""
