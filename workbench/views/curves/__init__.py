"""The report section on set-point curves."""

from collections.abc import Iterator
from dataclasses import replace

from workbench.project.snapshot import Snapshot
from workbench.project.steps.curves import CURVES
from workbench.views.blocks import Block, ChartGrid, Heading, Text
from workbench.views.curves.charts import build_curve_chart, rank_setpoints
from workbench.views.curves.messages import describe_coverage, describe_violations, summarise_curves
from workbench.views.curves.tables import (
    build_annual_table,
    build_load_table,
    build_parameter_table,
    build_set_table,
)

#: Limits for printed pages. The workbook has everything.
MAX_CHARTS, MAX_LOAD_ROWS, MAX_CURVE_ROWS, MAX_BREAKPOINT_COLUMNS = 6, 30, 60, 11


def build_blocks(snapshot: Snapshot) -> Iterator[Block]:
    """Yield the section's blocks, or nothing if `snapshot` has no current curves."""
    if not snapshot.has_result(CURVES):
        return
    curves = snapshot[CURVES]
    yield Heading("Set-point curves")
    yield Text(summarise_curves(snapshot))
    if violations := describe_violations(snapshot):
        yield Text(violations, notice=True)
    if not curves.sets:
        return
    if coverage := describe_coverage(snapshot):
        yield Text(coverage)
    changed_sets = [curve_set for curve_set in curves.sets if curve_set.changed_mask.any()]
    changed_sets.sort(key=lambda curve_set: -curve_set.hours.sum())
    if changed_sets:
        yield build_annual_table(snapshot)
    load_table = build_load_table(snapshot)
    yield replace(
        load_table,
        workbook_only=len(load_table.rows) > MAX_LOAD_ROWS or len(load_table.header) > 12,
    )
    for curve_set in changed_sets[:1]:
        # New curves rank first.
        shown = rank_setpoints(curve_set)[: min(MAX_CHARTS, curve_set.changed_mask.sum())]
        yield ChartGrid([build_curve_chart(snapshot, curve_set, index) for index in shown])
    remaining_rows = MAX_CURVE_ROWS
    for curve_set in changed_sets:
        remaining_rows -= curve_set.changed_mask.sum() + 4
        if remaining_rows >= 0 and len(curve_set.loads) <= MAX_BREAKPOINT_COLUMNS:
            yield build_set_table(snapshot, curve_set)
    if remaining_rows < 0 or any(
        len(curve_set.loads) > MAX_BREAKPOINT_COLUMNS for curve_set in changed_sets
    ):
        yield Text("There are more new curves than this report has room for.")
    yield replace(build_parameter_table(snapshot), workbook_only=True)
