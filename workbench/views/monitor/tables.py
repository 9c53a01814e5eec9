"""A monitored period, as tables."""

from itertools import pairwise

import numpy as np

from workbench.core.records import Array
from workbench.core.text import FixedPrecision, count_decimals, format_label, format_number
from workbench.monitor.result import CONFIDENCE, Estimate
from workbench.views.blocks import Cell, Table
from workbench.views.monitor.view_model import MonitorView, format_baseline, format_day

MAX_LOAD_BANDS = 5


def build_delivery_table(view: MonitorView) -> Table:
    """Tabulate each output's promised and delivered change, and the two reasons for a gap."""

    def build_cells(name: str, estimate: Estimate | None) -> list[Cell]:
        if not estimate:
            return [np.nan, "not measured"]
        low, high = (
            format_number(view.format_change(name, estimate.value + sign * estimate.margin))
            for sign in (-1, 1)
        )
        return [view.format_change(name, estimate.value), f"{low} to {high}"]

    rows: list[list[Cell]] = [
        [
            view.format_change_label(name),
            view.format_change(name, delivery.promised),
            *build_cells(name, delivery.delivered),
            view.format_change(name, delivery.not_followed),
            *build_cells(name, delivery.plant_change),
        ]
        for name, delivery in view.result.deliveries.items()
    ]
    interval = f"{CONFIDENCE:g} % interval"
    return Table(
        "Promised and delivered",
        [
            "Output",
            "Promised",
            "Delivered",
            interval,
            "Not followed",
            "Plant changed",
            "Its interval",
        ],
        rows,
        f"Changes at equal conditions from the baseline ({format_baseline(view.revision)}). The "
        "promise is restated for this period's loads. Delivered is the sum of the other three. A "
        "change in the plant whose interval includes zero is within its usual drift.",
    )


def build_departures_table(view: MonitorView, max_rows: int | None = None) -> Table:
    """Tabulate the departures, or the `max_rows` costliest, with what each costs."""
    revision, departures = view.revision, view.result.departures
    targets = {name: revision.outputs.index(name) for name in revision.targets}
    rows: list[list[Cell]] = []
    for departure in departures[:max_rows]:
        losses = departure.changes * revision.worsening_signs
        rows.append(
            [
                revision.tags.format_label(departure.setpoint),
                format_day(departure.start, True) + " or earlier" * departure.is_from_start,
                "Still off" if departure.is_ongoing else format_day(departure.end, True),
                FixedPrecision(departure.hours, 0),
                FixedPrecision(departure.offset, count_decimals(departure.offset, 2), signed=True),
                *(view.format_change(name, losses[index]) for name, index in targets.items()),
                *[view.compute_money(departure.changes, departure.hours)] * view.is_priced,
            ]
        )
    header = ["Set-point", "Left", "Back", "Hours", "Mean offset"]
    header += [view.format_change_label(name, "lost") for name in targets]
    header += [format_label("Cost", view.recipe.economics.currency)] * view.is_priced
    shown = f"The {len(rows)} costliest of {len(departures)}. " * (len(rows) < len(departures))
    return Table(
        "Departures from the curves",
        header,
        rows,
        f"{shown}Ranked by the targets' weights and the hours. A loss is the predicted mean while "
        "the set-point was off, and positive when worse"
        + ("; the cost is the total." if view.is_priced else "."),
    )


def build_setpoints_table(view: MonitorView) -> Table:
    """Tabulate each set-point's time on its curve, and the day on which it last left."""
    revision, issued = view.revision, set(view.revision.issued_setpoints)
    latest = {each.setpoint: each for each in sorted(view.result.departures, key=lambda d: d.start)}
    rows: list[list[Cell]] = []
    for index in view.ranked_setpoints:
        name = revision.setpoints[index]
        status = "" if name in issued else "No curve issued"
        if departure := latest.get(name):
            status = format_day(departure.start) + ", back" * (not departure.is_ongoing)
        rows.append([name, _to_percent(view.adherence[index]), status])
    return Table("", ["Set-point", "On curve (%)", "Left"], rows)


def build_adherence_table(view: MonitorView, max_rows: int | None = None) -> Table:
    """Tabulate each issued set-point's time on its curve, by shift and by load."""
    result, revision, starts = view.result, view.revision, view.recipe.monitor.shift_starts
    groups = [
        view.adherence[None],
        result.compute_adherence(result.label_shifts(starts), len(starts)),
    ]
    header = ["Set-point", "Band (±)", "All"]
    header += [f"{a:02}–{b:02} h" for a, b in zip(starts, [*starts[1:], starts[0]], strict=True)]
    if revision.kind == "curves":
        edges = _choose_load_edges(view)
        labels = np.searchsorted(edges[1:-1], result.loads, "right")
        groups.append(result.compute_adherence(labels, len(edges) - 1))
        unit = revision.tags[revision.load_tag].unit
        header += [
            f"{format_number(low)}–{format_number(high, unit)}" for low, high in pairwise(edges)
        ]
    adherence, issued = np.vstack(groups), set(revision.issued_setpoints)
    tolerances = revision.sets[np.bincount(result.set_indices).argmax()].tolerances
    rows: list[list[Cell]] = [
        [
            revision.tags.format_label(revision.setpoints[index]),
            FixedPrecision(tolerances[index], count_decimals(tolerances[index], 2)),
            *map(_to_percent, adherence[:, index]),
        ]
        for index in view.ranked_setpoints
        if revision.setpoints[index] in issued
    ]
    shown = f"The first {max_rows} of {len(rows)}. " if max_rows and len(rows) > max_rows else ""
    return Table(
        "Time on the curves by shift and load (%)",
        header,
        rows[:max_rows],
        f"{shown}A set-point is on its curve while it is within its band, which is half of the "
        "operators' usual bias before the issue.",
    )


def build_daily_table(view: MonitorView) -> Table:
    """Tabulate each day's losses and adherence."""
    daily, revision = view.result.to_daily_frame(), view.revision
    rows: list[list[Cell]] = [
        [
            f"{day['Time']:%Y-%m-%d}",
            *(view.format_change(name, day[f"{name} lost"]) for name in revision.targets),
            *(_to_percent(day[f"{name} adherence"]) for name in revision.setpoints),
        ]
        for day in daily.to_dict("records")
    ]
    header = ["Day", *(view.format_change_label(name, "lost") for name in revision.targets)]
    header += [f"{name} on curve (%)" for name in revision.setpoints]
    return Table("Monitor by day", header, rows, workbook_only=True)


def _choose_load_edges(view: MonitorView) -> Array:
    """Return the ends of up to `MAX_LOAD_BANDS` load bands, from among the breakpoints."""
    loads = np.unique(np.concatenate([issued_set.loads for issued_set in view.revision.sets]))
    return loads[np.unique(np.linspace(0, len(loads) - 1, MAX_LOAD_BANDS + 1).round().astype(int))]


def _to_percent(fraction: float) -> FixedPrecision:
    return FixedPrecision(100 * fraction, 0)
