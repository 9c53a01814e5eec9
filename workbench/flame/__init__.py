"""A soft sensor on flame video: Gabor-GLCM texture, principal components and a GRU."""
