"""Assembles the whole report: the summary page, the front matter and each step's section."""
