"""Messages that describe a monitored period."""

from collections.abc import Iterator

import numpy as np

from workbench.core.records import Array
from workbench.core.text import FixedPrecision, format_count, format_list, format_number
from workbench.monitor.action import Shortfall, list_limit_violations, list_worsened_targets
from workbench.monitor.delivery import RECENT_DAYS
from workbench.monitor.result import Departure
from workbench.monitor.revision import Revision
from workbench.views.monitor.view_model import MonitorView, format_day

#: Less than this fraction of uncovered hours is not worth a remark.
MAX_UNREMARKED_FRACTION = 0.01
#: A set-point that is assessed for less than this fraction of the covered hours is named.
MIN_ASSESSED_FRACTION = 0.5
MAX_LISTED_DEPARTURES = 10


def describe_revision(revision: Revision) -> str:
    """Identify `revision`, or say that it is a draft."""
    if not revision.number:
        return "The present curves, which have not been issued"
    author = f" by {revision.author}" * bool(revision.author)
    return f'Revision {revision.number}, "{revision.name}", issued on {revision.date}{author}'


def describe_period(view: MonitorView) -> str:
    """State the days and running hours that were checked."""
    days, hours = view.result.days, format_number(round(view.result.hours.sum()))
    return f"{format_day(days[0])} to {format_day(days[-1])}, {hours} running hours"


def describe_action(view: MonitorView) -> str:
    """Say in one sentence what to do."""
    action, revision = view.action, view.revision
    match action.kind:
        case "no running" if not len(view.result.days):
            return "There is no later running to check yet: add the next export."
        case "no running":
            return "There is nothing to check: the unit was off, or no row has valid readings."
        case "not covered":
            return (
                "Retune for this running: the plant never ran at the loads, or with the mills, "
                f"that the {revision.kind} {'cover' if revision.kind == 'curves' else 'covers'}."
            )
        case "retune":
            assert action.shortfall
            return (
                f"Retune: the plant has changed, and {_describe_shortfall(view, action.shortfall)}."
            )
        case "restore":
            first, *others = action.departures
            other_count = len({departure.setpoint for departure in others})
            more = f"; then restore {format_count(other_count, 'more set-point')}" * bool(others)
            return (
                f"Restore {first.setpoint} to its curve: it {_describe_start(first)}, and "
                f"{_describe_cost(view, first)}{more}."
            )
        case "limit":
            names = format_list(list_limit_violations(view.result))
            return f"Retune: the curves were followed, but {names} often passed its limit."
    if names := format_list(list_worsened_targets(view.result)):
        return f"Keep the curves, and watch {names}: the plant may be starting to change."
    if view.result.departures:
        return "Keep the curves: every set-point that left its curve is back on it."
    return "Keep the curves: no set-point has left them, and no change in the plant is shown."


def describe_adherence(view: MonitorView) -> str:
    """State the mean time on the curves, and how many set-points left them."""
    revision, departures = view.revision, view.result.departures
    adherence = view.adherence[np.isin(revision.setpoints, revision.issued_setpoints)]
    if not np.isfinite(adherence).any():
        return "No set-point has an issued curve and readings."
    summary = (
        f"On average, a set-point was on its curve for {100 * np.nanmean(adherence):.0f} % of the "
        "running time."
    )
    if not departures:
        return f"{summary} None of the {len(adherence)} left it for long."
    left, still_off = (
        {each.setpoint for each in group} for group in (departures, view.action.departures)
    )
    ending = f"{len(still_off)} had not come back" if still_off else "came back"
    return f"{summary} Of {len(adherence)} set-points, {len(left)} left it and {ending}."


def describe_delivery(view: MonitorView) -> str:
    """State in words what each target did, against what was promised."""
    sentences = []
    for name in view.revision.targets:
        delivery = view.result.deliveries[name]
        if not (delivered := delivery.delivered):
            continue
        size, promised = (_format_size(view, name, x) for x in (delivered.value, delivery.promised))
        measured = (
            f"{name} {'rose' if delivered.value > 0 else 'fell'} by {size}"
            if delivered.is_significant
            else f"A change in {name} is not proven"
        )
        direction = "rise" if delivery.promised > 0 else "fall"
        sentences.append(f"{measured}, against a promised {direction} of {promised}.")
    return " ".join(sentences) or "No target could be compared with the baseline."


def describe_money(view: MonitorView) -> str:
    """State what the promise was worth in the period, and what being off the curves cost."""
    result = view.result
    if (lost := view.compute_money(view.mean_changes, result.hours.sum())) is None:
        return "For figures in money, enter the fuel use and its price under Economics."
    promised = np.array([delivery.promised for delivery in result.deliveries.values()])
    cost = view.compute_money(promised, result.hours[result.is_covered].sum()) or 0
    return (
        f"At the prices under Economics, following the curves throughout should have "
        f"{'cost' if cost > 0 else 'saved'} {view.format_money(cost)} in this period. Being off "
        f"them {'saved' if lost < 0 else 'cost'} {view.format_money(lost)}."
    )


def list_findings(view: MonitorView) -> Iterator[str]:
    """Yield all but the action in sentences, for a console."""
    yield f"{describe_revision(view.revision)}. {describe_period(view)}."
    if not view.result.is_covered.any():
        return
    yield describe_adherence(view)
    for departure in view.result.departures[:MAX_LISTED_DEPARTURES]:
        end = "" if departure.is_ongoing else f", until {format_day(departure.end)}"
        cost = _describe_cost(view, departure)
        yield f"{departure.setpoint} {_describe_start(departure)}{end}. That {cost}."
    for name in view.revision.targets:
        delivery = view.result.deliveries[name]
        if delivery.delivered and delivery.plant_change:
            promised, delivered, margin, not_followed, plant_change = (
                format_number(view.format_change(name, value))
                for value in (
                    delivery.promised,
                    delivery.delivered.value,
                    delivery.delivered.margin,
                    delivery.not_followed,
                    delivery.plant_change.value,
                )
            )
            yield (
                f"{view.format_change_label(name)}: promised {promised}, delivered {delivered} "
                f"± {margin.lstrip('+')}; not followed {not_followed}, plant changed "
                f"{plant_change}."
            )
    yield from list_warnings(view)


def list_warnings(view: MonitorView) -> Iterator[str]:
    """Yield what qualifies the action: limits passed, a second finding, and gaps in the check."""
    result, revision, action = view.result, view.revision, view.action
    if not result.is_covered.any():
        return
    total_hours = result.hours.sum()
    for name in list_limit_violations(result):
        hours = result.hours_past_limit[name]
        yield (
            f"{name} was past its limit for {hours:,.0f} hours, {100 * hours / total_hours:.0f} % "
            "of the running time. Ask whether operators left a curve for that before restoring it."
            if action.kind == "restore"
            else f"{name} was past its limit for {hours:,.0f} hours."
        )
    if action.kind == "restore" and action.shortfall:
        yield f"The plant has changed too: {_describe_shortfall(view, action.shortfall)}."
    covered_hours = result.hours @ result.is_covered
    if (uncovered := 1 - covered_hours / total_hours) > MAX_UNREMARKED_FRACTION:
        yield (
            f"{100 * uncovered:.0f} % of the running time was at loads or with mills that were not "
            "tuned for. A move made only for that is not a departure."
        )
    assessed_hours = (result.hours * result.is_covered) @ np.isfinite(result.offsets)
    if unread := [
        name
        for name in revision.issued_setpoints
        if assessed_hours[revision.setpoints.index(name)] < MIN_ASSESSED_FRACTION * covered_hours
    ]:
        yield f"Hardly checked, as stopped or unread for most of the time: {format_list(unread)}."
    if result.unread_conditions:
        names = format_list(result.unread_conditions)
        yield f"The comparison is not at equal {names}: there are too few readings."
    if names := format_list(name for name, each in result.deliveries.items() if not each.delivered):
        yield (
            f"What was delivered in {names} is not measured. That needs 12 hours of readings in "
            "this period, 12 in an earlier baseline, and similar loads in both."
        )


def _format_size(view: MonitorView, name: str, change: float) -> str:
    decimals = view.format_change(name, change).decimals
    return format_number(FixedPrecision(abs(change), decimals), view.get_change_unit(name))


def _describe_start(departure: Departure) -> str:
    day = format_day(departure.start)
    return f"has been off since {day} or earlier" if departure.is_from_start else f"left on {day}"


def _describe_cost(view: MonitorView, departure: Departure) -> str:
    if departure.changes @ view.revision.objective_scales <= 0:
        return "has no predicted cost, but only the curve was checked against the limits"
    costs = _list_losses(view, departure.changes)
    if (money := view.compute_money(departure.changes, 24)) and money > 0:
        costs.append(f"{view.format_money(money)} a day")
    return f"is predicted to cost {format_list(costs) or 'little'}"


def _list_losses(view: MonitorView, changes: Array) -> list[str]:
    revision, losses = view.revision, []
    for name, loss in zip(revision.outputs, changes * revision.worsening_signs, strict=True):
        if name in revision.targets and round(loss, view.format_change(name, loss).decimals) > 0:
            losses.append(f"{_format_size(view, name, loss)} of {name}")
    return losses


def _describe_shortfall(view: MonitorView, shortfall: Shortfall) -> str:
    name, change = shortfall.target, shortfall.change
    decimals = view.format_change(name, change.value).decimals
    size, low, high = (
        FixedPrecision(abs(change.value) + sign * change.margin, decimals) for sign in (0, -1, 1)
    )
    period = f"over the last {RECENT_DAYS} days " * shortfall.is_recent
    return (
        f"{period}{name} is {format_number(size, view.get_change_unit(name))} "
        f"({format_number(low)} to {format_number(high)}) worse than its set-points explain"
    )
