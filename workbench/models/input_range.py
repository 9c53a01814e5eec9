"""Decides which rows are too far outside the training data to predict, and says why."""

from typing import Any, Self

import numpy as np

from workbench.core.records import Array
from workbench.core.text import format_list, format_number

#: An input may always lie this fraction of its magnitude outside its training range, so that the
#: drift of a near-constant tag does not stop every prediction.
MIN_RELATIVE_MARGIN = 0.05


class RowNotes(dict[int, str]):
    """A note by row index, for `DataFrame.attrs`, which pandas deep-copies in every operation."""

    def __deepcopy__(self, memo: Any) -> Self:
        return self


def find_unpredictable_rows(inputs: Array, names: list[str], low: Array, high: Array) -> RowNotes:
    """Return the reason for each row of `inputs` that gets no prediction, in row order.

    Such a row lacks an input, or has one over a training range (`low` to `high`) outside it.
    """
    margin = np.maximum(high - low, MIN_RELATIVE_MARGIN * np.maximum(np.abs(low), np.abs(high)))
    margin = np.where(high > low, margin, np.inf)  # A constant input has no effect.
    is_valid = (inputs >= low - margin) & (inputs <= high + margin)
    row_indices = np.flatnonzero(~is_valid.all(axis=1))
    # Per input: 0 if valid, 1 if far outside, 2 if missing. Rows that agree share one string.
    states = (~is_valid[row_indices]).astype(np.int8) + np.isnan(inputs[row_indices])
    reasons: dict[bytes, str] = {}
    notes = RowNotes()
    for row_index, state in zip(row_indices.tolist(), states, strict=True):
        if (key := state.tobytes()) not in reasons:
            outside = format_list(
                f"{names[index]} ({format_number(low[index])} to {format_number(high[index])})"
                for index in np.flatnonzero(state == 1)
            )
            missing = format_list(names[index] for index in np.flatnonzero(state == 2))
            reasons[key] = "no prediction: " + (
                f"it is far outside the history of {outside}"
                if outside
                else f"there is no good reading of {missing}"
            )
        notes[row_index] = reasons[key]
    return notes
