"""Distances between rows: neighbours, impostors and factors of a metric."""

# Optima put many pairs exactly on the margin, and grids put many exactly on the perimeter.
MARGIN_TOLERANCE = 1e-6
