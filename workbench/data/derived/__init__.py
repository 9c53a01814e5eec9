"""Derived tags: formulas and built-in combustion calculations."""

from workbench.data.derived.columns import compute_columns
from workbench.data.derived.dependencies import check_formulas, find_source_tags

__all__ = ["check_formulas", "compute_columns", "find_source_tags"]
