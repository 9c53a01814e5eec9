"""The baseline: the usual set-points at each load, which tests are compared with."""

from collections.abc import Mapping

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.records import Array
from workbench.core.text import format_list
from workbench.data.tags import Tags
from workbench.effects.campaign import CampaignFit
from workbench.effects.campaign.coverage import find_load_index, flag_same_load, group_by_load
from workbench.experiments.log import CampaignLog
from workbench.experiments.settings import CampaignSettings


def flag_same_setpoints(log: CampaignLog, reference: Array, tags: Tags) -> Array:
    """Flag the used tests of `log` that have the load and set-points of the inputs `reference`."""
    inputs, count = log.used_values[tags.inputs].to_numpy(), len(tags.conditions)
    is_same = (np.abs(inputs - reference) <= log.tolerances)[:, count:].all(1)
    return is_same & flag_same_load(inputs, reference, tags)


def flag_baselines(log: CampaignLog, tags: Tags) -> Array:
    """Flag the used tests that are baselines: by their kind, or else by repeating the first test
    at their load.
    """
    is_baseline = np.array([test.kind == "baseline" for test in log.used_tests], bool)
    if is_baseline.any():
        return is_baseline
    inputs = log.used_values[tags.inputs].to_numpy()
    for group in group_by_load(inputs, tags):
        if (is_repeat := flag_same_setpoints(log, inputs[group][0], tags)).sum() > 1:
            is_baseline |= is_repeat
    return is_baseline


def find_logged_baseline(
    log: CampaignLog, tags: Tags, typed: Mapping[str, float] = {}
) -> dict[str, float] | None:
    """Return the baseline's inputs at the load in `typed`, or else at the first load tested."""
    inputs, is_baseline = log.used_values[tags.inputs].to_numpy(), flag_baselines(log, tags)
    if not is_baseline.any():
        return None
    first = dict(zip(tags.inputs, inputs[is_baseline][0], strict=True)) | dict(typed)
    is_baseline &= flag_same_load(inputs, np.array([first[name] for name in tags.inputs]), tags)
    if not is_baseline.any():
        return None
    # The latest stands, since a campaign may adopt its own advice as the baseline.
    latest = np.flatnonzero(is_baseline)[-1]
    is_baseline &= flag_same_setpoints(log, inputs[latest], tags)
    medians = np.median(inputs[is_baseline], axis=0).tolist()
    test = log.used_tests[latest]
    planned = {name: value for name, value in test.planned.items() if name not in test.off_plan}
    return dict(zip(tags.inputs, medians, strict=True)) | planned


def find_notebook_baseline(log: CampaignLog, tags: Tags, typed: Mapping[str, float]) -> Array:
    """Return the inputs of a study with no history: `typed`, then the log's baseline, and else its
    most central test at that load.
    """
    values, rows = find_logged_baseline(log, tags, typed) or {}, log.used_values[tags.inputs]
    if not values and len(rows):
        reference = np.array([typed.get(name, rows[name].iloc[0]) for name in tags.inputs])
        is_same_load = flag_same_load(rows.to_numpy(), reference, tags)
        rows = rows[is_same_load] if typed and is_same_load.any() else rows
        distances = (((rows - rows.median()) / log.tolerances) ** 2).sum(axis=1)
        values = rows.iloc[distances.argmin()].to_dict()
    values |= typed
    if missing := [name for name in tags.inputs if name not in values]:
        raise WorkbenchError(
            f"Operating point: with no data, it needs a value of {format_list(missing, 12)}. Type "
            "every condition and present set-point, under [optimise.point] values in a study file."
        )
    return np.array([values[name] for name in tags.inputs], float)


def list_load_baselines(
    baseline: Array, fit: CampaignFit, log: CampaignLog, tags: Tags, settings: CampaignSettings
) -> list[Array]:
    """Return the baseline's inputs at each load of `settings`, or `baseline` alone."""
    if not settings.loads and not settings.baselines:
        return [baseline]
    if (index := find_load_index(tags)) is None:
        raise WorkbenchError(
            'Tests: loads are listed, but no condition is a load. Give one the quantity "load".'
        )
    name, count, schedule = tags.inputs[index], len(tags.conditions), fit.effects.schedule
    if any(name not in values for values in settings.baselines):
        raise WorkbenchError(f'Tests: a baseline has no "{name}". Give each its load.')
    typed = {values[name]: values for values in settings.baselines}
    baselines = []
    for load in dict.fromkeys([*(settings.loads or [baseline[index]]), *typed]):
        inputs = baseline.copy()
        inputs[index] = load
        values: Mapping[str, float] = {}
        if not flag_same_load(inputs[None], baseline, tags)[0]:
            before, after = schedule.predict_setpoints(np.array([baseline, inputs]))
            inputs[count:] += after - before
            values = find_logged_baseline(log, tags, {name: load}) or {}
        values = {**values, name: load, **typed.get(load, {})}
        pairs = zip(tags.inputs, inputs, strict=True)
        baselines.append(np.array([values.get(each, value) for each, value in pairs]))
    return baselines
