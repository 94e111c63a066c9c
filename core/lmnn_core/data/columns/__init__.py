"""What the cells of a column mean, and which role the column has."""
