"""Converts between a built-in calculation's form values and formula text."""

from dataclasses import dataclass

from workbench.data.derived.conversions import (
    INPUT_CONVERSIONS,
    OUTPUT_CONVERSIONS,
    ConversionFunction,
)
from workbench.data.derived.function import Function
from workbench.data.derived.parser import Call, parse_formula


@dataclass(frozen=True)
class CalculationCall:
    function: Function
    #: Each given argument's formula text and unit, by parameter name.
    arguments: dict[str, tuple[str, str]]
    unit: str

    @property
    def formula(self) -> str:
        """The call as formula text, with its unit conversions."""
        arguments = []
        for parameter in self.function.parameters:
            if parameter.name in self.arguments:
                text, unit = self.arguments[parameter.name]
                text = _wrap_in_conversion(text, INPUT_CONVERSIONS, unit, parameter.unit)
                arguments.append(f"{parameter.name} = {text}")
        call = f"{self.function.name}({', '.join(arguments)})"
        return _wrap_in_conversion(call, OUTPUT_CONVERSIONS, self.function.unit, self.unit)

    @classmethod
    def from_formula(cls, formula: str) -> CalculationCall | None:
        """Parse `formula`, or return None unless it is exactly one built-in calculation."""
        formula, output_conversion = _unwrap_conversion(formula, OUTPUT_CONVERSIONS)
        call = parse_formula(formula)[-1]
        if not isinstance(call, Call) or not call.function.title:
            return None
        if output_conversion and output_conversion.source_unit != call.function.unit:
            return None
        units = {parameter.name: parameter.unit for parameter in call.function.parameters}
        arguments = {}
        for name, argument_text in zip(call.argument_names, call.argument_texts, strict=True):
            text, input_conversion = _unwrap_conversion(
                argument_text, [c for c in INPUT_CONVERSIONS if c.target_unit == units[name]]
            )
            arguments[name] = (
                text,
                input_conversion.source_unit if input_conversion else units[name],
            )
        return cls(
            call.function,
            arguments,
            output_conversion.target_unit if output_conversion else call.function.unit,
        )


def _wrap_in_conversion(
    text: str, conversions: list[ConversionFunction], source_unit: str, target_unit: str
) -> str:
    names = [
        c.name for c in conversions if (c.source_unit, c.target_unit) == (source_unit, target_unit)
    ]
    return f"{names[0]}({text})" if names else text


def _unwrap_conversion(
    text: str, conversions: list[ConversionFunction]
) -> tuple[str, ConversionFunction | None]:
    call = parse_formula(text)[-1]
    for conversion in conversions:
        if isinstance(call, Call) and call.function.name == conversion.name:
            return call.argument_texts[0], conversion
    return text, None
