"""The report's section on burner patterns."""

from collections.abc import Iterator

from workbench.project.snapshot import Snapshot
from workbench.project.steps.burners import BURNERS
from workbench.views.blocks import Block, ChartGrid, Heading, Text
from workbench.views.burners import charts, diagnostics, messages, tables, wall_diagram
from workbench.views.burners.view_model import BurnerView
from workbench.views.models.charts import build_cp_chart


def build_blocks(snapshot: Snapshot) -> Iterator[Block]:
    """Yield the section's blocks, or none if `snapshot` has no burner guidance."""
    if not snapshot.has_result(BURNERS):
        return
    view = BurnerView.from_snapshot(snapshot)
    advice = snapshot[BURNERS].advice
    guidance, index = snapshot[BURNERS], advice.latest_index
    yield Heading("Burner patterns")
    yield Text(messages.describe_saving(view, guidance.saving), notice=True)
    yield Text(messages.describe_evidence(view))
    yield tables.build_performance_table(view, guidance.saving)
    yield charts.build_heat_rate_chart(view)
    yield Heading("Guidance", level=2)
    yield Text(messages.describe_rule(view))
    yield charts.build_timeline_chart(view, advice)
    yield tables.build_verdict_table(advice)
    yield Text(f"The latest advice. {messages.describe_advice(view, advice, index)}")
    yield wall_diagram.build_wall_drawing(view, advice, index)
    yield tables.build_pattern_table(view, guidance)
    yield tables.build_flow_limit_table(view)
    yield tables.build_advice_log(view, advice)
    yield Heading("Pattern forests and CART", level=2)
    yield diagnostics.build_cluster_table(view)
    yield diagnostics.build_accuracy_table(view)
    yield diagnostics.build_depth_table(view)
    single_fuel_scores = [
        score for score in view.models.forest_scores if len(score.fuels) == 1 and len(score.actual)
    ]
    if single_fuel_scores:
        yield ChartGrid(
            [diagnostics.build_confusion_chart(view, score) for score in single_fuel_scores]
        )
    yield diagnostics.build_cp_table(view)
    yield build_cp_chart(view.models.heat_rate_tree.search, view.unit)
