"""The declaration of a formula function, from which its form and help are also generated."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.text import format_number
from workbench.data.combustion import Values


@dataclass(frozen=True)
class Parameter:
    """One parameter of a `Function`, with the label and unit that its form shows."""

    name: str
    label: str = ""
    unit: str = ""
    #: None makes the parameter required.
    default: float | None = None
    #: The physically possible values. Rows outside them get no result.
    valid_range: tuple[float, float] | None = None
    #: Common values, by name.
    presets: Mapping[str, float] = field(default_factory=dict)
    presets_only: bool = False
    is_fuel_property: bool = False

    def validate_value(self, value: Values, invalid_counts: Counter[str]) -> Values:
        """Return `value` with NaN outside `valid_range`, counting those rows in `invalid_counts`.

        Raises `WorkbenchError` for an invalid scalar.
        """
        if self.presets_only and (np.ndim(value) or value not in self.presets.values()):
            options = " or ".join(f"{preset:g} ({name})" for name, preset in self.presets.items())
            raise WorkbenchError(f"{self.name} must be {options}.")
        if self.valid_range is None:
            return value
        low, high = self.valid_range
        range_text = f"{format_number(low)} to {format_number(high, self.unit)}"
        outside = (value < low) | (value > high)
        if np.ndim(value) == 0 and outside:
            raise WorkbenchError(
                f"{self.label} ({self.name}) is {format_number(value, self.unit)}, "
                f"but must be {range_text}. Check the value and its unit."
            )
        if not outside.any():
            return value
        invalid_counts[f"{self.label} is outside {range_text}"] += int(outside.sum())
        return np.where(outside, np.nan, value)


@dataclass(frozen=True)
class Function:
    """A function or operator that a formula can call."""

    name: str
    help: str
    parameters: tuple[Parameter, ...]
    #: Called with the arguments in the order of `parameters`.
    compute: Callable[..., Values]
    is_variadic: bool = False
    #: If True, the second parameter is a `Span`, and `compute` first receives the `TimeWindows`.
    is_windowed: bool = False
    #: Set for built-in calculations, which have a form.
    title: str = ""
    unit: str = ""
    basis: Literal["", "HHV", "LHV"] = ""
    #: Returns the heat losses of an efficiency, from the same arguments.
    compute_losses: Callable[..., Mapping[str, Values]] | None = None

    @property
    def signature(self) -> str:
        """The name, parameters and defaults, as shown in help and error messages."""
        names = [
            parameter.name
            if parameter.default is None
            else f"{parameter.name} = {parameter.default:g}"
            for parameter in self.parameters
        ]
        return f"{self.name}({', '.join(names)}{', …' if self.is_variadic else ''})"


def declare_function(
    signature: str, help: str, compute: Callable[..., Values], **options: Any
) -> Function:
    """Declare a function from its `signature`: its name and parameters, as in "clip x low high"."""
    name, *parameter_names = signature.split()
    return Function(name, help, tuple(map(Parameter, parameter_names)), compute, **options)
