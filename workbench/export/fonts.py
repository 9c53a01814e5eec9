"""The fonts embedded in PDFs and charts, so that they look the same on every PC."""

from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.ft2font import FT2Font, LoadFlags

from workbench.core.files import get_bundled_directory
from workbench.views.typesetting import format_code_point, make_printable

_DEJAVU = Path(matplotlib.get_data_path(), "fonts", "ttf")
REGULAR, BOLD = _DEJAVU / "DejaVuSans.ttf", _DEJAVU / "DejaVuSans-Bold.ttf"
#: Chinese, Japanese and Korean. It has no bold.
CJK = get_bundled_directory("resources") / "fonts" / "wqy-microhei.ttc"


def split_font_runs(text: str, bold: bool = False) -> list[tuple[Path, str]]:
    """Split `text` into runs of one font file. A character in no font becomes its code point."""
    if text.isascii() and text.isprintable():
        return [(BOLD if bold else REGULAR, text)]
    characters = (_resolve_character(character, bold) for character in text)
    return [
        (font, "".join(replacement for _, replacement in run))
        for font, run in groupby(characters, lambda character: character[0])
    ]


@lru_cache(20_000)
def measure_width(text: str, bold: bool = False) -> float:
    """Return the width of one line of `text`, in multiples of the font size."""
    return sum(
        _get_advance(font, character)
        for font, run in split_font_runs(text, bold)
        for character in run
    )


def replace_missing_glyphs(text: str) -> str:
    """Return `text` with each character that no font has replaced by its code point."""
    return "".join(run for _, run in split_font_runs(make_printable(text)))


def fit_text(text: str, max_width: float, max_lines: int = 1, bold: bool = False) -> str:
    """Wrap `text` to `max_lines` lines of `max_width`, in multiples of the font size.

    If it is still too long, the middle of the last line is elided: tag names differ at the end.
    """
    lines: list[str] = []
    remainder = replace_missing_glyphs(text).replace("\n", " ")
    while measure_width(remainder, bold) > max_width and len(remainder) > 2:
        widths = np.array([measure_width(character, bold) for character in remainder])
        if len(lines) == max_lines - 1:
            head, tail = np.sum(np.cumsum([widths, widths[::-1]], 1) <= (max_width - 1) / 2, 1)
            remainder = f"{remainder[:head]}…{remainder[len(remainder) - tail :]}"
            break
        fit_count = max(int((widths.cumsum() <= max_width).sum()), 1)
        space_index = remainder.rfind(" ", 0, fit_count + 1)
        end = space_index if space_index > fit_count / 2 else fit_count
        lines.append(remainder[:end])
        remainder = remainder[end:].lstrip()
    return "\n".join([*lines, remainder]).rstrip("\n")


@cache
def _resolve_character(character: str, bold: bool) -> tuple[Path, str]:
    default_font = BOLD if bold else REGULAR
    if character == "\n":
        return default_font, character
    for font in (default_font, REGULAR, CJK):
        if character >= " " and _load_face(font).get_char_index(ord(character)):
            return font, character
    return default_font, format_code_point(character)


@cache
def _get_advance(font: Path, character: str) -> float:
    face = _load_face(font)
    glyph = face.load_glyph(face.get_char_index(ord(character)), LoadFlags.NO_HINTING)
    return glyph.linearHoriAdvance / 2**16 / 100


@cache
def _load_face(font: Path) -> FT2Font:
    face = FT2Font(str(font))
    face.set_size(100, 72)
    return face
