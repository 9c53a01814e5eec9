"""Page colours and text normalisation, shared by every output format."""

import re
import unicodedata

#: The background of a `ChangedValue`.
CHANGED_COLOUR = "#FFE9A8"
NO_BREAK_SPACE = "\u00a0"
TEXT_COLOUR, ACCENT_COLOUR, MUTED_COLOUR, STRIPE_COLOUR, NOTICE_COLOUR = (
    "#1D2329",
    "#0B5C8F",
    "#5B6570",
    "#F2F5F8",
    "#FFF4D6",
)

#: Control characters have no glyph, and Word refuses a file that contains one.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_SPACE_BEFORE_UNIT = re.compile(
    r"(?<=\d) (?=[%‰°℃℉$€£¥₩]|[^\s/]{1,8}/\S"
    r"|(?:[kMGm]?(?:Wh?|Pa|J|g|V|Hz|bar)|[Nkcm]?m[²³23]?|pp[mb]v?|psi[ag]?|rpm|k?cal|deg\w*|[tKhs]"
    r"|(?:MM)?Btu|k?lb|(?:mm|in)(?:H[2₂]O|WC|Hg)|USD|EUR|GBP|CNY|RMB|KRW|JPY|INR|min"
    r"|percentage|points|(?:hour|day|month|year)s?)\b)"
)


def format_code_point(character: str) -> str:
    """Return `character` as its code point, such as "[U+001B]"."""
    return f"[U+{ord(character):04X}]"


def make_printable(text: str) -> str:
    """Normalise `text` to NFC, and replace control characters with their code points."""
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\t", " ")
    return _UNPRINTABLE.sub(lambda match: format_code_point(match[0]), text)


def typeset_prose(text: str) -> str:
    """Make `text` printable, with a no-break space between each number and its unit."""
    return _SPACE_BEFORE_UNIT.sub(NO_BREAK_SPACE, make_printable(text))


def measure_display_width(text: str) -> int:
    """Return the width of `text` in digit widths; an East Asian wide character counts as two."""
    if text.isascii():
        return len(text)
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)
