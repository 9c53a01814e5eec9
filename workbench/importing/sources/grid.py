"""The common representation of a file or sheet: uninterpreted cells, loaded in blocks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.core.records import Array

#: The maximum number of leading rows sampled to detect the header and the layout.
HEAD_ROWS = 600
#: Wide tables get a shorter sample, of about this many cells.
HEAD_CELLS = 6000
TAIL_ROWS = 30

Rows = list[list[str]]


@dataclass
class Block:
    """Consecutive rows, stored by column."""

    texts: list[pa.Array]
    #: By column, the cells that are already numbers (their `texts` are null); NaN elsewhere.
    numeric: dict[int, Array] = field(default_factory=dict)
    blank_line_count: int = 0
    #: Rows whose cells cannot be matched to the columns.
    malformed_rows: Sequence[int] = ()
    #: The (row, column) at which the file is truncated.
    truncated_cell: tuple[int, int] | None = None

    def __len__(self) -> int:
        return len(self.texts[0])

    def get_text(self, column: int) -> pa.Array:
        """Return the cells of `column` as strings, formatting those stored as numbers."""
        if column not in self.numeric:
            return self.texts[column]
        numbers = pa.array(self.numeric[column], from_pandas=True)
        is_integer = pc.and_(pc.equal(pc.floor(numbers), numbers), pc.less(pc.abs(numbers), 9e18))
        integers = pc.if_else(is_integer, numbers, None).cast(pa.int64(), safe=False)
        return pc.coalesce(integers.cast("string"), numbers.cast("string"), self.texts[column])

    def sample_non_empty(self, column: int, max_count: int) -> list[str]:
        """Return up to `max_count` non-blank cells of `column`, stripped."""
        numbers, texts = self.numeric.get(column), self.texts[column]
        cells = []
        if numbers is not None and len(rows := np.flatnonzero(~np.isnan(numbers))[:max_count]):
            cells = [f"{number:.15g}" for number in numbers[rows]]
        if texts.null_count < len(texts):
            texts = pc.utf8_trim_whitespace(texts)
            cells += texts.filter(pc.not_equal(texts, ""))[:max_count].to_pylist()
        return cells[:max_count]

    def slice_rows(self, start: int, stop: int | None = None) -> Block:
        """Return rows `start` to `stop`, without copying."""
        rows = slice(start, stop)
        numeric = {column: numbers[rows] for column, numbers in self.numeric.items()}
        return Block([text[rows] for text in self.texts], numeric)

    def to_rows(self) -> Rows:
        """Return the cells as a list of strings per row."""
        columns = (
            self.get_text(column).fill_null("").to_pylist() for column in range(len(self.texts))
        )
        return [list(row) for row in zip(*columns, strict=True)]


BlockLoader = Callable[[], Block]


@dataclass
class Grid:
    """One file or sheet. `head` and `tail` are samples; the blocks hold every row."""

    name: str
    head: Rows
    #: The last rows, if `head` does not include them.
    tail: Rows
    #: Maps (first row index, column count, decimal mark by numeric column) to a loader for each
    #: block. A source may use the marks to load those columns directly into `Block.numeric`.
    get_block_loaders: Callable[[int, int, dict[int, str]], Sequence[BlockLoader]]
    #: The format options given or detected so far.
    detected_format: dict[str, str] = field(default_factory=dict)
    #: The format options that the file format fixes. The user's options override them.
    declared_options: dict[str, Any] = field(default_factory=dict)
    #: Messages for the user about how the grid was derived from the file.
    notes: list[str] = field(default_factory=list)
    #: Keeps the temporary file that the blocks are loaded from alive.
    owner: object = None


def compute_head_length(width: int) -> int:
    """Return the number of rows to sample from a table of `width` columns."""
    return min(HEAD_ROWS, max(HEAD_CELLS // max(width, 1), 60))
