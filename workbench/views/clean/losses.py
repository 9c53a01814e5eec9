"""Summaries and tables of the rows and readings that cleaning removed."""

from collections import Counter

from workbench.core.text import FixedPrecision, format_count, format_list, format_number
from workbench.data.cleaning import CleanedData, MaskReason
from workbench.data.tags import Tags
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.views.blocks import Cell, Table
from workbench.views.clean.lags import get_lag_unit

#: Above this fraction of rows lost, the summary names the tag with most losses.
LARGE_LOSS_FRACTION = 0.1
VALID_MIN_COLUMN, VALID_MAX_COLUMN = 2, 3


def format_summary(snapshot: Snapshot) -> str:
    """Describe the rows kept, the largest loss, the repairs and the lag shifts."""
    cleaned = snapshot[CLEAN]
    row_count, lost_count = len(cleaned.values), sum(loss.row_count for loss in cleaned.losses)
    text = f"All {row_count:,} rows are valid."
    if lost_count:
        largest_loss = max(cleaned.losses, key=lambda loss: loss.row_count)
        valid_percent = 100 * min(1 - lost_count / row_count, 0.999)  # Never rounded up to 100.
        text = (
            f"{row_count - lost_count:,} of {row_count:,} rows ({valid_percent:.1f} %) are valid "
            f'in every tag. The greatest loss is "{largest_loss.reason.label}", with '
            f"{format_count(largest_loss.row_count, 'row')}"
        )
        name, cell_count = Counter(largest_loss.masked).most_common(1)[0]
        is_dominant = lost_count > LARGE_LOSS_FRACTION * row_count and 2 * cell_count > sum(
            largest_loss.masked.values()
        )
        text += f", mostly in {name}." if is_dominant else "."
    if repaired := sum(sum(loss.repaired.values()) for loss in cleaned.losses):
        text += f" Clipped, filled or taken from other probes: {format_count(repaired, 'reading')}."
    shifts = [
        f"{name} by {format_number(lag.minutes, get_lag_unit(snapshot))}"
        for name, lag in cleaned.lags.items()
        if lag.minutes
    ]
    return text + (f" Shifted back for analyser lag: {format_list(shifts, 4)}." if shifts else "")


def count_masked_readings(cleaned: CleanedData) -> Counter[str]:
    """Count the readings that a rule masked or repaired, by tag."""
    counts: Counter[str] = Counter()
    for loss in cleaned.losses:
        if loss.reason not in (MaskReason.MISSING, MaskReason.LAG):
            counts += Counter(loss.masked) + Counter(loss.repaired)
    return counts


def build_rule_table(snapshot: Snapshot) -> Table:
    """Tabulate the rows and readings lost to each rule."""
    cleaned = snapshot[CLEAN]
    rows: list[list[Cell]] = []
    for loss in cleaned.losses:
        tags = [name for name, _ in (Counter(loss.masked) + Counter(loss.repaired)).most_common()]
        rows.append(
            [
                loss.reason.label,
                loss.row_count,
                FixedPrecision(100 * loss.row_count / len(cleaned.values), 2),
                sum(loss.masked.values()),
                sum(loss.repaired.values()),
                "All" if len(tags) == cleaned.values.shape[1] > 1 else format_list(tags, 3),
            ]
        )
    return Table(
        "Rows lost to each rule",
        ["Reason", "Rows lost", "%", "Readings masked", "Repaired", "Tags"],
        rows,
        "A row that lacks any tag counts once, under the first reason in this order. Repaired "
        "readings were clipped, filled or taken from other probes.",
    )


def build_tag_loss_table(snapshot: Snapshot, current_tags: Tags) -> Table:
    """Tabulate each tag's losses. `current_tags` may be newer than the result, during editing."""
    cleaned = snapshot[CLEAN]
    masked_counts = sum((Counter(loss.masked) for loss in cleaned.losses), Counter[str]())
    rows: list[list[Cell]] = [
        [
            name,
            current_tags[name].unit,
            current_tags[name].valid_min,
            current_tags[name].valid_max,
            FixedPrecision(100 - 100 * masked_counts[name] / len(cleaned.values), 2),
            *(loss.masked.get(name, 0) + loss.repaired.get(name, 0) for loss in cleaned.losses),
        ]
        for name in snapshot.recipe.tags.outputs + snapshot.recipe.tags.inputs
    ]
    reasons = [loss.reason.label for loss in cleaned.losses]
    header = ["Tag", "Unit", "Valid from", "Valid to", "Kept (%)", *reasons]
    return Table("Cleaning by tag", header, rows, workbook_only=True)


def build_exclusion_table(snapshot: Snapshot) -> Table:
    """Tabulate the manually excluded periods."""
    rows: list[list[Cell]] = [
        [exclusion.start, exclusion.end, format_list(exclusion.tags) or "All", exclusion.note]
        for exclusion in snapshot.recipe.clean.exclusions
    ]
    return Table("Excluded periods", ["From", "To", "Tags", "Note"], rows, "", len(rows) > 40)
