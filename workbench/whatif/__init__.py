"""What-if studies: user-defined cases, evaluated on the effects model."""
