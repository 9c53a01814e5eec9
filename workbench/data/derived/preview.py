"""Previews a formula's values and checks a derived tag's role."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.core.text import format_count, format_list, format_number
from workbench.data.derived.columns import compute_columns
from workbench.data.derived.dependencies import check_tag_references, sort_by_dependency
from workbench.data.derived.evaluation import FormulaEvaluator
from workbench.data.derived.parser import list_referenced_tags, parse_formula
from workbench.data.derived.settings import DerivedTag
from workbench.data.tags import INPUT_ROLES, OUTPUT_ROLES, Tags


@dataclass(frozen=True)
class FormulaPreview:
    values: Array
    min_median_max: tuple[float, float, float]
    #: The number of rows without a value, by reason.
    invalid_counts: Mapping[str, int]
    #: The median of each heat loss, if the formula is an efficiency.
    losses: Mapping[str, float]

    def format_summary(self, unit: str) -> str:
        """Describe the range of the values, in `unit`, and why rows have none."""
        minimum, median, maximum = self.min_median_max
        row_count, missing_count = len(self.values), int(np.isnan(self.values).sum())
        reasons = "; ".join(
            f"{reason} ({count:,})" for reason, count in self.invalid_counts.items() if count
        )
        if missing_count == row_count:
            return f"No row has a value: {reasons}."
        text = (
            f"Typically {format_number(median, unit)}, "
            f"from {format_number(minimum)} to {format_number(maximum)}."
        )
        if missing_count:
            text += (
                f" No value in {missing_count:,} of {format_count(row_count, 'row')}: {reasons}."
            )
        return text


def preview_formula(
    values: pd.DataFrame,
    derived: Mapping[str, DerivedTag],
    formula: str,
    progress: Progress = SILENT,
) -> FormulaPreview:
    """Evaluate `formula` on `values` and the `derived` tags, and summarise the result."""
    check_tag_references(formula, list(values.columns), derived)
    inputs = compute_columns(values, derived, list_referenced_tags(formula), progress)
    evaluator = FormulaEvaluator(values.index, lambda name: inputs[name].to_numpy(float), progress)
    result = evaluator.evaluate_program(parse_formula(formula))
    is_valid = np.isfinite(result)
    missing_input_count = int((inputs.isna().any(axis=1).to_numpy() & ~is_valid).sum())
    invalid_counts = {"an input has no reading": missing_input_count, **evaluator.invalid_counts}
    invalid_counts["the formula is undefined"] = max(
        int((~is_valid).sum()) - sum(invalid_counts.values()), 0
    )
    if not is_valid.any():
        return FormulaPreview(result, (np.nan, np.nan, np.nan), invalid_counts, {})
    losses = evaluator.evaluate_losses(parse_formula(formula))
    minimum, median, maximum = np.quantile(result[is_valid], [0, 0.5, 1]).tolist()
    medians = {name: float(np.median(loss[is_valid])) for name, loss in losses.items()}
    return FormulaPreview(result, (minimum, median, maximum), invalid_counts, medians)


def get_role_warning(derived: Mapping[str, DerivedTag], tags: Tags, name: str) -> str:
    """Return a warning if the input `name` depends on an output or a set-point, else ""."""
    role = tags[name].role
    if role not in INPUT_ROLES:
        return ""
    dependencies = [tag for tag in sort_by_dependency(derived, [name]) if tag != name]
    if outputs := [tag for tag in dependencies if tags[tag].role in OUTPUT_ROLES]:
        return (
            f'"{name}" is calculated from {format_list(outputs)}, which the models are to predict. '
            "As an input it gives them the answer: make it a response."
        )
    if setpoints := [tag for tag in dependencies if tags[tag].role == "adjustable"]:
        return (
            f'"{name}" is calculated from {format_list(setpoints)}, but would not follow when '
            "advice moves a set-point. Make it a response, or leave its source tags unused."
        )
    return ""
