"""What a test is expected to read, and the readings at which it is abandoned."""

from collections.abc import Iterable, Mapping

import numpy as np

from workbench.core.records import Array
from workbench.data.tags import Tags
from workbench.effects import INTERVAL_Z_SCORE
from workbench.effects.campaign import CampaignFit
from workbench.experiments.entries import merge_entries
from workbench.experiments.log import CampaignLog
from workbench.experiments.plan import PlannedTest
from workbench.experiments.settings import LogEntry
from workbench.experiments.sweep import DEFAULT_CO_LIMIT, find_sweep_tags

#: A test is abandoned this far from its predicted reading to the limit, unless that is plausible.
ABANDON_FRACTION = 0.8


def predict_readings(fit: CampaignFit, inputs: Array) -> dict[str, Array]:
    """Return each known output's reading and 90 % interval at `inputs`, as [3, row]."""
    effects, readings = fit.effects, {}
    coordinates = effects.schedule.to_coordinates(inputs)
    for name, response, diagnostics in zip(
        effects.outputs, effects.responses, fit.diagnostics, strict=True
    ):
        if diagnostics.has_level:
            terms = response.terms(coordinates).T
            variance = np.mean((terms @ response.draws) ** 2, 1)
            margin = INTERVAL_Z_SCORE * np.sqrt(
                variance + response.noise_std**2 + response.drift_std**2
            )
            readings[name] = response.to_output_unit(
                terms @ response.mean + np.outer([0, -1, 1], margin)
            )
    return readings


def compute_abandon_levels(
    predicted: Mapping[str, tuple[float, ...]], tags: Tags, is_sweeping: bool
) -> tuple[dict[str, float], dict[str, float]]:
    """Return the readings above and below which a test is abandoned: short of the limits."""
    above, below = {}, {}
    for name in tags.outputs:
        tag = tags[name]
        if tag.max is not None:
            level, _, high = predicted.get(name, (tag.max,) * 3)
            above[name] = min(tag.max, max(high, level + ABANDON_FRACTION * (tag.max - level)))
        if tag.min is not None:
            level, low, _ = predicted.get(name, (tag.min,) * 3)
            below[name] = max(tag.min, min(low, level + ABANDON_FRACTION * (tag.min - level)))
    if is_sweeping and (sweep_tags := find_sweep_tags(tags)):
        above.setdefault(sweep_tags[1], DEFAULT_CO_LIMIT)
    return above, below


def forecast_pending_tests(
    log: CampaignLog, entries: Iterable[LogEntry], fit: CampaignFit, tags: Tags
) -> list[PlannedTest]:
    """Return the planned tests of `log` that await readings, as the latest `fit` predicts them."""
    merged, tests = merge_entries(entries), []
    is_sweeping = any(test.kind == "sweep" and test.status == "planned" for test in log.tests)
    previous: Mapping[str, float] = {}
    for test in log.tests:
        entry = merged.get(test.number)
        if entry and test.status == "planned" and test.planned.keys() >= set(tags.inputs):
            values = {name: test.planned[name] for name in tags.inputs}
            readings = predict_readings(fit, np.array([[*values.values()]]))
            predicted = {name: tuple(each[:, 0].tolist()) for name, each in readings.items()}
            above, below = compute_abandon_levels(predicted, tags, is_sweeping)
            reference = values if test.kind == "baseline" and not entry.start_minutes else previous
            tests.append(
                PlannedTest(
                    number=test.number,
                    kind=test.kind or "exploration",
                    day=entry.day or 1,
                    start_minutes=entry.start_minutes or 0,
                    values=values,
                    changed=tuple(
                        name for name in tags.adjustables if values[name] != reference.get(name)
                    ),
                    predicted=predicted,
                    abandon_above=above,
                    abandon_below=below,
                )
            )
        previous = test.planned
    return tests
