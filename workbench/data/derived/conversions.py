"""Unit conversion functions for the built-in calculations' arguments and results."""

from dataclasses import dataclass

from workbench.data.derived.function import Function, declare_function
from workbench.data.units import find_conversion


@dataclass(frozen=True)
class ConversionFunction:
    name: str
    source_unit: str
    target_unit: str

    @property
    def function(self) -> Function:
        return declare_function(
            f"{self.name} x",
            f"{self.source_unit} to {self.target_unit}.",
            lambda x: find_conversion(self.source_unit, self.target_unit).convert_values(x),
        )


#: To the units of the calculations' parameters.
INPUT_CONVERSIONS = [
    ConversionFunction("from_fahrenheit", "°F", "°C"),
    ConversionFunction("from_kelvin", "K", "°C"),
    ConversionFunction("from_btu_per_lb", "Btu/lb", "MJ/kg"),
    ConversionFunction("from_kj_per_kg", "kJ/kg", "MJ/kg"),
    ConversionFunction("from_kcal_per_kg", "kcal/kg", "MJ/kg"),
    ConversionFunction("from_kg_per_s", "kg/s", "t/h"),
    ConversionFunction("from_kg_per_h", "kg/h", "t/h"),
    ConversionFunction("from_lb_per_h", "lb/h", "t/h"),
    ConversionFunction("from_klb_per_h", "klb/h", "t/h"),
    ConversionFunction("from_short_tons_per_h", "short ton/h", "t/h"),
    ConversionFunction("from_scf_per_h", "scf/h", "Nm³/h"),
    ConversionFunction("from_kscf_per_h", "kscf/h", "Nm³/h"),
    ConversionFunction("from_btu_per_scf", "Btu/scf", "MJ/Nm³"),
    ConversionFunction("from_kcal_per_nm3", "kcal/Nm³", "MJ/Nm³"),
    ConversionFunction("from_kw", "kW", "MW"),
]
#: From the units of their results.
OUTPUT_CONVERSIONS = [
    ConversionFunction("to_btu_per_kwh", "kJ/kWh", "Btu/kWh"),
    ConversionFunction("to_kcal_per_kwh", "kJ/kWh", "kcal/kWh"),
]
