"""Delimited text files, split at line ends into blocks that can be parsed in parallel."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice, pairwise
from pathlib import Path
from statistics import mode

import numpy as np
import pyarrow as pa
from pyarrow import csv

from workbench.core.errors import WorkbenchError
from workbench.core.files import translate_file_errors
from workbench.importing.errors import MAX_CELLS, MAX_LINE_BYTES, NoReadingsError, check_table_size
from workbench.importing.settings import FileFormat
from workbench.importing.sources.encoding import detect_encoding
from workbench.importing.sources.grid import (
    HEAD_ROWS,
    TAIL_ROWS,
    Block,
    BlockLoader,
    Grid,
    Rows,
    compute_head_length,
)
from workbench.importing.sources.ragged_rows import parse_ragged_rows
from workbench.importing.sources.tokeniser import (
    SEPARATORS,
    detect_separator,
    split_lines,
    tokenise_rows,
)

BLOCK_BYTES = 4 * 2**20
_DECIMAL_POINTS = {"point": ".", "comma": ","}


def open_text_grid(path: Path, size: int, options: FileFormat) -> Grid:
    """Open the text file at `path`, of `size` bytes, detecting what `options` leave unset."""
    with path.open("rb") as file:
        prefix = file.read(2**17)
        if prefix.count(b"\n") < 100:
            prefix += file.read(2 * MAX_LINE_BYTES)
        file.seek(max(size - 2**16, len(prefix)))
        encoding = options.encoding or detect_encoding(prefix + b"\n" + file.read().rstrip(b"\0"))
    # Preserve undecodable bytes, so that line lengths map back to byte offsets.
    errors = "surrogatepass" if "16" in encoding else "surrogateescape"
    aligned_prefix = prefix[: len(prefix) // 2 * 2] if "16" in encoding else prefix
    lines = split_lines(aligned_prefix.decode(encoding, errors))
    if any(len(line) > MAX_LINE_BYTES // len(" ".encode(encoding)) for line in lines):
        raise _make_long_line_error(path)
    if len(prefix) < size:
        lines.pop()
    _check_is_table(path, lines)
    original_lines, lines = lines, [_replace_surrogates(line) for line in lines[: 3 * HEAD_ROWS]]
    separator = options.separator or detect_separator(lines[:HEAD_ROWS])
    width = max(len(cells) for cells, _ in islice(tokenise_rows(lines, separator), 60))
    check_table_size(path.name, 1, width)
    head, line_counts = zip(
        *islice(tokenise_rows(lines, separator), compute_head_length(width)), strict=True
    )
    line_end = "\n" if any(line.endswith("\n") for line in lines) else "\r"
    text_file = _TextFile(path, size, encoding, separator, line_end.encode(encoding))

    # Counting lines is quick, and refuses an oversized table before memory is reserved for it.
    if size * (width - 1) * len(original_lines) > MAX_CELLS / 2 * len(prefix):
        line_count = text_file.count_lines()
        if line_count * (width - 1) > MAX_CELLS:  # One column may be the time.
            check_table_size(path.name, line_count, width)
    get_byte_ranges = cache(text_file.compute_byte_ranges)

    def get_block_loaders(first_row: int, width: int, marks: dict[int, str]) -> list[BlockLoader]:
        header_bytes = "".join(original_lines[: (0, *line_counts)[first_row]]).encode(
            encoding, errors
        )
        modal_width = mode([len(cells) for cells in head[first_row:] if any(cells)] or [width])
        return [
            partial(text_file.read_block, *byte_range, width, modal_width, marks)
            for byte_range in get_byte_ranges(len(header_bytes))
        ]

    tail = (
        text_file.read_tail() if line_counts[-1] < len(original_lines) or len(prefix) < size else []
    )
    detected_format = {"encoding": encoding, "separator": separator}
    return Grid(path.name, list(head), tail, get_block_loaders, detected_format)


def _make_long_line_error(path: Path) -> WorkbenchError:
    return WorkbenchError(
        f"{path.name} has a line over the limit of {MAX_LINE_BYTES >> 20} MB, so it is damaged or "
        "not a table. Export it again as CSV or Excel."
    )


def _replace_surrogates(line: str) -> str:
    return line.encode(errors="replace").decode().lstrip("\ufeff")


def _check_is_table(path: Path, lines: list[str]) -> None:
    prefix = "".join(lines[:200])[:8000].rstrip("\0\x1a")
    if not any(line.strip("\ufeff\0\r\n\t ") for line in lines):
        raise NoReadingsError(f"{path.name} is empty. Export it again.")
    if len(re.findall(r"[\0-\x08\x0e-\x19]", prefix)) > len(prefix) / 100 or prefix[:4] == "%PDF":
        raise WorkbenchError(
            f"{path.name} is a binary file, not a table. Export it as CSV, Excel or Parquet."
        )
    if re.match(r'\ufeff?\s*(<(\?xml|!doctype|html|table)|[\[{]\s*["{\[])', prefix, re.IGNORECASE):
        raise WorkbenchError(
            f"{path.name} is a web page, XML or JSON. Open it in Excel and save it as .xlsx, "
            "or export it as CSV."
        )


@dataclass
class _TextFile:
    path: Path
    size: int
    encoding: str
    separator: str
    line_end: bytes
    #: Cleared by the first failed float conversion, so that few blocks are tokenised twice.
    try_floats: bool = True

    def count_lines(self) -> int:
        """Count the line ends in the file."""
        starts = range(0, self.size, BLOCK_BYTES)
        return sum(self._read_bytes(i, i + BLOCK_BYTES).count(self.line_end) for i in starts)

    def compute_byte_ranges(self, start: int) -> list[tuple[int, int]]:
        """Split the file from byte `start` into ranges of about `BLOCK_BYTES` at line ends."""
        # The first block is small, because it is also sampled.
        boundaries, length = [start], BLOCK_BYTES // 16
        while boundaries[-1] < self.size:
            boundaries.append(self._find_next_line(boundaries[-1] + length))
            length = BLOCK_BYTES
        return list(pairwise(boundaries))

    def read_tail(self) -> Rows:
        """Return the cells of the last `TAIL_ROWS` lines."""
        start = self._find_next_line(max(self.size - 2**16, 0) // 2 * 2)
        lines = split_lines(self._read_bytes(start, self.size).decode(self.encoding, "replace"))
        return [cells for cells, _ in tokenise_rows(lines[-TAIL_ROWS:], self.separator)]

    def read_block(
        self, start: int, stop: int, width: int, modal_width: int, marks: dict[int, str]
    ) -> Block:
        """Read `width` or more columns from a byte range, with the fastest parser that accepts it.

        Most rows have `modal_width` cells. `marks` has the decimal mark of each numeric column.
        """
        content, line_start = self._read_bytes(start, stop), 0
        while line_start + MAX_LINE_BYTES < len(
            content.rstrip(b"\0") if stop == self.size else content
        ):
            line_start = content.rfind(self.line_end, line_start, line_start + MAX_LINE_BYTES) + 1
            if not line_start:
                raise _make_long_line_error(self.path)
        if "16" in self.encoding or not content.isascii():
            content = content.decode(self.encoding, "replace").replace("\ufeff", "").encode()
        if stop == self.size:
            content = content.rstrip(b"\0\x1a")
        is_unterminated = stop == self.size and not content.endswith((b"\n", b"\r"))
        if not is_unterminated:
            parse = partial(self._parse_regular, content, width, modal_width)
            if self.try_floats and len(distinct_marks := set(marks.values())) == 1:
                if block := parse(marks, *distinct_marks):
                    return block
                self.try_floats = False
            if block := parse():
                return block
        return parse_ragged_rows(
            self.path.name, content.decode(), self.separator, width, modal_width, is_unterminated
        )

    def _parse_regular(
        self,
        content: bytes,
        width: int,
        modal_width: int,
        float_columns: Collection[int] = (),
        decimal_mark: str = "point",
    ) -> Block | None:
        """Parse with pyarrow, or return `None` unless every row has `modal_width` cells.

        Also returns `None` if a cell in `float_columns` is neither empty nor a finite number.
        """
        has_quotes, delimiter = b'"' in content, SEPARATORS[self.separator]
        if not delimiter or (has_quotes and f'{delimiter} "'.encode() in content):
            return None
        types = {
            str(column): "float64" if column in float_columns else "string"
            for column in range(modal_width)
        }
        try:
            table = csv.read_csv(
                pa.BufferReader(content),
                csv.ReadOptions(
                    use_threads=False, block_size=MAX_LINE_BYTES, column_names=list(types)
                ),
                csv.ParseOptions(delimiter=delimiter, quote_char=has_quotes and '"'),
                csv.ConvertOptions(
                    column_types=types,
                    null_values=[""],
                    decimal_point=_DECIMAL_POINTS[decimal_mark],
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        arrays = [column.chunk(0) for column in table.combine_chunks().columns if len(column)]
        line_end = ord("\n" if b"\n" in self.line_end else "\r")
        line_count = int(np.count_nonzero(np.frombuffer(content, np.uint8) == line_end))
        blank_count = line_count - len(table)
        has_multiline_cell = (
            has_quotes
            and blank_count
            and blank_count != len(re.findall(rb"^\r*\n", content, re.MULTILINE))
        )
        if not arrays or has_multiline_cell:
            return None
        nulls = pa.nulls(len(table), pa.string())
        block = Block([nulls] * max(width, modal_width), {}, max(blank_count, 0))
        for column, cells in enumerate(arrays):
            if column in float_columns:
                block.numeric[column] = cells.to_numpy(zero_copy_only=False)
                # Cells such as "NaN" must remain text, to be counted by their spelling.
                if np.count_nonzero(~np.isfinite(block.numeric[column])) > cells.null_count:
                    return None
            else:
                block.texts[column] = cells
        return block

    def _read_bytes(self, start: int, stop: int) -> bytes:
        with translate_file_errors(self.path), self.path.open("rb") as file:
            file.seek(start)
            return file.read(stop - start)

    def _find_next_line(self, position: int) -> int:
        for length in (2**14, MAX_LINE_BYTES):
            window = self._read_bytes(position, position + length)
            for match in re.finditer(self.line_end, window):
                if match.start() % len(self.line_end) == 0:
                    return min(position + match.end(), self.size)
            if position + length >= self.size:
                return self.size
        raise _make_long_line_error(self.path)
