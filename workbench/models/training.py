"""Training of every output's models from cleaned data."""

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.mapreduce import limit_blas_threads, map_blocks, split_rows
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.core.text import format_count, format_list, format_number
from workbench.data.tags import Tags
from workbench.models.drift import OnlineBiasCorrector, fit_bias_corrector
from workbench.models.networks.network import BLOCK_ROWS
from workbench.models.output_model import OutputModel, pool_held_out
from workbench.models.selection.model_selection import select_model
from workbench.models.selection.network_candidates import build_feature_cache
from workbench.models.selection.task import LearningTask, assign_splits, silence_progress
from workbench.models.settings import ModelSettings
from workbench.models.target_transform import TargetTransform
from workbench.models.trained import Models, StateModels
from workbench.models.tree.ensembles import ForestClassifier, grow_classifier
from workbench.stats.sampling import subsample_evenly

#: The minimum rows to train an output's model, and to give a state its own models.
MIN_ROWS, MIN_STATE_ROWS = 40, 200
#: An input with readings in a smaller fraction of the rows is not used.
MIN_OBSERVED_FRACTION = 0.25
#: With hundreds of tags, few rows may be complete. Below this fraction, rows that lack at most one
#: in `INPUTS_PER_GAP` inputs are interpolated.
MIN_COMPLETE_FRACTION, INPUTS_PER_GAP = 0.5, 5


def train_models(
    values: pd.DataFrame,
    tags: Tags,
    settings: ModelSettings,
    seed: int = 0,
    states: Array | None = None,
    progress: Progress = SILENT,
) -> Models:
    """Select and train a model of each output in `tags`, from the time-ordered `values`.

    `states` holds each row's state number; rows at -1 are left out.
    """
    with IMPORT_LOCK:
        import scipy.linalg  # noqa: F401  Thread limits reach only libraries already loaded.

    _check_roles(tags)
    notes: list[str] = []
    is_selected = np.ones(len(values), bool) if states is None else states >= 0
    measured = {name: values[name].to_numpy(float) for name in tags.outputs}
    is_selected = is_selected & np.any(
        [np.isfinite(column) for column in measured.values()], axis=0
    )
    for name, column in measured.items():
        _check_output(name, column[is_selected], tags, "")
    used_inputs = _select_inputs(values, tags.inputs, is_selected, notes, progress)
    inputs, row_indices = _build_input_matrix(values, used_inputs, is_selected, notes, progress)
    measured = {name: column[row_indices] for name, column in measured.items()}
    for name, column in measured.items():
        _check_output(name, column, tags, " on rows that have the inputs")
    outputs = np.column_stack(list(measured.values()))
    classifier, group_masks = None, _make_single_group(len(row_indices))
    if states is not None and settings.by_state:
        classifier, group_masks = _partition_by_state(
            inputs, outputs, states[row_indices], seed, notes, silence_progress(progress)
        )
    filled = np.where(np.isfinite(outputs), outputs, np.nanmedian(outputs, axis=0))
    low, high = inputs.min(axis=0), inputs.max(axis=0)
    sample = np.vstack([low, high, subsample_evenly(inputs, 4000)])
    feature_cache = build_feature_cache(inputs, sample, settings, seed, silence_progress(progress))
    is_condition = np.isin(used_inputs, tags.conditions)
    output_models: dict[int | None, dict[str, OutputModel]] = {state: {} for state in group_masks}
    for (state, name), subprogress in progress.track_items(
        [(s, n) for s in group_masks for n in measured]
    ):
        subprogress.update(
            0, f"Training models of {name}" + (f" in state {state}" if state else "")
        )
        splits = assign_splits(group_masks[state] & np.isfinite(measured[name]), settings, seed)
        task = LearningTask(
            name,
            inputs,
            measured[name],
            sample,
            filled,
            splits,
            settings,
            seed,
            TargetTransform(),
            feature_cache,
        )
        with limit_blas_threads():  # Model selection runs its own threads.
            model = select_model(task, is_condition, subprogress)
        held_out = model.held_out.model_copy(update={"rows": row_indices[model.held_out.rows]})
        output_models[state][name] = model.model_copy(update={"held_out": held_out})
    return Models(
        inputs=tags.inputs,
        outputs=tags.outputs,
        used_inputs=used_inputs,
        input_min=low.astype(float),
        input_max=high.astype(float),
        groups=tuple(
            StateModels(state=state, output_models=models)
            for state, models in output_models.items()
        ),
        state_classifier=classifier,
        bias_correctors={
            name: _fit_corrector(sample, [group[name] for group in output_models.values()])
            for name in measured
        },
        notes=tuple(notes),
    )


def _check_roles(tags: Tags) -> None:
    if not tags.outputs:
        raise WorkbenchError('There is nothing to predict. Give a tag the role "target".')
    if not tags.inputs:
        raise WorkbenchError(
            f"There is nothing to predict {format_list(tags.outputs)} from. Give the tags that "
            'drive it the role "condition" or "adjustable".'
        )


def _check_output(name: str, column: Array, tags: Tags, qualifier: str) -> None:
    readings = column[np.isfinite(column)]
    if len(readings) < MIN_ROWS:
        raise WorkbenchError(
            f'Too few rows to train a model of "{name}": after cleaning it has '
            f"{format_count(len(readings), 'reading')}{qualifier}, and {MIN_ROWS} are needed. "
            "Import more data, relax the cleaning rules, or leave out tags that have many gaps."
        )
    if name in tags.targets and not np.ptp(readings):
        raise WorkbenchError(
            f'The target "{name}" is constant at {format_number(readings[0])}{qualifier}, so '
            "there is nothing to learn. Check its instrument, or choose another target."
        )


def _select_inputs(
    values: pd.DataFrame, names: list[str], is_selected: Array, notes: list[str], progress: Progress
) -> list[str]:
    sparse, constant = [], []
    for name in names:
        progress.raise_if_cancelled()
        readings = _to_float32(values[name])[is_selected]
        readings = readings[np.isfinite(readings)]
        if len(readings) < MIN_OBSERVED_FRACTION * is_selected.sum():
            sparse.append(name)
        elif readings.min() == readings.max():
            constant.append(name)
    for left_out, reason in (
        (constant, "constant"),
        (sparse, "missing from over 75 % of the rows"),
    ):
        if left_out:
            notes.append(f"Not used, being {reason}: {format_list(left_out)}.")
    if used_inputs := [name for name in names if name not in sparse + constant]:
        return used_inputs
    raise WorkbenchError(f"No input can be learnt from. {' '.join(notes)} Choose other inputs.")


def _build_input_matrix(
    values: pd.DataFrame,
    used_inputs: list[str],
    is_selected: Array,
    notes: list[str],
    progress: Progress,
) -> tuple[Array, Array]:
    """Return the inputs of the training rows, and the indices of those rows."""
    missing_counts = np.zeros(len(values), int)
    for name in used_inputs:
        progress.raise_if_cancelled()
        missing_counts += ~np.isfinite(_to_float32(values[name]))
    keep = is_selected & (missing_counts == 0)
    if keep.sum() < MIN_COMPLETE_FRACTION * is_selected.sum():
        complete_count, keep = (
            keep.sum(),
            is_selected & (missing_counts <= len(used_inputs) // INPUTS_PER_GAP),
        )
        if interpolated_count := keep.sum() - complete_count:
            notes.append(
                "Most rows lack some input, so gaps in "
                f"{format_count(interpolated_count, 'row')} were filled by interpolation, for "
                "training only."
            )
    if dropped_count := is_selected.sum() - keep.sum():
        notes.append(f"{format_count(dropped_count, 'row')} with missing inputs left out.")
    row_indices = np.flatnonzero(keep).astype(np.int32)
    inputs = np.empty((len(row_indices), len(used_inputs)), np.float32)
    for block in split_rows(len(row_indices), BLOCK_ROWS):
        progress.raise_if_cancelled()
        inputs[block] = 0  # Commits memory in cancellable steps, not with the first column.
    for index, name in enumerate(used_inputs):
        progress.raise_if_cancelled()
        column = _to_float32(values[name])
        valid_rows = np.flatnonzero(np.isfinite(column))
        inputs[:, index] = np.interp(row_indices, valid_rows, column[valid_rows])
    return inputs, row_indices


def _to_float32(column: pd.Series) -> Array:
    with np.errstate(over="ignore"):
        return column.to_numpy(np.float32)


def _partition_by_state(
    inputs: Array,
    outputs: Array,
    states: Array,
    seed: int,
    notes: list[str],
    progress: Progress,
) -> tuple[ForestClassifier | None, dict[int | None, Array]]:
    """Return a classifier of states from inputs alone, and the mask of rows it gives each.

    A state may be defined by outputs, which are unknown when predicting. So the classifier,
    and not the true state, selects a row's models in training and scoring too.
    """

    def has_enough_rows(rows: Array) -> bool:
        return bool(np.isfinite(outputs[rows]).sum(axis=0).min() >= MIN_STATE_ROWS)

    present = np.unique(states).tolist()
    separate_states = [state for state in present if has_enough_rows(states == state)]
    classifier, group_masks = None, _make_single_group(len(inputs))
    while len(separate_states) > 1:
        rows = subsample_evenly(np.flatnonzero(np.isin(states, separate_states)), 20_000)
        candidate = grow_classifier(
            inputs[rows], states[rows], tree_count=20, max_depth=8, seed=seed, progress=progress
        )
        blocks = [inputs[block] for block in split_rows(len(inputs), BLOCK_ROWS)]
        predicted_states = np.concatenate(list(map_blocks(candidate.predict, blocks, progress)))
        if (
            kept := [
                state for state in separate_states if has_enough_rows(predicted_states == state)
            ]
        ) == separate_states:
            classifier, group_masks = (
                candidate,
                {state: predicted_states == state for state in separate_states},
            )
            break
        separate_states = kept
    if len(present) > 1 and (merged := [f"state {n}" for n in present if n not in group_masks]):
        notes.append(
            f"No separate models for {format_list(merged)}: that takes {MIN_STATE_ROWS} rows that "
            "the inputs tell apart. Their rows are trained with the others."
        )
    return classifier, group_masks


def _make_single_group(row_count: int) -> dict[int | None, Array]:
    return {None: np.ones(row_count, bool)}


def _fit_corrector(inputs: Array, models: list[OutputModel]) -> OnlineBiasCorrector:
    held_out = pool_held_out([model.held_out for model in models])
    largest = max(models, key=lambda model: len(model.held_out.rows))
    return fit_bias_corrector(
        inputs,
        held_out.measured.astype(float),
        held_out.predicted.astype(float),
        largest.target_transform,
    )
