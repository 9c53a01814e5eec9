"""Recent readings of the limited outputs, which set their levels in the effects model."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from workbench.core.records import Array, Record
from workbench.data.cleaning import CleanedData, MaskReason
from workbench.data.cleaning.limits import ERROR_CODES
from workbench.data.tags import Tag, Tags
from workbench.data.timeline import format_timestamp, has_timestamps, to_seconds
from workbench.effects import Effects

#: An older reading says too little about the present level.
MAX_READING_AGE_SECONDS = 3600
#: Cleaning masks these readings because they are unusual, not because the analyser was at fault.
#: They may be a real excursion, so they count.
EXCURSION_REASONS = (
    MaskReason.GOOD,
    MaskReason.RANGE,
    MaskReason.SPIKE,
    MaskReason.Z_SCORE,
    MaskReason.ROBUST_Z_SCORE,
    MaskReason.IQR,
    MaskReason.UNSTEADY,
)


class Reading(Record):
    """One output's reading."""

    output: str
    value: float
    #: The conditions and set-points at which it was measured.
    inputs: Array
    #: Its time or row as text; empty if the user typed it.
    row_label: str


def list_limited_outputs(tags: Tags) -> list[str]:
    """Return the names of the outputs in `tags` that have a minimum or a maximum."""
    return [name for name in tags.outputs if (tags[name].min, tags[name].max) != (None, None)]


def iter_readings(
    cleaned: CleanedData, raw: pd.DataFrame, tags: Tags, row_index: int, is_exact: bool
) -> Iterator[Reading]:
    """Yield each output's readings at `row_index`: as cleaned, and as `raw` has it, unshifted.

    The raw one is the last of the past hour if `is_exact`, and otherwise that hour's median.
    """
    index = cleaned.values.index
    first_row = row_index
    if has_timestamps(index):
        times = to_seconds(index[: row_index + 1])
        first_row = int(np.searchsorted(times, times[-1] - MAX_READING_AGE_SECONDS, "right"))
    window, label = slice(first_row, row_index + 1), format_timestamp(index, row_index)
    inputs = cleaned.values.iloc[window][tags.inputs].to_numpy(float)
    is_complete = np.isfinite(inputs).all(1)
    for name in filter(cleaned.values.__contains__, tags.outputs):
        shifted = cleaned.values[name].to_numpy(float)[window]
        recorded = np.full(len(shifted), np.nan)
        for table in (raw, cleaned.calculated):
            if table is not None and name in table:
                recorded = table[name].to_numpy(float)[window]
        if cleaned.reasons is not None and name in cleaned.reasons:
            is_excursion = np.isin(cleaned.reasons[name].to_numpy()[window], EXCURSION_REASONS)
            recorded = np.where(is_excursion, recorded, np.nan)
        for values, takes_last in ((shifted, True), (recorded, is_exact)):
            rows = np.flatnonzero(np.isfinite(values) & is_complete)[-1 if takes_last else 0 :]
            if len(rows):
                value, position = np.median(values[rows]), np.median(inputs[rows], axis=0)
                yield Reading(output=name, value=value, inputs=position, row_label=label)


def flag_usable_readings(values: Array, tag: Tag) -> Array:
    """Flag the `values` of a limited `tag` that may set its level.

    An invalid reading counts only on the side of a limit, where it may be a saturated analyser.
    """
    low, high, valid_min, valid_max = np.array(
        [tag.min, tag.max, tag.valid_min, tag.valid_max], float
    )
    is_invalid = (values < valid_min) | (values > valid_max) | np.isin(values, ERROR_CODES)
    is_towards_limit = (values > np.minimum(high, np.fmin(high, valid_max))) | (
        values < np.maximum(low, np.fmax(low, valid_min))
    )
    return np.isfinite(values) & (~is_invalid | is_towards_limit)


def select_readings(effects: Effects, readings: Iterable[Reading], tags: Tags) -> list[Reading]:
    """Return, for each limited output, the one of `readings` that is worst for its limits."""
    selected, readings = [], list(readings)
    for name in list_limited_outputs(tags):
        tag, response = tags[name], effects.responses[effects.outputs.index(name)]
        usable = [
            reading
            for reading in readings
            if reading.output == name and flag_usable_readings(np.array(reading.value), tag)
        ]
        if usable:
            values = np.array([reading.value for reading in usable])
            inputs = np.array([reading.inputs for reading in usable])
            residuals = response.compute_residuals(effects.schedule.to_coordinates(inputs), values)
            low, high = np.array([tag.min, tag.max], float)
            is_upper_nearer = np.isnan(low) or high - values.mean() < values.mean() - low
            selected.append(usable[(residuals if is_upper_nearer else -residuals).argmax()])
    return selected


def anchor_effects(effects: Effects, readings: Iterable[Reading]) -> Effects:
    """Return `effects` with the level of each output in `readings` set by its reading."""
    for reading in readings:
        values = np.where(np.equal(effects.outputs, reading.output), reading.value, np.nan)
        effects = effects.anchor_to_readings(reading.inputs, values)
    return effects


def find_reading_rows(index: pd.Index, is_usable: Array) -> Array:
    """Return for each row of `index` the row of its latest recent reading, or -1.

    That is the row itself if it is in the mask `is_usable`. Untimed rows have no other.
    """
    sources = np.where(is_usable, np.arange(len(index)), -1)
    if has_timestamps(index) and len(rows := np.flatnonzero(is_usable & index.notna())):
        times = to_seconds(index)
        rows = rows[np.argsort(times[rows], kind="stable")]
        latest = rows[np.searchsorted(times[rows], times, "right") - 1]
        ages = times - times[latest]
        is_recent = ~is_usable & (ages >= 0) & (ages <= MAX_READING_AGE_SECONDS)
        sources[is_recent] = latest[is_recent]
    return sources
