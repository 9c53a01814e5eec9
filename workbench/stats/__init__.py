"""Statistical building blocks on NumPy arrays, with no knowledge of plants or studies."""
