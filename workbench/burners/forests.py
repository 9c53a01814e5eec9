"""The published pattern forests: classifiers of the best-performing pattern by conditions."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from workbench.burners.block_averages import PatternBlocks
from workbench.burners.readings import find_most_frequent
from workbench.burners.settings import TrainingSettings
from workbench.burners.wall import BurnerWall
from workbench.core.progress import Progress
from workbench.core.records import Array, Record
from workbench.models.tree.arrays import TreeEnsemble
from workbench.models.tree.ensembles import grow_classifier
from workbench.states.clustering import fit_k_means
from workbench.stats.pca import fit_principal_components

#: These bound a forest's size. Consecutive blocks are so similar that subsampling loses little.
MAX_CLASSES, MAX_TRAINING_ROWS = 40, 1200
MIN_TRAINING_ROWS = 20


class PatternForest(Record):
    """A random forest that predicts the bitmasks of one fuel or one pair of fuels."""

    #: One fuel, or a pair.
    fuels: tuple[int, ...]
    #: The case that it was trained for: the index of a closed valve, or of a fuel that is off. The
    #: general forest has neither.
    valve_off: int | None = None
    gas_off: int | None = None
    #: The class labels: bitmasks as [class, fuel in `fuels`].
    patterns: Array
    trees: TreeEnsemble

    def predict(self, inputs: Array) -> Array:
        """Return the most probable class's bitmasks for each row of `inputs`."""
        return self.patterns[self.trees.predict(inputs).argmax(axis=1)]


class ForestScore(Record):
    """A general forest's accuracy on the best blocks of the test data."""

    fuels: tuple[int, ...]
    #: On the last quarter of the training data.
    accuracy_by_depth: dict[int, float]
    depth: int
    training_accuracy: float
    #: For each test block: the actual pattern, the prediction, and the previous block's pattern.
    actual: Array
    predicted: Array
    previous: Array


class ClusterSummary(Record):
    """The clusters of conditions from which the best blocks were selected."""

    component_count: int
    #: For each cluster: its block count, mean heat rate, and the mean heat rate of its best blocks.
    clusters: list[tuple[int, float, float]]


def compute_accuracy(actual: Array, predicted: Array) -> float:
    """Return the fraction of rows of `predicted` that equal those of `actual` in every fuel."""
    return (actual == predicted).all(axis=1).mean()


def select_best_blocks(
    blocks: PatternBlocks,
    training_count: int,
    settings: TrainingSettings,
    seed: int,
    progress: Progress,
) -> tuple[Array, ClusterSummary]:
    """Flag the `blocks` with the lowest heat rate in each cluster of conditions (PCA and k-means).

    Clusters are fitted to the first `training_count` blocks. Training and test blocks are ranked
    separately.
    """
    conditions, heat_rate = blocks.readings.conditions, blocks.heat_rate
    components = fit_principal_components(conditions[:training_count])
    component_count = min(settings.components or components.suggested_count, conditions.shape[1])
    scores = components.compute_scores(conditions, component_count)
    labels = fit_k_means(
        scores[:training_count], settings.clusters, seed=seed, progress=progress
    ).assign_clusters(scores)
    is_best = np.zeros(len(heat_rate), bool)
    is_training = np.arange(len(heat_rate)) < training_count
    clusters = []
    for label in np.unique(labels[is_training]):
        for members in ((labels == label) & ~is_training, (labels == label) & is_training):
            if members.any():
                is_best |= members & (
                    heat_rate <= np.percentile(heat_rate[members], settings.best_share)
                )
        clusters.append(
            (members.sum(), heat_rate[members].mean(), heat_rate[members & is_best].mean())
        )
    return is_best, ClusterSummary(component_count=component_count, clusters=clusters)


def fit_forests(
    blocks: PatternBlocks,
    is_best: Array,
    training_count: int,
    wall: BurnerWall,
    settings: TrainingSettings,
    seed: int,
    progress: Progress,
) -> tuple[list[PatternForest], list[ForestScore]]:
    """Fit the forests of each fuel and permitted pair, and score the general ones.

    Uses the `blocks` flagged in `is_best`: the first `training_count` to fit, the rest to test.
    """
    patterns = blocks.readings.patterns
    inputs = blocks.forest_inputs
    small_tree_count = max(settings.trees // 5, 5)

    def fit_forest(
        fuels: tuple[int, ...], rows: Array, trees: int, depth: int, **case: int
    ) -> PatternForest:
        classes, labels = np.unique(patterns[rows][:, fuels], axis=0, return_inverse=True)
        common = np.flatnonzero(np.isin(labels, find_most_frequent(labels, MAX_CLASSES)))
        subsample = common[:: -(-len(common) // MAX_TRAINING_ROWS)]
        classifier = grow_classifier(
            inputs[rows[subsample]],
            labels[subsample],
            tree_count=trees,
            max_depth=depth,
            seed=seed,
            progress=Progress(cancel_event=progress.cancel_event),
        )
        compact_trees = classifier.trees.model_copy(
            update={"value": classifier.trees.value.astype(np.float32)}
        )
        return PatternForest(
            fuels=fuels, patterns=classes[classifier.classes], trees=compact_trees, **case
        )

    def score_forest(forest: PatternForest, rows: Array) -> float:
        return compute_accuracy(patterns[rows][:, forest.fuels], forest.predict(inputs[rows]))

    pairs = [pair for pair in combinations(wall.piped_fuels, 2) if pair not in wall.forbidden_pairs]
    forests, scores = [], []
    for fuels, subprogress in progress.track_items(
        [*((fuel,) for fuel in wall.piped_fuels), *pairs]
    ):
        firing = np.flatnonzero(is_best & (patterns[:, fuels] > 0).all(axis=1))
        rows, test_rows = firing[firing < training_count], firing[firing >= training_count]
        if len(rows) < MIN_TRAINING_ROWS:
            continue
        fit_rows, validation_rows = np.split(rows, [len(rows) * 3 // 4])
        accuracy_by_depth = {
            depth: score_forest(
                fit_forest(fuels, fit_rows, small_tree_count, depth), validation_rows
            )
            for depth in sorted(settings.depths)
        }
        depth = max(accuracy_by_depth, key=accuracy_by_depth.__getitem__)
        forests.append(general := fit_forest(fuels, rows, settings.trees, depth))
        scores.append(
            ForestScore(
                fuels=fuels,
                accuracy_by_depth=accuracy_by_depth,
                depth=depth,
                training_accuracy=score_forest(general, rows),
                actual=patterns[test_rows][:, fuels],
                predicted=general.predict(inputs[test_rows]),
                previous=patterns[test_rows - 1][:, fuels],
            )
        )
        for (case, matches), _ in subprogress.subprogress(0.5, 1).track_items(
            list(_iterate_cases(fuels, patterns[rows], wall))
        ):
            if MIN_TRAINING_ROWS <= matches.sum() < len(rows):
                forests.append(fit_forest(fuels, rows[matches], small_tree_count, depth, **case))
    return forests, scores


def _iterate_cases(
    fuels: tuple[int, ...], patterns: Array, wall: BurnerWall
) -> Iterator[tuple[dict[str, int], Array]]:
    """Yield each valve-off and gas-off case, with a mask of the `patterns` that match it."""
    for valve, is_open in enumerate(wall.to_valve_states(patterns).T):
        if wall.valves[valve][0] in fuels:
            yield {"valve_off": valve}, ~is_open
    for fuel in wall.piped_fuels:
        if fuel not in fuels:
            yield {"gas_off": fuel}, patterns[:, fuel] == 0
