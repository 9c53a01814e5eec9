"""Analysis within each state: drill-down maps and the best known operation."""

from collections.abc import Mapping

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.mapreduce import limit_blas_threads
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Record
from workbench.data.cleaning import CleanedData
from workbench.data.tags import Tags
from workbench.states.best_operation import BestOperation, find_best_operations
from workbench.states.maps import StateMap, train_state_map
from workbench.states.result import States
from workbench.states.settings import StatesSettings


class DrillDownMap(Record):
    """A map trained on the rows of one state."""

    state: int
    map: StateMap


class StateDetails(Record):
    """The result of the state-details step."""

    drill_downs: tuple[DrillDownMap, ...]
    best_operations: tuple[BestOperation, ...]


@limit_blas_threads()
def analyse_states(
    cleaned: CleanedData,
    states: States,
    tags: Tags,
    goals: Mapping[str, str],
    settings: StatesSettings,
    seed: int,
    progress: Progress = SILENT,
) -> StateDetails:
    """Train the drill-down maps of `settings`, and find the best operation in each of `states`.

    `goals` maps each output of interest to "minimise" or "maximise".
    """
    values, drill_downs = cleaned.values, []
    for request, subprogress in progress.subprogress(0, 0.6).track_items(settings.drill_downs):
        try:
            rows = np.flatnonzero(states.get_row_mask(request.state))
        except WorkbenchError as error:
            raise WorkbenchError(f"Drill-downs: {error}") from None
        # Load has already defined the state, so all tags have equal weight here.
        weights = dict.fromkeys(request.tags or states.map.codebook.tags, 1.0)
        state_map = train_state_map(
            values, rows, weights, settings.changed(shape=request.shape), seed, subprogress
        )
        drill_downs.append(DrillDownMap(state=request.state, map=state_map))

    best_operations = []
    for state, _ in progress.subprogress(0.6, 1).track_items(range(1, len(states.names) + 1)):
        index = next(
            (index for index, drill_down in enumerate(drill_downs) if drill_down.state == state),
            None,
        )
        finest_map = states.map if index is None else drill_downs[index].map
        for best in find_best_operations(
            values, states, state, tags, goals, finest_map, index, seed
        ):
            progress.raise_if_cancelled()
            best_operations.append(best)
    return StateDetails(drill_downs=tuple(drill_downs), best_operations=tuple(best_operations))
