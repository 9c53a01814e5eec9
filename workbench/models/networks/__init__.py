"""Single-hidden-layer networks: IDELM, AELM and the linear model."""
