"""Trend charts of one tag before cleaning, with masks by reason, and after cleaning."""

from collections.abc import Iterator

import numpy as np

from workbench.core.records import Array
from workbench.core.text import format_number
from workbench.data.cleaning import MaskReason
from workbench.data.cleaning.series import expand_runs, find_runs
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.stats.sampling import sample_indices, subsample_evenly
from workbench.views import charts
from workbench.views.charts import (
    GREY,
    Axis,
    Chart,
    Mark,
    Points,
    Spans,
    build_index_axis,
)
from workbench.views.clean.lags import get_lag_unit

#: Palette indices, with extra colours for the rules that are off by default.
REASON_COLOURS: dict[MaskReason, int | str] = {
    MaskReason.EXCLUDED: 7,
    MaskReason.UNIT_OFF: 6,
    MaskReason.MISSING: GREY,
    MaskReason.SENTINEL: 3,
    MaskReason.CALIBRATION: 2,
    MaskReason.RANGE: 1,
    MaskReason.FROZEN: 4,
    MaskReason.SPIKE: 5,
    MaskReason.PROBE: "#44AA99",
    MaskReason.Z_SCORE: "#EE3377",
    MaskReason.ROBUST_Z_SCORE: "#AA4499",
    MaskReason.IQR: "#A6611A",
    MaskReason.UNSTEADY: "#6677DD",
    MaskReason.ANALYSER_FAULT: "#CC6677",
    MaskReason.DECIMAL_SLIP: "#8855DD",
    MaskReason.IMPOSSIBLE: "#BB5522",
}
#: These have no value worth drawing, or are few and long, so they are shaded.
SHADED_REASONS = (MaskReason.EXCLUDED, MaskReason.UNIT_OFF, MaskReason.MISSING, MaskReason.SENTINEL)
#: More than these are slow to draw, and cannot be told apart.
MAX_SPANS, MAX_POINTS = 200, 1200


def get_reason_codes(snapshot: Snapshot, name: str) -> Array:
    """Return the `MaskReason` code of each reading of tag `name`."""
    reasons = snapshot[CLEAN].reasons
    assert reasons is not None
    return reasons[name].to_numpy()


def get_raw_values(snapshot: Snapshot, name: str) -> Array:
    """Return tag `name` before cleaning, without error codes, which would dominate the Y axis."""
    calculated = snapshot[CLEAN].calculated
    table = calculated if calculated is not None and name in calculated else snapshot.data.values
    values = table[name].to_numpy()
    return np.where(
        (get_reason_codes(snapshot, name) == MaskReason.SENTINEL) | np.isinf(values), np.nan, values
    )


def build_raw_trend_chart(snapshot: Snapshot, name: str) -> Chart:
    """Plot tag `name` before cleaning, with each mask in the colour of its reason."""
    axis, x = build_index_axis(snapshot.data.values.index)
    y, reasons = get_raw_values(snapshot, name), get_reason_codes(snapshot, name)
    marks: list[Mark] = [charts.build_trend_line(x, y, colour=GREY)]
    for code in np.flatnonzero(np.bincount(reasons[reasons > 0])):
        marks += _build_mask_marks(MaskReason(int(code)), x, y, reasons == code)
    label = snapshot.recipe.tags.format_label(name)
    return Chart(f"{name} before cleaning", axis, Axis(label), marks)


def build_cleaned_trend_chart(snapshot: Snapshot, name: str) -> Chart:
    """Plot tag `name` after cleaning and lag compensation."""
    cleaned = snapshot[CLEAN]
    axis, x = build_index_axis(cleaned.values.index)
    y, title = cleaned.values[name].to_numpy(), f"{name} after cleaning"
    if name in cleaned.lags and (shift := cleaned.lags[name].minutes):
        title += f", shifted back by {format_number(shift, get_lag_unit(snapshot))}"
    starts, ends = find_runs(np.isfinite(y))
    isolated_rows = _limit_point_count(starts[ends - starts == 1])  # A line cannot show these.
    marks = [charts.build_trend_line(x, y), Points(x[isolated_rows], y[isolated_rows], size=3)]
    return Chart(title, axis, Axis(snapshot.recipe.tags.format_label(name)), marks)


def _build_mask_marks(reason: MaskReason, x: Array, y: Array, flags: Array) -> Iterator[Mark]:
    label, colour = f"{reason.label} ({flags.sum():,})", REASON_COLOURS[reason]
    starts, ends = find_runs(flags)
    if reason in SHADED_REASONS:
        longest = np.argsort(starts - ends)[:MAX_SPANS]
        shown = np.union1d(longest, sample_indices(len(starts), MAX_SPANS))
        before, after = np.maximum(starts - 1, 0), np.minimum(ends, len(x) - 1)
        edges = np.column_stack([x[before] + x[starts], x[ends - 1] + x[after]])[shown] / 2
        yield Spans(edges.tolist(), label=label, colour=colour)
        return
    # Points are visible at any zoom. Above `MAX_POINTS`, a line is drawn instead.
    if flags.sum() > MAX_POINTS:
        yield charts.build_trend_line(x, np.where(flags, y, np.nan), colour=colour)
        rows = _limit_point_count(starts[ends - starts == 1])
    else:
        rows = expand_runs(starts, ends)
    yield Points(x[rows], y[rows], label=label, colour=colour)


def _limit_point_count(rows: Array) -> Array:
    return subsample_evenly(rows, MAX_POINTS)
