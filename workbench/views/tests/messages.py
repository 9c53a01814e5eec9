"""Sentences about a campaign's plan and log."""

from collections import Counter
from collections.abc import Iterator
from math import isfinite

from workbench.core.text import format_count, format_list, format_number
from workbench.data.tags import Tag, Tags
from workbench.experiments.log import CampaignLog, LoggedTest
from workbench.experiments.plan import CampaignPlan
from workbench.views.optimise.recommendation import get_change_unit


def is_outside_limits(value: float, tag: Tag) -> bool:
    """Return whether `value` is below the `min` of `tag` or above its `max`."""
    return (tag.min is not None and value < tag.min) or (tag.max is not None and value > tag.max)


def describe_plan(plan: CampaignPlan, tags: Tags) -> Iterator[str]:
    """Yield what the batch holds, what it should add, when to stop, and when to abandon a test."""
    kinds = Counter(test.kind for test in plan.tests)
    day_count = max((test.day for test in plan.tests), default=0)
    yield (
        f"{format_count(len(plan.tests), 'test')} over {format_count(day_count, 'day')}: "
        f"{format_list(f'{count} {kind}' for kind, count in kinds.items())}."
    )
    yield describe_stage(plan, tags)
    limits = [
        f"{name} {verb} {format_number(choose(levels), tags[name].unit, 3)}"
        for verb, field, choose in (
            ("passes", "abandon_above", max),
            ("falls below", "abandon_below", min),
        )
        for name in tags.outputs
        if (
            levels := [
                getattr(test, field)[name] for test in plan.tests if name in getattr(test, field)
            ]
        )
    ]
    if limits:
        yield f"Abandon a test, and return to the baseline, if {' or '.join(limits)}."
    yield from describe_restrictions(plan)


def describe_restrictions(plan: CampaignPlan) -> Iterator[str]:
    """Yield the limits that restrict every move of `plan`, and the set-points that it holds."""
    if plan.near_limit:
        yield (
            f"At the baseline, {format_list(plan.near_limit)} may already reach a limit, so no "
            "test goes further that way. A safer baseline would allow wider moves."
        )
    yield from (f'"{name}" is not moved. {reason}' for name, reason in plan.held.items())


def describe_stage(plan: CampaignPlan, tags: Tags) -> str:
    """Describe how far the campaign has come, and whether to go on."""
    if not (outlook := plan.outlook):
        if plan.stage == "sweeping":
            return "Lower O2 in this order, and end the sweep as soon as CO turns up."
        if plan.tests:
            return "Stop here: CO has turned up, or O2 can go no lower, at every load."
        return "No set-point can move."

    def format_gain(gain: float) -> str:
        worth = "the equivalent of " * (len(tags.targets) > 1)
        unit = get_change_unit(tags[outlook.target].unit)
        return f"{worth}{format_number(gain, unit, 2)} in {outlook.target}"

    if plan.stage == "starting":
        needs = (
            format_count(plan.missing_count, "more test") if plan.missing_count else "more readings"
        )
        return f"Advice needs {needs}. Moves start small, and widen as the results allow."
    shown = "No gain is shown yet"
    if outlook.present_changes:
        changes = (
            f"{name} {format_number(change, get_change_unit(tags[name].unit), 2, signed=True)}"
            for name, change in outlook.present_changes.items()
            if name in tags.targets
        )
        shown = f"The best set-points so far give {format_list(changes)}"
    addition = format_gain(outlook.expected_gain) if isfinite(outlook.expected_gain) else "more"
    return {
        "exploring": f"{shown}. This batch is expected to add {addition}, so it is worth running.",
        "confirming": f"{shown}. This batch confirms that against the baseline.",
        "finished": f"{shown}. Stop here: more tests would add only about {addition}.",
    }[plan.stage]


def describe_log(log: CampaignLog, max_count: int) -> Iterator[str]:
    """Yield a line for each of the first `max_count` tests that need attention."""
    lines = [f"Test {test.number}: {text}" for test in log.tests if (text := describe_flags(test))]
    yield from lines[:max_count]
    if len(lines) > max_count:
        yield f"{format_count(len(lines) - max_count, 'more test')} have such notes."


def describe_flags(test: LoggedTest) -> str:
    """Describe why `test` is not used, or what is doubtful about it; "" if nothing is."""
    sentences = {
        "rejected": [f"Rejected: {test.rejected.rstrip('.')}."],
        "duplicate": ["It repeats an earlier row exactly, so it counts once."],
        "incomplete": [f"Not used, since it has no {format_list(test.missing)}."],
        "planned": ["The data has no good readings in its period."] * bool(test.start),
    }.get(test.status, [])
    for names, template in (
        (test.invalid, "Outside the valid range, and left out: {}."),
        (test.unsteady, "Not steady: {}."),
        (test.off_plan, "Not as planned: {}. The values that were set are used."),
    ):
        if names and test.status in ("used", "incomplete"):
            sentences.append(template.format(format_list(names)))
    return " ".join(sentences)
