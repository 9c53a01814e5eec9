"""Issued curves, and the check of later running against them. docs/monitor.md states the method.

`issuing.py` freezes a `Revision`. `check.py` reads nothing but a revision and the later rows.
"""
