"""The manual's pages, and the examples on them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.S | re.M)


def find_code_blocks(page, *languages):
    return [
        code for language, code in FENCE.findall(page.read_text("utf-8")) if language in languages
    ]


def read_prose(page):
    return " ".join(FENCE.sub("", page.read_text("utf-8")).split())


def find_commands(page):
    """Each line of a shell block, and each command that is quoted in the text."""
    lines = [line for code in find_code_blocks(page, "", "sh") for line in code.splitlines()]
    quoted = re.findall(r"`((?:workbench(?:\.exe)?|python|pytest|pip) [^`]+)`", read_prose(page))
    return list(filter(None, (line.partition(" #")[0].strip() for line in lines + quoted)))
