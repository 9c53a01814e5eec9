"""Splits text into lines and cells, and detects the separator."""

import csv
import re
from collections.abc import Iterator, Sequence
from statistics import mode

from workbench.importing.parsing.cell_types import TEXT, classify_cell

#: In order of preference when scores tie.
SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "aligned": "", "space": ""}
#: A quote that stays open for more lines than this is treated as unmatched.
MAX_CELL_LINES = 12


def split_lines(text: str) -> list[str]:
    """Split `text` at CR and LF only (unlike `splitlines`), keeping the line endings."""
    return re.findall(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+", text)


def tokenise_rows(lines: Sequence[str], separator: str) -> Iterator[tuple[list[str], int]]:
    """Yield each row's cells and the number of `lines` consumed; `separator` is a key name."""
    line_index = 0
    while line_index < len(lines):
        line, line_count = lines[line_index].rstrip("\r\n"), 1
        if separator == "aligned":
            cells = re.split(r"\s{2,}|\t", line.strip())
        elif separator == "space":
            cells = [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+', line)]
        elif '"' in line:
            cells, line_count = _tokenise_quoted_row(
                lines[line_index : line_index + MAX_CELL_LINES], SEPARATORS[separator]
            )
        else:
            cells = line.split(SEPARATORS[separator])
        line_index += line_count
        yield cells, line_index


def _tokenise_quoted_row(lines: Sequence[str], delimiter: str) -> tuple[list[str], int]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        line = lines[0].rstrip("\r\n")
        if line.count('"') % 2 or len(line) > csv.field_size_limit():
            return line.replace('"', "").split(delimiter), 1
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)), 1


def detect_separator(lines: Sequence[str]) -> str:
    """Return the name of the separator that makes most of `lines` numbers and timestamps."""
    non_blank = [line for line in lines if line.strip()]
    sample = non_blank[:: max(len(non_blank) // 40, 1)]

    def score_separator(separator: str) -> tuple[float, float]:
        rows = [cells for cells, _ in tokenise_rows(sample, separator)]
        split = [cells[:60] for cells in rows if len(cells) > 1]
        parsed_length = sum(
            len(cell) + 1 for row in split for cell in row if classify_cell(cell.strip()) != TEXT
        )
        parsed_fraction = parsed_length / max(
            sum(len(cell) + 1 for row in rows for cell in row[:60]), 1
        )
        if not SEPARATORS[separator]:  # Spaces also occur within timestamps and text.
            return parsed_fraction - (0.2 if separator == "space" else 0.1), 0
        # Reward any split, for tables that are mostly text.
        return round(parsed_fraction + 0.15 * len(split) / max(len(rows), 1), 1), len(split)

    best = max(SEPARATORS, key=score_separator)
    if best == "comma" and _is_single_column(non_blank):
        return "semicolon"
    return best


def _is_single_column(lines: Sequence[str]) -> bool:
    """Return True if `lines` are one headed column of numbers with decimal commas."""
    is_numeric = [bool(re.fullmatch(r"-?\d+(,\d+)?", line.strip())) for line in lines]
    return (
        any(is_numeric)
        and mode(is_numeric)
        and not is_numeric[0]
        and "," not in "".join(lines[: is_numeric.index(True)])
    )
