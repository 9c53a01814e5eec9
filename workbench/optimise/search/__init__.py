"""General-purpose PSO and MMTLBO, vectorised with NumPy."""
