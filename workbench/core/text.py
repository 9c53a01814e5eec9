"""Formatting and parsing of numbers and lists, and text normalisation."""

import math
import re
import unicodedata
from collections.abc import Iterable

from workbench.core.errors import WorkbenchError


def count_decimals(magnitude: float, digits: int = 4) -> int:
    """Return the decimal places that show `digits` significant figures at `magnitude`."""
    if not magnitude or not math.isfinite(magnitude):
        return 0
    return min(max(digits - 1 - math.floor(math.log10(abs(magnitude))), 0), 12)


class FixedPrecision(float):
    """A float that keeps its full value but is formatted with `decimals` decimal places."""

    decimals: int
    signed: bool

    def __new__(cls, value: float, decimals: int, signed: bool = False) -> FixedPrecision:
        self = super().__new__(cls, value)
        self.decimals, self.signed = decimals, signed
        return self


def get_display_decimals(value: float, digits: int = 4) -> int:
    """Return the decimal places of the finite `value`: its own, or those of `digits` figures."""
    if isinstance(value, FixedPrecision):
        return value.decimals
    return 0 if value == round(value) else count_decimals(value, digits)


def format_number(value: float, unit: str = "", digits: int = 4, signed: bool = False) -> str:
    """Format `value` to `digits` significant figures, with no exponent; a dash if not finite."""
    if not math.isfinite(value):
        return "–"
    decimals = get_display_decimals(value, digits)
    signed = signed or (isinstance(value, FixedPrecision) and value.signed)
    sign = "+" if signed and round(value, decimals) else ""
    return f"{value:{sign}z,.{decimals}f} {unit}".strip()


def parse_number(text: str) -> float:
    """Parse `text` with a decimal point or comma. Raises `WorkbenchError` if it is ambiguous."""
    text = text.strip().replace("−", "-")
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        raise WorkbenchError(
            f'"{text}" could be {text.replace(",", "")} or {text.replace(",", ".")}. '
            "Type one of those."
        )
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise WorkbenchError(f'"{text}" is not a number. Type one such as 12.5.')
    return value


def format_label(name: str, unit: str) -> str:
    """Return "`name` (`unit`)", or `name` if there is no unit."""
    return f"{name} ({unit})" if unit else name


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by `noun` in the singular or plural."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_list(names: Iterable[str], max_count: int = 6) -> str:
    """Join `names` as "A, B and C", truncated to `max_count` items."""
    items = list(names)
    if len(items) > max_count:
        items = [*items[: max_count - 1], f"{len(items) - max_count + 1} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def fold_text(text: str) -> str:
    """Return `text` without case or accents, for comparison."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text).casefold()
    unaccented = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return unicodedata.normalize("NFC", unaccented)
