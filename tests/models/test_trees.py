import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeRegressor

from workbench.models.tree.arrays import TreeEnsemble, concatenate_trees, convert_sklearn_tree
from workbench.models.tree.cart import grow_cart, make_repeated_folds, search_cp
from workbench.models.tree.ensembles import grow_boosting, grow_classifier, grow_forest


def make_step_data(rows, seed=0):
    rng = np.random.default_rng(seed)
    x = 1000 + rng.normal(size=(rows, 4))
    return x, 3 * (x[:, 0] > 1000) + np.sin(2 * x[:, 1]) + rng.normal(0, 0.3, rows)


def test_stored_forest_predicts_as_scikit_learn_even_at_the_thresholds():
    x, y = make_step_data(600)
    forest = RandomForestRegressor(8, random_state=0).fit(x, y)
    stored = concatenate_trees(
        [convert_sklearn_tree(tree.tree_) for tree in forest.estimators_], 1 / 8
    )
    edges = forest.estimators_[0].tree_.threshold[:, None].repeat(4, axis=1)
    for rows in (make_step_data(5000, 1)[0], edges, x[:1]):
        np.testing.assert_allclose(stored.predict(rows), forest.predict(rows), atol=1e-12)


def test_stored_boosting_predicts_as_scikit_learn():
    x, y = make_step_data(1000)
    x = x[:, :3].astype(np.float32)
    peer = HistGradientBoostingRegressor(
        learning_rate=0.3, max_iter=30, max_leaf_nodes=16, min_samples_leaf=10
    ).fit(x, y)
    np.testing.assert_allclose(grow_boosting(x, y, rounds=30).predict(x), peer.predict(x))


def test_forest_is_as_accurate_as_scikit_learns():
    (x, y), (new_x, new_y) = make_step_data(1500), make_step_data(1000, 1)
    ours = grow_forest(x, y, tree_count=20).predict(new_x)
    theirs = RandomForestRegressor(20, random_state=0).fit(x, y).predict(new_x)
    assert np.abs(ours - new_y).mean() < 1.03 * np.abs(theirs - new_y).mean()


def test_classifier_predicts_original_labels_and_keeps_a_rare_class():
    x, _ = make_step_data(800)
    labels = np.where(x[:, 0] > 1000, 440, 384)
    labels[0] = 7
    classifier = grow_classifier(x, labels, tree_count=10)
    new = make_step_data(500, 1)[0]
    assert classifier.classes.tolist() == [7, 384, 440]
    assert np.mean(classifier.predict(new) == np.where(new[:, 0] > 1000, 440, 384)) > 0.98
    np.testing.assert_allclose(classifier.trees.predict(new).sum(axis=1), 1)


@given(st.floats(-6, 0), st.integers(0, 5))
def test_pruning_equals_growing_with_ccp_alpha(power, seed):
    x, y = make_step_data(300, seed)
    peer = DecisionTreeRegressor(min_samples_leaf=7, ccp_alpha=10**power * y.var(), random_state=0)
    pruned = grow_cart(x, y).prune(10**power)
    np.testing.assert_allclose(pruned.tree.predict(x), peer.fit(x, y).predict(x))
    assert sum(branch.is_leaf for branch in pruned.iterate_nodes()) == peer.get_n_leaves()


def test_cp_search_agrees_with_grid_search():
    x, y = make_step_data(600)
    splits, cps = make_repeated_folds(np.arange(600)), (1e-6, 1e-3, 1e-1)
    search = search_cp(x, y, splits, cps)
    peer = GridSearchCV(
        DecisionTreeRegressor(min_samples_leaf=7, random_state=0),
        {"ccp_alpha": [cp * y.var() for cp in cps]},
        cv=splits,
        scoring="neg_root_mean_squared_error",
    ).fit(x, y)
    assert search.errors.shape == (9, 3)
    assert search.best_cp == cps[peer.best_index_]
    # The peer has one alpha for all folds, where CP follows each fold's own variance.
    np.testing.assert_allclose(-search.errors.mean(0), peer.cv_results_["mean_test_score"], 0.01)


def test_cyclic_tree_is_rejected():
    tree = grow_cart(*make_step_data(100)).tree
    children = tree.children.copy()
    children[1] = 0
    with pytest.raises(ValueError, match="loops"):
        TreeEnsemble(**dict(tree) | {"children": children})


def test_a_wide_forest_finds_the_few_inputs_that_matter():
    x, new_x = np.random.default_rng(0).uniform(-1, 1, (2, 500, 200))
    y, new_y = (np.sign(rows[:, 199]) + 2 * rows[:, 7] for rows in (x, new_x))
    forest = grow_forest(x, y, tree_count=16)
    assert np.abs(forest.predict(new_x) - new_y).mean() < 0.25 * new_y.std()
    assert len(np.unique(forest.feature[forest.roots[4] :])) <= 61  # Leaves name one more.


def test_wide_boosting_finds_the_few_inputs_that_matter():
    x, new_x = np.random.default_rng(0).uniform(-1, 1, (2, 500, 130))
    y, new_y = (np.sign(rows[:, 129]) + 2 * rows[:, 7] for rows in (x, new_x))
    boosting = grow_boosting(x, y, rounds=45)
    assert np.abs(boosting.predict(new_x) - new_y).mean() < 0.15 * new_y.std()
    assert len(np.unique(boosting.feature)) <= 61  # Leaves name one more.
