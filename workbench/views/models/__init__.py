"""The models section. The panel shows the same tables and charts."""

from collections.abc import Iterator
from dataclasses import replace

from workbench.project.snapshot import Snapshot
from workbench.project.steps.models import MODELS
from workbench.views.blocks import Block, ChartGrid, Heading, Text
from workbench.views.models import charts, messages, tables
from workbench.views.models.model_view import build_model_views

#: This many outputs get charts and a leaderboard on the page. The workbook has every table.
MAX_DETAILED_OUTPUTS = 3


def build_blocks(snapshot: Snapshot) -> Iterator[Block]:
    """Yield the report's Models section, or nothing if `snapshot` has no trained models."""
    if not snapshot.has_result(MODELS):
        return
    views = build_model_views(snapshot)
    targets = [view for view in views if view.name in snapshot.recipe.tags.targets]
    shown = (targets or views)[:MAX_DETAILED_OUTPUTS]
    yield Heading("Models")
    yield Text(messages.describe_accuracy(snapshot))
    if warning := messages.describe_warnings(snapshot):
        yield Text(warning, notice=True)
    yield tables.build_summary_table(snapshot)
    for view in shown:
        if view.model.is_constant:
            continue
        yield Heading(f"Models of {view.title}", level=2)
        yield Text(messages.describe_selection(view))
        yield tables.build_leaderboard(view)
        yield charts.build_trend_chart(view)
        figures = [
            charts.build_parity_chart(view),
            charts.build_importance_chart(view, max_inputs=10),
        ]
        yield ChartGrid(figures + (charts.build_search_charts(view) if view is shown[0] else []))
        if view is shown[0] and view.model.tree:
            yield tables.build_rule_table(view)
    yield tables.stack_tables("Leaderboards", views, tables.build_leaderboard)
    yield replace(tables.build_importance_table(snapshot), workbook_only=True)
    if with_trees := [view for view in views if view.model.tree]:
        yield tables.stack_tables("CART's rules", with_trees, tables.build_rule_table)
