"""Calculates derived tags from a table of measured ones, in dependency order."""

from collections.abc import Iterable, Mapping

import pandas as pd

from workbench.core.errors import WorkbenchError, format_suggestion
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.data.derived.dependencies import (
    check_tag_references,
    prefix_errors_with_tag,
    sort_by_dependency,
)
from workbench.data.derived.evaluation import FormulaEvaluator
from workbench.data.derived.parser import parse_formula
from workbench.data.derived.settings import DerivedTag


def compute_columns(
    values: pd.DataFrame,
    derived: Mapping[str, DerivedTag],
    names: Iterable[str],
    progress: Progress = SILENT,
) -> pd.DataFrame:
    """Return the columns `names`: measured ones from `values`, and `derived` ones calculated.

    Rows may be in any order, with repeated or missing timestamps, and keep that order.
    """
    names, measured = list(names), list(values.columns)
    for name in names:
        if name not in derived and name not in values:
            raise WorkbenchError(
                f'The data has no tag "{name}".{format_suggestion(name, measured)}'
            )
    computed: dict[str, Array] = {}

    def get_column(name: str) -> Array:
        return computed[name] if name in derived else values[name].to_numpy(float)

    evaluator = FormulaEvaluator(values.index, get_column, progress)
    ordered_names = [name for name in sort_by_dependency(derived, names) if name in derived]
    for name, _ in progress.track_items(ordered_names):
        with prefix_errors_with_tag(name):
            check_tag_references(derived[name].formula, measured, derived)
            computed[name] = evaluator.evaluate_program(parse_formula(derived[name].formula))
    if not computed:
        return values[names]
    return pd.DataFrame({name: get_column(name) for name in names}, values.index)
