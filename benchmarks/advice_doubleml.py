"""A peer for the advice benchmark: DoubleML's partially linear model, with time-blocked folds.

Each set-point's slope is estimated from hourly means of the cleaned data. A linear programme then
moves those whose weighted slope is significant, within the same limits.
"""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from doubleml import DoubleMLData, DoubleMLPLR
from scipy.optimize import linprog
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.preprocessing import SplineTransformer

from workbench import Study
from workbench.project.steps.clean import CLEAN

if TYPE_CHECKING:
    from benchmarks.advice import OperatingPoints

FOLD_COUNT = 5


def estimate_slopes(rows: pd.DataFrame, conditions: list[str], setpoints: list[str], output: str):
    """Return the slope of `output` on each of `setpoints`, and its standard error."""
    rows = rows.dropna(subset=[*conditions, *setpoints, output])
    controls = SplineTransformer(extrapolation="linear").fit_transform(rows[conditions])
    data = DoubleMLData.from_arrays(controls, rows[output].to_numpy(), rows[setpoints].to_numpy())
    model = DoubleMLPLR(data, Ridge(1e-3), Ridge(1e-3), draw_sample_splitting=False)
    model.set_sample_splitting(list(KFold(FOLD_COUNT).split(rows))).fit()
    return model.coef, model.se


def advise_by_doubleml(study: Study, points: OperatingPoints) -> pd.DataFrame:
    """Return the set-points that DoubleML's slopes recommend at `points`."""
    tags, limits, scales = study.recipe.tags, points.plant.limits, points.scales
    names, hourly = tags.adjustables, study.now.run(CLEAN).values.resample("h").mean()
    fits = {
        output: estimate_slopes(hourly, tags.conditions, names, output)
        for output in (*scales.index, *limits)
    }
    cost = sum(scale * fits[name][0] for name, scale in scales.items())
    error = np.linalg.norm([scale * fits[name][1] for name, scale in scales.items()], axis=0)
    low, high, max_move = (
        np.array([getattr(tags[name], key) for name in names], float)
        for key in ("min", "max", "max_move")
    )
    max_move = np.where(np.abs(cost) > 1.96 * error, max_move, 0)
    totals = [np.isin(names, group) for group in study.recipe.optimise.keep_total]
    advice = points.rows[names].copy()
    for index, row in points.rows.iterrows():
        present = row[names].to_numpy(float)
        solution = linprog(
            cost,
            [fits[name][0] for name in limits],
            [limit - row[name] for name, limit in limits.items()],
            np.array(totals, float) if totals else None,
            np.zeros(len(totals)) if totals else None,
            np.transpose([np.fmax(low - present, -max_move), np.fmin(high - present, max_move)]),
        )
        advice.loc[index] = present + (solution.x if solution.success else 0)
    return advice
