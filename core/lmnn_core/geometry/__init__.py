"""Geometry finds the neighbours and the impostors of rows, exactly."""

# Counts of impostors take this off a squared radius. It is here since the window needs it without numba.
# Optima put many pairs exactly on the margin, and grids put many exactly on the perimeter.
MARGIN_TOLERANCE = 1e-6
