"""Averages the as-found and as-left readings and set-points of a tune-up."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.records import Array
from workbench.data.cleaning import MaskReason
from workbench.data.combustion.emissions import LITRES_PER_MOLE, MOLAR_MASSES
from workbench.data.period import Period
from workbench.data.quantities import resolve_tag
from workbench.data.quantities.groups import LOAD_QUANTITIES
from workbench.data.tags import Quantity, Tag
from workbench.data.unit_spellings import parse_unit
from workbench.data.units import UnitError, find_conversion
from workbench.optimise.readings import EXCURSION_REASONS
from workbench.project.handover.settings import ReadingSettings, TuneUpSettings
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.trial.periods import find_period_rows

Gas = Literal["co", "nox", "o2"]
#: Each gas's quantity, its unit in the record, and its molar mass if it may be held in mg/Nm³.
GASES: dict[Gas, tuple[Quantity, str, float | None]] = {
    "co": ("carbon monoxide", "ppm", MOLAR_MASSES["CO"]),
    "nox": ("nitrogen oxides", "ppm", MOLAR_MASSES["NOx as NO₂"]),
    "o2": ("oxygen", "%", None),
}
#: Readings at mean loads that differ by a larger fraction are not like for like.
MAX_LOAD_DIFFERENCE = 0.1


@dataclass(frozen=True)
class Analyser:
    """The tag that measures a gas."""

    name: str
    tag: Tag
    #: From the tag's unit to the record's; NaN if there is none.
    factor: float
    #: Whether `factor` converts a mass concentration.
    is_converted: bool = False

    @property
    def basis(self) -> str:
        """Either "dry" or "wet" if the unit states it, and otherwise empty."""
        unit = parse_unit(self.tag.unit)
        return unit.qualifiers.get("moisture", "") if unit else ""


@dataclass(frozen=True, eq=False)
class Side:
    """The plant as found, or as left."""

    entered: ReadingSettings
    periods: tuple[Period, ...]
    #: The data's rows in `periods` with the unit running.
    rows: Array
    #: The periods that have no such row.
    empty_periods: tuple[Period, ...]


class TuneUp:
    """The readings of the tune-up that `snapshot` describes. Unknown values are NaN."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.tags = snapshot, snapshot.recipe.tags
        self.settings: TuneUpSettings = snapshot.recipe.report.tune_up
        self._cleaned = snapshot[CLEAN] if snapshot.has_result(CLEAN) else None
        entered = self.settings.as_found, self.settings.as_left
        periods = [side.periods for side in entered]
        self.uses_trial_periods = set(entered) == {ReadingSettings()} and bool(
            snapshot.recipe.trial.before and snapshot.recipe.trial.after
        )
        if self.uses_trial_periods:
            periods = [snapshot.recipe.trial.before, snapshot.recipe.trial.after]
        self.sides = list(map(self._build_side, entered, periods, strict=True))

    @cached_property
    def load_tag(self) -> str:
        """The condition that best measures load; empty if there is none."""
        names = (
            name
            for quantity in LOAD_QUANTITIES
            for name in self.tags.conditions
            if self.tags[name].quantity == quantity
        )
        return next(names, "")

    @cached_property
    def analysers(self) -> dict[Gas, Analyser]:
        """For each gas that has one, the chosen tag, or else the most direct measurement."""
        snapshot, analysers = self.snapshot, {}
        tags = {
            name: self.tags[name]
            if name in self.tags
            else resolve_tag(name, self.tags[name], snapshot.data)
            for name in dict.fromkeys([*self.tags.used, *snapshot.tag_names])
        }
        for gas, (quantity, *_) in GASES.items():
            chosen = getattr(self.settings, f"{gas}_tag")
            candidates = [
                _build_analyser(gas, name, tag)
                for name, tag in tags.items()
                if (name == chosen if chosen else tag.quantity == quantity)
            ]
            if candidates:
                analysers[gas] = min(candidates, key=self._rank_analyser)
        return analysers

    @property
    def bases(self) -> set[str]:
        """The moisture bases that the settings and the units of the tags in use state."""
        stated = [each.basis for gas, each in self.analysers.items() if self.uses_analyser(gas)]
        return set(filter(None, [self.settings.basis, *stated]))

    @property
    def has_unequal_loads(self) -> bool:
        """Whether the sides' mean loads differ by more than `MAX_LOAD_DIFFERENCE`."""
        found, left = (self.average_tag(self.load_tag, side) for side in self.sides)
        return abs(found - left) > MAX_LOAD_DIFFERENCE * max(abs(found), abs(left))

    @property
    def has_overlap(self) -> bool:
        """Whether an as-found period overlaps an as-left one. Adjacent periods do not."""
        found, left = (set(side.periods) - set(side.empty_periods) for side in self.sides)
        return any(
            first == second or (first.start < second.end and second.start < first.end)  # type: ignore[operator]
            for first in found
            for second in left
        )

    def uses_analyser(self, gas: Gas) -> bool:
        """Return True if either side's reading of `gas` comes from the data."""
        return gas in self.analysers and any(
            getattr(side.entered, gas) is None
            and math.isfinite(self.average_tag(self.analysers[gas].name, side))
            for side in self.sides
        )

    def get_reading(self, gas: Gas, side: Side) -> float:
        """Return `gas` on `side` in the record's unit: as entered, or else the data's mean."""
        if (entered := getattr(side.entered, gas)) is not None:
            return entered
        analyser = self.analysers.get(gas)
        return analyser.factor * self.average_tag(analyser.name, side) if analyser else math.nan

    def average_tag(self, name: str, side: Side) -> float:
        """Return the mean of the tag `name` on `side`, without faults but with real excursions."""
        raw, cleaned, rows = self.snapshot.data.values, self._cleaned, side.rows
        if cleaned and cleaned.reasons is not None and name in cleaned.reasons and name in raw:
            is_valid = cleaned.reasons[name].iloc[rows].isin(EXCURSION_REASONS).to_numpy()
            return float(raw[name].iloc[rows[is_valid]].mean())
        if cleaned and name in cleaned.values:
            return float(cleaned.values[name].iloc[rows].mean())
        if name not in raw:
            return math.nan
        tag = self.tags[name]
        if name not in self.tags:
            tag = resolve_tag(name, tag, self.snapshot.data)
        values = raw[name].iloc[rows]
        low = -math.inf if tag.valid_min is None else tag.valid_min
        high = math.inf if tag.valid_max is None else tag.valid_max
        return float(values[values.between(low, high)].mean())

    def _rank_analyser(self, analyser: Analyser) -> tuple[bool, ...]:
        """Prefer a reading to a set-point or a formula, and the record's unit to any other."""
        return (
            math.isnan(analyser.factor),
            analyser.tag.role == "adjustable",
            analyser.is_converted,
            analyser.name in self.snapshot.recipe.derived,
        )

    def _build_side(self, entered: ReadingSettings, periods: tuple[Period, ...]) -> Side:
        index = self.snapshot.data.values.index
        reasons = self._cleaned.reasons if self._cleaned else None
        is_selected, empty_periods = np.zeros(len(index), bool), []
        for period in periods:
            rows = np.zeros(0, int)
            with suppress(WorkbenchError):  # Times for numbered rows, or the reverse, hold no rows.
                rows = np.arange(len(index))[find_period_rows(index, period)]
            if reasons is not None:
                rows = rows[~(reasons.iloc[rows] == MaskReason.UNIT_OFF).any(axis=1).to_numpy()]
            is_selected[rows] = True
            empty_periods += [period] * (not len(rows))
        return Side(entered, periods, np.flatnonzero(is_selected), tuple(empty_periods))


def _build_analyser(gas: Gas, name: str, tag: Tag) -> Analyser:
    _, unit, molar_mass = GASES[gas]
    if not tag.unit:  # O2 is always recorded in per cent, but an emission may be in any unit.
        return Analyser(name, tag, math.nan if molar_mass else 1.0)
    with suppress(UnitError):
        return Analyser(name, tag, find_conversion(tag.unit, unit).factor)
    for mass_unit in ("mg/Nm3", "mg/m3") if molar_mass else ():
        with suppress(UnitError):
            factor = find_conversion(tag.unit, mass_unit).factor * LITRES_PER_MOLE
            return Analyser(name, tag, factor / (molar_mass or 1), is_converted=True)
    return Analyser(name, tag, math.nan)
