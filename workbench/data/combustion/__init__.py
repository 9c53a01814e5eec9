"""Combustion formulas in metric units, for scalars or arrays."""

from typing import Any

#: A scalar, or an array with one value per row.
Values = Any
