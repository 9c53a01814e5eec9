"""Converts a fraction of fuel saved to annual fuel, CO₂ and money."""

from contextlib import suppress
from dataclasses import dataclass

from workbench.core.records import Array
from workbench.data.unit_spellings import get_base_unit
from workbench.data.units import UnitError, find_conversion
from workbench.economics.fuel import FuelMetric
from workbench.economics.settings import EconomicsSettings


@dataclass(frozen=True)
class AnnualSavings:
    """Each figure is expected, low and high, or None if a setting that it needs is missing."""

    #: Fuel saved or extra power, in `unit`, and the hourly amount that it is a fraction of.
    amount: Array | None = None
    unit: str = ""
    hourly_amount: float | None = None
    co2: Array | None = None
    money: Array | None = None
    #: The settings that the missing figures need.
    missing_settings: tuple[str, ...] = ()


def compute_annual_savings(
    fraction: Array,
    metric: FuelMetric,
    level: float,
    settings: EconomicsSettings,
    hours_per_year: float,
) -> AnnualSavings:
    """Scale the fuel `fraction` saved to `hours_per_year`. `level` is `metric`'s present value."""
    if settings.valued_as == "power":
        fraction, unit, hourly_amount = fraction / (1 - fraction), "MWh", settings.power
        amount_setting, price_setting, co2_setting = "power", "power_price", "power_co2"
    else:
        hourly_amount, unit, amount_setting = _compute_hourly_fuel(metric, level, settings)
        price_setting, co2_setting = "fuel_price", "fuel_co2"
    missing = tuple(
        name for name in (price_setting, co2_setting) if getattr(settings, name) is None
    )
    if hourly_amount is None:
        return AnnualSavings(missing_settings=(amount_setting, *missing))
    amount = fraction * hourly_amount * hours_per_year * settings.realised / 100
    co2 = None if co2_setting in missing else amount * getattr(settings, co2_setting)
    money = None if price_setting in missing else amount * getattr(settings, price_setting)
    if money is not None and settings.co2_price:
        money = None if co2 is None else money + co2 * settings.co2_price
    return AnnualSavings(amount, unit, hourly_amount, co2, money, missing)


def is_heat_unit(unit: str) -> bool:
    """Return True if `unit` is a known unit of energy."""
    return get_base_unit(unit) == "joule"


def _compute_hourly_fuel(
    metric: FuelMetric, level: float, settings: EconomicsSettings
) -> tuple[float | None, str, str]:
    """Return fuel use on the price's basis, its unit, and the setting to enter if it is unknown."""
    unit, use, basis = settings.fuel_unit, settings.fuel_use, settings.use_basis or metric.basis
    if use is None:
        use, basis = _infer_hourly_fuel(metric, level, settings), metric.basis or basis
    if use is None or not is_heat_unit(unit):  # A tonne is a tonne on either heating value.
        return use, unit, "fuel_use"
    if settings.price_basis and settings.price_basis != basis:
        if not basis or not settings.hhv_over_lhv:
            return None, unit, "hhv_over_lhv" if basis else "use_basis"
        basis = settings.price_basis
        use *= settings.hhv_over_lhv ** (1 if basis == "HHV" else -1)
    return use, f"{unit} {basis}".strip(), ""


def _infer_hourly_fuel(
    metric: FuelMetric, level: float, settings: EconomicsSettings
) -> float | None:
    if not metric.unit:
        return None
    with suppress(UnitError):
        if metric.measure == "fuel flow":
            return level * find_conversion(metric.unit, f"{settings.fuel_unit}/h").factor
        if metric.measure == "heat rate" and settings.power and is_heat_unit(settings.fuel_unit):
            per_mwh = find_conversion(metric.unit, f"{settings.fuel_unit}/MWh")
            return level * per_mwh.factor * settings.power
    return None
