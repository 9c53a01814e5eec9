"""Detection of process states in a plant's history."""

from functools import reduce

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.mapreduce import limit_blas_threads
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.data.cleaning import CleanedData
from workbench.data.tags import Tags
from workbench.data.timeline import compute_sampling_interval, has_timestamps
from workbench.states.clustering import MAX_KMEANS_POINTS, Clustering, fit_k_means
from workbench.states.codebook import Codebook
from workbench.states.feature_weights import (
    compute_feature_weights,
    find_load_tag,
    find_switching_tags,
    get_min_state_count,
)
from workbench.states.maps import compute_group_totals, subsample_indices, train_state_map
from workbench.states.matching import compute_means
from workbench.states.naming import suggest_names
from workbench.states.result import PcaClustering, States, look_up_states
from workbench.states.settings import StatesSettings
from workbench.stats.pca import fit_principal_components

SAMPLE_ROWS = 10_000
MAX_STORED_SCORES = 2000


@limit_blas_threads()
def find_states(
    cleaned: CleanedData,
    tags: Tags,
    settings: StatesSettings,
    seed: int,
    progress: Progress = SILENT,
) -> States:
    """Divide the rows of `cleaned` into states, numbered from 1 in increasing order of load.

    Trains a SOM, then runs k-means on its neurons or, if `settings.method` is "pca", on the rows'
    principal component scores.
    """
    values = cleaned.values
    mapped_tags = list(dict.fromkeys(settings.tags)) or tags.inputs or tags.used
    if not mapped_tags:
        raise WorkbenchError('No tag is used. Give tags such as load the role "condition".')
    # A tag without readings would only reduce every row's observed weight.
    is_observed = {
        name: values[name].notna().to_numpy()
        for name, _ in progress.subprogress(0, 0).track_items(mapped_tags)
    }
    mapped_tags = [name for name in mapped_tags if is_observed[name].any()] or mapped_tags
    rows = np.flatnonzero(reduce(np.logical_or, is_observed.values()))
    sample = values.iloc[subsample_indices(rows, SAMPLE_ROWS, seed)]
    load_tag, is_load = (
        (settings.load_tag, True) if settings.load_tag else find_load_tag(sample, tags, mapped_tags)
    )
    switching_tags = find_switching_tags(sample[mapped_tags], tags)
    weights = dict.fromkeys(mapped_tags, 1.0)
    if settings.favour_load:
        weights = compute_feature_weights(
            mapped_tags, load_tag if is_load else None, switching_tags
        )
    plant_map = train_state_map(values, rows, weights, settings, seed, progress.subprogress(0, 0.6))

    pca, subprogress = None, progress.subprogress(0.6, 0.9)
    if settings.method == "pca" and len(sample):
        clustering, pca = _cluster_by_pca(
            sample, mapped_tags, load_tag, settings, seed, subprogress
        )
        row_states = pca.assign_states(values, progress.subprogress(0.9, 0.9))
        neuron_states = pca.assign_states(plant_map.planes)
    else:
        vectors = plant_map.codebook.vectors
        imputed_rows = plant_map.codebook.impute_rows(
            sample.iloc[:: len(sample) // MAX_KMEANS_POINTS + 1]
        )
        clustering = fit_k_means(
            vectors,
            settings.count,
            weights=plant_map.hits,
            rows=imputed_rows,
            min_count=get_min_state_count(sample[load_tag]) if is_load else 2,
            by_elbow=False,
            seed=seed,
            progress=subprogress,
        )
        groups = clustering.assign_clusters(vectors)
        order = _sort_groups_by_load(
            plant_map.planes[load_tag].to_numpy(), groups, plant_map.hits, len(clustering.centres)
        )
        neuron_states = look_up_states(np.argsort(order) + 1, groups)
        row_states = look_up_states(neuron_states, plant_map.row_neurons)

    count = len(clustering.centres)
    state_means, state_stds = _compute_state_statistics(
        values, row_states, count, progress.subprogress(0.9, 1)
    )
    ranges = [
        (values[tag].min(), values[tag].max())
        for tag, _ in progress.subprogress(1, 1).track_items(mapped_tags)
    ]
    naming_tags = list(dict.fromkeys([load_tag, *mapped_tags]))
    load_name = "load" if is_load else load_tag
    return States(
        row_states=row_states,
        names=suggest_names(
            state_means[naming_tags], state_stds[naming_tags], load_tag, load_name, switching_tags
        ),
        load_tag=load_tag,
        row_counts=np.bincount(row_states[row_states > 0] - 1, minlength=count),
        row_hours=compute_sampling_interval(values.index) / 3600
        if has_timestamps(values.index)
        else None,
        means=state_means,
        stds=state_stds,
        ranges=np.array(ranges, float),
        map=plant_map,
        neuron_states=neuron_states,
        clustering=clustering,
        pca=pca,
    )


def _cluster_by_pca(
    sample: pd.DataFrame,
    tags: list[str],
    load_tag: str,
    settings: StatesSettings,
    seed: int,
    progress: Progress,
) -> tuple[Clustering, PcaClustering]:
    table = sample[tags].to_numpy(float)
    components = fit_principal_components(table)
    component_count = min(settings.components or components.suggested_count, len(tags))
    scores = components.compute_scores(table, max(component_count, 2))
    clustering = fit_k_means(
        scores[:, :component_count], settings.count, seed=seed, progress=progress
    )
    groups = clustering.assign_clusters(scores[:, :component_count])
    order = _sort_groups_by_load(
        sample[load_tag].to_numpy(), groups, np.ones(len(groups)), len(clustering.centres)
    )
    # The centre nearest to a row's scores is also the nearest to the row itself, and there a
    # missing tag can be left out.
    codebook = Codebook(
        tags=tuple(tags),
        mean=components.mean,
        std=components.std,
        feature_weights=np.ones(len(tags)),
        vectors=clustering.centres[order] @ components.axes[:component_count],
    )
    stored_rows = slice(None, None, len(scores) // MAX_STORED_SCORES + 1)
    return clustering, PcaClustering(
        components=components,
        component_count=component_count,
        codebook=codebook,
        scores=scores[stored_rows, :2],
        score_states=look_up_states(np.argsort(order) + 1, groups[stored_rows]),
    )


def _sort_groups_by_load(load: Array, groups: Array, weights: Array, count: int) -> Array:
    """Return the group indices in increasing order of their weighted mean `load`."""
    weights = np.where(np.isnan(load), 0, weights)
    sums, counts = (
        np.bincount(groups, terms, count) for terms in (np.nan_to_num(load) * weights, weights)
    )
    return np.argsort(compute_means(sums, counts), kind="stable")


def _compute_state_statistics(
    values: pd.DataFrame, row_states: Array, count: int, progress: Progress
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each tag's mean and standard deviation in each state."""
    state_means, state_stds = {}, {}
    for name, origin, totals in compute_group_totals(values, row_states - 1, count, progress):
        mean, mean_square = compute_means(totals[::2], totals[1])
        state_means[name], state_stds[name] = (
            origin + mean,
            np.sqrt((mean_square - mean**2).clip(0)),
        )
    return pd.DataFrame(state_means), pd.DataFrame(state_stds)
