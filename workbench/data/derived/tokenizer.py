"""The formula tokenizer, and the quoting of tag names."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from workbench.core.errors import WorkbenchError

KEYWORDS = ("and", "or", "not")
_IDENTIFIER_PATTERN = r"[^\W\d][\w.]*"
_TOKEN_PATTERN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    | (?P<word>{_IDENTIFIER_PATTERN})
    | (?P<tag>\[(?:[^\]]|\]\])*\] | "(?:[^"]|"")*" | '(?:[^']|'')*')
    | (?P<symbol>\*\*|[<>=!]=|<>|[-+*/^(),;<>=×÷−（），])
    | (?P<invalid>\S)""",
    re.VERBOSE,
)
#: Other spellings, from spreadsheets, typeset text and Chinese keyboards.
_SYMBOL_ALIASES = {"**": "^", "==": "=", "!=": "<>", ";": ",", "×": "*", "÷": "/", "−": "-"}
_SYMBOL_ALIASES |= {"（": "(", "）": ")", "，": ","}


class Token(NamedTuple):
    kind: str
    #: A tag name without its quotes, or a symbol in its canonical spelling.
    text: str
    start: int
    end: int


def tokenise_formula(formula: str) -> Iterator[Token]:
    """Yield the tokens of `formula`, ending with one of kind "end"."""
    for match in _TOKEN_PATTERN.finditer(formula):
        kind, text = str(match.lastgroup), match[0]
        if kind == "tag":
            text = text[1:-1].replace(text[-1] * 2, text[-1])
        elif kind == "symbol":
            text = _SYMBOL_ALIASES.get(text, text)
        elif text.lower() in KEYWORDS:
            kind, text = "symbol", text.lower()
        elif kind == "invalid":
            raise WorkbenchError(_describe_invalid_character(text, match.start() + 1))
        yield Token(kind, text, *match.span())
    yield Token("end", "", len(formula), len(formula))


def quote_tag_name(name: str) -> str:
    """Return the tag `name` as it is written in a formula."""
    if "]" in name:
        return '"' + name.replace('"', '""') + '"'
    return f"[{name}]"


def _describe_invalid_character(character: str, position: int) -> str:
    if character in "[\"'":
        closing = character.replace("[", "]")
        return f"The name that starts at character {position} is not closed. End it with {closing}."
    return (
        f'"{character}" at character {position} has no meaning in a formula. Remove it, or if '
        "it is part of a tag's name, put the whole name in square brackets."
    )
