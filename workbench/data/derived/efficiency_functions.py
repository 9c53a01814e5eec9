"""The built-in calculations of excess air, efficiency and heat rate."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from workbench.data.combustion import Values
from workbench.data.combustion.balance import (
    compute_heat_losses,
    compute_siegert_loss,
    solve_mass_balance,
)
from workbench.data.combustion.fuels import (
    GASES,
    Fuel,
    build_fuel_from_gas_composition,
    build_fuel_from_mass_analysis,
    build_validity_factor,
)
from workbench.data.combustion.typical_fuels import get_gas_parameter_name
from workbench.data.derived.emission_functions import DRY_O2, ELEMENTS, HHV, O2
from workbench.data.derived.function import Function, Parameter

Basis = Literal["HHV", "LHV"]
BASIS_LABELS: dict[Basis, str] = {"LHV": "lower heating value", "HHV": "higher heating value"}

FLUE_TEMPERATURE = Parameter("flue", "Flue-gas temperature", "°C", valid_range=(20, 1000))
AIR_TEMPERATURE = Parameter("air", "Air inlet temperature", "°C", valid_range=(-60, 120))
WET_O2 = Parameter("wet_o2", "O₂ is measured", "", 0, None, {"Dry": 0, "Wet, in the duct": 1}, True)
HUMIDITY = Parameter("humidity", "Water in the air", "kg/kg", 0.01, (0, 0.1))
STACK_PARAMETERS = (
    FLUE_TEMPERATURE,
    AIR_TEMPERATURE,
    O2,
    WET_O2,
    # CO analysers idle just below zero.
    Parameter("flue_co", "Flue-gas CO, dry", "ppm", 0, (-100, 50_000)),
    HUMIDITY,
    Parameter("other", "Radiation and other losses", "%", 0, (0, 20)),
)
CARBON_IN_ASH = Parameter("carbon_in_ash", "Carbon in ash", "% by mass", 0, (0, 80))
ULTIMATE_ANALYSIS = (
    *ELEMENTS,
    Parameter("ash", "Ash, as fired", "% by mass", valid_range=(0, 80), is_fuel_property=True),
    Parameter(
        "moisture", "Moisture, as fired", "% by mass", valid_range=(0, 75), is_fuel_property=True
    ),
)
GAS_COMPOSITION = tuple(
    Parameter(
        get_gas_parameter_name(gas),
        gas,
        "% by volume",
        0,
        (0, 100),
        is_fuel_property=True,
    )
    for gas in GASES
)
SIEGERT_PARAMETERS = (
    FLUE_TEMPERATURE,
    AIR_TEMPERATURE,
    DRY_O2,
    Parameter("a2", "Fuel factor A2", "", None, (0.3, 2), {"Natural gas": 0.66, "Light oil": 0.68}),
    Parameter(
        "b", "Fuel factor B", "", None, (0, 0.05), {"Natural gas": 0.009, "Light oil": 0.007}
    ),
)
ANALYSIS_BASIS_HELP = "The five elements may be on any one basis; ash and moisture are as fired."


def _compute_stack_losses(basis: Basis, fuel: Fuel, carbon_in_ash: Values, *stack: Values) -> dict:
    flue, air, o2, wet_o2, co, humidity, other_losses = stack
    flue = flue * build_validity_factor(
        flue >= air, "The flue gas is colder than the air. Swap the two."
    )
    products = solve_mass_balance(fuel, o2, wet_o2, humidity, co, carbon_in_ash)
    return compute_heat_losses(fuel, products, flue, air, basis == "HHV") | {
        "Radiation and other": other_losses
    }


def _compute_solid_fuel_losses(basis: Basis, *values: Values) -> dict:
    carbon_in_ash, heating_value, *analysis = values[len(STACK_PARAMETERS) :]
    fuel = build_fuel_from_mass_analysis(*analysis)
    hhv = heating_value + (fuel.latent_heat if basis == "LHV" else 0)
    hhv = hhv * build_validity_factor(
        np.abs(hhv / fuel.hhv - 1) < 0.2,
        "The heating value is over 20 % from what this analysis would give. Check the analysis, "
        "and give the heating value, ash and moisture as fired.",
    )
    return _compute_stack_losses(
        basis, replace(fuel, hhv=hhv), carbon_in_ash, *values[: len(STACK_PARAMETERS)]
    )


def _compute_fuel_gas_losses(basis: Basis, *values: Values) -> dict:
    return _compute_stack_losses(
        basis,
        build_fuel_from_gas_composition(*values[len(STACK_PARAMETERS) :]),
        0,
        *values[: len(STACK_PARAMETERS)],
    )


def _declare_efficiency(
    name: str, fuel: str, note: str, parameters: tuple, compute_losses: partial
) -> Function:
    basis = compute_losses.args[0]
    return Function(
        f"{name}_{basis.lower()}",
        f"Boiler efficiency on the {BASIS_LABELS[basis]}, by the heat-loss method. Measure "
        f"the O₂ and the flue-gas temperature at the same location. {note}",
        (*STACK_PARAMETERS, *parameters),
        lambda *values: 100 - sum(compute_losses(*values).values()),
        title=f"Efficiency, {fuel} ({basis})",
        unit="%",
        basis=basis,
        compute_losses=compute_losses,
    )


def _declare_heat_rate(
    name: str,
    fuel: str,
    flow_unit: str,
    heating_value_parameter: Parameter,
    basis: Basis,
    flow_scale: float,
) -> Function:
    return Function(
        f"{name}_{basis.lower()}",
        f"Fuel heat, on the {BASIS_LABELS[basis]}, per kWh. It is gross or net as the power is.",
        (
            Parameter("fuel", "Fuel flow", flow_unit, valid_range=(0, 1e4 / flow_scale * 1000)),
            heating_value_parameter,
            Parameter("power", "Electrical power", "MW", valid_range=(0.01, 5000)),
        ),
        lambda fuel, heating_value, power: flow_scale * fuel * heating_value / power,
        title=f"Heat rate, {fuel} ({basis})",
        unit="kJ/kWh",
        basis=basis,
    )


def _declare_heating_value(basis: Basis) -> Parameter:
    return replace(HHV, name=basis.lower(), label=f"{BASIS_LABELS[basis].capitalize()}, as fired")


def _declare_functions() -> Iterator[Function]:
    for name, fuel, note, analysis, build_fuel in [
        (
            "excess_air",
            "solid or liquid fuel",
            ANALYSIS_BASIS_HELP,
            ULTIMATE_ANALYSIS,
            build_fuel_from_mass_analysis,
        ),
        (
            "gas_excess_air",
            "fuel gas",
            "It holds for lean steelworks gas.",
            GAS_COMPOSITION,
            build_fuel_from_gas_composition,
        ),
    ]:
        yield Function(
            name,
            f"Air beyond what the fuel needs, by mass balance. {note}",
            (O2, WET_O2, HUMIDITY, *analysis),
            lambda *arguments, build_fuel=build_fuel: (
                100 * (solve_mass_balance(build_fuel(*arguments[3:]), *arguments[:3]).air_ratio - 1)
            ),
            title=f"Excess air, {fuel}",
            unit="%",
        )
    for basis in BASIS_LABELS:
        parameters = (CARBON_IN_ASH, _declare_heating_value(basis), *ULTIMATE_ANALYSIS)
        compute_losses = partial(_compute_solid_fuel_losses, basis)
        yield _declare_efficiency(
            "efficiency", "solid or liquid fuel", ANALYSIS_BASIS_HELP, parameters, compute_losses
        )
    for basis in BASIS_LABELS:
        note = "The heating value follows from the composition."
        yield _declare_efficiency(
            "gas_efficiency",
            "fuel gas",
            note,
            GAS_COMPOSITION,
            partial(_compute_fuel_gas_losses, basis),
        )
    yield Function(
        "siegert_efficiency_lhv",
        "100 less Siegert's flue-gas loss, on the lower heating value. No other loss is counted.",
        SIEGERT_PARAMETERS,
        lambda *values: 100 - compute_siegert_loss(*values),
        title="Efficiency by Siegert (LHV)",
        unit="%",
        basis="LHV",
    )
    yield Function(
        "siegert_loss_lhv",
        "Siegert's flue-gas loss, in per cent of the lower heating value.",
        SIEGERT_PARAMETERS,
        compute_siegert_loss,
        title="Flue-gas loss by Siegert (LHV)",
        unit="%",
        basis="LHV",
    )
    for basis in BASIS_LABELS:
        heating_value = replace(_declare_heating_value(basis), is_fuel_property=False)
        yield _declare_heat_rate("heat_rate", "fuel by mass", "t/h", heating_value, basis, 1000)
        heating_value = replace(heating_value, unit="MJ/Nm³", valid_range=(1, 140))
        yield _declare_heat_rate(
            "gas_heat_rate", "fuel by volume", "Nm³/h", heating_value, basis, 1
        )


EFFICIENCY_FUNCTIONS = list(_declare_functions())
