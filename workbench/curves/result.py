"""The curves, and their predicted effect over the history."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from workbench.core.records import Array, Record
from workbench.core.text import format_list
from workbench.effects import INTERVAL_Z_SCORE, compute_model_error_variance

#: What was decided at a breakpoint. "gain" and "restores" change the curves; the rest keep them.
BreakpointOutcome = Literal["gain", "restores", "few hours", "no gain", "infeasible"]
NEW_VALUE_OUTCOMES: tuple[BreakpointOutcome, ...] = ("gain", "restores")
#: Why no set has a new curve.
NoChangeReason = Literal["no sets", "few hours", "no free set-points", "infeasible", "no gain"]
#: Why a set-point gets no new curve, and is scored at its recorded values.
ExclusionReason = Literal["locked", "never moved", "off", "switches", "discrete", "follows", "tied"]


class CurveGain(Record):
    """A mean predicted change over some hours. The first axis of each field is the output."""

    #: The model's prediction at the recorded set-points.
    level: Array
    change: Array
    #: Posterior draws of the error in `change`, one per column. A column is the same draw at every
    #: load.
    error_draws: Array
    #: The sum of the set-points' absolute effects, which may cancel in `change`.
    gross_effect: Array

    @property
    def standard_error(self) -> Array:
        return np.sqrt(
            (self.error_draws**2).mean(1)
            + compute_model_error_variance(self.change, self.gross_effect)
        )

    @property
    def low(self) -> Array:
        """With `high`, the 90 % interval of the change."""
        return self.change - INTERVAL_Z_SCORE * self.standard_error

    @property
    def high(self) -> Array:
        return self.change + INTERVAL_Z_SCORE * self.standard_error


def pool_gains(gains: Sequence[CurveGain], weights: Array) -> CurveGain:
    """Return the sum of `gains` weighted by `weights`.

    Error draws are added before squaring, since model errors correlate across loads.
    """
    fields = {name: [getattr(gain, name) for gain in gains] for name in CurveGain.model_fields}
    return CurveGain(**{name: np.tensordot(weights, values, 1) for name, values in fields.items()})


class CurveSet(Record):
    """A curve for every set-point, for one state, one mill pattern or the whole plant."""

    #: The process state's number, or the mill tags that are off; neither for the whole plant.
    state: int | None
    mills_off: tuple[str, ...] | None
    #: Per breakpoint. A row's time is shared between the two on either side of it.
    loads: Array
    hours: Array
    outcomes: tuple[BreakpointOutcome, ...]
    gains: tuple[CurveGain, ...]
    #: A row per breakpoint and a column per set-point.
    present: Array
    recommended: Array
    #: Per set-point, the step that its values are rounded to.
    steps: Array
    excluded: dict[str, ExclusionReason]
    #: Per set-point, its fraction of the new curves' gain over the present ones.
    gain_fractions: Array
    #: Per output, the part of the change that holding the present curves steadily would give.
    steadiness_change: Array
    #: Per breakpoint and output, the extremes expected on the curves over the conditions met.
    lowest: Array
    highest: Array
    #: Indices into the cleaned data of the rows that these curves cover.
    rows: Array

    @property
    def changed_mask(self) -> Array:
        """A mask of the set-points that have a new curve."""
        return (self.recommended != self.present).any(0)

    def format_name(self, state_names: Sequence[str] = ()) -> str:
        """Name the set by its mill pattern, or by its state among `state_names`."""
        if self.state is not None:
            return f"{self.state}: {state_names[self.state - 1]}"
        if self.mills_off is None:
            return "Whole plant"
        return f"{format_list(self.mills_off, 24)} off" if self.mills_off else "All mills on"

    def at(self, loads: Array) -> Array:
        """Interpolate the recommended curves at `loads`, as (loads, set-points)."""
        return np.column_stack([np.interp(loads, self.loads, y) for y in self.recommended.T])


class Curves(Record):
    load_tag: str
    setpoints: tuple[str, ...]
    outputs: tuple[str, ...]
    #: Empty if the load is constant, or no row group has enough hours.
    sets: tuple[CurveSet, ...]
    #: Without timestamps, `hours` counts rows.
    has_timestamps: bool
    #: Of all running, whether or not a set covers it.
    hours: float
    #: Over all running. Hours that no set covers count as no change.
    gain: CurveGain
    #: The cleaned row from which operators have run as they do now. The present curves and the
    #: gain are measured from that practice.
    first_row: int = 0

    @property
    def covered_fraction(self) -> float:
        """The fraction of the running hours that lie within a set's breakpoints."""
        return sum(curve_set.hours.sum() for curve_set in self.sets) / self.hours

    @property
    def steadiness_change(self) -> Array:
        """Per output, the part of `gain.change` that holding the present curves would give."""
        totals = (curve_set.steadiness_change * curve_set.hours.sum() for curve_set in self.sets)
        return sum(totals, np.zeros(len(self.outputs))) / self.hours

    @property
    def outcomes(self) -> list[BreakpointOutcome]:
        """The outcome at every breakpoint of every set."""
        return [outcome for curve_set in self.sets for outcome in curve_set.outcomes]

    @property
    def changed_count(self) -> int:
        """The number of set-points that have a new curve in any set."""
        return int(np.any([curve_set.changed_mask for curve_set in self.sets], axis=0).sum())

    @property
    def no_change_reason(self) -> NoChangeReason | None:
        """Why the present curves are kept, or None if there are new ones."""
        if self.changed_count:
            return None
        if not self.sets:
            return "no sets"
        if set(self.outcomes) == {"few hours"}:
            return "few hours"
        if all(len(curve_set.excluded) == len(self.setpoints) for curve_set in self.sets):
            return "no free set-points"
        return "no gain" if "no gain" in self.outcomes else "infeasible"

    def table(self) -> pd.DataFrame:
        """Return the new values: a row per set (from 1) and load, and a column per set-point."""
        keys = [
            (number, load)
            for number, curve_set in enumerate(self.sets, 1)
            for load in curve_set.loads
        ]
        index = pd.MultiIndex.from_tuples(keys, names=["Set", self.load_tag])
        values = [row for curve_set in self.sets for row in curve_set.recommended]
        return pd.DataFrame(values, index, list(self.setpoints))
