"""Feature weights that favour what engineers define states by: load and equipment in service."""

import numpy as np
import pandas as pd

from workbench.core.records import Array
from workbench.data.equipment import is_on_off
from workbench.data.quantities.groups import LOAD_QUANTITIES
from workbench.data.tags import Tags

#: The load's weight, as a fraction of the number of tags. All switching tags together get twice
#: that.
LOAD_WEIGHT_FRACTION = 1 / 3
#: A boiler has no more mills, fans or pumps of one kind than this.
MAX_EQUIPMENT_COUNT = 10
#: A count is an integer in this fraction of rows: averaging leaves fractions at each change.
MIN_INTEGER_FRACTION = 0.9
#: A count with one value in this fraction of rows is too steady to define a state.
MAX_MODAL_FRACTION = 0.98
#: One split explains this fraction of a bimodal load's variance, and 0.75 of a uniform load's.
BIMODAL_VARIANCE_RATIO = 0.85


def compute_correlations(values: pd.DataFrame) -> pd.DataFrame:
    """Return the correlation matrix of `values`. NaN counts as the mean; a constant gives 0."""
    centred = (values - values.min()).to_numpy(float)
    is_observed = ~np.isnan(centred)
    centred = np.where(
        is_observed, centred - np.nansum(centred, 0) / np.maximum(is_observed.sum(0), 1), 0
    )
    norms = np.linalg.norm(centred, axis=0)
    centred /= np.where(norms > 0, norms, 1)
    return pd.DataFrame(centred.T @ centred, values.columns, values.columns)


def find_load_tag(sample: pd.DataFrame, tags: Tags, mapped_tags: list[str]) -> tuple[str, bool]:
    """Return the tag that orders the states, and whether its quantity is a measure of load.

    Without such a quantity, it is the condition most correlated with the other tags of `sample`.
    """
    squared_correlation_sums = (compute_correlations(sample) ** 2).sum()
    varying_tags = (
        squared_correlation_sums[squared_correlation_sums > 0]
        .sort_values(ascending=False, kind="stable")
        .index
    )
    conditions = [name for name in varying_tags if tags[name].role == "condition"]
    others = [name for name in varying_tags if name in mapped_tags]
    for quantity in LOAD_QUANTITIES:
        if matching := [name for name in conditions or others if tags[name].quantity == quantity]:
            return matching[0], True
    return [*conditions, *others, *mapped_tags][0], False


def get_min_state_count(load: pd.Series) -> int:
    """Return 2 if `load` is bimodal, else 3: Davies-Bouldin would halve any continuous range."""
    values = np.sort(load.dropna().to_numpy())
    if len(values) < 3:
        return 2
    values, lower_counts = values - values.mean(), np.arange(1, len(values))
    between_variance = np.cumsum(values)[:-1] ** 2 / (lower_counts * (len(values) - lower_counts))
    return 2 if between_variance.max() >= BIMODAL_VARIANCE_RATIO * values.var() else 3


def find_switching_tags(sample: pd.DataFrame, tags: Tags) -> list[str]:
    """Return the tags of `sample` that are on/off, and the conditions that count equipment."""
    return [
        name
        for name, column in sample.items()
        if len(values := column.dropna().to_numpy())
        and (is_on_off(values) or (tags[name].role == "condition" and _is_equipment_count(values)))
    ]


def _is_equipment_count(values: Array) -> bool:
    integers = values[values == values.round()]
    if (
        len(integers) < MIN_INTEGER_FRACTION * len(values)
        or integers.min() < 0
        or integers.max() > MAX_EQUIPMENT_COUNT
    ):
        return False
    return bool(np.bincount(integers.astype(int)).max() < MAX_MODAL_FRACTION * len(integers))


def compute_feature_weights(
    mapped_tags: list[str], load_tag: str | None, switching_tags: list[str]
) -> dict[str, float]:
    """Return a multiplier for each of the standardised `mapped_tags`.

    It keeps dozens of trims from outweighing `load_tag` and `switching_tags`.
    """
    weight = LOAD_WEIGHT_FRACTION * len(mapped_tags)
    weights = dict.fromkeys(switching_tags, 2 * weight / max(len(switching_tags), 1))
    if load_tag:
        weights[load_tag] = weight
    return {name: max(weights.get(name, 1), 1) ** 0.5 for name in mapped_tags}
