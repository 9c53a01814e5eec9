"""The formula language's operators and general functions. NaN inputs give NaN."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from workbench.data.combustion import Values
from workbench.data.derived.function import Function, declare_function
from workbench.data.derived.time_windows import TimeWindows


def _propagate_nan(
    operation: Callable[[Values, Values], Values],
) -> Callable[[Values, Values], Values]:
    """Wrap `operation` to return NaN for a NaN operand, where NumPy would return a number."""
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, operation(a, b))


def _select_by_condition(condition: Values, if_true: Values, if_false: Values) -> Values:
    return np.where(np.isnan(condition), np.nan, np.where(condition, if_true, if_false))


def _select_first_valid(*values: Values) -> Values:
    return reduce(lambda a, b: np.where(np.isnan(a), b, a), values)


COMPARISON_PRECEDENCE, POWER_PRECEDENCE = 4, 8
#: Each binary operator's symbol, precedence and implementation.
_BINARY_DEFINITIONS: list[tuple[str, int, Callable[..., Values]]] = [
    ("or", 1, _propagate_nan(np.logical_or)),
    ("and", 2, _propagate_nan(np.logical_and)),
    ("<", COMPARISON_PRECEDENCE, _propagate_nan(np.less)),
    ("<=", COMPARISON_PRECEDENCE, _propagate_nan(np.less_equal)),
    (">", COMPARISON_PRECEDENCE, _propagate_nan(np.greater)),
    (">=", COMPARISON_PRECEDENCE, _propagate_nan(np.greater_equal)),
    ("=", COMPARISON_PRECEDENCE, _propagate_nan(np.equal)),
    ("<>", COMPARISON_PRECEDENCE, _propagate_nan(np.not_equal)),
    ("+", 5, np.add),
    ("-", 5, np.subtract),
    ("*", 6, np.multiply),
    ("/", 6, np.divide),
    ("^", POWER_PRECEDENCE, _propagate_nan(np.power)),
]
BINARY_OPERATORS = {
    symbol: (precedence, declare_function(f"{symbol} a b", "", compute))
    for symbol, precedence, compute in _BINARY_DEFINITIONS
}
UNARY_OPERATORS: dict[str, tuple[int, Function]] = {
    "not": (3, declare_function("not x", "", lambda x: _select_by_condition(x, 0.0, 1.0))),
    "-": (7, declare_function("- x", "", np.negative)),
    "+": (7, declare_function("+ x", "", np.positive)),
}

GENERAL_FUNCTIONS = [
    declare_function("abs x", "The absolute value.", np.abs),
    declare_function("sqrt x", "The square root.", np.sqrt),
    declare_function("exp x", "e to the power of x.", np.exp),
    declare_function("ln x", "The natural logarithm.", np.log),
    declare_function("log10 x", "The logarithm to base 10.", np.log10),
    declare_function(
        "round x", "The nearest whole number.", lambda x: np.trunc(x + np.copysign(0.5, x))
    ),
    declare_function("clip x low high", "x, limited to the range from low to high.", np.clip),
    declare_function(
        "if test then otherwise",
        "One of two values, by a test such as Load > 300.",
        _select_by_condition,
    ),
    declare_function(
        "min a b", "The minimum in each row.", lambda *x: reduce(np.minimum, x), is_variadic=True
    ),
    declare_function(
        "max a b", "The maximum in each row.", lambda *x: reduce(np.maximum, x), is_variadic=True
    ),
    declare_function("sum a b", "The total in each row.", lambda *x: sum(x), is_variadic=True),
    declare_function(
        "mean a b", "The average in each row.", lambda *x: sum(x) / len(x), is_variadic=True
    ),
    declare_function(
        "first_valid a b",
        "The first of these that has a reading.",
        _select_first_valid,
        is_variadic=True,
    ),
    declare_function("missing", "No value, as in if(Load > 300, NOx, missing()).", lambda: np.nan),
    declare_function(
        "rolling_mean x span",
        "The average over the last span.",
        TimeWindows.compute_rolling_mean,
        is_windowed=True,
    ),
    declare_function(
        "rolling_deviation x span",
        "The standard deviation over the last span.",
        TimeWindows.compute_rolling_std,
        is_windowed=True,
    ),
    declare_function(
        "shift x span", "The value one span earlier.", TimeWindows.shift_values, is_windowed=True
    ),
]
