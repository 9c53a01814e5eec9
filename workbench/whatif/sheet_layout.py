"""Locates the tags and the scenario names in a sheet of either orientation."""

from collections.abc import Container, Iterable
from itertools import zip_longest

from workbench.core.errors import WorkbenchError
from workbench.importing.parsing.keywords import normalise_label
from workbench.importing.parsing.numbers import is_number
from workbench.importing.sources.grid import Grid, Rows
from workbench.whatif.settings import NOTE_HEADINGS, normalise_name

#: A heading, and its (row label, cell) pairs.
Column = tuple[str, list[tuple[str, str]]]

NAME_HEADINGS = ("scenario", "scenarios", "case")


def select_scenario_sheet(grids: Iterable[Grid], tags: Container[str]) -> Grid | None:
    """Select the only one of `grids` with any of the normalised `tags`.

    Among several, select the one with most tags whose name contains "scenario".
    """
    scores = []
    for grid in grids:
        if count := len(
            {cell for row in _read_rows(grid) for cell in map(normalise_name, row) if cell in tags}
        ):
            scores.append(
                (count * ("scenario" in grid.detected_format.get("sheet", "").casefold()), grid)
            )
    max_score = max((score for score, _ in scores), default=0)
    best = [grid for score, grid in scores if score == max_score]
    if len(best) > 1:
        raise WorkbenchError(
            f"{best[0].name} and sheet {best[1].detected_format['sheet']} could both hold the "
            'scenarios. Put "Scenarios" in the name of only the one that does.'
        )
    return best[0] if best else None


def extract_columns(grid: Grid, tags: Container[str]) -> list[Column]:
    """Return the columns of `grid`, transposed if the normalised `tags` are in a row."""

    def count_tags(cells: list[str]) -> int:
        return len({normalise_name(cell) for cell in cells if normalise_name(cell) in tags})

    rows = [row for row in _read_rows(grid) if any(row)]
    columns = _transpose_cells(rows)
    tags_per_column, tags_per_row = (
        max(map(count_tags, lines), default=0) for lines in (columns, rows)
    )
    # A single tag is in both a row and a column, so its values decide the orientation.
    has_values_in_row = any(count_tags(row) and any(map(is_number, row)) for row in rows)
    if tags_per_row > tags_per_column or (tags_per_column == 1 and not has_values_in_row):
        columns = _transpose_cells(columns)
    labels = columns.pop(columns.index(max(columns, key=count_tags)))
    first_tag_row = next(
        index for index, label in enumerate(labels) if normalise_name(label) in tags
    )
    header_row = _find_header_row(labels, columns, first_tag_row)
    data_rows = [
        index
        for index in range(min(header_row + 1, first_tag_row), len(labels))
        if index != header_row
    ]
    return [
        (column[header_row], [(labels[index], column[index]) for index in data_rows])
        for column in columns
    ]


def _find_header_row(labels: list[str], columns: Rows, first_tag_row: int) -> int:
    """Return the row labelled as the names, or else the one with most text above the first tag."""

    def score_row(index: int) -> tuple[int, int, int]:
        cells = [column[index] for column in columns if column[index]]
        text_count = sum(not is_number(cell) for cell in cells) * (
            normalise_name(labels[index]) not in NOTE_HEADINGS
        )
        return text_count, len(cells), index if text_count else -index

    labelled_rows = [
        index
        for index, label in enumerate(labels)
        if normalise_name(label) in NAME_HEADINGS and score_row(index)[1]
    ]
    if not (rows := labelled_rows or range(first_tag_row)):
        raise WorkbenchError("the scenarios have no names. Put them before the first tag.")
    return max(rows, key=score_row)


def _read_rows(grid: Grid) -> Rows:
    rows = grid.head
    if grid.tail:
        blocks = [load() for load in grid.get_block_loaders(0, max(map(len, grid.head)), {})]
        if any(block.truncated_cell or len(block.malformed_rows) for block in blocks):
            raise WorkbenchError(f"{grid.name} has rows of unequal length. Save it as .xlsx.")
        rows = [row for block in blocks for row in block.to_rows()]
    # The apostrophe is what keeps Excel from running a name such as "+5 % air".
    return [[normalise_label(cell) for cell in row] for row in rows]


def _transpose_cells(lines: Rows) -> Rows:
    return [list(line) for line in zip_longest(*lines, fillvalue="")]
