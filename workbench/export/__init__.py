"""Writes the blocks of `views` as PDF, Word, Excel and CSV files."""
