"""Which derived figures mean something for a tag: a percentage change, or a sum over time."""

import math
from contextlib import suppress

from workbench.data.quantities.unit_spelling import UnitKind, classify_unit
from workbench.data.tags import Quantity, Tag
from workbench.data.units import UnitError, find_conversion

#: Their zero is arbitrary, or depends on a reference, so a ratio of two readings says nothing.
_INTERVAL_QUANTITIES: tuple[Quantity, ...] = ("temperature", "pressure", "level", "on/off")
_INTERVAL_UNITS: tuple[UnitKind, ...] = ("temperature", "pressure", "angle", "length")
#: These are percentages, so a change in per cent would be mistaken for one in points.
_PERCENT_QUANTITIES: tuple[Quantity, ...] = (
    *("efficiency", "equipment efficiency", "heat loss", "unburnt carbon"),
    *("oxygen", "opacity", "position", "humidity"),
)
_RATE_UNITS: tuple[UnitKind, ...] = ("flow", "heat flow", "power")
#: Hourly rates that other spellings are converted to, with the unit of one hour's total.
_TOTAL_UNITS = {"t/h": "t", "Nm3/h": "Nm³", "m3/h": "m³", "MW": "MWh"}


def has_true_zero(tag: Tag) -> bool:
    """Return False if the quantity or unit of `tag` shows that its zero is arbitrary."""
    return (
        tag.quantity not in _INTERVAL_QUANTITIES and classify_unit(tag.unit) not in _INTERVAL_UNITS
    )


def compute_percent_change(tag: Tag, level: float, change: float, std: float = 0.0) -> float:
    """Return `change` in per cent of `level`, or NaN where that has no meaning for `tag`.

    A `level` that is no larger than `change`, or than the readings' `std`, counts as near zero.
    """
    is_percentage = tag.quantity in _PERCENT_QUANTITIES or classify_unit(tag.unit) == "percent"
    is_meaningful = has_true_zero(tag) and not is_percentage and level > max(abs(change), std)
    return 100 * change / level if is_meaningful else math.nan


def find_hourly_total(tag: Tag) -> tuple[float, str] | None:
    """Return the amount and unit that a reading of 1 adds up to in an hour.

    Returns None unless `tag` is a rate of mass, volume or energy.
    """
    if classify_unit(tag.unit) not in _RATE_UNITS:
        return None
    amount_unit, _, time_unit = tag.unit.rpartition("/")
    if time_unit.strip().lower() in ("h", "hr"):
        return 1.0, amount_unit.strip()
    for rate_unit, total_unit in _TOTAL_UNITS.items():
        with suppress(UnitError):
            return find_conversion(tag.unit, rate_unit).factor, total_unit
    return None
