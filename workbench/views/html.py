"""Renders a page as Qt rich text, for the preview."""

from html import escape

from workbench.views.blocks import Block, Heading, SinglePage, Table, Text, Title, format_cell
from workbench.views.typesetting import (
    ACCENT_COLOUR,
    MUTED_COLOUR,
    NOTICE_COLOUR,
    STRIPE_COLOUR,
    TEXT_COLOUR,
    typeset_prose,
)

#: The resource name under which the viewer must register the logo.
LOGO_RESOURCE = "logo"
_STYLE = f"""
    body {{ color: {TEXT_COLOUR}; }}
    h1, h3 {{ color: {ACCENT_COLOUR}; margin-top: 10px; margin-bottom: 3px; }}
    p {{ margin-top: 3px; margin-bottom: 3px; }}
    th {{ border-bottom: 1px solid {ACCENT_COLOUR}; }}
    th, td {{ padding-right: 8px; }}
    .faint {{ color: {MUTED_COLOUR}; }}
"""


def render_page(page: SinglePage) -> str:
    """Return `page` as HTML, with all its text escaped."""
    return f"<style>{_STYLE}</style><body>{''.join(map(_render_block, page.blocks))}</body>"


def _render_block(block: Block) -> str:
    """Return `block` as HTML. Charts are left out."""
    match block:
        case Title():
            lines = "".join(f'<p class="faint">{_escape_text(line)}</p>' for line in block.lines)
            logo = f'<td align="right"><img src="{LOGO_RESOURCE}"></td>' * bool(block.logo)
            return _render_table(
                f"<tr><td><h1>{_escape_text(block.text)}</h1>{lines}</td>{logo}</tr>", 0
            )
        case Heading():
            return f"<h3>{_escape_text(block.text)}</h3>"
        case Text(notice=True):
            return _render_table(
                f'<tr><td bgcolor="{NOTICE_COLOUR}">{_escape_text(block.text)}</td></tr>', 6
            )
        case Text():
            return f'<p class="{"faint" * block.small}">{_escape_text(block.text)}</p>'
        case Table():
            title = f"<p><b>{_escape_text(block.title)}</b></p>" * bool(block.title)
            return title + _render_figures(block)
    return ""


def _render_figures(block: Table) -> str:
    numeric, rows = block.numeric_columns, []
    for row_index, row in enumerate([block.header, *block.rows]):
        tag = "td" if row_index else "th"
        cells = "".join(
            f'<{tag} align="{"right" if column in numeric else "left"}">'
            f"{_escape_text(format_cell(cell))}</{tag}>"
            for column, cell in enumerate(row)
        )
        background = STRIPE_COLOUR if row_index and not row_index % 2 else "white"
        rows.append(f'<tr bgcolor="{background}">{cells}</tr>')
    note = _render_block(Text(block.note, small=True)) if block.note else ""
    return _render_table("".join(rows), 2) + note


def _render_table(rows: str, padding: int) -> str:
    return (
        f'<table width="99%" cellspacing="0" cellpadding="{padding}" '
        f'style="margin-top: 4px; border-collapse: collapse">{rows}</table>'
    )


def _escape_text(text: str) -> str:
    return escape(typeset_prose(text)).replace("\n", "<br>")
