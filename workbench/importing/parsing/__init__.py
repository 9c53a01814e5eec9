"""Conversion of cell text to numbers, timestamps, units and keywords. Used by every stage."""
