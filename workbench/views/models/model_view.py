"""The view model of one output's models, in one state or in all."""

from dataclasses import dataclass

import numpy as np

from workbench.core.text import FixedPrecision, count_decimals, format_label
from workbench.models.output_model import OutputModel
from workbench.project.snapshot import Snapshot
from workbench.project.steps.models import MODELS
from workbench.project.steps.states import STATES


@dataclass(frozen=True, eq=False)
class ModelView:
    """An `OutputModel` with the names and units needed to display it."""

    snapshot: Snapshot
    name: str
    #: Empty unless each state has its own models.
    state: str
    model: OutputModel

    @property
    def title(self) -> str:
        return f"{self.name} in {self.state}" if self.state else self.name

    @property
    def unit(self) -> str:
        return self.snapshot.recipe.tags[self.name].unit

    @property
    def inputs(self) -> list[str]:
        return self.snapshot[MODELS].used_inputs

    def format_label(self, text: str) -> str:
        """Append the output's unit to `text`."""
        return format_label(text, self.unit)

    def round_error(self, value: float) -> float:
        """Give the error `value` the decimal places that all of this output's errors share."""
        return (
            FixedPrecision(value, count_decimals(self.model.selected_score.mae, 3))
            if np.isfinite(value)
            else value
        )


def build_model_views(snapshot: Snapshot) -> list[ModelView]:
    """Return a view for each output and state in `snapshot`."""
    models = snapshot[MODELS]
    return [
        ModelView(
            snapshot, name, format_state_name(snapshot, group.state), group.output_models[name]
        )
        for name in models.outputs
        for group in models.groups
    ]


def format_state_name(snapshot: Snapshot, state: int | None) -> str:
    """Return the number and name of `state`, or an empty string for None."""
    if state is None:
        return ""
    return f"state {state} ({snapshot[STATES].named(snapshot.recipe.states.names)[state - 1]})"
