"""Greedy ensemble selection: a weighted average of candidates' predictions."""

from collections.abc import Callable

import numpy as np

from workbench.core.records import Array

#: A blend has at most this many equally weighted members.
MAX_BLEND_SIZE = 6


def select_blend(
    predictions: dict[str, Array],
    compute_error: Callable[[Array], Array | float],
    max_size: int = MAX_BLEND_SIZE,
) -> dict[str, float]:
    """Return the weight of each kind in the blend of `predictions` with the least error.

    Forward selection with replacement, of up to `max_size` equally weighted members. The
    first member is the best single model.
    """
    selected: list[str] = []
    total, error_history = np.zeros(1), []
    for count in range(1, max_size + 1):
        errors = {
            kind: float(compute_error((total + predicted) / count))
            for kind, predicted in predictions.items()
        }
        selected.append(min(errors, key=errors.__getitem__))
        total = total + predictions[selected[-1]]
        error_history.append(errors[selected[-1]])
    selected = selected[: np.argmin(error_history) + 1]
    return {kind: selected.count(kind) / len(selected) for kind in dict.fromkeys(selected)}
