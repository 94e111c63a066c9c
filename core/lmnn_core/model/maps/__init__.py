"""Feature maps: fixed functions in front of the convex programme."""
