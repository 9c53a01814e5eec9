"""Selects the rows from which effects are learnt, and refuses a study that has too few."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.data.derived.dependencies import sort_by_dependency
from workbench.data.derived.settings import DerivedTag
from workbench.data.tags import OUTPUT_ROLES, Tags
from workbench.data.timeline import MAX_BRIDGED_ROWS, MAX_TEST_COUNT

#: Beyond one row per set-point: one for the level, and two for the noise.
EXTRA_ROW_COUNT = 3


def validate_roles(tags: Tags, derived: Mapping[str, DerivedTag]) -> None:
    """Refuse `tags` with no set-point or no target, or with an input derived from either."""
    for role, names in (("adjustable", tags.adjustables), ("target", tags.targets)):
        if not names:
            raise WorkbenchError(f'No tag has the role "{role}". Give it to at least one.')
    for name in tags.inputs:
        for source in sort_by_dependency(derived, [name]):
            if source != name and tags[source].role in ("adjustable", *OUTPUT_ROLES):
                raise WorkbenchError(
                    f'The input "{name}" is calculated from "{source}", so it cannot be held still '
                    "while the set-points move. Make it a response, or leave it unused."
                )


def select_rows(
    values: pd.DataFrame, tags: Tags, is_time_series: bool, progress: Progress
) -> pd.DataFrame:
    """Return the rows of `values` that have every input, as the inputs and then the outputs.

    Outside a time series, a repeated row counts once. It copies one tag at a time, because the
    table may be gigabytes.
    """
    names = [*tags.inputs, *tags.outputs]
    if not is_time_series:
        return values[names].dropna(subset=tags.inputs).drop_duplicates()
    table, is_complete = np.empty((len(names), len(values))), np.ones(len(values), bool)
    for column, name in zip(table, names, strict=True):
        progress.raise_if_cancelled()
        if name in tags.outputs:
            column[:] = _mask_held_readings(values[name])
        else:  # Among dozens of inputs, brief gaps would otherwise cost most of the rows.
            column[:] = values[name].ffill(limit=MAX_BRIDGED_ROWS)
            is_complete &= ~np.isnan(column)
    row_count = is_complete.sum()
    for column in table:
        progress.raise_if_cancelled()
        column[:row_count] = column[is_complete]
    return pd.DataFrame(table[:, :row_count].T, values.index[is_complete], names, copy=False)


def validate_readings(outputs: pd.DataFrame, values: pd.DataFrame, tags: Tags) -> None:
    """Refuse selected `outputs` with too few readings, naming the emptiest tag of `values`."""
    for name, readings in outputs.items():
        min_count = EXTRA_ROW_COUNT + len(tags.adjustables) * (name in tags.targets)
        if readings.count() < min_count:
            emptiest = values[[*tags.inputs, name]].count().idxmin()
            raise WorkbenchError(
                f'Too few rows: {readings.count()} have "{name}" and every input, and advice '
                f'needs at least {min_count}. "{emptiest}" has the fewest readings. Import more '
                "data, or leave that tag out."
            )
        if name in tags.targets and readings.min() == readings.max():
            raise WorkbenchError(
                f'The target "{name}" is constant, so nothing can be learnt about it. Check the '
                "tag, or choose another target."
            )


def compute_span(readings: pd.Series) -> float:
    """Return the range of `readings`, less any lone spike that would dilute a target's weight."""
    low, high = readings.quantile([0.001, 0.999])
    valid = readings[readings.between(low - (high - low) / 2, high + (high - low) / 2)]
    return (valid.max() - valid.min()) or (readings.max() - readings.min())


def _mask_held_readings(readings: pd.Series) -> pd.Series:
    """Mask the repeats of an analyser that samples intermittently and holds its last reading."""
    changes = readings.diff().abs()
    jumps = changes[changes > 0]
    # A reading that repeats only because it is coarsely rounded moves by single digits.
    is_held = len(jumps) < 0.6 * changes.count() and jumps.median() > 3.5 * jumps.min()
    is_new = (changes != 0) | (readings == 0)  # A CO analyser really does read zero for days.
    return readings.where(is_new) if is_held and len(jumps) > MAX_TEST_COUNT / 3 else readings
