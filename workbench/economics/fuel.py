"""Finds the tag that measures fuel use, and converts its change to a fraction of fuel saved."""

import re
from dataclasses import dataclass
from itertools import product

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.records import Array
from workbench.data.quantities.groups import LOAD_QUANTITIES
from workbench.data.tags import OUTPUT_ROLES, Tags
from workbench.economics.gains import Gain, OutputChange
from workbench.economics.settings import EconomicsSettings, Measure

#: The quantities that measure fuel use, the most direct first.
_MEASURES: tuple[Measure, ...] = ("heat rate", "efficiency", "fuel flow")


class NoFuelMetricError(WorkbenchError):
    """No tag of the study measures fuel use."""


@dataclass(frozen=True)
class FuelMetric:
    """A quantity that measures fuel use."""

    name: str
    measure: Measure
    unit: str = ""
    #: "HHV" or "LHV", where it is known.
    basis: str = ""


def build_fuel_metric(tags: Tags, name: str, measure: Measure) -> FuelMetric:
    """Describe tag `name` as a `measure`, with the heating-value basis that its text states."""
    text = _build_search_text(tags, name)
    bases = [
        basis
        for basis, pattern in (
            ("HHV", r"\b(hhv|gcv)\b|higher heat"),
            ("LHV", r"\b(lhv|ncv)\b|lower heat"),
        )
        if re.search(pattern, text)
    ]
    unit = re.sub(r"\(?\b[HL]HV\b\)?", "", tags[name].unit).strip()
    return FuelMetric(name, measure, unit, bases[0] if len(bases) == 1 else "")


def suggest_fuel_metric(tags: Tags) -> FuelMetric | None:
    """Return the first output in `tags` whose quantity is a fuel metric, preferring targets."""
    for role, measure in product(OUTPUT_ROLES, _MEASURES):
        for name in tags.get_names_by_role(role):
            if tags[name].quantity == measure:
                return build_fuel_metric(tags, name, measure)
    return None


def find_fuel_metric(tags: Tags, settings: EconomicsSettings) -> FuelMetric:
    """Return the metric of `settings.fuel_tag`, or else the one suggested from `tags`."""
    if not (name := settings.fuel_tag):
        if not (metric := suggest_fuel_metric(tags)):
            raise NoFuelMetricError(
                "No target or response is an efficiency, a heat rate or a fuel flow. "
                'Choose one under "Fuel measured by", or type a saving.'
            )
        return metric
    matches = (measure for measure in _MEASURES if tags[name].quantity == measure)
    if not (measure := settings.fuel_tag_is or next(matches, None)):
        raise WorkbenchError(
            f'Say under "That tag is" if "{name}" is an efficiency, a heat rate or a fuel flow.'
        )
    return build_fuel_metric(tags, name, measure)


def get_metric_change(gain: Gain, metric: FuelMetric, tags: Tags) -> OutputChange:
    """Return the change that `gain` makes in `metric`, load-weighted where that applies."""
    # A point of efficiency saves more fuel in an hour at full load than in one at low load.
    weighted = metric.measure != "fuel flow" and tags[gain.load_tag].quantity in LOAD_QUANTITIES
    change = (gain.load_weighted_changes if weighted else gain.changes).get(metric.name)
    if change is None or np.isnan(change.change):
        raise WorkbenchError(f'It gives no figure for "{metric.name}". Its own panel says why.')
    return change


def convert_typed_saving(settings: EconomicsSettings) -> tuple[FuelMetric, OutputChange]:
    """Express `settings.saving` as a fuel metric and its change."""
    if settings.saving is None:
        raise WorkbenchError('Enter the saving to value under "Saving".')
    metric, level = {
        "points": (FuelMetric("Efficiency", "efficiency", "%"), settings.saving_from),
        "heat rate": (FuelMetric("Heat rate", "heat rate"), settings.saving_from),
    }.get(settings.saving_in, (FuelMetric("", "fuel flow"), 100.0))
    if not level:
        raise WorkbenchError(f'Enter the present {metric.measure} under "Starting from".')
    if metric.measure == "efficiency" and not 1 < level <= 120 - max(settings.saving, 0):
        raise WorkbenchError(
            f"An efficiency cannot go from {level:g} % to {level + settings.saving:g} %. Check "
            '"Starting from" and "Saving", which are in per cent and points.'
        )
    change = settings.saving * (1 if metric.measure == "efficiency" else -1)
    margin = np.nan if settings.saving_margin is None else settings.saving_margin
    return metric, OutputChange(
        level=level, change=change, low=change - margin, high=change + margin
    )


def compute_fuel_fraction(change: OutputChange, measure: Measure) -> Array:
    """Return the fraction of fuel that `change` saves at equal output: expected, low and high."""
    after = change.level + np.array([change.change, change.low, change.high])
    if not change.level > 0 or (after <= 0).any():
        raise WorkbenchError(
            f"The {measure} would not stay above zero, so it cannot be turned into fuel. Check "
            "the saving, or which tag measures the fuel."
        )
    if measure == "efficiency":
        return 1 - change.level / after
    return 1 - after[[0, 2, 1]] / change.level


def _build_search_text(tags: Tags, name: str) -> str:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|[_.-]", " ", name)
    return f"{spaced} {tags[name].description} {tags[name].unit}".casefold()
