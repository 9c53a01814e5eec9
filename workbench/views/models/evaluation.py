"""The message, charts and table of the models' evaluation on new rows."""

import numpy as np

from workbench.core.records import Array
from workbench.core.text import (
    FixedPrecision,
    format_count,
    format_label,
    format_list,
    format_number,
)
from workbench.data.tags import Tags
from workbench.models.evaluation import Evaluation, OutputEvaluation
from workbench.models.trained import Models
from workbench.stats.sampling import sample_indices
from workbench.views.blocks import Cell, Table
from workbench.views.charts import (
    GREY,
    Axis,
    Chart,
    Line,
    Points,
    ReferenceLine,
    build_index_axis,
)
from workbench.views.models.charts import MAX_TREND_ROWS


def describe_evaluation(evaluation: Evaluation, tags: Tags, name: str) -> str:
    """Say whether the model of the output `name` still fits, and which inputs are out of range."""
    incomplete, outputs = evaluation.incomplete_row_count, evaluation.outputs
    out_of_range = int(evaluation.predicted.isna().all(axis=1).sum()) - incomplete
    text = f"{format_count(len(evaluation.predicted) - incomplete - out_of_range, 'row')} predicted"
    text += f"; {incomplete:,} left empty for lack of an input" if incomplete else ""
    text += f"; {out_of_range:,} left empty as far outside the history. " if out_of_range else ". "
    if name in outputs:
        text += _describe_output(outputs[name], name, tags[name].unit)
    else:
        text += f"The file has too few readings of {name} to evaluate its model."
    degraded = [other for other, output in outputs.items() if output.is_degraded]
    if others := [other for other in degraded if other != name]:
        text += f" Degraded{' too' if name in degraded else ''}: {format_list(others)}."
    if extrapolated := evaluation.extrapolated_inputs:
        text += f" Often outside the training range: {format_list(extrapolated, max_count=4)}."
    return text


def _describe_output(output: OutputEvaluation, name: str, unit: str) -> str:
    values = output.expected_mae, output.uncorrected.latest, output.corrected.latest, output.bias
    expected, uncorrected, corrected, bias = (format_number(abs(v), unit, 3) for v in values)
    error = f"its latest error is {uncorrected}, against {expected} in validation"
    if not output.is_degraded:
        return f"The model of {name} still fits: {error}, and {corrected} with drift followed."
    text = f"The model of {name} has degraded: {error}. "
    if output.is_biased:
        text += f"Readings run {bias} {'high' if output.bias > 0 else 'low'}. "
    text += f"Following drift gives {corrected}"
    if output.needs_retraining:
        text += ", which is not enough: add these rows and train again"
    return f"{text}."


def build_evaluation_charts(evaluation: Evaluation, tags: Tags, name: str) -> list[Chart]:
    """Plot the predictions of the output `name`, and their error, against time."""
    shown = sample_indices(len(evaluation.order), MAX_TREND_ROWS)
    index = evaluation.index
    corrected_label = f"Drift followed at {format_count(evaluation.delay, 'row')}"
    axis, x = build_index_axis(index[shown])
    trends: list[tuple[str, int | str, Array]] = [
        ("As trained", 0, evaluation.predicted[name].to_numpy()[evaluation.order])
    ]
    if name in evaluation.measured:
        trends = [
            ("Measured", GREY, evaluation.measured[name]),
            *trends,
            (corrected_label, 1, evaluation.corrected[name].to_numpy()[evaluation.order]),
        ]
    mark_type = Line if len(x) > 1 else Points
    lines = [mark_type(x, y[shown], label=label, colour=colour) for label, colour, y in trends]
    charts = [Chart("", axis, Axis(tags.format_label(name)), lines)]
    if output := evaluation.outputs.get(name):
        period_x = build_index_axis(index[output.period_centres])[1]
        mark_type = Line if len(period_x) > 1 else Points
        marks = [
            mark_type(period_x, output.uncorrected.periods, label="As trained", colour=0),
            mark_type(period_x, output.corrected.periods, label=corrected_label, colour=1),
            ReferenceLine(output.expected_mae, label="In validation", colour=2),
        ]
        y_max = 1.1 * max(
            output.expected_mae, *output.uncorrected.periods, *output.corrected.periods
        )
        charts.append(
            Chart("", axis, Axis(format_label("MAE", tags[name].unit), limits=(0, y_max)), marks)
        )
    return charts


def build_range_table(evaluation: Evaluation, models: Models, tags: Tags) -> Table:
    """Compare each input's range in `evaluation` with its training range."""
    bounds = models.input_min, models.input_max, evaluation.input_min, evaluation.input_max
    rows: list[list[Cell]] = [
        [
            tags.format_label(models.used_inputs[index]),
            FixedPrecision(100 * evaluation.out_of_range_fraction[index], 1),
            *(float(bound[index]) for bound in bounds),
        ]
        for index in np.argsort(-evaluation.out_of_range_fraction, kind="stable")
    ]
    header = ["Input", "Rows outside (%)", "Training min", "Training max", "New min", "New max"]
    note = "Outside the training range, predictions are extrapolations."
    return Table("Inputs against the training range", header, rows, note)
