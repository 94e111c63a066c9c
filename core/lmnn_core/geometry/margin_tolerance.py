"""What counts take off a squared radius. It has a file of its own since the window needs it without numba."""

# Optima put many pairs exactly on the margin, and grids put many exactly on the perimeter.
MARGIN_TOLERANCE = 1e-6
