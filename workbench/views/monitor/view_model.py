"""The view model of a monitored period, with its money and number formats."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from workbench.core.records import Array
from workbench.core.text import FixedPrecision, count_decimals, format_label, format_number
from workbench.economics.losses import compute_money_lost
from workbench.monitor.action import Action, decide_action
from workbench.monitor.result import Monitoring
from workbench.monitor.revision import Revision
from workbench.project.recipe import Recipe
from workbench.views.optimise.recommendation import get_change_unit


def format_day(seconds: float, with_time: bool = False) -> str:
    """Format epoch `seconds` as a date, and optionally the time of day."""
    return f"{pd.Timestamp(seconds, unit='s'):%Y-%m-%d{' %H:%M' * with_time}}"


def format_baseline(revision: Revision) -> str:
    """Format the baseline period of `revision`."""
    start, end = revision.baseline_start, revision.baseline_end
    return f"{start:%Y-%m-%d} to {end:%Y-%m-%d}" if start else "no timestamps"


def format_change(revision: Revision, output: str, value: float) -> FixedPrecision:
    """Return a signed change in `output`, to the precision of the promise of `revision`."""
    promise = revision.promises[output]
    magnitude = max(abs(promise.change) / 5, promise.high - promise.low, abs(promise.level) / 2000)
    return FixedPrecision(value, count_decimals(magnitude, 2), signed=True)


@dataclass(eq=False)
class MonitorView:
    """`result`, at the prices and shifts of `recipe`."""

    result: Monitoring
    recipe: Recipe

    @property
    def revision(self) -> Revision:
        return self.result.revision

    @cached_property
    def action(self) -> Action:
        return decide_action(self.result)

    @cached_property
    def adherence(self) -> Array:
        """Each set-point's fraction of its assessed hours on its curve."""
        return self.result.compute_adherence()[0]

    @cached_property
    def ranked_setpoints(self) -> list[int]:
        """Set-point indices: those that departed by cost, then the issued ones by adherence."""
        names, issued = self.revision.setpoints, self.revision.issued_setpoints
        departed = [names.index(departure.setpoint) for departure in self.result.departures]
        order = np.lexsort([self.adherence, ~np.isin(names, issued)])
        return list(dict.fromkeys([*departed, *order.tolist()]))

    @cached_property
    def mean_changes(self) -> Array:
        """Each output's mean predicted change from being off the curves."""
        return self.result.average_groups(self.result.changes)[0]

    @property
    def is_priced(self) -> bool:
        return self.compute_money(np.zeros(len(self.revision.outputs)), 1) is not None

    def compute_money(self, changes: Array, hours: float) -> FixedPrecision | None:
        """Return the cost of the outputs' `changes` over `hours`, or None without prices."""
        levels = {name: each.level + each.change for name, each in self.revision.promises.items()}
        by_output = dict(zip(self.revision.outputs, changes.tolist(), strict=True))
        money = compute_money_lost(
            levels, by_output, hours, self.revision.tags, self.recipe.economics
        )
        return None if money is None else FixedPrecision(float(f"{money:.3g}"), 0)

    def format_money(self, money: float) -> str:
        """Format the size of `money`, with the currency."""
        return format_number(FixedPrecision(abs(money), 0), self.recipe.economics.currency)

    def format_change(self, output: str, value: float) -> FixedPrecision:
        """Return a signed change in `output`."""
        return format_change(self.revision, output, value)

    def get_change_unit(self, name: str) -> str:
        """Return the unit of a change in the tag `name`."""
        return get_change_unit(self.revision.tags[name].unit)

    def format_change_label(self, name: str, suffix: str = "") -> str:
        """Return `name` and `suffix`, with the unit of a change in that tag."""
        return format_label(f"{name} {suffix}".strip(), self.get_change_unit(name))
