"""The view model of a study's states, shared by the report and the panel."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from workbench.core.records import Array
from workbench.data.timeline import has_timestamps
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.states import STATE_DETAILS, STATES
from workbench.states.details import StateDetails
from workbench.states.maps import StateMap
from workbench.states.profiles import suggest_scatter_plots
from workbench.states.settings import Scatter
from workbench.views.charts import PALETTE

COLOURS = (*PALETTE, "#882255", "#117733", "#332288", "#999999")


@dataclass(frozen=True, eq=False)
class MapView:
    """The main map, or a drill-down."""

    title: str
    map: StateMap
    #: The state that it lies inside, if it is a drill-down.
    state: int | None = None


class StatesView:
    """A snapshot's states and details, with the user's names applied."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.tags, self.settings = snapshot.recipe.tags, snapshot.recipe.states
        self.values: pd.DataFrame = snapshot[CLEAN].values
        self.states = snapshot[STATES]
        self.details = StateDetails(drill_downs=(), best_operations=())
        if snapshot.has_result(STATE_DETAILS):
            self.details = snapshot[STATE_DETAILS]
        self.names = self.states.named(self.settings.names)
        self.map_views = [MapView("Whole plant", self.states.map)] + [
            MapView(
                f"Inside {self.format_title(drill_down.state)}", drill_down.map, drill_down.state
            )
            for drill_down in self.details.drill_downs
        ]

    @property
    def state_numbers(self) -> range:
        return range(1, len(self.names) + 1)

    @property
    def time_unit(self) -> str:
        return "hours" if self.states.row_hours else "rows"

    @property
    def scatter_plots(self) -> Sequence[Scatter]:
        """The recipe's scatter plots, or else the suggested ones."""
        return self.settings.scatters or suggest_scatter_plots(self.states, self.tags)

    def convert_to_duration(self, row_count: float) -> int:
        """Return the duration of `row_count` rows, in `time_unit`."""
        return round(row_count * (self.states.row_hours or 1))

    def format_title(self, state: int) -> str:
        """Return the number and the name of `state`."""
        return f"{state}: {self.names[state - 1]}"

    def get_colour(self, state: int) -> str:
        """Return the hexadecimal colour of `state`."""
        return COLOURS[state - 1]

    def get_period_rows(self) -> slice:
        """Return the traced period's rows; none if its type does not match the data's index."""
        index, period = self.values.index, self.settings.period
        if not period or any(
            isinstance(bound, datetime) != has_timestamps(index) for bound in period
        ):
            return slice(0, 0)
        bounds: Array = np.array(
            sorted(period), "datetime64[s]" if has_timestamps(index) else float
        )
        bounds = bounds if has_timestamps(index) else bounds - 1
        rows = index.to_numpy()
        return slice(rows.searchsorted(bounds[0]), rows.searchsorted(bounds[1], "right"))
