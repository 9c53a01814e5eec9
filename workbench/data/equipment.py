"""Detects when equipment, such as a mill or a burner, is off, from its flow or status tag."""

import numpy as np

from workbench.core.records import Array

#: Up to this fraction of full scale, equipment is off. A stopped mill's tag reads a small offset,
#: and a running mill cannot turn down this far.
OFF_FRACTION = 0.15
#: An on/off tag is rarely between these fractions of full scale: only while starting or stopping.
TRANSITION_BAND = (0.05, 0.25)
#: The most time that it spends there, as a fraction of the time in its rarer state.
MAX_TRANSITION_FRACTION = 0.2
#: A flow below this fraction of its lowest running level is off: no reading lies near it.
OFF_LEVEL_FRACTION = 0.5


def flag_off(values: Array) -> Array:
    """Flag the `values` at which the equipment is off. NaN is not flagged."""
    finite = values[np.isfinite(values)]
    return values <= (OFF_FRACTION * np.quantile(finite, 0.999) if len(finite) else np.nan)


def is_on_off(values: Array, min_fraction: float = 0.02) -> bool:
    """Return True if the finite `values` are either near zero or well above it, rarely between.

    Each of the two states must make up more than `min_fraction` of `values`.
    """
    lower, upper = np.multiply(TRANSITION_BAND, np.quantile(values, 0.99))
    off_fraction, on_fraction = np.mean(np.abs(values) < lower), np.mean(values > upper)
    rarer_fraction = min(off_fraction, on_fraction)
    return bool(
        rarer_fraction > min_fraction
        and 1 - off_fraction - on_fraction < MAX_TRANSITION_FRACTION * rarer_fraction
    )


def find_min_running_value(values: Array) -> float:
    """Return the lowest running level of an on/off flow; NaN for any other finite `values`.

    A status tag, which has at most five running levels, also gives NaN.
    """
    running = values[values > TRANSITION_BAND[1] * np.quantile(values, 0.99)]
    # Even rare stops count, because advice must never ask for a flow between off and running.
    if is_on_off(values, min_fraction=0.005) and len(np.unique(running)) > 5:
        return float(np.quantile(running, 0.002))
    return np.nan


def flag_below_running(values: Array, min_running_value: Array | float) -> Array:
    """Flag the `values` that are off, given their `min_running_value`; none if that is NaN."""
    return values < OFF_LEVEL_FRACTION * min_running_value
