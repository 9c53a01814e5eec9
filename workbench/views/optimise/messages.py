"""Sentences that explain an optimisation result."""

import math

from workbench.core.text import FixedPrecision, format_count, format_list, format_number
from workbench.data.quantities.arithmetic import compute_percent_change
from workbench.models.settings import MODEL_NAMES
from workbench.optimise.assessment import classify_change
from workbench.optimise.verdict import Status, describe_near_output
from workbench.views.optimise.recommendation import RecommendationView, get_change_unit

#: More than these would make the headline too long to read.
MAX_LISTED_VIOLATIONS, MAX_LISTED_NAMES = 4, 8


def format_headline(view: RecommendationView) -> str:
    """State what to do and what to expect, or why no move is recommended."""
    listed = view.option.violations[:MAX_LISTED_VIOLATIONS]
    violations = [violation.describe(view.tags) for violation in listed]
    unkept_limits = [f"A limit is not kept: {violation}." for violation in violations]
    near_outputs = [f"{describe_near_output(name)}." for name in view.result.near_outputs]
    match view.status:
        case Status.INFEASIBLE:
            sentences = [
                "No set-points keep every limit, so no move is recommended.",
                *(f"{violation}." for violation in violations),
                "Relax the limit, or widen the set-points' ranges.",
            ]
        case Status.VIOLATES_LIMIT:
            sentences = ["Do not use these set-points.", *unkept_limits, _describe_changes(view)]
        case Status.NO_EFFECT | Status.ALL_FIXED | Status.NO_GAIN:
            sentences = [_explain_no_move(view), *unkept_limits]
            sentences += near_outputs * (view.status is Status.NO_GAIN)
        case _:
            sentences = [_describe_moves(view), *_describe_approaches(view), *unkept_limits]
    return " ".join(sentences)


def describe_published_claim(view: RecommendationView) -> str:
    """Compare a trained model's claimed change with the effects model's; "" without one."""
    claimed, contradicted = view.option.claimed_change, view.contradicted_claims
    if claimed is None or not view.moved_setpoints:
        return ""
    claims = [
        f"{view.effects.outputs[index]} {_format_change(view, index, claimed[index], signed=True)}"
        for index in view.target_indices
    ]
    check = f"does not confirm that for {format_list(contradicted)}" if contradicted else "agrees"
    name = MODEL_NAMES.get(view.snapshot.recipe.optimise.model, "chosen")
    return (
        f"The {name} model claims "
        f"{format_list(claims, MAX_LISTED_NAMES)}. The check {check}. Believe the checked figures "
        "above, not the claim: a search finds its own model's errors, and the check allows for "
        "drift."
    )


def describe_approach(view: RecommendationView, index: int, level: float, limit: float) -> str:
    """State the expected `level` of the output at `index`, against the `limit` that it nears."""
    tag = view.tags[view.effects.outputs[index]]
    side = "maximum" if limit == tag.max else "minimum"
    return f"{format_number(level, tag.unit, 3)}, against a {side} of {limit:,.10g}"


def _describe_approaches(view: RecommendationView) -> list[str]:
    """Name each limited output that gets worse."""
    levels, changes = view.result.present_levels, view.option.change
    return [
        f"{view.effects.outputs[index]} gets worse, {'rising' if changes[index] > 0 else 'falling'}"
        f" from {format_number(levels[index], digits=3)} to "
        f"{describe_approach(view, index, levels[index] + changes[index], limit)}."
        for index, limit in view.find_approached_limits(levels, changes).items()
    ]


def _describe_moves(view: RecommendationView) -> str:
    moves = format_count(len(view.moved_setpoints), "set-point")
    if len(view.stages) > 1:
        moves += f" in {len(view.stages)} stages, starting with {len(view.stage_moves[0])}"
    changes, restored = _describe_changes(view), format_list(view.restored_tags)
    if view.status is Status.RESTORES_LIMITS:
        return (
            f"Move {moves} to bring {restored or 'the plant'} back inside the limits. No overall "
            f"gain is promised. {changes}"
        )
    if view.status is Status.UNPROVEN:
        is_published = view.option.claimed_change is not None
        opening = "Do not act on this:" if is_published else "For the targets' weights,"
        return f"{opening} moving {moves} gives no proven gain overall. {changes}"
    restoration = f" This also brings {restored} back inside the limits." if restored else ""
    return f"Move {moves}. {changes}{restoration}"


def _describe_changes(view: RecommendationView) -> str:
    changes = [_describe_change(view, index) for index in view.target_indices]
    return f"Expect {format_list(changes, MAX_LISTED_NAMES)}."


def _describe_change(view: RecommendationView, index: int) -> str:
    option, name = view.option, view.effects.outputs[index]
    tag, level, change = view.tags[name], view.result.present_levels[index], option.change[index]
    bounds = [option.low[index], option.high[index]]
    direction = classify_change(tag, *bounds)
    interval = " to ".join(
        format_number(view.format_output(index, bound, signed=not direction))
        for bound in (sorted(map(abs, bounds)) if direction else bounds)
    )
    if not direction:
        amount = _format_change(view, index, change, signed=True)
        return f"no significant change in {name} ({amount}; 90 % interval {interval})"
    percentage = abs(compute_percent_change(tag, level, change))
    if math.isfinite(percentage) and len(view.target_indices) <= 3:
        rounded = FixedPrecision(percentage, int(percentage < 10))
        interval += f"; {format_number(rounded)} % of its present level"
    verbs = {"better": ("fall", "rise"), "worse": ("get worse, falling", "get worse, rising")}
    verb, amount = verbs[direction][int(change > 0)], _format_change(view, index, abs(change))
    return f"{name} to {verb} by {amount} (90 % interval {interval})"


def _format_change(
    view: RecommendationView, index: int, change: float, signed: bool = False
) -> str:
    unit = get_change_unit(view.tags[view.effects.outputs[index]].unit, "percentage points")
    return format_number(view.format_output(index, change, signed), unit)


def _explain_no_move(view: RecommendationView) -> str:
    significance = view.weighted_target_significance
    affected = format_list(name for name in significance if significance[name])
    unaffected = format_list(name for name in significance if not significance[name])
    source = "the tests show" if view.effects.test_count else "the history shows"
    if not affected:
        return (
            f"No move is recommended: {source} no effect of the set-points on "
            f"{unaffected}. Either they have none, or they were not moved enough to tell; a step "
            "test on the plant would settle it."
        )
    if view.status is Status.ALL_FIXED:
        return (
            "No move is recommended: no set-point is free to move. Unlock one, or widen its limits."
        )
    text = (
        f"No move is recommended. The set-points do affect {affected}, but at this operating point "
        "no move within the limits gives a gain that is significant and large enough to measure."
    )
    if unaffected:
        text += f" {source.capitalize()} no effect on {unaffected}."
    statuses = [option.status for option in view.result.options]
    if Status.GAIN in statuses and not view.option_index:
        text += (
            f" Option {statuses.index(Status.GAIN) + 1} of the search, with another balance of "
            "targets, has a predicted gain."
        )
    return text
