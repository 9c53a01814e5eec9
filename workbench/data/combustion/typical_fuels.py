"""Typical analyses of common fuels, as starting values where there is no laboratory analysis."""

from workbench.data.combustion.fuels import GASES, build_fuel_from_mass_analysis

#: In % by volume.
_GAS_COMPOSITIONS: dict[str, dict[str, float]] = {
    "Natural gas": {"CH4": 94, "C2H6": 3.2, "C3H8": 0.6, "C4H10": 0.2, "CO2": 0.8, "N2": 1.2},
    "Low-calorific natural gas": {"CH4": 81.5, "C2H6": 3, "C3H8": 0.5, "CO2": 1, "N2": 14},
    "Propane": {"C3H8": 100},
    "Biogas": {"CH4": 60, "CO2": 38, "N2": 2},
    "Coke-oven gas": {"H2": 57, "CH4": 26, "CO": 6, "C2H4": 2.5, "CO2": 2.5, "N2": 6},
    "Blast-furnace gas": {"CO": 23.3, "CO2": 14.4, "H2": 2.4, "CH4": 0.1, "H2O": 3.4, "N2": 56.4},
    "Converter gas": {"CO": 65, "CO2": 16, "H2": 1.5, "N2": 17.5},
    "Hydrogen": {"H2": 100},
}
_ANALYSIS_NAMES = ("carbon", "hydrogen", "oxygen", "nitrogen", "sulphur", "ash", "moisture")
#: In % by mass as fired, in the order of `_ANALYSIS_NAMES`.
_MASS_ANALYSES = {
    "Bituminous coal": (67, 4.4, 7.3, 1.4, 0.9, 10, 9),
    "Sub-bituminous coal": (50.5, 3.5, 12.5, 0.7, 0.3, 5, 27.5),
    "Lignite": (39.5, 2.8, 11.5, 0.6, 0.6, 9, 36),
    "Wood chips": (30.2, 3.6, 25.4, 0.2, 0, 0.6, 40),
    "Light fuel oil": (86.5, 13.3, 0.1, 0, 0.1, 0, 0),
    "Heavy fuel oil": (86, 10.8, 0.5, 0.4, 2, 0.1, 0.2),
}


def get_gas_parameter_name(gas: str) -> str:
    """Return the formula parameter for the fuel's content of `gas`. `o2` is the flue gas's."""
    return "fuel_o2" if gas == "O2" else gas.lower()


def build_typical_fuels() -> dict[str, dict[str, float]]:
    """Return each typical fuel's properties, by the name of their formula parameter.

    `hhv` and `lhv` are in MJ/kg as fired, and are estimated from the analysis.
    """
    fuels = {
        name: {get_gas_parameter_name(gas): composition.get(gas, 0) for gas in GASES}
        for name, composition in _GAS_COMPOSITIONS.items()
    }
    for name, analysis in _MASS_ANALYSES.items():
        fuel = build_fuel_from_mass_analysis(*analysis)
        fuels[name] = dict(zip(_ANALYSIS_NAMES, analysis, strict=True)) | {
            "hhv": round(float(fuel.hhv), 1),
            "lhv": round(float(fuel.hhv - fuel.latent_heat), 1),
        }
    return fuels
