"""A summary of a tag's readings, cheap enough to consult on every edit."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from workbench.core.records import Array
from workbench.data.plant_data import PlantData
from workbench.stats.sampling import sample_indices

SAMPLE_SIZE = 2000
#: Quantiles are kept at every 0.5 %.
QUANTILE_COUNT = 201


@dataclass(frozen=True, eq=False)
class ValueProfile:
    """Sample statistics of one tag's finite readings."""

    #: Evenly spaced quantiles, so the mean of a condition on them is its fraction of the readings.
    quantiles: Array
    integer_fraction: float
    #: The number of distinct integer readings.
    integer_level_count: int
    #: The exact extremes, which a sample misses in a status that rarely changes.
    extremes: tuple[float, float]

    def get_quantile(self, fraction: float) -> float:
        """Return the reading below which `fraction` of the readings lie."""
        return float(self.quantiles[round(fraction * (QUANTILE_COUNT - 1))])

    def compute_fraction_between(self, low: float, high: float) -> float:
        """Return the fraction of the readings strictly between `low` and `high`."""
        return float(np.mean((self.quantiles > low) & (self.quantiles < high)))


def get_value_profile(data: PlantData, name: str) -> ValueProfile | None:
    """Return the cached profile of tag `name`, or None if `data` has no readings of it."""
    profiles = _get_profile_cache(data.fingerprint)
    if name not in profiles:
        profiles[name] = _compute_profile(data, name)
    return profiles[name]


@lru_cache(maxsize=4)
def _get_profile_cache(fingerprint: str) -> dict[str, ValueProfile | None]:
    return {}


def _compute_profile(data: PlantData, name: str) -> ValueProfile | None:
    if not (statistics := data.statistics.get(name)) or not statistics.count:
        return None
    values = data.values[name].to_numpy(float)
    if statistics.count < len(values) / 4:  # A sample of all rows would have too few readings.
        values = values[~np.isnan(values)]
    sample = values[sample_indices(len(values), SAMPLE_SIZE)]
    if not len(sample := np.sort(sample[np.isfinite(sample)])):
        return None
    integers = sample[sample == np.floor(sample)]
    return ValueProfile(
        sample[np.linspace(0, len(sample) - 1, QUANTILE_COUNT).round().astype(int)],
        len(integers) / len(sample),
        len(np.unique(integers)),
        (statistics.minimum, statistics.maximum),
    )
