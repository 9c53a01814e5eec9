"""Text summaries of an import, for `inspect`, the preview and the report."""

from collections import Counter
from collections.abc import Iterator

from workbench.core.text import format_count, format_number
from workbench.data.plant_data import ImportedSource, PlantData
from workbench.data.timeline import compute_sampling_interval, format_timestamp, has_timestamps
from workbench.importing.settings import FileFormat


def describe_import(data: PlantData) -> Iterator[str]:
    """Yield the lines that describe `data` as a whole, and then each source file."""
    yield f"{describe_extent(data)} {describe_missing(data)}"
    yield from data.notes
    previous_format = ""
    for source in data.sources:
        yield f"\n{source.name}: {describe_row_counts(source)}"
        format_text = describe_format(source)
        yield from (
            f"  {line}"
            for line in (*[format_text] * (format_text != previous_format), *source.notes)
        )
        previous_format = format_text


def describe_extent(data: PlantData) -> str:
    """Describe the size, period and sampling interval of `data`."""
    index = data.values.index
    size = f"{format_count(len(index), 'row')} of {format_count(data.values.shape[1], 'tag')}"
    if data.is_from_tests:
        return f"{format_count(len(index), 'logged test')}, and no history."
    if not has_timestamps(index):
        return f"{size}, with no timestamps."
    if index[0] == index[-1]:
        return f"{size}, at {format_timestamp(index, 0)}."
    interval = _format_interval(compute_sampling_interval(index[:20_000]))
    start, end = format_timestamp(index, 0), format_timestamp(index, -1)
    return f"{size}, from {start} to {end}, usually every {interval}."


def describe_missing(data: PlantData) -> str:
    """State how many cells of `data` have no reading."""
    cell_count = data.values.size
    missing_count = cell_count - sum(tag.count for tag in data.statistics.values())
    if not missing_count:
        return "Every cell has a reading."
    percentage = format_number(100 * missing_count / cell_count, "%", digits=2)
    return (
        f"{format_count(missing_count, 'cell')} ({percentage}) "
        f"{'has' if missing_count == 1 else 'have'} no reading."
    )


def format_option(source: ImportedSource, option: str) -> str:
    """Return the given or detected value of `option` for `source`; "" if it did not apply."""
    value = source.read_options.get(option, "")
    if value == "0" and option.endswith("_row"):
        return "none"
    return FileFormat.get_metadata()[option].choices.get(value, value)


def describe_format(source: ImportedSource) -> str:
    """List the format options with which `source` was read."""
    values = {
        declared.label: value
        for option, declared in FileFormat.get_metadata().items()
        if (value := format_option(source, option)) and (value != "none" or option == "header_row")
    }
    return "; ".join(f"{label}: {value}" for label, value in values.items()) + "."


def describe_row_counts(source: ImportedSource) -> str:
    """State how many rows of `source` were read, and how many were excluded for each reason."""
    read_count = source.row_count - sum(source.skipped_rows.values())
    excluded = "".join(f", {count:,} {reason}" for reason, count in source.skipped_rows.items())
    return f"{format_count(source.row_count, 'row')}: {read_count:,} read{excluded}."


def describe_bad_cells(data: PlantData) -> dict[str, str]:
    """Return, for each tag with missing values, their counts by cell text or reason."""
    counts_by_tag = {tag.casefold(): Counter[str]() for tag in data.statistics}
    for source in data.sources:
        for tag, reasons in source.invalid_cells.items():
            counts_by_tag.get(tag.casefold(), Counter()).update(reasons)
    descriptions = {}
    for tag, statistics in data.statistics.items():
        reasons = counts_by_tag[tag.casefold()]
        unexplained = len(data.values) - statistics.count - reasons.total()
        reasons["not recorded at that time" if data.sources else "empty"] = unexplained
        if ranked := (+reasons).most_common():
            descriptions[tag] = "; ".join(f"{count:,} × {reason}" for reason, count in ranked)
    return descriptions


def _format_interval(seconds: float) -> str:
    for unit_seconds, unit in ((86_400, "day"), (3600, "hour"), (60, "minute"), (0, "second")):
        if seconds >= unit_seconds:
            count = format_number(round(seconds / (unit_seconds or 1), 3))
            return unit if count == "1" else f"{count} {unit}s"
    raise AssertionError
