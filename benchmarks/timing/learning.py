"""Timing cases: IDELM's fit and grid search, a forest's prediction, and the CP search."""

from pathlib import Path

import joblib
import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeRegressor

from benchmarks.timing.case import Case, Peer, Timing, Work, ensure_file
from workbench.core.mapreduce import THREAD_COUNT
from workbench.core.text import format_count
from workbench.models import IDELM, IDELMCV
from workbench.models.networks.hidden_layers import build_idelm_layer
from workbench.models.settings import DEFAULT_CPS
from workbench.models.tree.arrays import concatenate_trees, convert_sklearn_tree
from workbench.models.tree.cart import make_repeated_folds, search_cp

ROWS, INPUTS = 18_145, 57
#: The means of their L, L² and L³ are at or just under the whole grid's, which favours the peer.
PEER_NODES = (300, 800)


def make_regression_data(rows: float, inputs: int = INPUTS) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (round(rows), inputs))
    mixed = x @ rng.normal(size=(inputs, 4)) / np.sqrt(inputs)
    y = np.sin(2 * mixed[:, :2]) + mixed[:, 2:] ** 2 + x[:, :2] * x[:, 2:4]
    return x, y + rng.normal(0, 0.05, y.shape)


def build_fit_case(size: float, directory: Path) -> Case:
    x, y = make_regression_data(ROWS * size)

    def prepare_peer() -> Work:
        import hpelm

        def fit_peer() -> None:
            machine = hpelm.ELM(INPUTS, 2, norm=1 / 256)
            machine.add_neurons(1000, "sigm")
            machine.train(x, y, "r")

        return fit_peer

    title = f"One IDELM fit, {len(x):,} × {INPUTS}, L = 1000"
    return Case(title, lambda: IDELM().fit(x, y), Peer("hpelm", prepare_peer))


def build_grid_case(size: float, directory: Path) -> Case:
    x, y = make_regression_data(ROWS * size)
    node_counts, regularisations, rows = (
        list(range(100, 1001, 100)),
        4.0 ** np.arange(9),
        min(len(x), ROWS),
    )

    def prepare_peer() -> Work:
        features = np.ascontiguousarray(
            build_idelm_layer(x, 1000, 0).compute_features(x[:rows])[:, INPUTS + 1 :]
        )
        return lambda: [
            RidgeCV(1 / regularisations).fit(features[:, :nodes], y[:rows]) for nodes in PEER_NODES
        ]

    subset = f"{len(PEER_NODES)} of the {len(node_counts)} L" + f", {rows:,} rows" * (rows < len(x))
    fraction = len(PEER_NODES) / len(node_counts) * rows / len(x)
    return Case(
        f"Grid of 10 L × 9 A × 5 folds, two targets, {len(x):,} rows",
        lambda: IDELMCV(node_counts, regularisations, 5).fit(x, y),
        Peer(f"`RidgeCV` for each L, given the features ({subset})", prepare_peer, fraction),
    )


def _save_peer_forest(path: Path) -> None:
    x, y = make_regression_data(10_000)
    grown = RandomForestRegressor(max_features=1 / 3, n_jobs=THREAD_COUNT, random_state=0)
    joblib.dump(grown.fit(x, y[:, 0]), path)


def build_forest_case(size: float, directory: Path) -> Case:
    peer, rows = (
        joblib.load(ensure_file(directory / "forest.joblib", _save_peer_forest)),
        make_regression_data(100 * size)[0],
    )
    ours = concatenate_trees(
        [convert_sklearn_tree(tree.tree_) for tree in peer.estimators_], 1 / 100
    )
    peer.set_params(n_jobs=1)  # Its quickest setting for so few rows.

    def assert_equal_results(ours: Timing, theirs: Timing) -> None:
        np.testing.assert_allclose(ours.result, theirs.result)

    return Case(
        f"A forest's prediction, {format_count(len(rows), 'row')}",
        lambda: ours.predict(rows),
        Peer(
            "scikit-learn, the same trees",
            lambda: lambda: peer.predict(rows),
            compare_results=assert_equal_results,
        ),
    )


def build_single_row_forest_case(size: float, directory: Path) -> Case:
    return build_forest_case(0.01, directory)


def build_cp_search_case(size: float, directory: Path) -> Case:
    x, y = make_regression_data(10_000 * size, 14)
    y, splits = y[:, 0], make_repeated_folds(np.arange(len(x)))
    timed = splits if size <= 1 else splits[:1]
    peer = GridSearchCV(
        DecisionTreeRegressor(min_samples_leaf=7),
        {"ccp_alpha": [cp * y.var() for cp in DEFAULT_CPS]},
        cv=timed,
        scoring="neg_root_mean_squared_error",
        refit=False,
        n_jobs=THREAD_COUNT,
    )

    def compare_choices(ours: Timing, theirs: Timing) -> str:
        if len(timed) < len(splits):
            return f"{len(timed)} of its {len(splits)} splits"
        chosen = DEFAULT_CPS[theirs.result.best_index_]
        return "the same CP" if chosen == ours.result.best_cp else f"it picks CP {chosen:g}"

    def prepare_peer() -> Work:
        joblib.Parallel(THREAD_COUNT)(joblib.delayed(repr)(peer) for _ in range(4 * THREAD_COUNT))
        return lambda: peer.fit(x, y)

    return Case(
        f"CP search, 7 values × 3 folds × 3 repeats, {len(x):,} × 14",
        lambda: search_cp(x, y, splits),
        Peer("`GridSearchCV`", prepare_peer, len(timed) / len(splits), compare_choices),
    )
