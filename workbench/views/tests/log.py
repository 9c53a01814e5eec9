"""The log as a table, with each test's status and flags."""

from collections.abc import Mapping
from math import isfinite

from workbench.core.text import FixedPrecision, format_list
from workbench.data.tags import Tags
from workbench.experiments.entries import merge_entries
from workbench.experiments.log import CampaignLog, LoggedTest
from workbench.experiments.settings import LogEntry
from workbench.project.snapshot import Snapshot
from workbench.project.steps.campaign_fit import TEST_LOG
from workbench.project.steps.tests import CAMPAIGN_ANALYSIS
from workbench.views.blocks import Cell, Table
from workbench.views.tests.messages import describe_flags, is_outside_limits
from workbench.views.tests.setup import list_campaign_tags
from workbench.views.tests.tables import count_needed_decimals

#: What a column holds: ("values", a tag's name), or a field of `LogEntry` and "".
Column = tuple[str, str]
#: The columns before those of `list_log_columns`. The flags follow them.
LEADING_HEADINGS = ("Test", "Kind", "Status")
FIELD_HEADINGS = {"start": "Start", "end": "End", "rejected": "Rejected because", "note": "Note"}
STATUS_LABELS = {
    "used": "Used",
    "planned": "No results",
    "incomplete": "Incomplete",
    "duplicate": "Repeated",
    "rejected": "Rejected",
}


def list_log_columns(snapshot: Snapshot) -> list[Column]:
    """Return the columns that can be typed in. Those that are typed most come first."""
    tags = snapshot.recipe.tags
    unused = [name for name in list_campaign_tags(snapshot) if name not in tags.used]
    values = [("values", name) for name in (*tags.outputs, *unused, *tags.inputs)]
    times = [("start", ""), ("end", "")]
    ordered = times + values if snapshot.recipe.has_history else values + times
    return [*ordered, ("rejected", ""), ("note", "")]


def build_log_table(snapshot: Snapshot, log: CampaignLog | None) -> Table:
    """Tabulate the tests of `snapshot`.

    `log` may be an earlier snapshot's, so that a typed value shows before the log is rebuilt.
    """
    recipe, columns = snapshot.recipe, list_log_columns(snapshot)
    entries, flags = merge_entries(recipe.tests.entries), list_flags(snapshot)
    logged = {test.number: (index, test) for index, test in enumerate(log.tests if log else ())}
    has_data_rows = not recipe.has_history and not snapshot.data.is_from_tests
    numbers = [number for number in logged if number in entries or has_data_rows]
    rows: list[list[Cell]] = []
    for number in dict.fromkeys([*numbers, *entries]):
        entry = entries.get(number, LogEntry())
        index, test = logged.get(number, (0, None))
        values: dict[str, Cell] = dict(entry.planned)
        if log and test and (snapshot.has_result(TEST_LOG) or has_data_rows or entry.start):
            values |= {str(name): x for name, x in log.values.iloc[index].items() if isfinite(x)}
        # The historian's average of an input outranks a typed value, which is what was intended.
        is_timed = recipe.has_history and entry.start
        values |= {
            name: value
            for name, value in entry.values.items()
            if not (is_timed and name in recipe.tags.inputs and name in values)
        }
        status = STATUS_LABELS[test.status] if test else ""
        rows.append(
            [
                number,
                (entry.kind or "").capitalize(),
                "Used, flagged" if status == "Used" and number in flags else status,
                *(values.get(name) if name else getattr(entry, field) for field, name in columns),
                flags.get(number, ""),
            ]
        )
    for column in range(len(LEADING_HEADINGS), len(LEADING_HEADINGS) + len(columns)):
        cells = [(row, cell) for row in rows if isinstance(cell := row[column], float)]
        decimals = count_needed_decimals([cell for _, cell in cells])
        for row, cell in cells:
            row[column] = FixedPrecision(cell, decimals)
    headings = [FIELD_HEADINGS.get(field) or recipe.tags.format_label(n) for field, n in columns]
    return Table("Test log", [*LEADING_HEADINGS, *headings, "Flags"], rows)


def list_flags(snapshot: Snapshot) -> dict[int, str]:
    """Return what needs attention in each test of `snapshot` that has any such thing, by number."""
    if not snapshot.has_result(TEST_LOG):
        return {}
    log, tags = snapshot[TEST_LOG], snapshot.recipe.tags
    has_analysis = snapshot.has_result(CAMPAIGN_ANALYSIS)
    outputs = snapshot[CAMPAIGN_ANALYSIS].outputs if has_analysis else ()
    flags = {}
    for test, (_, readings) in zip(log.tests, log.values.iterrows(), strict=True):
        sentences = [describe_flags(test), _describe_violations(test, dict(readings), tags)]
        if names := [output.name for output in outputs if test.number in output.surprising_tests]:
            sentences.append(
                f"The other tests cannot explain its {format_list(names)}. Check the reading."
            )
        if text := " ".join(filter(None, sentences)):
            flags[test.number] = text
    return flags


def _describe_violations(test: LoggedTest, readings: Mapping[str, float], tags: Tags) -> str:
    names = [name for name in tags.outputs if is_outside_limits(readings[name], tags[name])]
    return f"Past its limit: {format_list(names)}." if names and test.status == "used" else ""
