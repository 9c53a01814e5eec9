"""The report section on economics."""

from collections.abc import Iterator

from workbench.project.snapshot import Snapshot
from workbench.project.steps.economics import ECONOMICS, appraisals
from workbench.views.blocks import Block, Heading, Text
from workbench.views.economics import messages, tables


def build_blocks(snapshot: Snapshot) -> Iterator[Block]:
    """Yield the section's blocks, or nothing if `snapshot` has no current gains."""
    if not snapshot.has_result(ECONOMICS):
        return
    recipe, ranked = snapshot.recipe, appraisals(snapshot)
    primary = ranked[0]
    yield Heading("Economics")
    yield Text(messages.summarise_appraisal(primary, recipe))
    if warnings := messages.list_warnings(primary):
        yield Text(" ".join(warnings), notice=True)
    if primary.error_message:
        return
    assumptions = messages.describe_assumptions(primary, recipe)
    yield Text(f"{assumptions} {messages.describe_missing_settings(primary)}".strip())
    if primary.has_annual_figures:
        yield tables.build_value_table(primary)
    if primary.before_tax:
        yield tables.build_npv_chart(primary)
        yield tables.build_cash_flow_table(primary)
    if len(ranked) > 1:
        yield tables.build_comparison_table(ranked)
