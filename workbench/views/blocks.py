"""The block types of a report. Panels show the same tables and charts, so each is built once.

All text is plain: the renderer escapes it.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from numbers import Real
from typing import TYPE_CHECKING

from workbench.core.text import FixedPrecision, format_number
from workbench.views.charts import Chart

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Use `core.text.FixedPrecision` where four significant figures will not do.
Cell = str | float | datetime | None


class ChangedValue(FixedPrecision):
    """A number that is highlighted, and shown after a `marker` that survives a monochrome print."""

    marker: str

    def __new__(cls, value: float, decimals: int, marker: str) -> ChangedValue:
        self = float.__new__(cls, value)
        self.decimals, self.signed, self.marker = decimals, False, marker
        return self


@dataclass(frozen=True)
class Title:
    """A report's title, over its `lines` and beside its logo."""

    text: str
    lines: Sequence[str] = ()
    #: A PNG.
    logo: bytes = b""


@dataclass(frozen=True)
class Heading:
    """A section heading; `level` 1 is listed in the contents."""

    text: str
    level: int = 1
    starts_page: bool = False


@dataclass(frozen=True)
class Text:
    """A paragraph."""

    text: str
    #: Boxed, for what the reader must not miss.
    notice: bool = False
    small: bool = False


@dataclass(frozen=True)
class Table:
    """Rows of cells under a header, with an optional note below."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    #: Too long or wide for a page: only the workbook has it.
    workbook_only: bool = False
    #: A printed form, with empty cells to fill in. In a workbook, a row of None is a heading.
    is_form: bool = False
    #: An extract of a table that the workbook has whole.
    page_only: bool = False
    #: Its rows are closely spaced, to fit one page.
    is_compact: bool = False

    @property
    def numeric_columns(self) -> set[int]:
        """The indices of the columns that hold numbers, which align right."""
        rows = self.rows[:500]
        return {index for row in rows for index, cell in enumerate(row) if isinstance(cell, Real)}


@dataclass(frozen=True)
class ChartGrid:
    """Charts side by side, wrapping onto further rows."""

    charts: Sequence[Chart]
    columns: int = 2


@dataclass(frozen=True)
class CustomFigure:
    """What no `Chart` can express, drawn by a callback on a page-wide matplotlib figure."""

    draw: Callable[[Figure], None]
    #: Height over width.
    aspect_ratio: float = 0.6


@dataclass(frozen=True)
class SinglePage:
    """Blocks that have a page to themselves. A leading level-1 heading is in the contents."""

    blocks: Sequence[Block]


@dataclass(frozen=True)
class TableOfContents:
    """A list of the level-1 headings that follow, if there are enough of them."""


Block = (
    Title | Heading | Text | Table | Chart | ChartGrid | CustomFigure | SinglePage | TableOfContents
)


def build_paragraphs(text: str) -> list[Text]:
    """Split a user's `text` into paragraphs at its empty lines."""
    return [Text(part.strip()) for part in re.split(r"\n\s*\n", text) if part.strip()]


def format_cell(cell: Cell) -> str:
    """Return `cell` as display text: empty for None, and a dash for NaN or NaT."""
    if cell is None or isinstance(cell, str):
        return cell or ""
    if isinstance(cell, ChangedValue):
        return f"{cell.marker} {format_number(cell)}"
    if cell != cell:  # NaN, or pandas' missing time.
        return "–"
    return f"{cell:%Y-%m-%d %H:%M}" if isinstance(cell, datetime) else format_number(cell)
