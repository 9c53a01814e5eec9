"""Arranges a batch of O2 sweeps: at each load, the baseline, the steps down, and the baseline."""

from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from workbench.data.tags import Tags
from workbench.experiments.load_block import Day, LoadBlock
from workbench.experiments.log import CampaignLog
from workbench.experiments.plan import Stage
from workbench.experiments.settings import CampaignSettings, Kind
from workbench.experiments.sweep import (
    LEVEL_TOLERANCE,
    build_sweep_curve,
    list_sweep_levels,
    require_sweep_tags,
)

#: O2 is set in multiples of this, unless its tag has a step.
DEFAULT_OXYGEN_STEP = 0.05


@dataclass(frozen=True)
class _Sweep:
    block: LoadBlock
    #: Falling, from below the baseline. The first `run_count` go no deeper than the log has.
    levels: list[float]
    run_count: int
    is_started: bool
    is_done: bool


def plan_sweeps(
    blocks: list[LoadBlock], log: CampaignLog, tags: Tags, settings: CampaignSettings
) -> tuple[list[Day], Stage]:
    """Sweep the loads of `blocks` whose knee is not found yet. Spare tests repeat the levels."""
    name = require_sweep_tags(tags)[0]
    index, tag, sweeps = tags.adjustables.index(name), tags[name], []
    is_bounded = tag.min is not None or tag.max_move is not None or tag.locked
    for block in blocks:
        curve, feasible = build_sweep_curve(log, tags, block.inputs), block.region.feasible
        levels = list_sweep_levels(
            curve,
            feasible.present[index],
            feasible.low[index] if is_bounded else 0,
            settings.sweep_step,
            tag.step or DEFAULT_OXYGEN_STEP,
        )
        deepest = curve.oxygen.min(initial=np.inf) - LEVEL_TOLERANCE
        run_count = sum(level >= deepest for level in levels)
        is_done = curve.knee is not None or run_count == len(levels)
        sweeps.append(_Sweep(block, levels, int(run_count), bool(len(curve.co)), is_done))
    unfinished = [sweep for sweep in sweeps if not sweep.is_done]
    sweeps = unfinished or sweeps
    lengths = [len(sweep.levels) + 2 for sweep in sweeps]
    if settings.count:
        sweeps = sweeps[: max(settings.count // 2, 1)]
        lengths = list(map(len, np.array_split(np.arange(settings.count), len(sweeps))))
    days = [
        day
        for sweep, length in zip(sweeps, lengths, strict=True)
        for day in _arrange_sweep(sweep, length, index, settings.tests_per_day)
    ]
    return days, "sweeping" if unfinished else "finished"


def _arrange_sweep(sweep: _Sweep, length: int, index: int, tests_per_day: int) -> list[Day]:
    """Return `length` tests of `sweep`, in which the set-point at `index` is O2."""
    baseline = sweep.block.region.baseline
    opening = [baseline[index]] * (length > 1 or not sweep.is_started)
    # A short batch leaves out levels that have been run, and no others.
    skipped_count = min(max(len(opening) + len(sweep.levels) - length, 0), sweep.run_count)
    sequence = [*opening, *sweep.levels[skipped_count:]] or [baseline[index]]
    setpoints = np.tile(baseline, (length, 1))
    setpoints[:, index] = list(islice(cycle(sequence), length))
    days = []
    for rows in np.split(setpoints, range(tests_per_day, length, tests_per_day)):
        kinds: list[Kind] = ["baseline" if (row == baseline).all() else "sweep" for row in rows]
        days.append(Day(sweep.block, kinds, rows, baseline))
    return days
