"""The models' charts."""

import numpy as np

from workbench.core.records import Array
from workbench.core.text import format_label
from workbench.models.output_model import ValidationGrid
from workbench.models.tree.cart import CpSearch
from workbench.project.steps.clean import CLEAN
from workbench.stats.sampling import sample_indices, subsample_evenly
from workbench.views import charts
from workbench.views.charts import (
    GREY,
    SEQUENTIAL_COLOURS,
    Axis,
    Bars,
    Chart,
    Heatmap,
    Line,
    Points,
    ReferenceLine,
    Spans,
    build_index_axis,
)
from workbench.views.models.model_view import ModelView

#: Longer trends are subsampled, to keep drawing fast.
MAX_TREND_ROWS = 100_000
#: The colour scale ends at this multiple of the best error, or the worst cells would span it.
MAX_COLOURED_ERROR_RATIO = 1.3


def build_trend_chart(view: ModelView) -> Chart:
    """Plot the measured values and held-out predictions of `view` against time."""
    held_out = view.model.held_out
    index = view.snapshot[CLEAN].values.index
    shown = sample_indices(len(held_out.rows), MAX_TREND_ROWS)
    axis, x = build_index_axis(index[held_out.rows[shown]])

    def build_line(values: Array, label: str, colour: int | str) -> Line:
        return charts.build_trend_line(
            x, values[shown].astype(float), width=1, label=label, colour=colour
        )

    marks = [
        build_line(held_out.measured, "Measured", GREY),
        build_line(held_out.predicted, "Predicted", 0),
    ]
    scored = []
    if view.snapshot.recipe.models.split == "later":
        scored = [Spans([(x[held_out.is_test[shown]][0], x[-1])], label="Test rows", colour=1)]
    title = "Each period as predicted by a model trained without it" if scored else "Held-out rows"
    return Chart(title, axis, Axis(view.format_label(view.name)), [*marks, *scored])


def build_parity_chart(view: ModelView) -> Chart:
    """Plot predicted against measured values on the test rows of `view`."""
    measured, predicted = _sample_test_rows(view)
    limits = np.array([min(measured.min(), predicted.min()), max(measured.max(), predicted.max())])
    return Chart(
        "Parity on the test rows",
        Axis(view.format_label("Measured")),
        Axis(view.format_label("Predicted")),
        [
            Points(measured, predicted, 3, opacity=0.4),
            Line(limits, limits, dashed=True, colour=GREY),
        ],
    )


def build_residual_chart(view: ModelView) -> Chart:
    """Plot residuals against predicted values on the test rows of `view`."""
    measured, predicted = _sample_test_rows(view)
    return Chart(
        "Residuals on the test rows",
        Axis(view.format_label("Predicted")),
        Axis(view.format_label("Residual")),
        [Points(predicted, measured - predicted, 3, opacity=0.4), ReferenceLine(0, colour=GREY)],
    )


def build_importance_chart(view: ModelView, max_inputs: int = 20) -> Chart:
    """Plot the permutation importance of the top `max_inputs` inputs of `view`."""
    importances, tags = view.model.importance, view.snapshot.recipe.tags
    top = np.argsort(importances)[-max_inputs:]
    names = [view.inputs[index] for index in top]
    roles = np.array([tags[name].role for name in names])
    marks = [
        Bars(index, importances[top[index]], horizontal=True, label=label, colour=colour)
        for role, label, colour in (("adjustable", "Set-point", 0), ("condition", "Condition", 1))
        if len(index := np.flatnonzero(roles == role))
    ]
    x_axis = Axis(view.format_label("Change in prediction when shuffled"))
    return Chart("Input importance", x_axis, Axis("", categories=names), marks)


def build_search_charts(view: ModelView) -> list[Chart]:
    """Return the charts of the hyperparameter searches that `view` has."""
    model = view.model
    grid_charts = [build_grid_chart(model.grid, view.unit)] if model.grid else []
    return grid_charts + ([build_cp_chart(model.cp_search, view.unit)] if model.cp_search else [])


def build_grid_chart(search: ValidationGrid, unit: str) -> Chart:
    """Plot the errors of `search`, in `unit`, as a heat map. It may be incomplete."""
    row, column = search.best_cell
    min_error, max_error = np.nanmin(search.errors), np.nanmax(search.errors)
    limits = (
        (min_error, min(max_error, MAX_COLOURED_ERROR_RATIO * min_error))
        if max_error > min_error > 0
        else None
    )
    return Chart(
        f"IDELM's search for {search.output}",
        Axis("Nodes, L", categories=[str(node_count) for node_count in search.node_counts]),
        Axis("Regularisation, A", categories=[f"{value:.10g}" for value in search.regularisation]),
        [
            Heatmap(search.errors),
            Points(np.array([column]), np.array([row]), 11, label="Best", colour=5),
        ],
        colour_axis=Axis(format_label("Validation error", unit), limits=limits),
        colour_map=SEQUENTIAL_COLOURS[::-1],
    )


def build_cp_chart(search: CpSearch, unit: str) -> Chart:
    """Plot the validation error of `search`, in `unit`, against CP."""
    positions, errors = np.arange(len(search.cps)), search.errors.mean(axis=0)
    best = positions[[search.cps.index(search.best_cp)]]
    fold_marks = []
    if len(search.errors) > 1:
        x = np.tile(positions, len(search.errors))
        fold_marks = [Points(x, search.errors.ravel(), label="Each fold", colour=GREY)]
    return Chart(
        "CART's search",
        Axis(
            "CP (a larger one gives a smaller tree)",
            categories=[_format_shortest(cp) for cp in search.cps],
        ),
        Axis(format_label("Validation error", unit)),
        [
            *fold_marks,
            Line(positions, errors, label="Mean" * bool(fold_marks)),
            Points(best, errors[best], 11, label="Best", colour=5),
        ],
    )


def _format_shortest(value: float) -> str:
    return min(f"{value:g}", np.format_float_scientific(value, trim="-", exp_digits=1), key=len)


def _sample_test_rows(view: ModelView) -> tuple[Array, Array]:
    held_out = view.model.held_out
    test_rows = np.flatnonzero(held_out.is_test)
    rows = subsample_evenly(test_rows, 2000)
    return held_out.measured[rows], held_out.predicted[rows]
