"""Detects slipped decimal points: readings that are a power of ten from those on either side."""

import numpy as np

from workbench.core.records import Array
from workbench.data.cleaning.series import compute_quantile_range, expand_runs, find_runs
from workbench.data.tags import Quantity

#: These neither stop nor surge while the unit runs, so they cannot change tenfold and back.
STEADY_QUANTITIES: tuple[Quantity, ...] = (
    *("oxygen", "carbon dioxide", "nitrogen oxides", "temperature", "pressure"),
    *("efficiency", "heat rate", "heating value"),
)
#: These can fall to a tenth, but cannot rise to ten times their normal maximum.
BOUNDED_QUANTITIES: tuple[Quantity, ...] = (
    *("load", "firing rate", "steam flow", "fuel flow", "air flow", "flue gas flow"),
)
#: A slipped reading is this many times beyond its tag's 5th or 95th percentile.
MIN_RANGE_RATIO = 3
#: The real change between two readings, in decades, that a slip may include.
MAX_REAL_CHANGE = 0.15


def find_slipped_rows(values: Array, quantity: Quantity | None) -> Array:
    """Return the rows of each run of outlying `values` that starts and ends with the same slip."""
    no_rows = np.zeros(0, int)
    if quantity not in (*STEADY_QUANTITIES, *BOUNDED_QUANTITIES):
        return no_rows
    low, high = compute_quantile_range(values, 0.05)
    if not high > 0:
        return no_rows
    is_outlying = values > MIN_RANGE_RATIO * high
    if quantity in STEADY_QUANTITIES and low > high / 4:
        is_outlying |= (values > 0) & (values < low / MIN_RANGE_RATIO)
    if not is_outlying.any():
        return no_rows
    rows = np.flatnonzero(values > 0)
    readings = values[rows]
    starts, ends = find_runs(is_outlying[rows])
    # A run at either end of the data has one edge, which then stands for both.
    entry, leave = (
        np.log10(readings[inside] / readings[outside.clip(0, len(rows) - 1)])
        for inside, outside in ((starts, starts - 1), (ends - 1, ends))
    )
    entry, leave = np.where(starts > 0, entry, leave), np.where(ends < len(rows), leave, entry)
    exponent = np.round(entry)
    error = np.maximum(np.abs(entry - exponent), np.abs(leave - exponent))
    is_slip = (exponent != 0) & (error < MAX_REAL_CHANGE)
    return rows[expand_runs(starts[is_slip], ends[is_slip])]
