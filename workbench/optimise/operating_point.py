"""The operating point: conditions and present set-points, from the history or entered."""

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Record
from workbench.core.text import format_list
from workbench.data.cleaning import CleanedData
from workbench.data.plant_data import PlantData
from workbench.data.tags import Tags
from workbench.data.timeline import (
    compute_sampling_interval,
    format_timestamp,
    has_timestamps,
    is_time_series,
    to_seconds,
)
from workbench.optimise.readings import Reading, iter_readings
from workbench.optimise.settings import PointSettings
from workbench.states.result import States

#: The default point is typical of the last tenth of the rows, or of this many seconds if less.
MAX_RECENT_SECONDS = 3 * 86_400
#: Rows within this many standard deviations of the nearest are as near, and the latest is taken.
NEAREST_ROW_TOLERANCE = 0.1


class OperatingPoint(Record):
    #: Every condition and set-point, in the order of `Tags.inputs`.
    values: dict[str, float]
    #: The cleaned row that it was taken from, and that row's time or number as text.
    row_index: int
    row_label: str
    #: The inputs whose values the user entered.
    overridden: tuple[str, ...]
    #: The outputs' readings that bear on their present levels.
    readings: tuple[Reading, ...] = ()


def find_operating_point(
    data: PlantData,
    cleaned: CleanedData,
    tags: Tags,
    settings: PointSettings,
    states: States | None = None,
    progress: Progress = SILENT,
) -> OperatingPoint:
    """Take the row of `cleaned` that `settings` names, or a typical one, with its overrides."""
    inputs = cleaned.values[tags.inputs]
    overrides = {name: value for name, value in settings.values.items() if name in tags.inputs}
    if settings.time or settings.row:
        row_index = _find_specified_row(inputs.index, settings)
    else:
        row_mask = states.get_row_mask(settings.state) if states and settings.state else True
        row_index = _find_typical_row(inputs, row_mask, tags, overrides)
    values = inputs.iloc[row_index].to_dict() | overrides
    if missing := [name for name, value in values.items() if np.isnan(value)]:
        raise WorkbenchError(
            f"Operating point: {format_timestamp(inputs.index, row_index)} has no good reading of "
            f"{format_list(missing)}. Pick another time, or type the values."
        )
    return OperatingPoint(
        values=values,
        row_index=row_index,
        row_label=format_timestamp(inputs.index, row_index),
        overridden=tuple(overrides),
        readings=_collect_readings(data, cleaned, tags, settings, row_index, values),
    )


def _collect_readings(
    data: PlantData,
    cleaned: CleanedData,
    tags: Tags,
    settings: PointSettings,
    row_index: int,
    values: dict[str, float],
) -> tuple[Reading, ...]:
    """Return the typed readings, and for the other outputs the recorded ones.

    A named time or row has its own readings. Any other point stands for the plant as it is now, so
    the latest readings count too. A row that only fills in around typed values may be old.
    """
    inputs = np.array([values[name] for name in tags.inputs])
    typed = {
        name: Reading(output=name, value=settings.values[name], inputs=inputs, row_label="")
        for name in tags.outputs
        if name in settings.values
    }
    is_named = bool(settings.time or settings.row)
    row_indices = [row_index] * (is_named or settings.values.keys().isdisjoint(tags.inputs))
    if not is_named and is_time_series(cleaned.values):
        is_complete = cleaned.values[tags.inputs].notna().all(axis=1)
        row_indices.append(int(np.flatnonzero(is_complete)[-1]))
    recorded = (
        reading
        for index in row_indices
        for reading in iter_readings(cleaned, data.values, tags, index, is_named)
    )
    return *typed.values(), *(reading for reading in recorded if reading.output not in typed)


def _find_specified_row(index: pd.Index, settings: PointSettings) -> int:
    if settings.row:
        if settings.row > len(index):
            raise WorkbenchError(
                f"Operating point: there is no row {settings.row:,}; the data has {len(index):,}."
            )
        return settings.row - 1
    if not has_timestamps(index):
        raise WorkbenchError("Operating point: the data has no times. Give a row in place of one.")
    time_offsets = np.abs(to_seconds(index) - to_seconds(pd.DatetimeIndex([settings.time]))[0])
    if time_offsets.min() > max(compute_sampling_interval(index), 60):
        raise WorkbenchError(
            f"Operating point: nothing was recorded at {settings.time:%Y-%m-%d %H:%M}. The "
            f"nearest time in the data is {format_timestamp(index, int(time_offsets.argmin()))}."
        )
    return int(time_offsets.argmin())


def _find_typical_row(
    inputs: pd.DataFrame, row_mask: np.ndarray | bool, tags: Tags, overrides: dict[str, float]
) -> int:
    """Return the latest row near `overrides` or, without any, the most typical recent row."""
    usable = np.flatnonzero(inputs.notna().all(axis=1).to_numpy() & row_mask)
    if not len(usable):
        raise WorkbenchError(
            f'Operating point: no row has every input. "{inputs.count().idxmin()}" has the fewest '
            "readings; leave it out, or import more data."
        )
    if overrides:
        rows, centre = inputs[list(overrides)].iloc[usable], pd.Series(overrides)
    else:
        usable = usable[-(len(usable) // 10 + 1) :]
        if has_timestamps(inputs.index):
            times = to_seconds(inputs.index[usable])
            usable = usable[times >= times.max() - MAX_RECENT_SECONDS]
        rows = inputs.iloc[usable]
        centre = rows.median()
    distances = ((rows - centre) / rows.std().where(rows.std() > 0)) ** 2
    weights = [1 if name in tags.conditions or overrides else 1 / len(tags.inputs) for name in rows]
    distances = np.sqrt((distances * weights).sum(axis=1).to_numpy())
    return int(usable[distances <= distances.min() + NEAREST_ROW_TOLERANCE * bool(overrides)][-1])
