"""The report's Recommendation section."""

from collections.abc import Iterator
from dataclasses import replace

from workbench.project.snapshot import Snapshot
from workbench.project.steps.optimise import OPTIMISE
from workbench.views.blocks import Block, ChartGrid, Heading, Table, Text
from workbench.views.optimise import (
    charts,
    evidence,
    messages,
    operating_point,
    oxygen,
    stages,
    tables,
)
from workbench.views.optimise.recommendation import RecommendationView

#: The maximum number of printed rows of a supporting table, and of the parameter table.
MAX_SHORT_TABLE_ROWS, MAX_PARAMETER_ROWS = 12, 60
MAX_CHARTED_TARGETS = 4


def build_blocks(snapshot: Snapshot) -> Iterator[Block]:
    """Yield the section's blocks, if `snapshot` has an optimisation result."""
    if not snapshot.has_result(OPTIMISE):
        return
    view = RecommendationView(snapshot)
    yield Heading("Recommendation")
    yield Text(messages.format_headline(view), notice=True)
    if claim := messages.describe_published_claim(view):
        yield Text(claim)
    yield Text(operating_point.describe_operating_point(snapshot))
    settings = snapshot.recipe.optimise
    if settings.aim and settings.method == "mmtlbo":
        yield Text("This balance of the targets was picked from the trade-off, not set by weights.")
    if warning := evidence.describe_extrapolation_risk(view):
        yield Text(warning, notice=True)
    yield from _build_parameter_blocks(view)
    yield from _truncate_table(tables.build_outcome_table(view), 2 * MAX_SHORT_TABLE_ROWS)
    if view.stages:
        yield stages.build_stage_table(view)
    if len(view.stages) > 1:
        yield stages.build_stage_moves_table(view)
    if margin := oxygen.describe_oxygen_margin(view):
        yield Text(margin)
    if sweeps := view.result.oxygen:
        yield ChartGrid(oxygen.build_sweep_charts(sweeps, view.tags))
        yield oxygen.build_knee_table(sweeps, view.tags)
    yield evidence.build_validation_table(view)
    yield from _truncate_table(
        operating_point.build_conditions_table(snapshot), 2 * MAX_SHORT_TABLE_ROWS
    )
    yield from _build_trade_off_blocks(view)
    yield evidence.build_similar_rows_table(view)
    yield from _truncate_table(evidence.build_untested_table(view), MAX_SHORT_TABLE_ROWS)


def _build_parameter_blocks(view: RecommendationView) -> Iterator[Block]:
    """Print every move, however many there are, because this table is what gets approved."""
    table, move_count = tables.build_parameter_table(view), len(view.moved_setpoints)
    max_rows = MAX_PARAMETER_ROWS if move_count else MAX_SHORT_TABLE_ROWS
    if len(table.rows) <= max(max_rows, move_count):
        yield table
        return
    if move_count:
        yield replace(
            table, title="Set-points that move", rows=table.rows[:move_count], page_only=True
        )
    yield replace(table, workbook_only=True)


def _build_trade_off_blocks(view: RecommendationView) -> Iterator[Block]:
    snapshot, result = view.snapshot, view.result
    front = charts.FrontView.from_snapshot(snapshot)
    has_trade_off = len(result.options) > 1 and front.changes.any()
    shown = [front.build_default_chart()] if has_trade_off else []
    if charts.has_feasible_point(result.convergence) and front.changes.any():
        shown.append(charts.build_convergence_chart(result.convergence, snapshot.recipe))
        shown += [
            charts.build_target_chart(result.convergence, snapshot.recipe, name)
            for name in view.tags.targets[:MAX_CHARTED_TARGETS]
            if result.convergence[0].changes is not None
        ]
    if shown:
        yield ChartGrid(shown)
    if has_trade_off:
        options = tables.build_options_table(snapshot)
        yield replace(options, workbook_only=len(options.rows) > MAX_SHORT_TABLE_ROWS)
        yield replace(tables.build_side_by_side_table(snapshot), workbook_only=True)


def _truncate_table(table: Table, max_rows: int) -> Iterator[Table]:
    """Yield the first `max_rows` of `table` for the page, and all of it for the workbook."""
    if len(table.rows) > max_rows:
        yield replace(
            table,
            title=f"{table.title} (first {max_rows})",
            rows=table.rows[:max_rows],
            page_only=True,
        )
    if table.rows:
        yield replace(table, workbook_only=len(table.rows) > max_rows)
