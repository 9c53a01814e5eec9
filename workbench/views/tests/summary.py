"""Sentences about where a campaign stands, and what its tests have shown."""

from collections.abc import Iterator, Sequence

import numpy as np

from workbench.core.text import format_count, format_list, format_number
from workbench.experiments.analysis import Confirmation, OutputAnalysis
from workbench.experiments.plan import PlannedTest
from workbench.experiments.results import MergedResults
from workbench.project.campaign_edits import get_load_name
from workbench.views.optimise.recommendation import get_change_unit
from workbench.views.tests.messages import describe_restrictions, describe_stage, is_outside_limits
from workbench.views.tests.tables import format_estimate, format_load_phrase
from workbench.views.tests.view_model import CampaignView

#: More changes between two tests than this take an operator long to set.
MAX_EASY_CHANGES = 12


def summarise_campaign(view: CampaignView) -> str:
    """Say what the tests have shown, and what is due next."""
    if pending := view.pending_tests:
        return (
            f"{format_count(len(pending), 'planned test')} to run, from test {pending[0].number}."
        )
    plan, used_count = view.plan, len(view.log.used_tests)
    findings = describe_confirmations(view, max_count=1)
    if view.snapshot.recipe.tests.purpose == "sweep":
        findings = describe_sweeps(view)
    elif plan and plan.outlook and plan.stage == "finished" and findings:
        verdict = "the gain is confirmed" if is_gain_confirmed(view) else "no gain is proven"
        unit = get_change_unit(view.tags[plan.outlook.target].unit)
        remainder = format_number(plan.outlook.expected_gain, unit, 2)
        return f"Stop here: {verdict}, and another batch would add about {remainder}. {findings}"
    if plan and not plan.tests:
        return " ".join([describe_stage(plan, view.tags), *list(describe_restrictions(plan))[:2]])
    if plan:
        return f"{findings * (not plan.outlook)} {describe_stage(plan, view.tags)}".strip()
    # The reason ends by saying where tests are planned, which is here.
    findings = findings or view.shortfall_reason.partition(": the Tests")[0]
    findings = findings or "The next plan will say whether more are worth running"
    return f"{format_count(used_count, 'test')} in use. {findings.rstrip('.')}."


def is_gain_confirmed(view: CampaignView) -> bool:
    """Return whether a confirmation measured a significant improvement in a weighted target."""
    tags = view.tags
    return any(
        change.is_significant and (change.value > 0) == (tags[name].goal == "maximise")
        for confirmation in (view.analysis.confirmations if view.analysis else ())
        for name, change in confirmation.measured.items()
        if name in tags.targets and tags[name].weight
    )


def describe_confirmations(view: CampaignView, max_count: int | None = None) -> str:
    """State the targets' measured changes in the `max_count` latest confirmations, or return ""."""
    confirmations = view.analysis.confirmations if view.analysis else ()
    measured = [each for each in confirmations if each.measured][:max_count]
    return " ".join(_describe_confirmation(view, each) for each in measured)


def _describe_confirmation(view: CampaignView, confirmation: Confirmation) -> str:
    tags, changes = view.tags, []
    for name in filter(confirmation.measured.__contains__, tags.targets):
        value, low, high = format_estimate(confirmation.measured[name])
        change = format_number(value, get_change_unit(tags[name].unit))
        changes.append(f"{name} {change} ({format_number(low)} to {format_number(high)})")
    at_load = format_load_phrase(tags, confirmation.values.get(get_load_name(tags), 0))
    tests = f"test{'s' * (len(confirmation.numbers) > 1)}"
    return (
        f"Against the baseline{at_load}, {tests} {format_list(map(str, confirmation.numbers))} "
        f"measured {format_list(changes) or 'no target yet'}."
    )


def describe_sweeps(view: CampaignView) -> str:
    """State the O2 floor at each swept load, or how far the sweep has come; "" with no sweep."""
    floors, depths = [], []
    for sweep in view.sweeps:
        at_load = format_load_phrase(view.tags, sweep.load)
        if sweep.floor is None:
            depths.append(f"{sweep.oxygen[-1]:.2f} % O2{at_load}")
        else:
            floors.append(f"{sweep.floor:.2f} %{at_load}")
    sentences = (("The O2 floor is", floors), ("CO has not turned up down to", depths))
    return " ".join(f"{start} {format_list(items)}." for start, items in sentences if items)


def describe_workload(tests: Sequence[PlannedTest]) -> str:
    """Point to the setting that caps the changes between `tests`, if they are many."""
    count = max(len(test.changed) for test in tests)
    return (count > MAX_EASY_CHANGES) * (
        f'Up to {count} set-points change at once: cap that with "Changes between tests".'
    )


def list_pending_warnings(view: CampaignView) -> Iterator[str]:
    """Warn of pending tests that later results or limits have made unsafe."""
    for test in view.pending_tests:
        values = {name: test.values[name] for name in view.tags.adjustables}
        values |= {name: level for name, (level, *_) in test.predicted.items()}
        names = [name for name, x in values.items() if is_outside_limits(x, view.tags[name])]
        if names and test.kind != "baseline":
            yield (
                f"Do not run test {test.number}: it would now take {format_list(names)} past a "
                "limit. Discard the tests not run, and plan again."
            )


def describe_fit(view: CampaignView, output: OutputAnalysis) -> str:
    """State how well the other tests predict each reading of `output`, and its noise and drift."""
    level, low, high = output.predicted
    is_read = np.isfinite(output.measured - level)
    if not is_read.any():
        return f"No test has a reading of {output.name}."
    inside_count = int(((output.measured >= low) & (output.measured <= high)).sum())
    unit = get_change_unit(view.tags[output.name].unit)
    error = np.abs(output.measured - level)[is_read].mean()
    return (
        f"{inside_count} of {is_read.sum()} readings of {output.name} lie in their 90 % interval, "
        f"and the average error is {format_number(error, unit, 2)}. One test repeats to about "
        f"{format_number(output.noise_std, unit, 2)}. A drift of up to "
        f"{format_number(np.fmax.reduce(np.abs(output.drift[0])), unit, 2)} is removed."
    )


def describe_merge(results: MergedResults) -> str:
    """Say which tests an imported or pasted table added, completed and corrected."""
    sentences = [
        f"{verb} {format_count(len(numbers), 'test')} ({format_list(map(str, numbers), 10)})."
        for verb, numbers in (
            ("Added", results.added),
            ("Entered results of", results.completed),
            ("Replaced values in", results.corrected),
        )
        if numbers
    ]
    return " ".join(sentences) or "The table has nothing that the log lacks."
