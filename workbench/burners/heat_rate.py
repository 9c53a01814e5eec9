"""Gross heat rate, its components and generation efficiency."""

import numpy as np
import pandas as pd

from workbench.burners.boiler import HEAT_PER_KWH, Boiler
from workbench.core.records import Array, Record

#: The published plant's heat charges, in kcal per auxiliary kWh and per unit of seawater flow.
AUXILIARY_HEAT, COOLING_HEAT = 2230.0, 140 * 2.5 * 60


class Performance(Record):
    """Statistics of the valid rows. Means are weighted by output."""

    #: The heat-rate components: fuel, auxiliary power and cooling water.
    components: tuple[float, float, float]
    #: The fraction of time with O2 inside its band; NaN with no probe.
    oxygen_in_band: float


def compute_efficiency(heat_rate: float, heat_per_kwh: float = HEAT_PER_KWH["kcal"]) -> float:
    """Return the generation efficiency in %. `heat_per_kwh` is 1 kWh in `heat_rate`'s heat unit."""
    return 100 * heat_per_kwh / heat_rate


def get_flows(values: pd.DataFrame, boiler: Boiler) -> Array:
    """Return the flow of each of the fuels of `boiler` from `values`, as [row, fuel]."""
    return values[[fuel.flow for fuel in boiler.fuels]].to_numpy(float)


def get_calorific_values(values: pd.DataFrame, boiler: Boiler) -> Array:
    """Return the heat per hour for one unit of each fuel's flow in `values`, as [row, fuel]."""
    ones = np.ones(len(values))
    return np.column_stack(
        [
            fuel.flow_factor * np.asarray(fuel.calorific_value or values[fuel.calorific_tag]) * ones
            for fuel in boiler.fuels
        ]
    )


def compute_fuel_component(values: pd.DataFrame, boiler: Boiler) -> Array:
    """Return the fuel heat per kWh for each row of `values`; NaN where output is not positive."""
    flow = get_flows(values, boiler)
    heat = np.where(flow == 0, 0, flow * get_calorific_values(values, boiler))
    return _divide_by_output(heat.sum(axis=1), values, boiler)


def compute_components(values: pd.DataFrame, boiler: Boiler) -> Array:
    """Return the fuel, auxiliary-power and cooling-water heat per kWh, as [row, component].

    Each row sums to the gross heat rate of that row of `values`.
    """
    columns = [compute_fuel_component(values, boiler)]
    for tags, charge, default_charge in (
        (boiler.auxiliary, boiler.auxiliary_heat, AUXILIARY_HEAT),
        (filter(None, [boiler.cooling_water]), boiler.cooling_heat, COOLING_HEAT),
    ):
        charge = (
            default_charge * boiler.heat_per_kwh / HEAT_PER_KWH["kcal"]
            if charge is None
            else charge
        )
        consumption = values[list(tags)].to_numpy(float).sum(axis=1)
        columns.append(_divide_by_output(consumption * charge, values, boiler))
    return np.column_stack(columns)


def compute_performance(values: pd.DataFrame, boiler: Boiler) -> Performance:
    """Return the mean heat-rate components and the time in the O2 band, over the valid `values`."""
    oxygen = values[list(boiler.oxygen)].mean(axis=1).dropna()
    return Performance(
        components=tuple(
            np.average(compute_components(values, boiler), axis=0, weights=values[boiler.output])
        ),
        oxygen_in_band=oxygen.between(boiler.oxygen_low, boiler.oxygen_high).mean(),
    )


def _divide_by_output(heat: Array, values: pd.DataFrame, boiler: Boiler) -> Array:
    output = values[boiler.output].to_numpy(float)
    return heat / np.where(output > 0, output * 1000, np.nan)
