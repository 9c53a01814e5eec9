"""Benchmarks. Run one as `python benchmarks/NAME.py` or `-m benchmarks.NAME`."""
