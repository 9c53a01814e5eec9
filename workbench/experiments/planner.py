"""Plans the next batch of tests, and describes each with its predicted results."""

import numpy as np

from workbench.core.mapreduce import limit_blas_threads
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.data.tags import Tags
from workbench.effects.campaign import CampaignFit
from workbench.experiments.baseline import (
    find_logged_baseline,
    find_notebook_baseline,
    list_load_baselines,
)
from workbench.experiments.forecast import compute_abandon_levels, predict_readings
from workbench.experiments.learning import count_missing_tests
from workbench.experiments.load_block import Day, LoadBlock
from workbench.experiments.log import CampaignLog
from workbench.experiments.plan import CampaignPlan, PlannedTest, Stage
from workbench.experiments.search_batch import SearchBatch
from workbench.experiments.settings import CampaignSettings
from workbench.experiments.sweep import find_oxygen_floor
from workbench.experiments.sweep_batch import plan_sweeps
from workbench.optimise.operating_point import OperatingPoint
from workbench.optimise.settings import OptimiseSettings, PointSettings


@limit_blas_threads()
def plan_tests(
    log: CampaignLog,
    fit: CampaignFit,
    point: OperatingPoint | None,
    tags: Tags,
    settings: CampaignSettings,
    advice: OptimiseSettings,
    seed: int,
    progress: Progress = SILENT,
) -> CampaignPlan:
    """Plan the batch that follows `log`, on the model of `fit`.

    `point` is None in a study with no history. `advice` supplies the kept totals and the caution.
    """
    baseline = _find_baseline(log, point, tags, advice.point)
    if settings.purpose == "optimum":
        floor = find_oxygen_floor(log, tags, settings.floor_margin, is_sweeping=False)
        fit = fit.model_copy(update={"effects": fit.effects.model_copy(update={"floor": floor})})
    rng = np.random.default_rng([seed, len(log.tests)])
    blocks = [
        LoadBlock(inputs, log, fit, tags, settings, advice, rng, progress)
        for inputs in list_load_baselines(baseline, fit, log, tags, settings)
    ]
    days, outlook = list[Day](), None
    stage: Stage = "finished"
    if settings.purpose == "sweep":
        days, stage = plan_sweeps(blocks, log, tags, settings)
    elif all(block.region.feasible.is_free.any() for block in blocks):
        days, stage, outlook = SearchBatch(
            blocks, log, fit, tags, settings, rng, progress
        ).plan_days()
    return CampaignPlan(
        tests=tuple(_describe_tests(days, log.next_number, fit, tags, settings)),
        stage=stage,
        outlook=outlook,
        missing_count=count_missing_tests(log, tags, fit.has_history),
        baselines=np.array([block.inputs for block in blocks]),
        held=blocks[0].explain_held_setpoints(),
        near_limit=tuple(dict.fromkeys(name for day in days for name in day.block.near_limit)),
    )


def _find_baseline(
    log: CampaignLog, point: OperatingPoint | None, tags: Tags, settings: PointSettings
) -> Array:
    """Return the inputs that `settings` gives, then the log's own baseline, and then `point`."""
    typed = {name: value for name, value in settings.values.items() if name in tags.inputs}
    if not point:
        return find_notebook_baseline(log, tags, typed)
    is_picked = settings.time or settings.row or settings.state
    logged = None if is_picked else find_logged_baseline(log, tags, typed)
    values = point.values | (logged or {}) | typed
    return np.array([values[name] for name in tags.inputs])


def _describe_tests(
    days: list[Day], first_number: int, fit: CampaignFit, tags: Tags, settings: CampaignSettings
) -> list[PlannedTest]:
    tests: list[PlannedTest] = []
    for day_number, day in enumerate(days, 1):
        inputs = day.block.surrogate.problem.prepend_conditions(day.setpoints)
        is_changed = np.diff(day.setpoints, axis=0, prepend=day.previous[None]) != 0
        readings = predict_readings(fit, inputs)
        for index, kind in enumerate(day.kinds):
            predicted = {name: tuple(each[:, index].tolist()) for name, each in readings.items()}
            above, below = compute_abandon_levels(predicted, tags, settings.purpose == "sweep")
            tests.append(
                PlannedTest(
                    number=first_number + len(tests),
                    kind=kind,
                    day=day_number,
                    start_minutes=index * (settings.settle_minutes + settings.record_minutes),
                    values=dict(zip(tags.inputs, inputs[index].tolist(), strict=True)),
                    changed=tuple(np.array(tags.adjustables)[is_changed[index]].tolist()),
                    predicted=predicted,
                    abandon_above=above,
                    abandon_below=below,
                )
            )
    return tests
