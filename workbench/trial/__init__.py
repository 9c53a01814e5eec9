"""Before/after comparison of a plant trial, adjusted to equal conditions."""
