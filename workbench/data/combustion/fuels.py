"""The elemental composition and heating value of a fuel."""

from dataclasses import dataclass

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.data.combustion import Values

#: The enthalpy of vaporisation of water at 25 °C, in MJ/kmol.
LATENT_HEAT = 44.0
WATER_MOLAR_MASS = 18.015
#: Each gas's atoms of C, H, O, N and S, and its higher heating value in MJ/kmol at 25 °C.
GASES = {
    "CH4": (1, 4, 0, 0, 0, 890.6),
    "C2H6": (2, 6, 0, 0, 0, 1560.7),
    "C3H8": (3, 8, 0, 0, 0, 2219.2),
    "C4H10": (4, 10, 0, 0, 0, 2877.4),
    "C2H4": (2, 4, 0, 0, 0, 1411.2),
    "H2": (0, 2, 0, 0, 0, 285.8),
    "CO": (1, 0, 1, 0, 0, 283.0),
    "H2S": (0, 2, 0, 0, 1, 562.0),
    "CO2": (1, 0, 2, 0, 0, 0),
    "N2": (0, 0, 0, 2, 0, 0),
    "O2": (0, 0, 2, 0, 0, 0),
    "H2O": (0, 2, 1, 0, 0, 0),
}


@dataclass(frozen=True)
class Fuel:
    """Amounts in kmol and `hhv` in MJ, per kg of a solid or liquid or per kmol of a gas."""

    carbon: Values
    hydrogen: Values
    oxygen: Values
    nitrogen: Values
    sulphur: Values
    hhv: Values
    #: Liquid water, which must be evaporated, and water vapour.
    moisture: Values = 0.0
    vapour: Values = 0.0
    #: In kg.
    ash: Values = 0.0

    @property
    def latent_heat(self) -> Values:
        """The difference between the higher and the lower heating value."""
        return LATENT_HEAT * (self.hydrogen / 2 + self.moisture)


def build_fuel_from_mass_analysis(
    carbon: Values,
    hydrogen: Values,
    oxygen: Values,
    nitrogen: Values,
    sulphur: Values,
    ash: Values,
    moisture: Values,
) -> Fuel:
    """Build a solid or liquid fuel from its ultimate analysis, in % by mass.

    The elements are scaled to the combustible fraction, so they may be on any basis. The
    heating value is an estimate, accurate to a few per cent.
    """
    elements, combustible = carbon + hydrogen + oxygen + nitrogen + sulphur, 100 - ash - moisture
    scale = (combustible / elements) * build_validity_factor(
        (elements > 15) & (elements < 103) & (combustible > 0),
        "The fuel's analysis does not add up. Give each element in per cent by mass.",
    )
    c, h, o, n, s = (element * scale for element in (carbon, hydrogen, oxygen, nitrogen, sulphur))
    # Channiwala and Parikh's correlation.
    hhv = 0.3491 * c + 1.1783 * h + 0.1005 * s - 0.1034 * o - 0.0151 * n - 0.0211 * ash
    atoms = c / 1201.1, h / 100.8, o / 1599.9, n / 1400.7, s / 3206
    return Fuel(*atoms, hhv, moisture=moisture / 100 / WATER_MOLAR_MASS, ash=ash / 100)


def build_fuel_from_gas_composition(*percentages: Values) -> Fuel:
    """Build a fuel gas from the `percentages` by volume of `GASES`, in that order."""
    total = sum(percentages)
    total = total * build_validity_factor(
        np.abs(total - 100) <= 5,
        "The gas's components do not add up to 100 %. Give each in per cent by volume, with the "
        "balance as N2.",
    )
    fractions = {
        name: percentage / total for name, percentage in zip(GASES, percentages, strict=True)
    }
    vapour = fractions.pop("H2O")
    c, h, o, n, s, hhv = (
        sum(fraction * GASES[name][index] for name, fraction in fractions.items())
        for index in range(6)
    )
    return Fuel(c, h, o, n, s, hhv, vapour=vapour)


def build_validity_factor(is_valid: Values, message: str) -> Values:
    """Return 1 where `is_valid` and NaN elsewhere, so that invalid rows get no result.

    Raises `WorkbenchError(message)` if `is_valid` is a false scalar.
    """
    if np.ndim(is_valid) == 0 and not is_valid:
        raise WorkbenchError(message)
    return np.where(is_valid, 1.0, np.nan)
