"""Refuses set-up mistakes that would give confident, wrong advice."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.core.text import format_number
from workbench.data.tags import Tags
from workbench.data.timeline import is_time_series
from workbench.effects import Effects

MAX_SAMPLE_ROWS = 4000
#: A copy explains this fraction of what the other conditions leave of an output. One that explains
#: the second fraction has the output's own noise, so it is calculated from it.
MIN_COPY_FRACTION, EXACT_COPY_FRACTION = 0.7, 0.9995
#: A copy hides at least this fraction of what the set-points explain of the output's changes.
MIN_HIDDEN_FRACTION = 0.5
#: A time series is differenced over this fraction of its length, which leaves about as many
#: independent changes as this.
CHANGE_COUNT = 200
#: A change in the set-points' mutual dependence below this, in nats, is taken as none.
DEPENDENCE_TOLERANCE = 0.01
#: Conditions this correlated may be copies of one output, and would each conceal the other.
TWIN_CORRELATION = 0.95
#: These measure the duty that is asked of the unit, so they are conditions whatever they predict.
DUTY_QUANTITIES = ("load", "firing rate", "steam flow")
#: Two tags of one of these quantities measure the same thing, unlike two temperatures.
EMISSION_QUANTITIES = (
    "carbon monoxide", "nitrogen oxides", "sulphur dioxide", "ammonia", "opacity", "dust",
)  # fmt: skip


class CopiedOutputError(WorkbenchError):
    """The tag `condition` seems to be a measured copy of the tag `output`."""

    def __init__(self, condition: str, output: str) -> None:
        self.condition, self.output = condition, output
        self.finding = (
            f'The condition "{condition}" seems to be a measured copy of "{output}": it follows '
            f'the set-points as "{output}" does. Held still, it would hide their effect.'
        )
        super().__init__(
            f'{self.finding} Give it the role "response" or "unused". If the set-points really do '
            f'not move it, add independent_conditions = ["{condition}"] under [optimise].'
        )


def check_setpoint_limits(effects: Effects, tags: Tags) -> None:
    """Refuse a set-point in `tags` whose limits hold none of its recorded values."""
    schedule = effects.schedule
    for index, name in enumerate(effects.setpoints, schedule.condition_count):
        tag, lowest, highest = tags[name], schedule.input_min[index], schedule.input_max[index]
        minimum, maximum = np.array([tag.min, tag.max], float)
        if not tag.locked and (highest < minimum or lowest > maximum):
            limits = (("min", tag.min), ("max", tag.max))
            given = " and ".join(f"{key} = {value:g}" for key, value in limits if value is not None)
            raise WorkbenchError(
                f'No reading of "{name}" lies within its limits, {given}: it has run from '
                f"{format_number(lowest)} to {format_number(highest, tag.unit)}. Correct min and "
                "max, in the tag's own unit, or lock it."
            )


def check_copied_outputs(
    values: pd.DataFrame, tags: Tags, independent: Collection[str], progress: Progress = SILENT
) -> None:
    """Raise `CopiedOutputError` for a condition that copies an output, unless it is `independent`.

    Load, too, predicts an output and accounts for its correlation with the set-points. But load
    causes the set-points, so holding it still makes them less dependent on each other. A copy is
    caused by them, and holding it still makes them more so.
    """
    suspects = [
        index
        for index, name in enumerate(tags.conditions)
        if name not in independent and tags[name].quantity not in DUTY_QUANTITIES
    ]
    if not suspects or not tags.adjustables:
        return
    rows, count = values.iloc[:: len(values) // MAX_SAMPLE_ROWS + 1], len(tags.conditions)
    is_series = is_time_series(values)
    for output in tags.outputs:
        table = rows[[*tags.inputs, output]].dropna().to_numpy(float)
        if len(table) < 5 * table.shape[1]:
            continue
        # A mass flow is a concentration times a flow, which logarithms make a sum.
        is_logged = (table > 0).all(0)
        is_logged[count:-1] = False
        quantity, findings = tags[output].quantity, []
        is_emission = quantity in EMISSION_QUANTITIES
        for scaled in (table, np.log(table, out=table.copy(), where=is_logged)):
            lag = len(scaled) // CHANGE_COUNT + 1
            levels = _compute_correlations(scaled)
            changes = _compute_correlations(scaled[lag:] - scaled[:-lag]) if is_series else levels
            for index, others in _list_conditioning_sets(levels, suspects, count):
                progress.raise_if_cancelled()
                name = tags.conditions[index]
                if not (evidence := _weigh_evidence(levels, changes, index, others, count)):
                    continue
                is_exact, is_hiding, rise = evidence
                is_alike = is_emission and tags[name].quantity == quantity
                is_effect = is_hiding and rise > DEPENDENCE_TOLERANCE
                # A plant has many responses that rightly follow a condition closely.
                if (
                    is_exact or is_effect or (is_alike and is_hiding)
                    if is_emission or output in tags.targets
                    else is_exact and is_effect
                ):
                    findings.append((is_alike, abs(levels[index, -1]), name))
        if findings:
            raise CopiedOutputError(max(findings)[2], output)


def _compute_correlations(table: Array) -> Array:
    """Return the correlation matrix of `table` [row, tag], regularised for constant tags."""
    standard = (table - table.mean(0)) / table.std(0).clip(1e-12)
    return standard.T @ standard / len(table) + 1e-7 * np.eye(table.shape[1])


def _partial_out(covariance: Array, given: list[int]) -> Array:
    """Return the covariance that is left after regressing every tag on those at `given`."""
    regression = np.linalg.solve(covariance[np.ix_(given, given)], covariance[given])
    return covariance - covariance[:, given] @ regression


def _list_conditioning_sets(
    levels: Array, suspects: list[int], condition_count: int
) -> Iterator[tuple[int, list[int]]]:
    """Yield each of `suspects` with the other conditions, and again without any twins of it."""
    for index in suspects:
        others = [other for other in range(condition_count) if other != index]
        distinct = [other for other in others if abs(levels[index, other]) < TWIN_CORRELATION]
        yield index, others
        if distinct != others:
            yield index, distinct


def _weigh_evidence(
    levels: Array, changes: Array, index: int, others: list[int], condition_count: int
) -> tuple[bool, bool, float] | None:
    """Examine condition `index`, given the conditions `others`; None if it is unlike the output.

    `levels` and `changes` are the correlations of the conditions, the set-points and the output.
    Returns whether it is an exact copy, whether it hides the set-points' effect, and how much
    holding it still raises their mutual dependence.
    """
    partial = _partial_out(levels, others)
    explained = partial[index, -1] ** 2 / (partial[index, index] * partial[-1, -1])
    if explained < MIN_COPY_FRACTION:
        return None
    setpoints = list(range(condition_count, len(levels) - 1))
    without = _partial_out(changes, others)
    effects, dependences = [], []
    for covariance in (without, _partial_out(without, [index])):
        effects.append(covariance[-1, -1] - _partial_out(covariance, setpoints)[-1, -1])
        block = covariance[np.ix_(setpoints, setpoints)]
        dependences.append((np.log(block.diagonal()).sum() - np.linalg.slogdet(block)[1]) / 2)
    # Each set-point explains some variance by chance.
    min_effect = (2 * len(setpoints) + 4) / CHANGE_COUNT * without[-1, -1]
    is_hiding = min_effect < effects[0] and effects[1] < (1 - MIN_HIDDEN_FRACTION) * effects[0]
    return explained > EXACT_COPY_FRACTION, is_hiding, dependences[1] - dependences[0]
