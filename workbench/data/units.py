"""Conversion between two units. Pint is imported only when they really differ."""

import math
import re
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.import_lock import IMPORT_LOCK
from workbench.data.unit_spellings import (
    MAX_UNIT_LENGTH,
    ParsedUnit,
    get_base_unit,
    get_definitions_path,
    is_same_unit,
    parse_unit,
)

if TYPE_CHECKING:
    from pint import UnitRegistry

#: Converted values are rounded to this, so that 15.5 kg/s is exactly the 55.8 t/h of another file.
SIGNIFICANT_DIGITS = 12
#: In a tag's name or description, these mark a temperature as a difference.
_DIFFERENCE_PATTERN = re.compile(
    r"(?<![a-z])(delta ?t?|diff(erence|erential)?|dt|rise|drop|approach|ttd|dca|spread|deviation"
    r"|bias|imbalance|margin|subcool(ing)?|degrees? of superheat)(?![a-z])"
    r"|[δ∆]|differenz|[温端偏]差"
)
_AMBIGUOUS_UNITS = {
    "ton": 'a ton may be metric ("t") or short ("short ton")',
    "mlb": 'Mlb may be a thousand pounds ("klb") or a million ("MMlb")',
    "mbtu": 'MBtu may be a thousand Btu ("kBtu") or a million ("MMBtu")',
}


class UnitError(WorkbenchError):
    """Two units cannot be converted. The message is the reason, as a clause."""


@dataclass(frozen=True)
class Conversion:
    """The affine map `value * factor + offset`. It is false if it changes no value."""

    factor: float = 1.0
    offset: float = 0.0
    #: What it assumes, as a phrase for the user.
    assumption: str = ""

    def __bool__(self) -> bool:
        return not math.isclose(self.factor, 1, rel_tol=1e-11) or abs(self.offset) > 1e-9

    def compose(self, following: Conversion) -> Conversion:
        """Return the conversion that applies this one and then `following`."""
        offset = self.offset * following.factor + following.offset
        return Conversion(self.factor * following.factor, offset, following.assumption)

    def invert(self) -> Conversion:
        """Return the conversion in the other direction."""
        return Conversion(1 / self.factor, -self.offset / self.factor)

    @np.errstate(all="ignore")
    def convert_values(self, values: Any) -> Any:
        """Convert `values`, a number or an array, and round to `SIGNIFICANT_DIGITS`."""
        if not self:
            return values
        converted = np.multiply(values, self.factor) + self.offset
        exponent = np.floor(np.log10(np.maximum(np.abs(converted), abs(self.offset))))
        scale = 10.0 ** np.clip(SIGNIFICANT_DIGITS - 1 - exponent, 0, 22)
        return np.rint(converted * scale) / scale

    def convert_difference(self, difference: float) -> float:
        """Convert `difference`, such as a maximum move, to which the offset does not apply."""
        return float(Conversion(self.factor).convert_values(difference))

    def describe(self, name: str, source: str, target: str) -> str:
        """Return the sentence that tells the user that the tag `name` was converted."""
        assumption = f", {self.assumption}" if self.assumption else ""
        return f'Converted "{name}" from {source} to {target}{assumption}.'


def is_conversion_note(note: str, name: str = "") -> bool:
    """Return True if `Conversion.describe` wrote `note`, for the tag `name` if given."""
    return note.startswith(f'Converted "{name}" ' if name else 'Converted "')


@lru_cache(maxsize=4096)
def find_conversion(source: str, target: str, label: str = "", basis_unit: str = "") -> Conversion:
    """Return the conversion from the unit `source` to `target`, or raise `UnitError`.

    `label` is the tag's name and description, which may mark a temperature as a difference.
    `basis_unit` supplies the qualifiers, such as gauge or dry, that `target` does not state.
    """
    if not source or not target or (is_same_unit(source, target) and not basis_unit):
        return Conversion()
    old, new = parse_unit(source), parse_unit(target)
    if not old or not new:
        if is_same_unit(source, target):
            return Conversion()
        unknown = target if old else source
        if len(unknown) > MAX_UNIT_LENGTH:
            raise UnitError(f"a unit is over the limit of {MAX_UNIT_LENGTH} characters")
        raise UnitError(f'"{unknown}" is not a known unit')
    if basis := parse_unit(basis_unit):
        new = replace(new, qualifiers={**basis.qualifiers, **new.qualifiers})
    old, new = old.resolve_ambiguity(new), new.resolve_ambiguity(old)
    conflicts = old.find_conflicts(new)
    if not conflicts and (old.scale, old.factors) == (new.scale, new.factors):
        return Conversion()
    references = old.qualifiers.get("reference"), new.qualifiers.get("reference")
    base_units = {get_base_unit(source), get_base_unit(target)}
    changes_reference = base_units == {"pascal"} and set(references) == {"gauge", "absolute"}
    for key in conflicts:
        if key != "reference" or not changes_reference:
            raise UnitError(f"one is {old.qualifiers[key]} and the other {new.qualifiers[key]}")
    factor = _compute_factor(old, new)
    if changes_reference:
        atmosphere = _compute_factor(ParsedUnit(1, (("atmosphere", 1),), {}), new)
        offset = atmosphere if references[0] == "gauge" else -atmosphere
        return Conversion(factor, offset, "at an air pressure of 101.325 kPa")
    if base_units == {"pascal"} and references[0] and not references[1]:
        return Conversion(factor, 0, f"still as {references[0]} pressure")
    if base_units != {"kelvin"}:
        return Conversion(factor)
    if "difference" in references or (
        "absolute" not in references and _DIFFERENCE_PATTERN.search(label.lower())
    ):
        return Conversion(factor, 0, "as a temperature difference")
    zero = _load_registry().Quantity(0.0, old.factors[0][0]).m_as(new.factors[0][0])
    return Conversion(factor, zero / new.scale)


def _compute_factor(old: ParsedUnit, new: ParsedUnit) -> float:
    """Return the size of the unit `old` in `new`. Temperatures count as differences."""
    source, target = _build_quantity(old), _build_quantity(new)
    # Ratios such as kJ/kWh and g/kg have no dimension, but are not of one kind.
    kinds = [
        (_build_quantity(replace(unit, factors=unit.factors[:1])) if whole.dimensionless else whole)
        for unit, whole in ((old, source), (new, target))
    ]
    if source.dimensionality == target.dimensionality and kinds[0].check(kinds[1].dimensionality):
        return float((source / target).m_as(""))
    names = [{name for name, _ in unit.factors} for unit in (old, new)]
    if ambiguous := sorted((names[0] ^ names[1]) & set(_AMBIGUOUS_UNITS)):
        raise UnitError(_AMBIGUOUS_UNITS[ambiguous[0]])
    mismatch = set((source / target).dimensionality)
    if mismatch == {"[volume]", "[gas_amount]"}:
        raise UnitError(
            "a normal and an actual volume differ by the gas's temperature and pressure"
        )
    if mismatch in ({"[ratio]", "[mass]", volume} for volume in ("[gas_amount]", "[volume]")):
        raise UnitError(
            "that depends on the gas and on each reading's O₂ and moisture basis, which a "
            "derived tag can allow for"
        )
    raise UnitError("they measure different quantities")


def _build_quantity(unit: ParsedUnit) -> Any:
    registry = _load_registry()
    quantity = registry.Quantity(unit.scale)
    for name, power in unit.factors:
        interval_name = f"delta_{name}" if name in ("celsius", "fahrenheit") else name
        quantity = quantity * registry.Unit(interval_name) ** power
    return quantity


@cache
def _load_registry() -> UnitRegistry:
    with IMPORT_LOCK:
        from pint import UnitRegistry

        return UnitRegistry(get_definitions_path(), on_redefinition="raise")
