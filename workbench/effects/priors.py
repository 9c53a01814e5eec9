"""What combustion physics says of an output before the data, and its candidate links."""

from collections.abc import Sequence

import numpy as np

from workbench.core.records import Array
from workbench.effects.fitting import Prior
from workbench.effects.response import Link
from workbench.effects.samples import Samples

#: The expected rise of log CO per point of O2 removed: within the recorded range, where the data
#: overrules it, and below that range, where the knee may lie.
CO_SLOPE, CO_KNEE_SLOPE = 1.0, 2.0
#: A log link's candidate offsets for an output that may read zero, as fractions of its mean.
LOG_OFFSETS = (0.05, 1.0)
#: A log link differs from the identity only if the output varies by this fraction of its mean.
MIN_LOG_VARIATION = 0.03


def list_priors(
    samples: Samples,
    quantity: str | None,
    is_target: bool,
    input_quantities: Sequence[str | None],
    coordinate_units: Array,
) -> tuple[list[Prior], Array]:
    """Return an output's prior under each candidate link, and the floor of each coordinate.

    `coordinate_units` is the size of one unit of each coordinate, in its tag's unit.
    """
    readings, is_co = samples.block_readings, quantity == "carbon monoxide"
    mean = readings.mean()
    if is_co:
        offsets = [
            fraction * abs(mean or 1) - 2 * readings.min(initial=0) for fraction in LOG_OFFSETS
        ]
        links = [Link(log_offset=offset) for offset in offsets]
    elif readings.min() > 0 and readings.std() > MIN_LOG_VARIATION * mean:
        links = [Link(), Link(log_offset=0.0)]
    else:
        links = [Link()]
    is_oxygen = is_co & np.array([each == "oxygen" for each in input_quantities])
    units = coordinate_units * is_oxygen / max(is_oxygen.sum(), 1)
    priors = [
        Prior(link, -CO_SLOPE * units, CO_KNEE_SLOPE * units[is_oxygen], is_target and not is_co)
        for link in links
    ]
    lowest = samples.observations.coordinates[samples.read_rows].min(0)
    return priors, np.where(is_oxygen, lowest, -np.inf)
