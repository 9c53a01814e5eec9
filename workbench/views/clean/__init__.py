"""The cleaning section of the report: masked readings and analyser lags."""

from collections.abc import Iterator

from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.views.blocks import Block, ChartGrid, Heading, Text
from workbench.views.clean.lags import build_lag_chart, build_lag_table
from workbench.views.clean.losses import (
    build_exclusion_table,
    build_rule_table,
    build_tag_loss_table,
    count_masked_readings,
    format_summary,
)
from workbench.views.clean.trends import build_raw_trend_chart

MAX_TREND_CHARTS, MAX_LAG_CHARTS = 3, 4


def build_blocks(snapshot: Snapshot) -> Iterator[Block]:
    """Yield the section's blocks, or nothing if `snapshot` has no cleaning result."""
    if snapshot.data.is_from_tests or not snapshot.has_result(CLEAN):
        return
    cleaned = snapshot[CLEAN]
    yield Heading("Cleaning")
    yield Text(format_summary(snapshot))
    if cleaned.losses:
        yield build_rule_table(snapshot)
    if snapshot.recipe.clean.exclusions:
        yield build_exclusion_table(snapshot)
    yield build_tag_loss_table(snapshot, snapshot.recipe.recorded_tags)
    for name, _ in count_masked_readings(cleaned).most_common(MAX_TREND_CHARTS):
        yield build_raw_trend_chart(snapshot, name)
    if cleaned.lags:
        yield build_lag_table(snapshot, snapshot.recipe.clean.lags)
    if shifted := [name for name, lag in cleaned.lags.items() if lag.minutes]:
        yield ChartGrid([build_lag_chart(snapshot, name) for name in shifted[:MAX_LAG_CHARTS]])
