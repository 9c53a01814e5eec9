"""The tags that distinguish each state, and the set-point most correlated with each output."""

import numpy as np

from workbench.core.records import Array
from workbench.data.tags import Tags
from workbench.states.feature_weights import compute_correlations
from workbench.states.result import States
from workbench.states.settings import Scatter

#: A tag distinguishes a state if its mean there is this many standard deviations from the plant's.
DISTINGUISHING_Z_THRESHOLD = 0.5
MAX_DISTINGUISHING_TAGS = 3
MAX_SUGGESTED_PLOTS = 2


def find_distinguishing_tags(states: States) -> list[dict[str, float]]:
    """Return, for each of `states`, the z-scores of its most deviant tags other than the load."""
    tags = [tag for tag in states.map.codebook.tags if tag != states.load_tag]
    means, stds = (table[tags].to_numpy(float) for table in (states.means, states.stds))
    deviations = means - states.row_fractions @ np.nan_to_num(means)
    overall_std = np.sqrt(states.row_fractions @ np.nan_to_num(deviations**2 + stds**2))
    z_scores = deviations / np.where(np.ptp(means, axis=0) > 0, overall_std, np.inf)
    return [
        {tags[index]: row[index] for index in _select_most_deviant(np.abs(row), tags)}
        for row in z_scores
    ]


def _select_most_deviant(deviations: Array, tags: list[str]) -> list[int]:
    """Prefer one tag per family (its first word), or the mills alone could fill the list."""
    order = np.argsort(-deviations)
    candidates = order[deviations[order] >= DISTINGUISHING_Z_THRESHOLD].tolist()
    families: dict[str, int] = {}
    for index in candidates:
        families.setdefault(tags[index].split(" ")[0], index)
    return list(dict.fromkeys([*families.values(), *candidates]))[:MAX_DISTINGUISHING_TAGS]


def suggest_scatter_plots(states: States, tags: Tags) -> list[Scatter]:
    """Pair the first targets of `tags` with the set-points most correlated with them.

    The correlation is over the neurons within each of `states`, with the load partialled out.
    Without set-points, the load or another tag is used. No tag is paired with itself.
    """
    planes, load_tag = states.map.planes, states.load_tag
    setpoints = [tag for tag in tags.adjustables or tags.inputs if tag != load_tag]
    residuals = planes - planes.groupby(states.neuron_states).transform("mean")
    correlations = compute_correlations(residuals)
    strengths = (correlations - np.outer(correlations[load_tag], correlations[load_tag])).abs()
    return [
        Scatter(tag=tag, against=strengths[tag][candidates].idxmax(), colour=load_tag)
        for tag in (tags.targets or tags.outputs)[:MAX_SUGGESTED_PLOTS]
        if (
            candidates := setpoints
            or ([load_tag] if tag != load_tag else list(planes.columns.drop(tag)))
        )
    ]
