"""Text, tables and a chart of the best known operation."""

import numpy as np

from workbench.core.text import (
    FixedPrecision,
    count_decimals,
    format_label,
    format_list,
    format_number,
)
from workbench.data.quantities.arithmetic import compute_percent_change
from workbench.states.best_operation import MIN_ROWS, BestOperation
from workbench.views.blocks import Cell, Table
from workbench.views.charts import Axis, Bars, Chart
from workbench.views.states.view_model import StatesView

NOTE = (
    "Differences are at equal conditions. The cross-validated one is measured on periods that were "
    "not used to select the neurons: rely on that figure. This is what the plant did, not advice, "
    "and no limit is checked."
)


def build_summary_table(view: StatesView, include_setpoints: bool) -> Table:
    """Return a row for each state and output; `include_setpoints` adds the main differences."""
    header = [
        "State",
        "Tag",
        "Mean",
        "Best neurons",
        "Relative (%)",
        "Cross-validated",
        "Significant",
    ]
    rows: list[list[Cell]] = []
    for best in view.details.best_operations:
        mean, std, difference = best.comparison.loc[best.tag, ["usual", "spread", "difference"]]
        decimals = _choose_decimals(std)
        percentage = compute_percent_change(view.tags[best.tag], mean, difference, std)
        cells: list[Cell] = [
            view.format_title(best.state),
            view.tags.format_label(best.tag),
            FixedPrecision(mean, decimals),
            FixedPrecision(difference, decimals, signed=True),
            None if np.isnan(percentage) else FixedPrecision(percentage, 1, signed=True),
            FixedPrecision(best.held_out_difference, decimals, signed=True),
            "yes" if best.is_significant else "no",
        ]
        rows.append(
            [*cells, _describe_setpoint_differences(view, best) if best.is_significant else ""]
            if include_setpoints
            else cells
        )
    note = NOTE if rows else f"This needs a target, and a state of {MIN_ROWS} rows or more."
    return Table(
        "Best known operation", header + ["Set-point differences"] * include_setpoints, rows, note
    )


def describe_best_operation(view: StatesView, best: BestOperation) -> str:
    """Describe the observed gain of `best`, and whether cross-validation confirms it."""
    unit, observed = view.tags[best.tag].unit, best.comparison["difference"][best.tag]
    text = (
        f'In "{view.names[best.state - 1]}", {best.tag} is {format_number(abs(observed), unit, 2)} '
        f"{'lower' if observed < 0 else 'higher'} in the best neurons "
        f"({100 * best.row_fraction:.0f} % of the time). "
    )
    if best.is_significant:
        gain = format_number(abs(best.held_out_difference), unit, 2)
        return f"{text}The cross-validated gain is {gain}."
    text += "Cross-validation does not confirm it, so it may be chance or drift."
    return text + (" A drill-down gives more detail." if best.drill_down is None else "")


def build_differences_table(view: StatesView, best: BestOperation) -> Table:
    """Tabulate the set-points of `best` by decreasing effect, then the outputs, for trade-offs."""
    table = best.comparison.loc[best.comparison["effect"].abs().sort_values(ascending=False).index]
    effect_decimals = _choose_decimals(table["spread"][best.tag] / 5)
    rows: list[list[Cell]] = [
        [
            view.tags.format_label(tag),
            FixedPrecision(mean, _choose_decimals(std)),
            FixedPrecision(difference, _choose_decimals(std), signed=True),
            None if np.isnan(effect) else FixedPrecision(effect, effect_decimals, signed=True),
        ]
        for tag, mean, std, difference, effect in table.itertuples()
    ]
    header = ["Tag", "Mean", "Difference", format_label("Effect", view.tags[best.tag].unit)]
    return Table(f"Differences, and their effects on {best.tag}", header, rows)


def build_all_differences_table(view: StatesView) -> Table:
    """Return the differences of all states and outputs, as one table for the workbook."""
    rows = [
        [view.format_title(best.state), view.tags.format_label(best.tag), *cells]
        for best in view.details.best_operations
        for cells in build_differences_table(view, best).rows
    ]
    header = ["State", "Best for", "Tag", "Mean", "Difference", "Effect"]
    return Table("Best operation in full", header, rows, workbook_only=True)


def build_differences_chart(best: BestOperation) -> Chart:
    """Return a bar chart of the set-point differences behind `best`, in standard deviations."""
    table = best.get_contributing_setpoints()
    standardised = (table["difference"] / table["spread"]).iloc[:7][::-1]
    bars = Bars(np.arange(len(standardised)), standardised.to_numpy(), horizontal=True)
    # Leave space for five bars, so that a single bar does not fill the chart.
    limits = (min(len(standardised) - 5, 0) - 0.6, max(len(standardised), 1) - 0.4)
    y_axis = Axis("", list(standardised.index) or ["None stands out"], limits=limits)
    return Chart("Set-points behind the gain", Axis("Difference (σ)"), y_axis, [bars])


def _describe_setpoint_differences(view: StatesView, best: BestOperation) -> str:
    return format_list(
        f"{tag} {format_number(difference, view.tags[tag].unit, digits=2, signed=True)}"
        for tag, difference in best.get_contributing_setpoints()["difference"].iloc[:3].items()
    )


def _choose_decimals(std: float) -> int:
    return min(count_decimals(std / 2, 2), 6)
