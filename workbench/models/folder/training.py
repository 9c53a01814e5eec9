"""The second pass: each fold's normal equations, then the grid search of L and A."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from operator import add
from pathlib import Path

import numpy as np

from workbench.core.cluster import get_cluster
from workbench.core.errors import WorkbenchError
from workbench.core.mapreduce import map_blocks, map_reduce, split_rows
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.core.text import format_count, format_list
from workbench.models.folder.column_statistics import ColumnStatistics, compute_partition_statistics
from workbench.models.folder.columns import select_input_columns
from workbench.models.folder.files import Partition, find_files, partition_files
from workbench.models.folder.model import FolderModel, TargetResult
from workbench.models.networks import hidden_layers
from workbench.models.networks.grid_search import compute_fold_edges, search_grid
from workbench.models.networks.network import BLOCK_ROWS, HiddenLayer
from workbench.models.networks.normal_equations import NormalEquations, accumulate_shard

#: Rows times features squared in a partition: about a second's work, which outweighs returning its
#: S.
PARTITION_FLOPS = 5e10
#: Enough to keep a cluster busy. It is fixed, so that results do not depend on the cluster.
MIN_PARTITIONS = 40


def train_folder(
    folder: str | Path,
    targets: str | Sequence[str],
    inputs: Sequence[str] = (),
    *,
    ignore: Sequence[str] = (),
    hidden_nodes: int | Sequence[int] = hidden_layers.IDELM_NODES,
    regularisation: float | Sequence[float] = hidden_layers.IDELM_REGULARISATION,
    folds: int = 5,
    published: bool = False,
    seed: int = 0,
    progress: Progress = SILENT,
) -> FolderModel:
    """Fit `IDELMCV` to `targets` from the Parquet files under `folder`, in two passes.

    `inputs` defaults to every other numeric column not in `ignore`. One value each of
    `hidden_nodes` (L) and `regularisation` (A) gives one IDELM, with its held-out error.
    """
    node_counts = np.ravel(hidden_nodes).tolist()
    regularisations = np.ravel(regularisation).tolist()
    _check_grid(node_counts, regularisations, folds)
    targets = [targets] if isinstance(targets, str) else list(dict.fromkeys(targets))
    files, other_paths = find_files(Path(folder), progress.subprogress(0, 0.02))
    if (row_count := sum(sum(file.row_group_sizes) for file in files)) < 2 * folds:
        raise WorkbenchError(
            f"{folder} has only {format_count(row_count, 'row')}. Export a longer period."
        )
    inputs = select_input_columns(files, targets, inputs, ignore)
    columns, input_count = [*inputs, *targets], len(inputs)
    partition_rows = min(
        PARTITION_FLOPS / (len(columns) + max(node_counts)) ** 2, row_count / MIN_PARTITIONS, 2**20
    )
    partitions = partition_files(
        files,
        compute_fold_edges(row_count, folds),
        max(int(partition_rows), 2 * BLOCK_ROWS),
    )

    progress.update(0.02, "Finding each column's range")
    mapper = partial(compute_partition_statistics, columns, progress)
    statistics = map_reduce(
        mapper, add, partitions, progress.subprogress(0.02, 0.15), get_cluster(progress)
    ).restore_plausible_codes()
    _check_readings(statistics, columns, targets)
    centre, scale = (
        ((statistics.low + statistics.high) / 2, (statistics.high - statistics.low) / 2)
        if published
        else (statistics.mean, statistics.std)
    )
    gain = hidden_layers.compute_gain(scale, centre)
    layer_seed = np.random.RandomState(seed).randint(2**31 - 1)  # As the estimators draw theirs.
    layer = hidden_layers.build_random_layer(
        centre[:input_count], gain[:input_count], max(node_counts), layer_seed, published
    )

    progress.update(0.15, f"Training on {format_count(row_count, 'row')}")
    accumulate = partial(
        _accumulate_partition, layer, centre[input_count:], columns, statistics, progress
    )
    fold_equations: dict[int, NormalEquations] = {}
    results = map_blocks(
        accumulate, partitions, progress.subprogress(0.15, 0.95), get_cluster(progress)
    )
    for partition, equations in zip(partitions, results, strict=True):
        if equations:
            fold_equations[partition.fold] = (
                fold_equations[partition.fold] + equations
                if partition.fold in fold_equations
                else equations
            )
    # The first feature is the constant 1, so its sum of squares counts the rows.
    used_count = round(sum(fold.gram[0, 0] for fold in fold_equations.values()))
    gaps = _describe_gaps(statistics, columns, row_count)
    if len(fold_equations) < 2 or used_count < 2 * folds:
        raise WorkbenchError(
            f"Only {used_count:,} of the {row_count:,} rows have every input and target: too few, "
            f"or too short a period, for {folds} folds. {gaps} Leave those out."
        )

    progress.update(0.95, "Choosing L and A")
    best = search_grid(
        layer,
        centre[input_count:],
        list(fold_equations.values()),
        node_counts,
        regularisations,
        progress.subprogress(0.95, 1),
    )
    notes = []
    if used_count < row_count:
        dropped = format_count(row_count - used_count, "row")
        notes.append(f"Left out {dropped} with a gap or an error code. {gaps}")
    if constant := [
        name for name, column_gain in zip(inputs, gain, strict=False) if not column_gain
    ]:
        notes.append(f"Constant, and so of no effect: {format_list(constant)}.")
    if other_paths:
        notes.append(
            f"Not Parquet, and so not read: {format_list(path.name for path in other_paths)}."
        )
    errors = np.sqrt(best.squared_errors / used_count)
    return FolderModel(
        inputs=inputs,
        low=statistics.low[:input_count],
        high=statistics.high[:input_count],
        targets={
            name: TargetResult(
                hidden_nodes=best.node_counts[index],
                regularisation=best.regularisation[index],
                rmse=errors[..., index].min(),
                spread=statistics.std[input_count + index],
            )
            for index, name in enumerate(targets)
        },
        hidden_nodes=node_counts,
        regularisation=regularisations,
        cv_rmse=errors,
        rows=used_count,
        notes=notes,
        network=best.network,
    )


def _accumulate_partition(
    layer: HiddenLayer,
    offset: Array,
    columns: Sequence[str],
    statistics: ColumnStatistics,
    progress: Progress,
    partition: Partition,
) -> NormalEquations | None:
    def iterate_complete_rows() -> Iterator[tuple[Array, Array]]:
        for batch in partition.read_batches(columns, progress):
            statistics.mask_invalid(batch)
            is_complete = ~np.isnan(batch).any(axis=0)
            table = (batch if is_complete.all() else batch[:, is_complete]).T
            for rows in split_rows(len(table), BLOCK_ROWS):
                progress.raise_if_cancelled()
                yield table[rows, : -len(offset)], table[rows, -len(offset) :]

    first = next(blocks := iterate_complete_rows(), None)
    return accumulate_shard(layer, offset, float, chain([first], blocks)) if first else None


def _check_grid(node_counts: list[int], regularisations: list[float], folds: int) -> None:
    if not node_counts or not all(
        isinstance(n, int) and 1 <= n <= hidden_layers.MAX_NODES for n in node_counts
    ):
        raise WorkbenchError(
            f"Hidden nodes: give whole numbers from 1 to {hidden_layers.MAX_NODES:,}, "
            f"not {node_counts}."
        )
    if not regularisations or not all(
        isinstance(a, int | float) and 1e-30 <= a <= 1e30 for a in regularisations
    ):
        raise WorkbenchError(
            f"Regularisation: give numbers above 0, such as 256, not {regularisations}."
        )
    if not 2 <= folds <= 100:
        raise WorkbenchError(f"Folds: give a number from 2 to 100, not {folds}.")


def _check_readings(
    statistics: ColumnStatistics, columns: Sequence[str], targets: Sequence[str]
) -> None:
    if empty := [name for name, count in zip(columns, statistics.count, strict=True) if not count]:
        raise WorkbenchError(f"The files hold no readings of {format_list(empty)}. Leave that out.")
    for name, low, high in zip(columns, statistics.low, statistics.high, strict=True):
        if name in targets and low == high:
            raise WorkbenchError(f'The target "{name}" is constant. Choose one that varies.')


def _describe_gaps(statistics: ColumnStatistics, columns: Sequence[str], row_count: int) -> str:
    worst = [
        index
        for index in np.argsort(statistics.count, kind="stable")[:3]
        if statistics.count[index] < row_count
    ]
    counts = (f"{columns[index]} ({row_count - statistics.count[index]:,})" for index in worst)
    return f"Most gaps are in {format_list(counts)}."
