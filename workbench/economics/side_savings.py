"""Values what a gain changes besides fuel: NOx, reagent and fan power."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from workbench.core.records import Array
from workbench.data.combustion.emissions import MOLAR_MASSES, convert_ppm_to_mg_per_nm3
from workbench.data.quantities.groups import LOAD_QUANTITIES
from workbench.data.tags import Quantity, Tags
from workbench.data.units import UnitError, find_conversion
from workbench.economics.gains import Gain, OutputChange
from workbench.economics.settings import EconomicsSettings

SideKind = Literal["NOx", "Reagent", "Fan power"]
#: mg/Nm³ of NOx as NO₂ in one of each unit. An analyser's mg/m³ is at normal conditions.
_NOX_CONCENTRATIONS = {
    "mg/Nm3": 1.0,
    "mg/m3": 1.0,
    "ppm": float(convert_ppm_to_mg_per_nm3(np.array(1.0), MOLAR_MASSES["NOx as NO₂"])),
}
TONNES_PER_MILLIGRAM, TONNES_PER_KILOGRAM = 1e-9, 1e-3


@dataclass(frozen=True)
class SideSaving:
    """A year's saving in one item. A negative one is an increase."""

    kind: SideKind
    unit: str
    price: float | None
    #: The tags that it is computed from.
    names: tuple[str, ...] = ()
    #: Expected, low and high. None if it cannot be computed, and `remedy` then says what is needed.
    amount: Array | None = None
    remedy: str = ""
    #: The year's amount without the gain, where it is known.
    present_amount: float | None = None

    @property
    def money(self) -> Array | None:
        """Expected, low and high; None without an amount or a price."""
        return None if self.amount is None or not self.price else self.amount * self.price


def compute_side_savings(
    gain: Gain, tags: Tags, settings: EconomicsSettings, hours_per_year: float
) -> tuple[SideSaving, ...]:
    """Return each item that `gain` is known to change, or that has a price in `settings`."""
    nox = _compute_nox_saving(gain, tags, settings)
    hourly_savings = [nox, *_compute_consumable_savings(gain, tags, settings, nox)]
    hours_followed = hours_per_year * settings.realised / 100
    return tuple(
        saving
        if saving.amount is None
        else replace(
            saving,
            amount=saving.amount * hours_followed,
            present_amount=saving.present_amount and saving.present_amount * hours_per_year,
        )
        for saving in hourly_savings
        if saving.names or saving.price
    )


def _compute_nox_saving(gain: Gain, tags: Tags, settings: EconomicsSettings) -> SideSaving:
    """Return the tonnes of NOx saved in an hour."""
    # NOx that reagent would have removed never reached the stack, so it is not also priced.
    saving = SideSaving("NOx", "t", None if settings.reagent_per_nox else settings.nox_price)
    candidates = [settings.nox_tag] if settings.nox_tag else _find_tags(tags, "nitrogen oxides")
    name = next((name for name in candidates if _get_change(gain, name)), None)
    if name is None:
        return replace(saving, remedy="this gain has no figure for a NOx tag")
    saving, change, unit = replace(saving, names=(name,)), gain.changes[name], tags[name].unit
    if (factor := _find_factor(unit, "t/h")) is None:
        # A concentration counts for more in an hour at full load than in one at low load.
        if tags[gain.load_tag].quantity in LOAD_QUANTITIES:
            change = gain.load_weighted_changes.get(name, change)
        concentration = _find_nox_concentration(unit)
        if settings.nox_rate is not None and change.level > 0:
            factor = settings.nox_rate * TONNES_PER_KILOGRAM / change.level
        elif concentration and settings.flue_gas_flow is not None:
            factor = concentration * settings.flue_gas_flow * TONNES_PER_MILLIGRAM
        else:
            alternative = ' or "Flue gas flow"' * bool(concentration)
            return replace(saving, remedy=f'enter "NOx an hour"{alternative}')
    return replace(
        saving, amount=factor * _negate_change(change), present_amount=factor * change.level
    )


def _compute_consumable_savings(
    gain: Gain, tags: Tags, settings: EconomicsSettings, nox: SideSaving
) -> Iterator[SideSaving]:
    """Yield the reagent and the fan energy saved in an hour."""
    reagent = SideSaving("Reagent", settings.reagent_unit, settings.reagent_price)
    if settings.reagent_per_nox:
        amount = None if nox.amount is None else nox.amount * settings.reagent_per_nox
        yield replace(reagent, names=nox.names, amount=amount, remedy=nox.remedy)
    elif settings.reagent_price or settings.reagent_tags:
        names = settings.reagent_tags or _find_tags(tags, "reagent flow")
        remedy = 'choose "Reagent measured by", or enter "Reagent per tonne of NOx"'
        yield _sum_rates(reagent, gain, tags, names, f"{settings.reagent_unit}/h", remedy)
    if settings.fan_price or settings.fan_tags:
        fans = SideSaving("Fan power", "MWh", settings.fan_price)
        names = settings.fan_tags or _find_tags(tags, "power")
        remedy = 'give each fan\'s power the role "response"'
        yield _sum_rates(fans, gain, tags, names, "MW", remedy)


def _sum_rates(
    saving: SideSaving, gain: Gain, tags: Tags, names: Sequence[str], rate_unit: str, remedy: str
) -> SideSaving:
    """Return `saving` with the total fall of the tags `names` in `rate_unit`, or with a remedy."""
    total = np.zeros(3)
    for name in names:
        if not (change := _get_change(gain, name)):
            return replace(saving, remedy=f'this gain has no figure for "{name}"')
        if (factor := _find_factor(tags[name].unit, rate_unit)) is None:
            return replace(saving, remedy=f'give "{name}" a unit that converts to {rate_unit}')
        total += factor * _negate_change(change)
    return replace(saving, names=tuple(names), amount=total if names else None, remedy=remedy)


def _find_tags(tags: Tags, quantity: Quantity) -> list[str]:
    """Return the outputs that measure `quantity`, targets first, and then such set-points."""
    return [name for name in (*tags.outputs, *tags.adjustables) if tags[name].quantity == quantity]


def _get_change(gain: Gain, name: str) -> OutputChange | None:
    change = gain.changes.get(name)
    return None if change is None or np.isnan(change.change) else change


def _negate_change(change: OutputChange) -> Array:
    """Return the fall that `change` is: expected, low and high."""
    return -np.array([change.change, change.high, change.low])


def _find_factor(unit: str, target_unit: str) -> float | None:
    """Return the size of `unit` in `target_unit`; None if it is empty or does not convert."""
    with suppress(UnitError):
        return find_conversion(unit, target_unit).factor if unit else None
    return None


def _find_nox_concentration(unit: str) -> float | None:
    """Return the mg/Nm³ of NOx in one `unit`; None if that is no concentration."""
    for known_unit, concentration in _NOX_CONCENTRATIONS.items():
        if factor := _find_factor(unit, known_unit):
            return factor * concentration
    return None
