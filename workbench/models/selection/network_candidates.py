"""The network candidates, each as a function that tunes it on a task."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial, reduce
from operator import add

import numpy as np

from workbench.core.mapreduce import map_blocks, map_reduce
from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.models.networks.grid_search import Fold
from workbench.models.networks.hidden_layers import (
    AELM_NODES,
    AELM_REGULARISATION,
    build_aelm_layer,
    build_idelm_layer,
    compute_target_offset,
)
from workbench.models.networks.network import HiddenLayer, Network, SinglePrecisionLayer
from workbench.models.networks.normal_equations import NormalEquations, form_equations
from workbench.models.networks.ridge import compute_penalties, solve_network
from workbench.models.output_model import Model, ValidationGrid
from workbench.models.selection.candidate import TunedCandidate
from workbench.models.selection.feature_cache import FeatureCache
from workbench.models.selection.network_search import search_cells
from workbench.models.selection.task import LearningTask, Splits, silence_progress
from workbench.models.settings import ModelSettings

#: L and the values of A of the probe models, which compare preprocessing options.
PROBE_NODES, PROBE_REGULARISATION = 150, (0.5, 8.0, 128.0, 2048.0)
LINEAR_REGULARISATION = tuple(8.0**power for power in range(-2, 7))
#: The fraction added to the diagonal of a single-precision S. It exceeds the rounding error's
#: spectral norm, so S stays positive definite at any A.
SINGLE_PRECISION_JITTER = 1e-5
#: Only SciPy factorises in single precision. It holds the GIL, which stalls the window on larger S.
MAX_SINGLE_PRECISION_FEATURES = 2000

#: Returns the layer to fit on the given splits, and its normal equations there.
type FitPreparer = Callable[[Splits], tuple[HiddenLayer, NormalEquations]]


def build_feature_cache(
    inputs: Array, scaling_sample: Array, settings: ModelSettings, seed: int, progress: Progress
) -> FeatureCache:
    """Cache the features of `inputs` that IDELM and the probe models share."""
    idelm_nodes = settings.hidden_nodes if "idelm" in settings.candidates else ()
    node_count = 0 if settings.published else max([PROBE_NODES, *idelm_nodes])
    return FeatureCache(inputs, build_idelm_layer(scaling_sample, node_count, seed), progress)


def tune_linear(task: LearningTask, folds: Splits, progress: Progress) -> TunedCandidate:
    """Choose the penalty of a ridge regression on all folds of `task`."""
    layer = build_idelm_layer(task.scaling_sample, 0, task.seed)
    return _tune_fixed_layer(task, layer, [0], LINEAR_REGULARISATION, progress)


def tune_idelm(task: LearningTask, folds: Splits, progress: Progress) -> TunedCandidate:
    """Choose IDELM's L and A on all folds of `task`, publishing the grid as it fills.

    Single precision is tried first. It is kept if the chosen penalty exceeds the jitter.
    """
    settings = task.settings
    node_counts = sorted(set(settings.hidden_nodes))
    regularisations = sorted(set(settings.regularisation))
    layer = build_idelm_layer(task.scaling_sample, node_counts[-1], task.seed, settings.published)
    tune = partial(_tune_fixed_layer, task, layer, node_counts, regularisations, publish_grid=True)
    if settings.published:
        return tune(progress)
    with suppress(np.linalg.LinAlgError):
        return tune(progress.subprogress(0, 0.8), np.float32, check_jitter=True)
    return tune(progress.subprogress(0.8, 1))


def tune_probe_model(
    task: LearningTask, progress: Progress, input_mask: Array | None = None
) -> TunedCandidate:
    """Tune a small, quick IDELM, on only the inputs in `input_mask` if it is given."""
    layer = build_idelm_layer(task.scaling_sample, PROBE_NODES, task.seed)
    if input_mask is not None:
        weights = np.zeros_like(layer.weights)
        weights[np.append(True, input_mask)] = build_idelm_layer(
            task.scaling_sample[:1, input_mask], PROBE_NODES, task.seed
        ).weights
        layer = layer.model_copy(update={"gain": layer.gain * input_mask, "weights": weights})
    return _tune_fixed_layer(
        task, layer, [0, PROBE_NODES], PROBE_REGULARISATION, progress, np.float32
    )


def tune_median_model(task: LearningTask) -> TunedCandidate:
    """Return the baseline that predicts the median, whatever the inputs."""
    layer = build_idelm_layer(task.scaling_sample[:1], 0, task.seed)

    def fit_model(splits: Splits, progress: Progress) -> Model:
        beta = np.zeros(layer.linear_feature_count)
        beta[0] = np.median(task.target[task.get_rows(splits)])
        return Network(layer=layer, beta=beta)

    return TunedCandidate(fit_model, "")


def tune_aelm(task: LearningTask, folds: Splits, progress: Progress) -> TunedCandidate:
    """Choose AELM's node count and penalty on all folds of `task`."""
    cancel_only = silence_progress(progress)

    @cache  # Its nodes are fitted to the outputs, so each fold needs its own layer.
    def prepare_fit(splits: Splits) -> tuple[HiddenLayer, NormalEquations]:
        blocks, nodes = task.subsample_folds().get_row_blocks(splits), max(AELM_NODES)
        layer = build_aelm_layer(
            task.scaling_sample, task.inputs, task.outputs, blocks, nodes, task.seed, cancel_only
        )
        fast_layer = SinglePrecisionLayer(**dict(layer))
        equations = _accumulate_splits(task, fast_layer, splits, float, cancel_only)
        return layer if splits == task.all_splits else fast_layer, equations

    fit_model, grid = _tune_network(task, prepare_fit, AELM_NODES, AELM_REGULARISATION, progress)
    return TunedCandidate(fit_model, f"L {grid.best_node_count}")


def _compute_offset(task: LearningTask, layer: HiddenLayer) -> Array:
    return compute_target_offset(layer, task.target[task.get_rows(task.folds), None])


def _accumulate_splits(
    task: LearningTask, layer: HiddenLayer, splits: Splits, dtype: type, progress: Progress
) -> NormalEquations:
    """Sum the normal equations of `splits`, with each block's products computed as `dtype`."""
    offset = _compute_offset(task, layer)

    def form_block_equations(rows: Array) -> NormalEquations:
        features: Array = task.feature_cache.get_features(layer, rows).astype(dtype, copy=False)
        return form_equations(features, task.target[rows, None] - offset, task.weighting, rows)

    equations = map_reduce(form_block_equations, add, task.get_row_blocks(splits), progress)
    if dtype is np.float32:
        equations.gram[np.diag_indices_from(equations.gram)] *= 1 + SINGLE_PRECISION_JITTER
    return equations


def _tune_fixed_layer(
    task: LearningTask,
    layer: HiddenLayer,
    node_counts: Sequence[int],
    regularisations: Sequence[float],
    progress: Progress,
    dtype: type = float,
    check_jitter: bool = False,
    publish_grid: bool = False,
) -> TunedCandidate:
    """Tune a network whose layer is the same in every fold, accumulating each split once.

    With `check_jitter`, the search also factorises as `dtype`, and raises `LinAlgError` if
    that fails or if the best A has a smaller penalty than the jitter.
    """
    fast_layer = SinglePrecisionLayer(**dict(layer)) if layer.direct and layer.node_count else layer
    equations = {
        fold: _accumulate_splits(task, fast_layer, (fold,), dtype, subprogress)
        for fold, subprogress in progress.subprogress(0, 0.5).track_items(task.folds)
    }
    cancel_only = silence_progress(progress)

    @cache
    def prepare_fit(splits: Splits) -> tuple[HiddenLayer, NormalEquations]:
        terms = [equations[split] for split in splits if split in equations]
        if uncached := tuple(split for split in splits if split not in equations):
            terms.append(_accumulate_splits(task, fast_layer, uncached, dtype, cancel_only))
        return layer if splits == task.all_splits else fast_layer, reduce(add, terms)

    is_small = len(equations[0].gram) <= MAX_SINGLE_PRECISION_FEATURES
    fit_model, grid = _tune_network(
        task,
        prepare_fit,
        node_counts,
        regularisations,
        progress.subprogress(0.5, 1),
        dtype if check_jitter and is_small else float,
        publish_grid,
    )
    if check_jitter:
        diagonal = prepare_fit(task.get_training_folds(0))[1].gram.diagonal()
        jitter = SINGLE_PRECISION_JITTER * diagonal[layer.linear_feature_count :].mean()
        if compute_penalties(layer, grid.best_regularisation)[-1] < jitter:
            raise np.linalg.LinAlgError(f"A = {grid.best_regularisation} needs double precision")
    description = f"L {grid.best_node_count}, A {grid.best_regularisation:.10g}"
    return TunedCandidate(fit_model, description if grid.best_node_count else "", grid)


def _tune_network(
    task: LearningTask,
    prepare_fit: FitPreparer,
    node_counts: Sequence[int],
    regularisations: Sequence[float],
    progress: Progress,
    factor_dtype: type = float,
    publish_grid: bool = False,
) -> tuple[Callable[[Splits, Progress], Model], ValidationGrid]:
    """Return a function that fits the L and A of least validation error, and the cells' errors."""

    def prepare_fold(fold: int) -> Fold:
        layer, equations = prepare_fit(task.get_training_folds(fold))
        features = task.feature_cache.get_features(layer, task.validation_rows[fold].ravel()).T
        if not layer.direct:  # Its weights are large, and cancel.
            features = features.astype(float, copy=False)
        offset = _compute_offset(task, layer)

        def compute_errors(betas: Array) -> Array:
            weights = np.ascontiguousarray(betas[..., 0]).T.astype(features.dtype)
            return task.compute_fold_error(fold, weights @ features[: len(betas)] + offset)

        gram: Array = equations.gram.astype(factor_dtype, copy=False)
        return Fold(layer, replace(equations, gram=gram), compute_errors)

    def build_grid(errors: Array) -> ValidationGrid:
        return ValidationGrid(
            output=task.name,
            node_counts=tuple(node_counts),
            regularisation=tuple(regularisations),
            errors=errors,
        )

    def publish_errors(errors: Array) -> None:
        if publish_grid:
            progress.publish_partial(build_grid(errors))

    folds = list(map_blocks(prepare_fold, task.folds, progress.subprogress(0, 0.2)))
    grid = build_grid(
        search_cells(
            folds,
            node_counts,
            regularisations,
            task.settings.published,
            publish_errors,
            progress.subprogress(0.2, 1),
        )
    )

    def fit_model(splits: Splits, progress: Progress) -> Model:
        layer, equations = prepare_fit(splits)
        best = [grid.best_node_count], [grid.best_regularisation]
        network = solve_network(layer, equations, _compute_offset(task, layer), *best)
        return Network(layer=network.layer, beta=network.beta[:, 0])

    return fit_model, grid
