"""Constrained optimisation of the set-points at an operating point, and its verdict."""
