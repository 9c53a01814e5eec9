"""Conversions of emission concentrations to the basis that a permit specifies."""

import numpy as np

from workbench.data.combustion import Values

#: In g/mol.
MOLAR_MASSES = {"NOx as NO₂": 46.0055, "SO₂": 64.064, "CO": 28.010, "NH₃": 17.031, "HCl": 36.461}
LITRES_PER_MOLE = 22.414  # At 0 °C and 101.325 kPa.
CUBIC_FEET_PER_POUND_MOLE = 385.3  # At 68 °F and 29.92 inHg.
US_AIR_O2 = 20.9
MJ_PER_KG_PER_BTU_PER_LB = 0.002326


def convert_to_dry_basis(wet: Values, h2o: Values) -> Values:
    """Convert the concentration `wet` of a sample with `h2o` % water by volume."""
    return wet / (1 - h2o / 100)


def correct_to_reference_o2(
    value: Values, o2: Values, reference: Values, air_o2: Values = 21
) -> Values:
    """Correct the dry concentration `value` from `o2` to `reference`, both in % O2, dry."""
    return value * (air_o2 - reference) / np.where(o2 < air_o2, air_o2 - o2, np.nan)


def convert_ppm_to_mg_per_nm3(ppm: Values, molar_mass: Values) -> Values:
    """Convert `ppm` of a gas with `molar_mass` (g/mol) to mg/Nm³ at 0 °C and 101.325 kPa."""
    return ppm * molar_mass / LITRES_PER_MOLE


def compute_corrected_mg_per_nm3(
    ppm: Values, molar_mass: Values, o2: Values, reference: Values, h2o: Values, o2_h2o: Values
) -> Values:
    """Convert `ppm` to dry mg/Nm³ at `reference` % O2.

    `h2o` and `o2_h2o` are the water contents (%) of the samples for `ppm` and `o2`.
    """
    return correct_to_reference_o2(
        convert_ppm_to_mg_per_nm3(convert_to_dry_basis(ppm, h2o), molar_mass),
        convert_to_dry_basis(o2, o2_h2o),
        reference,
    )


def compute_lb_per_mmbtu(
    ppm: Values, molar_mass: Values, o2: Values, fd: Values, h2o: Values, o2_h2o: Values
) -> Values:
    """Convert `ppm` to lb/MMBtu with the dry F factor `fd`, in dscf/MMBtu.

    `h2o` and `o2_h2o` are the water contents (%) of the samples for `ppm` and `o2`.
    """
    pounds_per_cubic_foot = (
        convert_to_dry_basis(ppm, h2o) * 1e-6 * molar_mass / CUBIC_FEET_PER_POUND_MOLE
    )
    return correct_to_reference_o2(
        pounds_per_cubic_foot * fd, convert_to_dry_basis(o2, o2_h2o), 0, US_AIR_O2
    )


def compute_f_factor(
    carbon: Values, hydrogen: Values, oxygen: Values, nitrogen: Values, sulphur: Values, hhv: Values
) -> Values:
    """Return the stoichiometric dry flue-gas volume in dscf/MMBtu.

    The elements are in % by mass and `hhv` is in MJ/kg, all on the same basis.
    """
    gas = 3.64 * hydrogen + 1.53 * carbon + 0.57 * sulphur + 0.14 * nitrogen - 0.46 * oxygen
    return 1e6 * gas / (hhv / MJ_PER_KG_PER_BTU_PER_LB)
