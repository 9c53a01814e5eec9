"""The registry of functions that a formula may call. Nothing else is callable."""

from workbench.data.derived.conversions import INPUT_CONVERSIONS, OUTPUT_CONVERSIONS
from workbench.data.derived.efficiency_functions import EFFICIENCY_FUNCTIONS
from workbench.data.derived.emission_functions import EMISSION_FUNCTIONS
from workbench.data.derived.operators import GENERAL_FUNCTIONS

CALCULATIONS = [*EMISSION_FUNCTIONS, *EFFICIENCY_FUNCTIONS]
FUNCTIONS = {
    function.name: function
    for function in [
        *GENERAL_FUNCTIONS,
        *CALCULATIONS,
        *(conversion.function for conversion in INPUT_CONVERSIONS + OUTPUT_CONVERSIONS),
    ]
}
