"""Best known operation: how a state's best neurons differ from the rest, at equal conditions.

Raw differences would mostly reflect a favourable load or fuel, and the best of many neurons is
biased by selection. So the conditions are regressed out, and the selection is cross-validated.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.records import Array, Frame, Record
from workbench.data.tags import Tags
from workbench.states.maps import StateMap, subsample_indices
from workbench.states.result import States
from workbench.stats.least_squares import fit_ridge, fit_ridge_with_gaps
from workbench.stats.moments import compute_mean_and_std

#: The best neurons hold this fraction of the state's rows.
BEST_FRACTION = 0.2
#: A smaller state leaves too few rows in a fold; a larger one is subsampled for speed.
MIN_ROWS, MAX_ROWS = 100, 6000
FOLD_COUNT = 10
#: The folds share most of their training data, so this level gives about 5 % false positives.
CONFIDENCE = 0.98
#: With fewer usable folds than this, the t-test has too few degrees of freedom.
MIN_FOLD_COUNT = 4
#: The ridge penalty per row on standardised set-points, which are often collinear.
SLOPE_PENALTY = 0.05
#: A smaller set-point difference, in its standard deviations, is not worth reporting.
MIN_STANDARDISED_DIFFERENCE = 0.2


class BestOperation(Record):
    """The neurons of one state with the best value of one output, and how they differ."""

    state: int
    #: The emission or other output that the neurons are best for.
    tag: str
    #: The drill-down whose neurons they are, or None for the main map.
    drill_down: int | None
    neurons: Array
    #: Their fraction of the state's rows.
    row_fraction: float
    #: A row for each set-point and output. Columns: the state's mean ("usual") and residual
    #: standard deviation ("spread"), the best neurons' "difference", and for a set-point its
    #: "effect" on `tag`.
    comparison: Frame
    #: The cross-validated difference in `tag`, and whether it passes a one-sided t-test.
    held_out_difference: float
    is_significant: bool

    def get_contributing_setpoints(self) -> pd.DataFrame:
        """Return the `comparison` rows that differ clearly and add to the gain, largest first."""
        table = self.comparison
        contribution = table["effect"] * table["difference"][self.tag]
        differs = table["difference"].abs() > MIN_STANDARDISED_DIFFERENCE * table["spread"]
        ranked = contribution[differs & (contribution > 0)].sort_values(ascending=False)
        return table.loc[ranked.index]


def find_best_operations(
    values: pd.DataFrame,
    states: States,
    state: int,
    tags: Tags,
    goals: Mapping[str, str],
    state_map: StateMap,
    drill_down: int | None,
    seed: int,
) -> Iterator[BestOperation]:
    """Yield the best neurons of `state_map` in `state`, for each of `goals` with enough readings.

    `goals` maps an output to "minimise" or "maximise". `drill_down` is the index of `state_map`
    among the drill-downs, or None for the main map.
    """
    rows, load_tag = np.flatnonzero(states.get_row_mask(state)), states.load_tag
    sample = values.iloc[subsample_indices(rows, MAX_ROWS, seed)]
    # Match on inputs only: a map trained with the output would leak it into the selection.
    neurons = state_map.codebook.match_rows(sample[tags.inputs]).nearest
    sample, neurons = sample[neurons >= 0], neurons[neurons >= 0]
    if len(sample) < MIN_ROWS or not goals:
        return
    compared_tags = [name for name in tags.adjustables if name != load_tag] + tags.outputs
    residuals = _regress_out_conditions(
        sample[compared_tags], _build_condition_matrix(sample, tags, load_tag)
    )
    setpoint_residuals = residuals.drop(columns=tags.outputs).fillna(0)
    kernel = state_map.lattice.compute_neighbourhood_kernel(1.0)
    for tag, goal in goals.items():
        is_observed = residuals[tag].notna().to_numpy()
        if is_observed.sum() < MIN_ROWS or sample[tag].nunique() < 2:
            continue
        sign = 1 if goal == "minimise" else -1
        cost = sign * residuals[tag].to_numpy()[is_observed]
        is_best = _select_lowest_cost_neurons(cost, neurons[is_observed], kernel)
        difference = residuals[is_best[neurons]].mean()
        slopes = _fit_slopes(setpoint_residuals[is_observed].to_numpy(), sign * cost)
        held_out_difference, is_significant = _cross_validate_selection(
            cost, neurons[is_observed], kernel
        )
        table = {
            "usual": sample[compared_tags].mean(),
            "spread": residuals.std(),
            "difference": difference,
            "effect": difference[setpoint_residuals.columns] * slopes,
        }
        yield BestOperation(
            state=state,
            tag=tag,
            drill_down=drill_down,
            neurons=np.flatnonzero(is_best),
            row_fraction=is_best[neurons].mean(),
            comparison=pd.DataFrame(table, compared_tags),
            held_out_difference=sign * held_out_difference,
            is_significant=is_significant,
        )


def _build_condition_matrix(sample: pd.DataFrame, tags: Tags, load_tag: str) -> Array:
    """Return a design matrix: an intercept, the standardised conditions and a cubic in the load."""
    condition_tags = [name for name in tags.inputs if name == load_tag or name in tags.conditions]
    table = sample[condition_tags].to_numpy(float)
    mean, std = compute_mean_and_std(table)
    scaled = np.nan_to_num((table - mean) / std)
    load = scaled[:, [name == load_tag for name in condition_tags]]
    return np.column_stack([np.ones(len(table)), scaled, load**2, load**3])


def _regress_out_conditions(values: pd.DataFrame, conditions: Array) -> pd.DataFrame:
    """Return each tag's least-squares residuals on `conditions`, fitted on its observed rows."""
    table = (values - values.min()).to_numpy(float)
    coefficients = fit_ridge_with_gaps(conditions, table, penalty=1e-6)
    return pd.DataFrame(table - conditions @ coefficients, columns=values.columns)


def _fit_slopes(setpoints: Array, output: Array) -> Array:
    """Return the ridge regression coefficients of `output` on the columns of `setpoints`."""
    std = compute_mean_and_std(setpoints)[1]
    return fit_ridge(setpoints / std, output, penalty=SLOPE_PENALTY * len(setpoints)) / std


def _select_lowest_cost_neurons(cost: Array, neurons: Array, kernel: Array) -> Array:
    """Return a mask of the best neurons. `kernel` smooths the costs, to reduce selection noise."""
    hits, sums = (np.bincount(neurons, terms, len(kernel)) for terms in (None, cost))
    visited = np.flatnonzero(hits)
    order = visited[np.argsort((sums @ kernel)[visited] / (hits @ kernel)[visited])]
    neuron_count = np.searchsorted(np.cumsum(hits[order]), BEST_FRACTION * len(cost)) + 1
    return np.isin(np.arange(len(kernel)), order[:neuron_count])


def _cross_validate_selection(cost: Array, neurons: Array, kernel: Array) -> tuple[float, bool]:
    """Return the selected neurons' mean cost change in held-out folds, and its significance."""
    with IMPORT_LOCK:
        from scipy.special import stdtrit

    folds = np.arange(len(cost)) * FOLD_COUNT // len(cost)
    changes, counts = [], []
    for fold in range(FOLD_COUNT):
        is_held_out = folds == fold
        is_selected = _select_lowest_cost_neurons(
            cost[~is_held_out], neurons[~is_held_out], kernel
        )[neurons[is_held_out]]
        if is_selected.any():
            changes.append(cost[is_held_out][is_selected].mean() - cost[is_held_out].mean())
            counts.append(is_selected.sum())
    if len(changes) < MIN_FOLD_COUNT:
        return np.nan, False
    change = np.average(changes, weights=counts)
    standard_error = np.linalg.norm((changes - change) * counts) / sum(counts)
    standard_error *= np.sqrt(len(changes) / (len(changes) - 1))
    return change, bool(change + stdtrit(len(changes) - 1, CONFIDENCE) * standard_error < 0)
