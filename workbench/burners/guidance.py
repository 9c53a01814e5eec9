"""The guidance rule: switch only if predictions agree and the gain exceeds the deadband."""

from collections import deque
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import partial

import numpy as np

from workbench.burners.advisers import ADVISERS
from workbench.burners.readings import flag_changes
from workbench.burners.samples import GuidanceSamples, compute_limits
from workbench.burners.settings import BurnerSettings
from workbench.burners.training import BurnerModels
from workbench.burners.wall import BurnerWall, Pattern
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array, Record
from workbench.data.timeline import MAX_BRIDGED_ROWS, is_gap


class Verdict(IntEnum):
    """The outcome at one sample. Projects store the values, so they must not change."""

    KEEP = 0
    #: The predictions do not yet agree on a new pattern.
    NO_AGREEMENT = 1
    WITHIN_DEADBAND = 2
    SWITCH = 3
    #: The present pattern violates a constraint, so agreement is not awaited.
    MUST_SWITCH = 4
    NO_PATTERN = 5
    BAD_READING = 6
    UNIT_OFF = 7


class BurnerAdvice(Record):
    """A verdict and an advised pattern for each of the `samples`."""

    samples: GuidanceSamples
    verdicts: Array
    #: As [sample, fuel]. It is the present pattern unless the verdict is to switch.
    patterns: Array
    #: The predicted heat-rate reduction of the switch that was evaluated, or 0.
    reductions: Array

    @property
    def is_given(self) -> Array:
        """Whether advice could be given at each sample."""
        return self.verdicts < Verdict.NO_PATTERN

    @property
    def is_switch(self) -> Array:
        """Whether a switch is advised at each sample."""
        return np.isin(self.verdicts, [Verdict.SWITCH, Verdict.MUST_SWITCH])

    @property
    def latest_index(self) -> int:
        """The last sample at which advice could be given, or 0."""
        return int(np.flatnonzero(self.is_given).max(initial=0))

    def get_patterns(self, index: int) -> tuple[Pattern, Pattern]:
        """Return the present and the advised pattern at sample `index`."""
        present = self.samples.readings.patterns[index]
        return tuple(present.tolist()), tuple(self.patterns[index].tolist())

    def find_changes(self) -> list[int]:
        """Return the first sample, and each at which the pattern or reason for none changes."""
        states = np.column_stack([self.patterns, np.where(self.is_given, 0, self.verdicts)])
        return [0, *np.flatnonzero(flag_changes(states)).tolist()]


def decide_switch(
    present: Pattern,
    proposals: Sequence[Pattern],
    predict_reduction: Callable[[Pattern], float],
    deadband: float,
    describe_violation: Callable[[Pattern], str] = lambda pattern: "",
) -> tuple[Verdict, Pattern, float]:
    """Return the verdict, the pattern to run and the predicted reduction in heat rate.

    A fuel leaves its `present` mask only if all `proposals` agree. The agreed pattern must have no
    violation, and its reduction must exceed `deadband`.
    """
    agreed = tuple(
        proposed_masks[0] if len(set(proposed_masks)) == 1 else present_mask
        for present_mask, proposed_masks in zip(present, zip(*proposals, strict=True), strict=True)
    )
    if agreed == present or describe_violation(agreed):
        return Verdict.KEEP if proposals[-1] == present else Verdict.NO_AGREEMENT, present, 0.0
    if (reduction := predict_reduction(agreed)) > deadband:
        return Verdict.SWITCH, agreed, reduction
    return Verdict.WITHIN_DEADBAND, present, reduction


def compute_advice(
    samples: GuidanceSamples,
    models: BurnerModels,
    settings: BurnerSettings,
    closed_loop: bool = False,
    progress: Progress = SILENT,
) -> BurnerAdvice:
    """Apply the guidance rule to each of `samples`, in time order.

    With `closed_loop`, the present pattern is the previous advice, as if it were always followed.
    """
    wall = BurnerWall(settings.boiler)
    adviser = ADVISERS[settings.method](models, samples, settings)
    limits = compute_limits(samples.readings, models.validity, settings)
    verdicts = np.where(samples.is_unit_off, Verdict.UNIT_OFF, Verdict.BAD_READING).astype(np.int8)
    patterns, reductions = samples.readings.patterns.copy(), np.zeros(len(samples), np.float32)
    time_steps = np.diff(samples.minutes, prepend=-np.inf)
    interval = max(settings.interval_minutes, np.median(time_steps))
    follows_gap = is_gap(time_steps, interval, MAX_BRIDGED_ROWS)
    proposals: deque[Pattern] = deque(maxlen=settings.agreeing)
    advised: Pattern | None = None
    for index, recorded in enumerate(map(tuple, patterns.tolist())):
        if index % 100 == 0:
            progress.update(index / len(samples))
        present = advised if closed_loop and advised else recorded
        proposal = (
            None
            if samples.is_invalid[index]
            else adviser.propose_pattern(index, present, limits[index])
        )
        if proposal is None or follows_gap[index]:
            proposals.clear()
        if proposal is None:
            advised = None
            if not samples.is_invalid[index]:
                verdicts[index] = Verdict.NO_PATTERN
            continue
        proposals.append(proposal)
        describe_violation = partial(wall.describe_violation, limits=limits[index])
        predict_reduction = partial(
            adviser.predict_reduction, slice(index + 1 - len(proposals), index + 1), present
        )
        if describe_violation(present) and samples.fault[index]:
            # After a trip, the bridged flows would call for the closed valves to be opened again.
            outcome = Verdict.BAD_READING, present, 0.0
        elif describe_violation(present):
            outcome = Verdict.MUST_SWITCH, proposal, 0.0
        elif len(proposals) < settings.agreeing:
            outcome = Verdict.KEEP if proposal == present else Verdict.NO_AGREEMENT, present, 0.0
        else:
            outcome = decide_switch(
                present,
                proposals,
                predict_reduction,
                settings.effective_deadband,
                describe_violation,
            )
        verdicts[index], advised, reductions[index] = outcome
        patterns[index] = advised
    return BurnerAdvice(
        samples=samples, verdicts=verdicts, patterns=patterns, reductions=reductions
    )
