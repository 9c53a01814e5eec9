"""Messages that describe the curves."""

from workbench.core.text import format_count, format_list, format_number
from workbench.curves.result import (
    NEW_VALUE_OUTCOMES,
    BreakpointOutcome,
    Curves,
    CurveSet,
    ExclusionReason,
    NoChangeReason,
)
from workbench.curves.violations import find_limit_violations
from workbench.data.timeline import format_timestamp
from workbench.project.snapshot import Snapshot
from workbench.project.steps.curves import CURVES, get_state_names
from workbench.views.optimise.recommendation import get_change_unit

OUTCOME_LABELS: dict[BreakpointOutcome, str] = {
    "gain": "New values",
    "restores": "Moved for a limit",
    "few hours": "Kept: too little data",
    "no gain": "Kept: gain not significant",
    "infeasible": "Kept: limit unmet",
}
EXCLUSION_LABELS: dict[ExclusionReason, str] = {
    "locked": "locked",
    "never moved": "untested",
    "off": "out of service",
    "switches": "sometimes shut off",
    "discrete": "on/off or a whole number",
    "follows": "depends on more than load",
    "tied": "tied to a set-point with no curve",
}
NO_CHANGE_MESSAGES: dict[NoChangeReason, str] = {
    "few hours": "no breakpoint has enough {time_unit} of data",
    "no free set-points": "no set-point is free to follow a new curve",
    "infeasible": "no curves within the set-points' limits keep the limits on the outputs",
    "no gain": "the data shows no significant gain from other curves",
}
#: Less than 1 % of uncovered hours is not worth a remark.
MIN_UNREMARKED_COVERAGE = 0.99


def format_set_name(snapshot: Snapshot, curve_set: CurveSet) -> str:
    """Name `curve_set` by its state or mill pattern."""
    return curve_set.format_name(get_state_names(snapshot))


def get_time_unit(curves: Curves) -> str:
    """Return the unit of `curves.hours`: "hours", or "rows" without timestamps."""
    return "hours" if curves.has_timestamps else "rows"


def summarise_curves(snapshot: Snapshot) -> str:
    """State the predicted gain of the new curves, or why there are none."""
    curves, tags = snapshot[CURVES], snapshot.recipe.tags
    time_unit, reason = get_time_unit(curves), curves.no_change_reason
    if reason == "no sets" and not snapshot.recipe.has_history:
        return (
            f"No curves could be made: the tests cover too few values of {curves.load_tag}. List "
            "more loads under Tests, and run the tests that it plans."
        )
    if reason == "no sets":
        return (
            f"No curves could be made: {curves.load_tag} hardly moved, or no operating mode has "
            f"enough {time_unit} of data. Choose another load tag, or import more data."
        )
    if reason:
        explanation = NO_CHANGE_MESSAGES[reason].format(time_unit=time_unit)
        return f"Keep the present curves against {curves.load_tag}: {explanation}."
    gain, outcomes, changes = curves.gain, curves.outcomes, []
    for index, name in enumerate(curves.outputs):
        if tags[name].role == "target":
            unit = get_change_unit(tags[name].unit, "percentage points")
            low, high = (
                format_number(end[index], "", 2, signed=True) for end in (gain.low, gain.high)
            )
            change = format_number(gain.change[index], unit, 2, signed=True)
            changes.append(f"{name} by {change} (90 % interval {low} to {high})")
    summary = (
        f"New curves against {curves.load_tag} for "
        f"{format_count(curves.changed_count, 'set-point')} should change "
        f"{format_list(changes, max_count=4)}, averaged over the {time_unit} at each load."
    )
    if kept_count := sum(outcome not in NEW_VALUE_OUTCOMES for outcome in outcomes):
        summary += f" The present values stay at {kept_count} of {len(outcomes)} breakpoints."
    return summary + " Some moves are needed to keep a limit." * ("restores" in outcomes)


def describe_coverage(snapshot: Snapshot) -> str:
    """Describe what the curves start from, and the hours and set-points that they do not cover."""
    curves, sentences = snapshot[CURVES], []
    if curves.first_row:
        start = format_timestamp(snapshot.data.values.index, curves.first_row)
        sentences.append(
            "Operators changed their practice, so the present curves and the gain are measured "
            f"from how they have run since {start}."
        )
    if revisions := snapshot.recipe.revisions:
        sentences.append(
            f'Revision {revisions[-1].number}, "{revisions[-1].name}", stays as it was issued: see '
            "Monitor."
        )
    if curves.sets and curves.covered_fraction < MIN_UNREMARKED_COVERAGE:
        sentences.append(
            f"{100 * (1 - curves.covered_fraction):.0f} % of the {get_time_unit(curves)} are "
            "outside the breakpoints or in rare operating modes, and count as no change."
        )
    for reason, label in EXCLUSION_LABELS.items():
        names = {
            name: None
            for curve_set in curves.sets
            for name, exclusion in curve_set.excluded.items()
            if exclusion == reason
        }
        if names and reason != "off":
            qualifier = (
                ""
                if all(set(names) <= set(curve_set.excluded) for curve_set in curves.sets)
                else " in some sets"
            )
            sentences.append(
                f"Left as run{qualifier} ({label}): {format_list(names, max_count=4)}."
            )
        if names and reason == "switches" and snapshot.recipe.curves.per != "mills":
            sentences.append("Make a set for each mill pattern to get curves for these.")
    return " ".join(sentences)


def describe_violations(snapshot: Snapshot) -> str:
    """Describe the worst violation of each limit that the curves cannot satisfy."""
    curves, tags = snapshot[CURVES], snapshot.recipe.tags
    descriptions = [
        f"{violation.name} reaches {format_number(violation.value, tags[violation.name].unit)} "
        f"near {curves.load_tag} {format_number(violation.load, tags[curves.load_tag].unit)} "
        f"({violation.side} {format_number(violation.limit)})"
        for violation in find_limit_violations(curves, tags)
    ]
    text = format_list(descriptions, max_count=4)
    return text and f"Not every limit is kept at all the recorded conditions: {text}."
