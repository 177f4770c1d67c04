"""Scores from arrays: protocols, propagation, the threshold sweep, areas under curves and the bootstrap."""
