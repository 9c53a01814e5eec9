"""Exceptions that are shown to the user without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class WorkbenchError(Exception):
    """Invalid input. The message names the file, tag or setting, and the remedy."""


class Cancelled(Exception):
    """The user stopped the job."""


def format_suggestion(name: str, candidates: Iterable[str]) -> str:
    """Return a sentence that suggests the closest of `candidates` to `name`, if any is close."""
    by_folded_name = {candidate.casefold(): candidate for candidate in candidates}
    matches = get_close_matches(name.casefold(), by_folded_name, n=1)
    return f' Did you mean "{by_folded_name[matches[0]]}"?' if matches else ""
