"""Puts Hebrew and Arabic in visual order for ReportLab, which draws every line left to right.

Word, Qt and matplotlib reorder and shape text themselves.
"""

import sys
from unicodedata import bidirectional

from arabic_reshaper import ArabicReshaper
from bidi import get_display

from workbench.export import fonts

_RIGHT_TO_LEFT_CLASSES = ("R", "AL")
#: The defaults would drop vowel marks, and use ligatures that the fonts lack.
_RESHAPER = ArabicReshaper({"delete_harakat": False, "ARABIC LIGATURE ALLAH": False})


def has_right_to_left(text: str) -> bool:
    """Return True if `text` has a letter that is written right to left."""
    return not text.isascii() and any(
        bidirectional(character) in _RIGHT_TO_LEFT_CLASSES for character in text
    )


def to_visual_order(text: str, max_width: float, bold: bool = False) -> str:
    """Join the Arabic letters of `text`, wrap it to `max_width` font sizes, and reorder each line.

    A paragraph has the direction of most of its letters, since an English sentence may start with
    a Hebrew name.
    """
    lines = []
    for paragraph in _RESHAPER.reshape(text).split("\n"):
        classes = list(map(bidirectional, paragraph))
        is_reversed = sum(map(classes.count, _RIGHT_TO_LEFT_CLASSES)) > classes.count("L")
        wrapped = fonts.fit_text(paragraph, max_width, sys.maxsize, bold)
        lines += [
            str(get_display(line, base_dir="R" if is_reversed else "L"))
            for line in wrapped.split("\n")
        ]
    return "\n".join(lines)
