"""The furnace's mass and heat balance: excess air, and efficiency by the heat-loss method."""

from dataclasses import dataclass

import numpy as np

from workbench.data.combustion import Values
from workbench.data.combustion.fuels import GASES, LATENT_HEAT, WATER_MOLAR_MASS, Fuel

AIR_O2_FRACTION, AIR_MOLAR_MASS = 0.21, 28.96
#: The heating value of the carbon left in ash, in MJ/kg (14,500 Btu/lb).
CHAR_HEATING_VALUE = 33.7
#: Enthalpy above 25 °C in MJ/kmol, at each of these temperatures.
_TEMPERATURES_KELVIN = (200, 298.15, 400, 500, 600, 700, 800, 1000, 1300)
_ENTHALPY = {
    "N2": (-2.857, 0, 2.971, 5.911, 8.894, 11.937, 15.046, 21.463, 31.503),
    "O2": (-2.868, 0, 3.025, 6.086, 9.244, 12.499, 15.835, 22.703, 33.344),
    "CO2": (-3.414, 0, 4.003, 8.305, 12.907, 17.754, 22.806, 33.397, 50.148),
    "H2O": (-3.282, 0, 3.452, 6.925, 10.501, 14.192, 18.002, 26.000, 38.942),
    "SO2": (-3.736, 0, 4.250, 8.758, 13.544, 18.548, 23.721, 34.428, 51.07),
}


def compute_enthalpy_change(gas: str, initial_celsius: Values, final_celsius: Values) -> Values:
    """Return the enthalpy change of `gas` between two temperatures, in MJ/kmol."""
    # A polynomial fit: linear interpolation would put kinks in the efficiency's response.
    enthalpy = np.polynomial.Polynomial.fit(_TEMPERATURES_KELVIN, _ENTHALPY[gas], 5)
    return enthalpy(final_celsius + 273.15) - enthalpy(initial_celsius + 273.15)


@dataclass(frozen=True)
class CombustionProducts:
    """The air ratio, and the products in kmol per unit of fuel."""

    air_ratio: Values
    dry_gas: dict[str, Values]
    co: Values
    air_moisture: Values
    #: In kg.
    char: Values


def solve_mass_balance(
    fuel: Fuel,
    o2: Values,
    wet_o2: Values,
    humidity: Values,
    co: Values = 0.0,
    carbon_in_ash: Values = 0.0,
) -> CombustionProducts:
    """Solve for the air that leaves `o2` (% by volume) and `co` (ppm, dry) in the flue gas.

    `wet_o2` is 1 if `o2` is on the wet basis, else 0. `humidity` is in kg per kg of dry air,
    and `carbon_in_ash` in % by mass.
    """
    o2, co, water_per_air = o2 / 100, co / 1e6, humidity * AIR_MOLAR_MASS / WATER_MOLAR_MASS
    char = fuel.ash * carbon_in_ash / (100 - carbon_in_ash)
    carbon = fuel.carbon - char / 12.011
    stoichiometric_air = (
        carbon + fuel.hydrogen / 4 + fuel.sulphur - fuel.oxygen / 2
    ) / AIR_O2_FRACTION
    stoichiometric_gas = (
        carbon + fuel.sulphur + fuel.nitrogen / 2 + (1 - AIR_O2_FRACTION) * stoichiometric_air
    )
    stoichiometric_water = (
        fuel.hydrogen / 2 + fuel.moisture + fuel.vapour + water_per_air * stoichiometric_air
    )
    # Each molecule of CO leaves half a molecule of O2 unused, which is not excess air.
    excess_o2 = (o2 - co / 2) / (1 - co / 2)
    o2_margin = AIR_O2_FRACTION - excess_o2 - wet_o2 * o2 * water_per_air
    excess_air = (excess_o2 * stoichiometric_gas + wet_o2 * o2 * stoichiometric_water) / o2_margin
    excess_air = np.where((o2_margin > 0) & (stoichiometric_air > 0), excess_air, np.nan)
    total_air = stoichiometric_air + excess_air
    monoxide = co * (stoichiometric_gas + excess_air) / (1 - co / 2)
    dry_gas = {
        "CO2": carbon - monoxide,
        "SO2": fuel.sulphur,
        "O2": AIR_O2_FRACTION * excess_air + monoxide / 2,
        # CO is counted as N2, which has the same heat capacity.
        "N2": fuel.nitrogen / 2 + (1 - AIR_O2_FRACTION) * total_air + monoxide,
    }
    return CombustionProducts(
        1 + excess_air / stoichiometric_air, dry_gas, monoxide, water_per_air * total_air, char
    )


def compute_heat_losses(
    fuel: Fuel,
    products: CombustionProducts,
    flue_celsius: Values,
    air_celsius: Values,
    is_hhv: bool,
) -> dict[str, Values]:
    """Return each loss of the heat-loss method, in % of the heating value, by name.

    The reference temperature is `air_celsius`. `is_hhv` selects the higher heating value.
    """
    steam_enthalpy = compute_enthalpy_change("H2O", air_celsius, flue_celsius)
    water_formed = fuel.hydrogen / 2
    latent = LATENT_HEAT if is_hhv else 0
    heats = {
        "Dry flue gas": sum(
            amount * compute_enthalpy_change(gas, air_celsius, flue_celsius)
            for gas, amount in products.dry_gas.items()
        ),
        "Water from hydrogen": water_formed * (steam_enthalpy + latent),
        "Moisture in fuel": fuel.moisture * (steam_enthalpy + latent)
        + fuel.vapour * steam_enthalpy,
        "Moisture in air": products.air_moisture * steam_enthalpy,
        "Carbon monoxide": products.co * GASES["CO"][-1],
        "Unburnt carbon": products.char * CHAR_HEATING_VALUE,
    }
    heat_input = fuel.hhv if is_hhv else fuel.hhv - fuel.latent_heat
    return {name: 100 * heat / heat_input for name, heat in heats.items()}


def compute_siegert_loss(
    flue_celsius: Values, air_celsius: Values, o2: Values, a2: Values, b: Values
) -> Values:
    """Return Siegert's flue-gas loss in % of the lower heating value.

    `o2` is in % by volume, dry; `a2` and `b` are the fuel's factors.
    """
    return (flue_celsius - air_celsius) * (a2 / (21 - o2) + b)
