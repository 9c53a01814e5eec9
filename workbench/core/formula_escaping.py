"""Keeps users' text from being evaluated as a formula when a spreadsheet opens a CSV file."""

import re

#: Leading apostrophes are included, so that text that already has one also round-trips.
_FORMULA_START = re.compile(r"'*\s*[=+\-@]")


def resembles_formula(text: str) -> bool:
    """Return True if a spreadsheet could evaluate `text`."""
    return text.lstrip().startswith(("=", "+", "-", "@"))


def escape_formula(text: str) -> str:
    """Prefix `text` with an apostrophe if a spreadsheet could evaluate it."""
    return f"'{text}" if _FORMULA_START.match(text) else text


def unescape_formula(text: str) -> str:
    """Invert `escape_formula`."""
    return text.removeprefix("'") if _FORMULA_START.match(text) else text
