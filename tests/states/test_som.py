"""The SOM estimator, PCA and k-means, against MiniSom, scikit-learn and naive loops."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from minisom import MiniSom
from sklearn.decomposition import PCA
from sklearn.metrics import davies_bouldin_score
from sklearn.utils.estimator_checks import check_estimator

from workbench.states import SOM, training
from workbench.states.clustering import compute_davies_bouldin, fit_k_means
from workbench.states.lattice import Lattice
from workbench.states.training import TrainingData, run_batch_epoch
from workbench.stats.pca import fit_principal_components

topologies = st.sampled_from(["hexagonal", "rectangular"])
lattices = st.builds(Lattice, st.tuples(st.integers(2, 7), st.integers(2, 7)), topologies)


def make_latent_data(row_count=1500, tag_count=8, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(row_count, 3)) @ rng.normal(size=(3, tag_count))
    values += rng.normal(0, 0.3, values.shape)
    return (values - values.mean(0)) / values.std(0)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_is_a_scikit_learn_estimator():
    check_estimator(SOM())


@given(lattices, st.floats(0.5, 4), st.sampled_from([0, 0.2]), st.integers(0, 99))
def test_a_batch_epoch_equals_a_plain_loop(lattice, radius, missing_fraction, seed):
    rng = np.random.default_rng(seed)
    values, vectors = rng.normal(size=(60, 4)), rng.normal(size=(lattice.size, 4))
    values[:, 1:][rng.random((60, 3)) < missing_fraction] = np.nan
    sums, weights = np.zeros((2, lattice.size, 4))
    for row in values:
        winner = np.argmin([np.nansum((row - vector) ** 2) for vector in vectors])
        for neuron, position in enumerate(lattice.positions):
            kernel = np.exp(-np.sum((position - lattice.positions[winner]) ** 2) / (2 * radius**2))
            sums[neuron] += kernel * np.nan_to_num(row)
            weights[neuron] += kernel * ~np.isnan(row)
    updated = run_batch_epoch(
        TrainingData(values, np.zeros(4), np.ones(4)), vectors, lattice, radius
    )
    assert updated == pytest.approx(sums / weights, abs=1e-5)


@pytest.mark.parametrize(("rows", "columns"), [(4, 7), (7, 4), (5, 6), (6, 5)])
def test_hexagonal_maps_that_are_not_square_have_the_right_neighbours(rows, columns):
    expected = {
        (r * columns + c, (r + row_offset) * columns + c + column_offset)
        for r in range(rows)
        for c in range(columns)
        for row_offset, column_offset in [(0, 1), (1, r % 2 - 1), (1, r % 2)]
        if r + row_offset < rows and 0 <= c + column_offset < columns
    }
    lattice = Lattice((rows, columns))
    assert set(map(tuple, lattice.neighbours)) == expected
    vectors = np.random.default_rng(0).normal(size=(lattice.size, 3))
    means = [
        np.mean([np.linalg.norm(vectors[a] - vectors[b]) for a, b in expected if n in (a, b)])
        for n in range(lattice.size)
    ]
    assert training.compute_u_matrix(vectors, lattice) == pytest.approx(means / np.max(means))


@given(lattices)
def test_cells_and_borders_lie_where_the_neurons_do(lattice):
    for corner in lattice.corners:
        inside = lattice.positions + 0.95 * corner
        assert (lattice.locate_neurons(*inside.T) == np.arange(lattice.size)).all()
    assert lattice.locate_neurons(np.array([-0.6]), np.array([0.0])) == -1
    ends = lattice.find_borders(np.arange(lattice.size) == 0).reshape(-1, 1, 2)
    assert np.abs(ends - lattice.corners).sum(2).min(1) == pytest.approx(0, abs=1e-9)


def test_error_measures_match_minisom_and_the_fit_is_no_worse():
    values = make_latent_data(600)
    model = SOM((9, 6), topology="rectangular").fit(values)
    peer = MiniSom(9, 6, 8, sigma=9 / 4, random_seed=0)
    peer.pca_weights_init(values)
    peer.train(values, 10, random_order=True, use_epochs=True)
    assert model.quantisation_error(values) <= peer.quantization_error(values)
    peer.get_weights()[:] = model.weights_
    assert model.quantisation_error(values) == pytest.approx(peer.quantization_error(values))
    assert model.topographic_error(values) == pytest.approx(
        peer.topographic_error(values), abs=0.01
    )
    assert model.distance_map() == pytest.approx(peer.distance_map("mean"))
    assert (model.transform(values).argmin(1) == model.predict(values)).mean() > 0.99


@pytest.mark.parametrize(("training", "start"), [("batch", "linear"), ("online", "random")])
def test_weights_are_in_input_units_with_missing_and_constant_values(training, start):
    values = make_latent_data(500, 4) * [1, 1000, 0.001, 0] + [0, 5e6, 0, 0.1]
    incomplete = np.where(np.random.default_rng(1).random(values.shape) < 0.1, np.nan, values)
    incomplete[7] = np.nan
    som = SOM((8, 5), 5, training=training, start=start).fit(incomplete)
    assert som.weights_.shape == (8, 5, 4)
    assert (som.weights_[..., 3] == 0.1).all()
    assert som.predict(incomplete)[7] == -1
    residuals = som.weights_.reshape(-1, 4)[som.predict(values)] - values
    assert (residuals.std(0)[:3] < 0.55 * values.std(0)[:3]).all()
    assert som.topographic_error(values) < 0.25


def test_many_rows_train_in_bounded_memory_to_the_same_map(monkeypatch):
    values = make_latent_data(200_000, 10)
    cached = SOM((6, 4), 2).fit(values)
    monkeypatch.setattr(training, "MAX_CACHED_CELLS", 0)
    monkeypatch.setattr("workbench.stats.moments.BLOCK_CELLS", 20_000)
    monkeypatch.setattr("workbench.core.mapreduce.THREAD_COUNT", 2)
    tracemalloc.start()
    streamed = SOM((6, 4), 2).fit(values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 3
    assert streamed.weights_ == pytest.approx(cached.weights_, abs=1e-3)


@pytest.mark.parametrize(
    "wrong", [{"shape": 5}, {"shape": (0, 3)}, {"shape": (999, 999)}, {"topology": "round"}]
)
def test_a_wrong_parameter_is_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        SOM(**wrong).fit(make_latent_data(20))


def test_principal_components_match_scikit_learn():
    values = make_latent_data()
    model, peer = fit_principal_components(values * 7 + 3), PCA().fit(values)
    assert model.variance_ratios == pytest.approx(peer.explained_variance_ratio_)
    assert np.abs(model.axes) == pytest.approx(np.abs(peer.components_))
    scores = model.compute_scores(values * 7 + 3, 1)[:, 0]
    assert model.loadings[0] == pytest.approx(np.corrcoef(scores, values.T)[0, 1:])
    assert model.suggested_count <= 3


def test_weights_count_in_davies_bouldin_as_repeated_rows_do():
    rng = np.random.default_rng(0)
    points, labels, weights = make_latent_data(50), rng.integers(0, 4, 50), rng.integers(1, 6, 50)
    expected = davies_bouldin_score(points.repeat(weights, 0), labels.repeat(weights))
    assert compute_davies_bouldin(points, labels, weights) == pytest.approx(expected)


@pytest.mark.parametrize("by_elbow", [True, False])
def test_eight_planted_clusters_are_suggested(by_elbow):
    points = 10 * np.eye(8).repeat(40, 0) + np.random.default_rng(0).normal(size=(320, 8))
    clustering = fit_k_means(points, by_elbow=by_elbow)
    assert clustering.suggested_count == 8
    assert (np.ptp(clustering.assign_clusters(points).reshape(8, 40), axis=1) == 0).all()
