"""Parses every block of a grid into arrays, in parallel, according to a read plan."""

from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from workbench.core.errors import WorkbenchError
from workbench.core.mapreduce import map_blocks, split_rows
from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.importing.errors import MAX_COLUMNS, check_table_size
from workbench.importing.layouts.plan import ReadPlan
from workbench.importing.parsing.cell_types import EMPTY
from workbench.importing.parsing.keywords import normalise_label
from workbench.importing.parsing.numbers import StringTable, parse_numbers
from workbench.importing.parsing.timestamps import delimit_compact_dates, parse_timestamps
from workbench.importing.sources.grid import Block, BlockLoader, Grid

#: Bounds the distinct texts per file, so that their codes fit in 16 bits.
MAX_STATUS_TEXTS = 20_000
#: The cells sampled from each block, and in all, for a column that is empty in the first rows.
LATE_CELLS_PER_BLOCK, MAX_LATE_CELLS = 50, 500
MALFORMED_ROW, TRUNCATED = "in a row with too many or too few cells", "truncated"


@dataclass
class ParsedCells:
    """Every row of a grid, parsed. `values` and `text_codes` have shape (columns, rows)."""

    #: The grid column of each row of `values` and `text_codes`. Value columns come first.
    columns: list[int]
    values: Array
    #: For each NaN, the reason as a code in `status_texts`.
    text_codes: Array
    status_texts: StringTable
    #: By grid column: the output of `parse_timestamps`, and codes in `label_texts`.
    timestamp_fields: dict[int, Array] = field(default_factory=dict)
    label_codes: dict[int, Array] = field(default_factory=dict)
    label_texts: StringTable = field(default_factory=lambda: StringTable(4 * MAX_COLUMNS))
    blank_line_count: int = 0
    #: A sample of each column that has cells although the plan's sample of it had none.
    late_cells: dict[int, list[str]] = field(default_factory=dict)

    def get_index(self, column: int) -> int:
        """Return the index in `values` of the grid's `column`."""
        return self.columns.index(column)

    def factorise_column(self, index: int, rows: Array) -> tuple[Array, list[str]]:
        """Return the distinct cells of `values[index, rows]` as text, and each row's index."""
        values = self.values[index, rows]
        is_text = np.isnan(values)
        indices = np.empty(len(values), np.int64)
        indices[~is_text], numbers = pd.factorize(values[~is_text])
        text_indices, codes = pd.factorize(self.text_codes[index, rows][is_text])
        indices[is_text] = text_indices + len(numbers)
        texts = [self.status_texts.texts[code] for code in codes]
        return indices, [*(f"{number:.15g}" for number in numbers), *texts]

    def take_rows(self, rows: Array) -> ParsedCells:
        """Return a copy of the values and labels of `rows`."""
        return replace(
            self,
            values=self.values.take(rows, axis=1),
            text_codes=self.text_codes.take(rows, axis=1),
            timestamp_fields={},
            label_codes={column: codes[rows] for column, codes in self.label_codes.items()},
        )


def list_numeric_columns(plan: ReadPlan) -> list[int]:
    """Return the columns of `plan` to parse as numbers: values, qualities, time components."""
    component_columns = [
        column for time, _ in plan.groups if time for column in time.components.values()
    ]
    return list(
        dict.fromkeys([*plan.value_columns, *plan.quality_columns.values(), *component_columns])
    )


def parse_cells(
    grid: Grid, plan: ReadPlan, decimal_marks: list[str], progress: Progress
) -> ParsedCells:
    """Parse every row of `grid`, given `decimal_marks` for `list_numeric_columns(plan)`."""
    parser = _BlockParser(plan, decimal_marks)
    source_name, cells = grid.name, parser.cells
    marks_by_column = {
        column: mark
        for column, mark in zip(cells.columns, decimal_marks, strict=True)
        if column not in parser.text_columns
    }
    blocks = plan.get_block_loaders(grid, marks_by_column)
    row_count, first_block_rows, text_columns = 0, 0, []
    mark_flags = np.zeros((2, len(decimal_marks)), bool)
    for block_index, parsed in enumerate(map_blocks(parser.parse_block, blocks, progress)):
        end = row_count + parsed.values.shape[1]
        first_block_rows = first_block_rows if block_index else end
        check_table_size(source_name, end, len(decimal_marks))
        if end > cells.values.shape[1]:
            # Reserve capacity for the remaining blocks; untouched pages use no memory. The estimate
            # excludes the first block, which may be short.
            rows_per_block = (end - first_block_rows) / max(block_index, 1)
            capacity = end + int(1.1 * (len(blocks) - block_index - 1) * rows_per_block)
            _grow_arrays(cells, row_count, capacity, progress)
        cells.values[:, row_count:end] = parsed.values
        for indices, codes in parsed.text_cells:
            cells.text_codes[indices[0], row_count + indices[1]] = codes
        cells.blank_line_count += parsed.blank_line_count
        mark_flags |= parsed.mark_flags
        for column, sample in parsed.late_cells.items():
            cells.late_cells[column] = [*cells.late_cells.get(column, ()), *sample][:MAX_LATE_CELLS]
        text_columns.append((parsed.timestamp_fields, parsed.label_codes))
        row_count = end
    if (mixed := mark_flags.all(axis=0)).any():
        raise WorkbenchError(
            f'{source_name}: the column "{plan.get_heading(cells.columns[mixed.argmax()])}" has '
            "both decimal points and decimal commas, so numbers such as 1,234 in it are "
            "ambiguous. Export it again with one decimal mark."
        )
    cells.values, cells.text_codes = cells.values[:, :row_count], cells.text_codes[:, :row_count]
    cells.timestamp_fields = {
        index: np.hstack([fields[index] for fields, _ in text_columns])
        for index in parser.timestamp_sources
    }
    cells.label_codes = {
        index: np.hstack([codes[index] for _, codes in text_columns])
        for index in parser.label_columns
    }
    return cells


def _grow_arrays(cells: ParsedCells, row_count: int, capacity: int, progress: Progress) -> None:
    """Reallocate to `capacity` rows. Copies in parallel, since first writes cause page faults."""
    column_count = len(cells.columns)
    values = np.empty((column_count, capacity))
    codes = np.zeros((column_count, capacity), cells.text_codes.dtype)

    def copy_columns(columns: slice) -> None:
        progress.raise_if_cancelled()
        values[columns, :row_count] = cells.values[columns, :row_count]
        np.copyto(
            codes[columns, :row_count],
            cells.text_codes[columns, :row_count],
            where=cells.text_codes[columns, :row_count] > 0,
        )

    if row_count:
        list(map_blocks(copy_columns, split_rows(column_count, max(column_count // 32, 8))))
    cells.values, cells.text_codes = values, codes


@dataclass
class _ParsedBlock:
    values: Array
    #: Indices into `values`, with their text codes.
    text_cells: list[tuple[tuple[Array, Array], Array | int]]
    #: Shape (2, columns): has cells with the other decimal mark; has ambiguous cells.
    mark_flags: Array
    timestamp_fields: dict[int, Array]
    label_codes: dict[int, Array]
    blank_line_count: int
    late_cells: dict[int, list[str]] = field(default_factory=dict)


class _BlockParser:
    def __init__(self, plan: ReadPlan, decimal_marks: list[str]) -> None:
        self.plan = plan
        columns = list_numeric_columns(plan)
        empty = np.zeros((len(columns), 0))
        self.cells = ParsedCells(
            columns, empty, empty.astype(np.uint16), StringTable(MAX_STATUS_TEXTS)
        )
        self.fault_codes = {
            fault: self.cells.status_texts.intern_text(fault)
            for fault in (MALFORMED_ROW, TRUNCATED)
        }
        # Adjacent columns with the same mark are parsed as one array, which is much faster.
        self.mark_runs = [
            (mark, list(run))
            for mark, run in groupby(range(len(decimal_marks)), decimal_marks.__getitem__)
        ]
        times = [*(time for time, _ in plan.groups if time), *plan.unused_times[:1]]
        #: By first column: the columns joined into a timestamp, and whether it may be numeric.
        self.timestamp_sources = {
            time.time_of_day: ([time.time_of_day], False)
            for time in times
            if time.time_of_day is not None
        }
        self.timestamp_sources |= {
            time.date: ([time.date, *time.continuation], time.is_numeric or time.has_some_numeric)
            for time in times
            if time.date is not None
        }
        self.text_columns = {
            index for text_columns, _ in self.timestamp_sources.values() for index in text_columns
        }
        self.compact_date_columns = {time.date for time in times if time.is_compact}
        self.label_columns = {*plan.label_columns.values(), *plan.identifier_columns}
        self.text_columns |= self.label_columns

    def parse_block(self, load: BlockLoader) -> _ParsedBlock:
        """Parse the block that `load` returns."""
        block, columns = load(), self.cells.columns
        parsed = self._parse_numeric_columns(block)
        if (is_infinite := np.isinf(parsed.values)).any():
            self._invalidate_cells(
                parsed, np.nonzero(is_infinite), self.cells.status_texts.intern_text("inf")
            )
        if len(block.malformed_rows):
            column_indices, row_indices = np.meshgrid(range(len(columns)), block.malformed_rows)
            self._invalidate_cells(
                parsed,
                (column_indices.ravel(), row_indices.ravel()),
                self.fault_codes[MALFORMED_ROW],
            )
        if block.truncated_cell and block.truncated_cell[1] in columns:
            cell_index = np.array(
                [[columns.index(block.truncated_cell[1])], [block.truncated_cell[0]]]
            )
            self._invalidate_cells(parsed, tuple(cell_index), self.fault_codes[TRUNCATED])
        for index, (text_columns, allow_numeric) in self.timestamp_sources.items():
            text = block.get_text(index)
            if index in self.compact_date_columns:
                text = delimit_compact_dates(text)
            if text_columns[1:]:
                text = pc.binary_join_element_wise(*map(block.get_text, text_columns), " ")
            parsed.timestamp_fields[index] = parse_timestamps(
                text, allow_numeric or index in block.numeric
            )
        for index in self.label_columns:
            distinct = block.get_text(index).fill_null("").dictionary_encode()
            codes = [
                self.cells.label_texts.intern_text(normalise_label(text))
                for text in distinct.dictionary.to_pylist()
            ]
            parsed.label_codes[index] = np.array(codes, np.int32)[distinct.indices.to_numpy()]
        column_types = self.plan.region.column_types
        for column in range(len(block.texts)):
            is_unknown = column >= len(column_types) or column_types[column] == EMPTY
            if is_unknown and (sample := block.sample_non_empty(column, LATE_CELLS_PER_BLOCK)):
                parsed.late_cells[column] = sample
        return parsed

    def _parse_numeric_columns(self, block: Block) -> _ParsedBlock:
        columns, row_count = self.cells.columns, len(block)
        values, mark_flags = np.empty((len(columns), row_count)), np.zeros((2, len(columns)), bool)
        parsed = _ParsedBlock(values, [], mark_flags, {}, {}, block.blank_line_count)
        for mark, run in self.mark_runs:
            texts = [self._strip_unit_suffix(block, columns[index]) for index in run]
            if all(cells.null_count == row_count for cells in texts):
                for index in run:
                    values[index] = block.numeric.get(columns[index], np.nan)
                continue
            numbers = parse_numbers(pa.concat_arrays(texts), mark, self.cells.status_texts)
            values[run[0] : run[-1] + 1] = numbers.values.reshape(len(run), row_count)
            column_indices, row_indices = np.divmod(numbers.text_indices, row_count)
            parsed.text_cells.append(((column_indices + run[0], row_indices), numbers.text_codes))
            mark_flags[0, numbers.other_mark_indices // row_count + run[0]] = True
            mark_flags[1, numbers.ambiguous_indices // row_count + run[0]] = True
            for index in run:
                if (stored := block.numeric.get(columns[index])) is not None:
                    np.copyto(values[index], stored, where=~np.isnan(stored))
        return parsed

    def _strip_unit_suffix(self, block: Block, column: int) -> pa.Array:
        if suffix := self.plan.unit_suffixes.get(column):
            escaped_suffix = "".join(f"\\x{{{ord(letter):x}}}" for letter in suffix)
            return pc.replace_substring_regex(
                block.texts[column], rf"(\d) ?{escaped_suffix}\s*$", r"\1"
            )
        return block.texts[column]

    @staticmethod
    def _invalidate_cells(parsed: _ParsedBlock, indices: tuple[Array, ...], code: int) -> None:
        parsed.values[indices] = np.nan
        parsed.text_cells.append(((indices[0], indices[1]), code))
