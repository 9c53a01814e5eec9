"""The report's title, footer, notices and sign-off tables."""

from collections.abc import Iterator
from datetime import date

from workbench import __version__
from workbench.core.text import format_list
from workbench.project import logo
from workbench.project.report_settings import SECTION_LABELS
from workbench.project.snapshot import Snapshot
from workbench.project.steps import STEPS
from workbench.views.blocks import Cell, Table, Text, Title
from workbench.views.settings import build_identity_rows

SIMULATED_NOTICE = Text("The data is simulated. No figure here is of a real plant.", notice=True)


def build_title(snapshot: Snapshot) -> Title:
    """Return the title block, dated today."""
    report = snapshot.recipe.report
    lines = [
        _join_fields(report.plant, report.unit),
        _join_fields(report.author, date.today().isoformat()),
    ]
    logo_png = logo.decode_logo(report.logo) if report.logo else b""
    return Title(report.title, list(filter(None, lines)), logo_png)


def format_footer(snapshot: Snapshot) -> str:
    """Return the footer that identifies the plant, version and data on every page."""
    report, data = snapshot.recipe.report, snapshot.data
    location = _join_fields(report.plant, report.unit)
    return _join_fields(
        location if len(location) <= 60 else f"{location[:30]}…{location[-29:]}",
        f"Combustion Workbench {__version__}",
        f"{'simulated data' if data.simulated else 'data'} {data.fingerprint[:12]}",
    )


def build_notices(snapshot: Snapshot) -> Iterator[Text]:
    """Yield notices of simulated data, and of sections that have no current result."""
    if snapshot.data.simulated:
        yield SIMULATED_NOTICE
    missing_steps = [
        step for step in STEPS if step.is_enabled(snapshot.recipe) and not snapshot.has_result(step)
    ]
    skipped: dict[str, list[str]] = {}
    for step in missing_steps:
        if step.section:
            skipped.setdefault(snapshot.get_skip_reason(step), []).append(
                SECTION_LABELS[step.section]
            )
    labels = skipped.pop("", [])
    for reason, sections in skipped.items():
        yield Text(f"Left out: {format_list(sections, 10)}. {reason}", small=True)
    if labels:
        text = f"Left out, as not run on the present data and settings: {format_list(labels, 10)}."
        yield Text(text, notice=True)


def build_sign_off_tables(snapshot: Snapshot) -> Iterator[Table]:
    """Yield the report's identification table and, if enabled, the sign-off form."""
    report = snapshot.recipe.report
    rows: list[list[Cell]] = [
        ["Report", _join_fields(report.title, report.plant, report.unit)],
        ["Written", date.today().isoformat()],
        *build_identity_rows(snapshot),
    ]
    yield Table("This report", ["Item", "Value"], rows, page_only=True)
    if report.sign_off:
        yield build_sign_off_form(snapshot)


def build_sign_off_form(snapshot: Snapshot) -> Table:
    """Return the form for names, dates and signatures."""
    report = snapshot.recipe.report
    roles = {"Prepared": report.author, "Checked": report.checker, "Approved": report.approver}
    rows = [[role, name, "", ""] for role, name in roles.items()]
    header = ["Role", "Name", "Date", "Signature"]
    return Table("Sign-off", header, rows, is_form=True, page_only=True)


def _join_fields(*fields: str) -> str:
    return " · ".join(filter(None, fields))
