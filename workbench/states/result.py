"""The states found in a plant's history, and the assignment of new rows to them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array, Frame, Record
from workbench.core.text import format_list
from workbench.states.clustering import Clustering
from workbench.states.codebook import Codebook
from workbench.states.maps import StateMap
from workbench.stats.pca import PrincipalComponents

#: A reading outside a tag's recorded range by this fraction of the range makes a row novel.
RANGE_MARGIN = 0.25


@dataclass(frozen=True)
class StateAssignment:
    """The state of each new row, and which rows are novel."""

    #: Each row's nearest state, counted from 1, or -1 where it has too few readings.
    states: Array
    #: Whether the row is far from everything recorded, or has no state.
    unlike: Array
    #: For a row that is far from everything recorded, the tag that differs most; else empty.
    because: Array


class PcaClustering(Record):
    """States found by k-means on the rows' first principal components."""

    components: PrincipalComponents
    component_count: int
    #: The states' centres as rows of tags, state 1 first.
    codebook: Codebook
    #: Some rows' first two scores, and their states.
    scores: Array
    score_states: Array

    def assign_states(self, rows: pd.DataFrame, progress: Progress = SILENT) -> Array:
        """Return the state of each of `rows`, counted from 1, or -1 if it has too few readings."""
        numbers = np.arange(len(self.codebook.vectors)) + 1
        return look_up_states(numbers, self.codebook.match_rows(rows, progress).nearest)


class States(Record):
    """The result of the states step."""

    #: The state of each cleaned row, counted from 1 in increasing order of `load_tag`, or -1.
    row_states: Array
    #: The suggested names, state 1 first. `named` applies the user's overrides.
    names: tuple[str, ...]
    #: The load, or the tag that substitutes for it.
    load_tag: str
    #: The rows in each state, and the hours per row if the rows have timestamps.
    row_counts: Array
    row_hours: float | None
    #: A row for each state and a column for each used tag.
    means: Frame
    stds: Frame
    #: The lowest and the highest reading of each of the map's tags.
    ranges: Array
    map: StateMap
    neuron_states: Array
    clustering: Clustering
    pca: PcaClustering | None = None

    @property
    def row_fractions(self) -> Array:
        return self.row_counts / max(self.row_counts.sum(), 1)

    def named(self, names: Mapping[int, str]) -> list[str]:
        """Return the states' names, overridden by `names`, the recipe's names by state number."""
        return [names.get(number, name) for number, name in enumerate(self.names, 1)]

    def get_row_mask(self, *numbers: int) -> Array:
        """Return a mask of the cleaned rows in any of the states `numbers`, which count from 1."""
        for number in numbers:
            if not 1 <= number <= len(self.names):
                known = format_list(
                    (f"{n} ({name})" for n, name in enumerate(self.names, 1)), max_count=12
                )
                raise WorkbenchError(
                    f"There is no state {number}: the study has {known}. Change or remove the "
                    "setting that names it, or raise the number of states."
                )
        return np.isin(self.row_states, numbers)

    def assign(self, rows: pd.DataFrame, progress: Progress = SILENT) -> StateAssignment:
        """Assign a state to each of `rows`, using whichever of the map's tags they have."""
        tags = list(self.map.codebook.tags)
        if rows.columns.intersection(tags).empty:
            raise WorkbenchError(
                f"The rows have none of the tags that define a state: {format_list(tags)}. "
                "Give rows with those columns."
            )
        matches = self.map.codebook.match_rows(rows, progress)
        states = look_up_states(self.neuron_states, matches.nearest)
        if self.pca:
            states = self.pca.assign_states(rows, progress.subprogress(1, 1))
        deviant_tags = np.where(
            matches.distance > self.map.max_distance, matches.most_deviant_tag, -1
        )
        for index, (low, high) in enumerate(self.ranges):
            if tags[index] in rows:
                column, margin = (
                    rows[tags[index]].to_numpy(float),
                    RANGE_MARGIN * (high - low or abs(high)),
                )
                deviant_tags[(column < low - margin) | (column > high + margin)] = index
        is_novel = (deviant_tags >= 0) | (states < 0)
        return StateAssignment(states, is_novel, np.array([*tags, ""], object)[deviant_tags])


def look_up_states(numbers: Array, indices: Array) -> Array:
    """Return `numbers[indices]`, with -1 for an index of -1."""
    return np.append(numbers, -1).astype(np.int8)[indices]
