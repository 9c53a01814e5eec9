"""The monthly report, and the study report's section on the monitor."""

from collections.abc import Iterator
from dataclasses import replace

from workbench.project.snapshot import Snapshot
from workbench.project.steps.monitor import MONITOR
from workbench.views.blocks import Block, ChartGrid, Heading, SinglePage, Table, Text
from workbench.views.monitor import charts, messages, revisions, tables
from workbench.views.monitor.view_model import MonitorView
from workbench.views.report.front_matter import build_title

#: Limits for printed pages. The workbook has everything.
FIRST_PAGE_ROWS, MAX_TABLE_ROWS, MAX_CALENDAR_ROWS = 8, 20, 12
MAX_CHARTED_SETPOINTS, MAX_CHARTED_TARGETS, MAX_REVISION_COLUMNS = 3, 2, 4


def build_blocks(snapshot: Snapshot) -> Iterator[Block]:
    """Yield the section's blocks, or nothing if `snapshot` has no current monitoring."""
    if not snapshot.has_result(MONITOR):
        return
    view = MonitorView(snapshot[MONITOR], snapshot.recipe)
    yield Heading("Monitor")
    yield Text(". ".join(_list_subject_lines(view)) + ".")
    yield from _build_findings(view)
    yield from _build_evidence(view)


def build_first_page(snapshot: Snapshot, view: MonitorView) -> SinglePage:
    """Return the plant manager's page on `view`, under the report heading of `snapshot`."""
    title = build_title(snapshot)
    lines = [*_list_subject_lines(view), " · ".join(title.lines)]
    notices = [Text("The data is simulated. No figure here is of a real plant.", notice=True)]
    return SinglePage(
        [
            replace(title, text="Monthly combustion report", lines=lines),
            *notices * view.result.is_simulated,
            *_build_findings(view),
        ]
    )


def build_monthly_report(snapshot: Snapshot, view: MonitorView) -> list[Block]:
    """Return the first page on `view`, then the engineer's evidence."""
    return [build_first_page(snapshot, view), *_build_evidence(view)]


def _list_subject_lines(view: MonitorView) -> list[str]:
    period = [messages.describe_period(view)] if len(view.result.days) else []
    return [*period, messages.describe_revision(view.revision)]


def _build_findings(view: MonitorView) -> Iterator[Heading | Text | Table]:
    yield Heading("What to do", level=2)
    yield Text(messages.describe_action(view), notice=True)
    yield from map(Text, messages.list_warnings(view))
    if not view.result.is_covered.any():
        return
    yield Heading("Was the gain delivered?", level=2)
    yield Text(messages.describe_delivery(view))
    yield replace(tables.build_delivery_table(view), title="", page_only=True)
    yield Text(messages.describe_money(view))
    yield Heading("Were the curves followed?", level=2)
    yield Text(messages.describe_adherence(view))
    if view.result.departures:
        yield replace(
            tables.build_departures_table(view, FIRST_PAGE_ROWS), title="", page_only=True
        )


def _build_evidence(view: MonitorView) -> Iterator[Block]:
    result, issued = view.result, view.recipe.revisions
    if result.is_covered.any():
        yield Heading("Day by day", level=2)
        targets = view.revision.targets[:MAX_CHARTED_TARGETS]
        yield ChartGrid([charts.build_loss_chart(view, name) for name in targets])
        yield charts.build_calendar_chart(view, MAX_CALENDAR_ROWS)
        yield Heading("The set-points that were furthest off", level=2)
        yield ChartGrid(
            [
                build_chart(view, index)
                for index in view.ranked_setpoints[:MAX_CHARTED_SETPOINTS]
                for build_chart in (charts.build_curve_chart, charts.build_offset_chart)
            ]
        )
        yield replace(tables.build_adherence_table(view, MAX_TABLE_ROWS), page_only=True)
        for build_table in (
            tables.build_delivery_table,
            tables.build_departures_table,
            tables.build_adherence_table,
            tables.build_daily_table,
        ):
            yield replace(build_table(view), workbook_only=True)
    if issued:
        yield revisions.build_revisions_table(issued[-MAX_REVISION_COLUMNS:])
        yield replace(revisions.build_values_table(issued), workbook_only=True)
