"""Groups rows into curve sets, and chooses each set's breakpoints."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.records import Array
from workbench.curves.settings import MAX_MILLS, CurveSettings
from workbench.data.equipment import flag_off, is_on_off
from workbench.data.tags import Tags
from workbench.states.feature_weights import find_load_tag
from workbench.states.result import States

MAX_MILL_PATTERNS, MAX_SEGMENTS = 12, 7
#: This fraction of the rows at each end of the load range is too rare to fit curves to.
TAIL_FRACTION = 0.002


@dataclass(frozen=True)
class RowGroup:
    #: Row indices into the cleaned data.
    rows: Array
    state: int | None = None
    mills_off: tuple[str, ...] | None = None


def select_load_axis(values: pd.DataFrame, tags: Tags) -> str:
    """Return the name of the condition in `tags` that the other inputs follow most closely."""
    sample = values[tags.inputs].iloc[:: len(values) // 5000 + 1]
    return find_load_tag(sample, tags, tags.conditions)[0]


def group_rows(
    values: pd.DataFrame,
    usable_rows: Array,
    tags: Tags,
    settings: CurveSettings,
    states: States | None,
) -> list[RowGroup]:
    """Split the row indices `usable_rows` by state or mill pattern, as `settings.per` requests."""
    if states:
        numbers = range(1, len(states.names) + 1)
        return [
            RowGroup(usable_rows[states.row_states[usable_rows] == number], state=number)
            for number in numbers
        ]
    if settings.per != "mills":
        return [RowGroup(usable_rows)]
    mills = list(settings.mills) or find_switching_inputs(values, usable_rows, tags)
    if not 0 < len(mills) <= MAX_MILLS:
        raise WorkbenchError(
            f"Curves: {len(mills) or 'no'} inputs are sometimes shut off, so the mills cannot be "
            "told. Choose a tag for each mill under Mill tags, or make one set for the whole plant."
        )
    off = np.array([flag_off(values[name].to_numpy()[usable_rows]) for name in mills])
    patterns = 2 ** np.arange(len(mills)) @ off
    _, first_rows, counts = np.unique(patterns, return_index=True, return_counts=True)
    return [
        RowGroup(
            usable_rows[patterns == patterns[first]],
            mills_off=tuple(
                name for name, is_off in zip(mills, off[:, first], strict=True) if is_off
            ),
        )
        for first in first_rows[np.argsort(-counts, kind="stable")[:MAX_MILL_PATTERNS]]
    ]


def find_switching_inputs(values: pd.DataFrame, usable_rows: Array, tags: Tags) -> list[str]:
    """Return the inputs that are off in some of `usable_rows`."""
    sample_rows = usable_rows[:: len(usable_rows) // 20_000 + 1]
    return [name for name in tags.inputs if is_on_off(values[name].to_numpy()[sample_rows])]


def has_switching_input(values: pd.DataFrame, tags: Tags) -> bool:
    """Return True if an input is off, however rarely, in a small sample of `values`.

    Loads and firing rates are ignored: they are off when the whole unit is.
    """
    sample = values.iloc[:: len(values) // 2000 + 1]
    return any(
        len(readings := sample[name].dropna().to_numpy()) and is_on_off(readings, min_fraction=0)
        for name in tags.inputs
        if name in sample and tags[name].quantity not in ("load", "firing rate", "steam flow")
    )


def compute_load_range(load: Array) -> float:
    """Return the range of `load`, excluding `TAIL_FRACTION` of the rows at each end."""
    return np.ptp(np.quantile(load, [TAIL_FRACTION, 1 - TAIL_FRACTION]))


def choose_spacing(load: Array) -> float:
    """Return a round distance between breakpoints, or 0 if `load` is constant."""
    min_spacing = compute_load_range(load) / MAX_SEGMENTS
    if min_spacing <= 1e-7 * np.abs(load).max():
        return 0.0
    spacings = np.array([1, 2, 2.5, 5, 10]) * 10 ** np.floor(np.log10(min_spacing))
    return float(spacings[spacings >= 0.95 * min_spacing][0])


def choose_breakpoints(load: Array, spacing: float) -> Array:
    """Return multiples of `spacing`, between ends rounded more finely to stay within `load`."""
    end_step = spacing / 5
    low, high = (
        np.round(np.quantile(load, [TAIL_FRACTION, 1 - TAIL_FRACTION]) / end_step) * end_step
    )
    high = max(high, low + end_step)
    inner = np.arange(np.ceil(low / spacing + 0.45), high / spacing - 0.45) * spacing
    return np.array([float(f"{value:.12g}") + 0 for value in (low, *inner, high)])


def flag_covered_rows(load: Array, breakpoints: Array, spacing: float) -> Array:
    """Return a mask of the `load` values that `breakpoints` cover.

    A function generator holds its end value, so a tenth of `spacing` beyond each end counts.
    """
    margin = 0.1 * spacing
    return (load >= breakpoints[0] - margin) & (load <= breakpoints[-1] + margin)
