"""Infers each column's decimal mark from its cells."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.importing.errors import AmbiguousFormatError
from workbench.importing.parsing.numbers import AMBIGUOUS_NUMBER, NUMBER_PATTERNS, match_cells
from workbench.importing.parsing.string_buffers import build_string_array, get_string_buffers
from workbench.importing.sources.grid import Block, BlockLoader, Grid

DECIMAL_MARKS = ("point", "comma")


def infer_decimal_marks(
    grid: Grid,
    blocks: Sequence[BlockLoader],
    columns: Sequence[int],
    configured: str | None,
    hint: str | None,
    progress: Progress,
) -> tuple[list[str], str | None]:
    """Return the decimal mark of each of `columns`, and the file's mark if it is known.

    Columns without evidence take `configured`, the other columns' mark or `hint`, in that order.
    Raises `AmbiguousFormatError` if a cell such as 1,234 remains ambiguous.
    """
    evidence_counts = np.zeros((2, len(columns)), int)
    ambiguous_counts = np.zeros((2, len(columns)), int)
    hundreds_counts, example = np.zeros(len(columns), int), ""
    for block in _iterate_samples(blocks):
        progress.raise_if_cancelled()
        cells = pc.utf8_trim(pa.concat_arrays([block.texts[index] for index in columns]), " \t%")
        fits_point, fits_comma, is_ambiguous, has_point, is_hundreds = _match_patterns(
            cells,
            *(NUMBER_PATTERNS[mark] for mark in DECIMAL_MARKS),
            AMBIGUOUS_NUMBER,
            r".*\..*",
            "-?[1-9][0-9]{2}",
        )

        def count_by_column(flags: Array) -> Array:
            return flags.reshape(len(columns), -1).sum(axis=1)

        evidence_counts += [
            count_by_column(fits_point & ~fits_comma),
            count_by_column(fits_comma & ~fits_point),
        ]
        ambiguous_counts += [
            count_by_column(is_ambiguous & has_point),
            count_by_column(is_ambiguous & ~has_point),
        ]
        hundreds_counts += count_by_column(is_hundreds)
        if is_ambiguous.any():
            example = example or cells[int(is_ambiguous.argmax())].as_py()
        if evidence_counts.any():
            break
    has_evidence = evidence_counts.sum(axis=0) > 0
    evident_marks = [
        mark for mark, flags in zip(DECIMAL_MARKS, evidence_counts, strict=True) if flags.any()
    ]
    file_mark = configured or (evident_marks[0] if len(evident_marks) == 1 else None)
    if not file_mark and not evident_marks:
        file_mark = "point" if _is_point_decimal(grid, ambiguous_counts, hundreds_counts) else hint
    if not file_mark and ambiguous_counts[:, ~has_evidence].any():
        decimal = float(example.replace(",", "."))
        decimal_reading, thousands_reading = (
            DECIMAL_MARKS if "." in example else DECIMAL_MARKS[::-1]
        )
        raise AmbiguousFormatError(
            f"{grid.name}: {example} could be {decimal:g} or {decimal * 1000:.0f}, and nothing in "
            "the file shows which decimal mark it has.",
            "decimal",
            {
                decimal_reading: f"{example} is {decimal:g}",
                thousands_reading: f"{example} is {decimal * 1000:.0f}",
            },
        )
    file_mark = file_mark or (
        DECIMAL_MARKS[evidence_counts.sum(axis=1).argmax()] if evident_marks else None
    )
    marks = [DECIMAL_MARKS[index] for index in evidence_counts.argmax(axis=0)]
    return [
        mark if is_evident else file_mark or "point"
        for mark, is_evident in zip(marks, has_evidence, strict=True)
    ], file_mark


def _match_patterns(cells: pa.Array, *patterns: str) -> list[Array]:
    """Return a mask of `cells` per pattern. Mapping 2-9 to 1 leaves few distinct cells to match."""
    data, offsets = get_string_buffers(cells)
    ones = np.where(data - np.uint8(ord("1")) < 9, np.uint8(ord("1")), data)
    templates = build_string_array(ones, offsets).dictionary_encode()
    return [
        match_cells(templates.dictionary, pattern)[templates.indices.to_numpy()]
        for pattern in patterns
    ]


def _iterate_samples(blocks: Sequence[BlockLoader]) -> Iterator[Block]:
    """Yield a small sample, which usually suffices, and then the rest of the file."""
    for index, load in enumerate(blocks):
        block = load()
        sample_rows = 0 if index else max(20_000 // len(block.texts), 50)
        yield from (
            sample
            for sample in (block.slice_rows(0, sample_rows), block.slice_rows(sample_rows))
            if len(sample)
        )


def _is_point_decimal(grid: Grid, ambiguous_counts: Array, hundreds_counts: Array) -> bool:
    """Return True if 1.234 must be a decimal, in a file whose fractions all have three digits."""
    points, commas = ambiguous_counts > 0
    if not points.any():
        return False
    if grid.detected_format.get("separator") == "comma":
        return True
    if commas.any() or hundreds_counts[points].any():  # As in a column that runs 998, 1.003.
        return False
    continental = grid.detected_format.get("separator") == "semicolon" or any(
        cell[2:6:3] == ".." for cell in grid.head[-1]
    )
    # No plant has only tags that stay between a thousand and a million.
    return not continental or bool(points.all() and len(points) > 2)
