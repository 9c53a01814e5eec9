"""The tables and warnings that the import preview displays."""

from contextlib import suppress

from workbench.core.errors import WorkbenchError
from workbench.core.text import FixedPrecision, format_label, format_list
from workbench.data.derived import find_source_tags
from workbench.data.plant_data import PlantData
from workbench.data.timeline import has_timestamps
from workbench.project.snapshot import Snapshot
from workbench.views.blocks import Cell, Table

MAX_PREVIEW_ROWS, MAX_PREVIEW_COLUMNS = 40, 40


def build_head_tail_table(data: PlantData) -> Table:
    """Tabulate the first and last rows of `data`, where parsing errors are most visible."""
    values, half = data.values.iloc[:, :MAX_PREVIEW_COLUMNS], MAX_PREVIEW_ROWS // 2
    row_indices = sorted(
        {*range(min(half, len(values))), *range(max(len(values) - half, 0), len(values))}
    )
    shown, is_time_series = values.iloc[row_indices], has_timestamps(values.index)
    rows: list[list[Cell]] = [
        [
            f"{label:%d %b %Y %H:%M:%S}" if is_time_series else label + 1,
            *map(_keep_all_decimals, readings),
        ]
        for label, readings in zip(shown.index, shown.to_numpy().tolist(), strict=True)
    ]
    header = [format_label(name, data.units.get(name, "")) for name in values.columns]
    title = f"The first and last {half} rows" if len(row_indices) < len(values) else "All the rows"
    column_note = (
        f" of the first {MAX_PREVIEW_COLUMNS} tags"
        if data.values.shape[1] > MAX_PREVIEW_COLUMNS
        else ""
    )
    return Table(title + column_note, ["Time" if is_time_series else "Row", *header], rows)


def _keep_all_decimals(reading: float) -> float:
    """Avoid rounding: 1018.7 shown as "1,019" would look like a misread decimal mark."""
    return (
        FixedPrecision(reading, len(f"{reading:.6f}".rstrip("0").partition(".")[2]))
        if abs(reading) >= 1e-3
        else reading
    )


def build_raw_table(name: str, rows: list[list[str]]) -> Table:
    """Tabulate unparsed `rows`, numbering rows and columns from 1 as the format options do."""
    width = min(max(map(len, rows), default=0), MAX_PREVIEW_COLUMNS)
    padded = ([*row, *[""] * width][:width] for row in rows[:MAX_PREVIEW_ROWS])
    cells: list[list[Cell]] = [[row_number, *row] for row_number, row in enumerate(padded, 1)]
    return Table(name, ["Row", *map(str, range(1, width + 1))], cells)


def describe_incompatibilities(snapshot: Snapshot, data: PlantData) -> list[str]:
    """Return warnings about tags that `snapshot` uses and `data` lacks."""
    used: list[str] = []
    with suppress(WorkbenchError):  # A broken formula is for the Derived panel to explain.
        used = find_source_tags(snapshot.recipe.derived, snapshot.recipe.tags.used)
    old, new = snapshot.data, data.statistics
    is_extension = data.sources[: len(old.sources)] == old.sources and len(data.values) > len(
        old.values
    )
    tags_by_warning = {
        "The added rows have no readings of these tags, which the study uses": [
            name
            for name in used
            if is_extension
            and name in old.statistics
            and new[name].count == old.statistics[name].count
        ],
        "The study uses tags that are not here": [name for name in used if name not in new],
    }
    return [
        f"{warning}: {format_list(names)}." for warning, names in tags_by_warning.items() if names
    ]
