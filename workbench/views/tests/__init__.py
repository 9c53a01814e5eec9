"""The report's Plant tests section: the log, what it has shown, and the next tests."""

from collections.abc import Iterator
from dataclasses import replace

from workbench.core.text import format_count
from workbench.experiments.analysis import CampaignAnalysis
from workbench.project.snapshot import Snapshot
from workbench.project.steps.campaign_fit import CAMPAIGN_FIT, is_campaign
from workbench.views.blocks import Block, ChartGrid, Heading, Table, Text
from workbench.views.tests import charts, log, sheet, summary, tables
from workbench.views.tests.view_model import CampaignView

#: The outputs that are charted, and the set-points in a chart and with a curve of their own.
MAX_CHARTED_OUTPUTS, MAX_CHARTED_EFFECTS, MAX_CURVES = 3, 15, 3
STATUS_COLUMN = log.LEADING_HEADINGS.index("Status")


def build_blocks(snapshot: Snapshot) -> Iterator[Block]:
    """Yield the section's blocks, if `snapshot` is a campaign whose fit is current."""
    if not is_campaign(snapshot.recipe) or not snapshot.has_result(CAMPAIGN_FIT):
        return
    view = CampaignView(snapshot)
    tags, used_count = view.tags, len(view.log.used_tests)
    yield Heading("Plant tests")
    yield Text(summary.summarise_campaign(view), notice=True)
    yield from (Text(text, notice=True) for text in summary.list_pending_warnings(view))
    if used_count:
        yield Text(f"The model uses {used_count} of {format_count(len(view.log.tests), 'test')}.")
        progress = [charts.build_gain_chart(view)] if view.analysis else []
        names = tags.outputs[:MAX_CHARTED_OUTPUTS]
        yield ChartGrid(progress + [charts.build_readings_chart(view, name) for name in names])
    if view.sweeps:
        yield ChartGrid([charts.build_sweep_chart(sweep, tags) for sweep in view.sweeps])
        yield tables.build_sweep_table(view.sweeps, tags)
    if view.analysis:
        yield from _build_analysis_blocks(view, view.analysis)
    if view.log.tests:
        yield Heading("The log", level=2)
        table = log.build_log_table(snapshot, view.log)
        # The table of flags gives every status but "used", and the page is narrow.
        columns = [index for index in range(len(table.header) - 1) if index != STATUS_COLUMN]
        rows = [[row[index] for index in columns] for row in table.rows]
        yield Table(table.title, [table.header[index] for index in columns], rows, page_only=True)
        yield replace(table, workbook_only=True)
        if flags := log.list_flags(snapshot):
            yield Table(
                "Flagged tests",
                ["Test", "Flags"],
                [[str(number), text] for number, text in flags.items()],
                page_only=True,
            )
    is_finished = view.plan and view.plan.stage == "finished" and not view.pending_tests
    if view.next_tests and not is_finished:
        yield sheet.build_plan_table(view.next_tests, tags)


def _build_analysis_blocks(view: CampaignView, analysis: CampaignAnalysis) -> Iterator[Block]:
    tags = view.tags
    if (confirmations := tables.build_confirmation_table(analysis, tags)).rows:
        yield confirmations
    for index, output in enumerate(analysis.outputs):
        effects = tables.build_effects_table(output, tags)
        interactions = tables.build_interactions_table(output, tags)
        is_printed = index < MAX_CHARTED_OUTPUTS
        has_interaction = any(each.change.is_significant for each in output.interactions)
        if is_printed and effects.rows:
            yield Heading(f"What the tests show of {output.name}", level=2)
            yield charts.build_effects_chart(output, tags, MAX_CHARTED_EFFECTS)
            largest = output.main_effects[:MAX_CURVES]
            curves = [charts.build_curve_chart(output, effect, tags) for effect in largest]
            yield ChartGrid(curves, columns=MAX_CURVES)
            yield effects
            absence = " No interaction between set-points is proven." * (not has_interaction)
            yield Text(summary.describe_fit(view, output) + absence)
            yield ChartGrid(
                [charts.build_fit_chart(output, tags), charts.build_drift_chart(view, output)]
            )
        elif effects.rows:
            yield replace(effects, workbook_only=True)
        if interactions.rows:
            yield replace(interactions, workbook_only=not (is_printed and has_interaction))
