"""The plan as a table, and as the sheet that goes to the control room.

The sheet's row labels are the headings that `experiments.log_reader` reads back.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, groupby

from workbench.core.text import FixedPrecision, count_decimals, format_number
from workbench.data.tags import Tags
from workbench.experiments.plan import PlannedTest
from workbench.importing.parsing.units import split_heading_unit
from workbench.project.snapshot import Snapshot
from workbench.views.blocks import (
    Block,
    Cell,
    ChangedValue,
    Heading,
    SinglePage,
    Table,
    Text,
    Title,
)
from workbench.views.tests.tables import count_needed_decimals

MAX_PAGE_TESTS = 8
#: A sheet with more rows flows over several pages, where it would be shrunk too far to fit one.
MAX_SINGLE_PAGE_ROWS = 50
CHANGES_NOTE = "▲ and ▼ mark a set-point that is raised or lowered from the test before."
PREDICTION_NOTE = "Nine readings in ten should lie in their range."
#: Short enough for a printed column. The log's reader needs the first four letters.
KIND_LABELS = {
    "baseline": "Baseline",
    "exploration": "Explore",
    "confirmation": "Confirm",
    "sweep": "Sweep",
}
Rows = list[list[Cell]]


def build_plan_table(tests: Sequence[PlannedTest], tags: Tags) -> Table:
    """Tabulate `tests` across the columns: times, inputs, predictions and abandon levels."""
    days: Rows = [["Day", *(test.day for test in tests)]]
    rows = [
        *(days if tests[0].day != tests[-1].day else []),
        *_build_schedule_rows(tests),
        *_build_input_rows(tests, tags),
        *_build_forecast_rows(tests, tags),
    ]
    note = f"{CHANGES_NOTE} {PREDICTION_NOTE * any(test.predicted for test in tests)}"
    return Table("Next tests", _build_header(tests), rows, note.strip())


def build_sheet_pages(snapshot: Snapshot, tests: Sequence[PlannedTest]) -> Iterator[Block]:
    """Yield the printed sheet of `tests`: a page for each day, to fill in with a pen."""
    tags = snapshot.recipe.tags
    for title, indices in _split_into_pages(tests):
        header = _build_header(tests[index] for index in indices)
        tables = [
            Table(heading, header, _select_tests(rows, indices), note, is_form=True)
            for heading, rows, note in (
                (
                    "Set",
                    _build_schedule_rows(tests) + _build_input_rows(tests, tags),
                    f"{CHANGES_NOTE} If another value was set, write it beside the planned one.",
                ),
                ("Watch", _build_forecast_rows(tests, tags), ""),
                ("Record", _build_record_rows(tests, tags, [*tags.outputs, *tags.conditions]), ""),
            )
            if rows
        ]
        heading, plant = f"Test sheet: {title.lower()}", _describe_plant(snapshot)
        blocks: list[Text | Table] = [Text(_describe_procedure(snapshot), notice=True), *tables]
        if sum(len(table.rows) for table in tables) <= MAX_SINGLE_PAGE_ROWS:
            yield SinglePage([Title(heading, [plant] if plant else []), *blocks])
        else:
            yield from (Heading(heading, starts_page=bool(indices[0])), Text(plant), *blocks)


def build_sheet_tables(snapshot: Snapshot, tests: Sequence[PlannedTest]) -> list[Table]:
    """Return the workbook's sheets of `tests`, one for each day. Filled in, they are a log."""
    tags, rows = snapshot.recipe.tags, _build_schedule_rows(tests)
    blanks: list[Cell] = [""] * len(tests)
    for heading, section in (
        ("Set these", _build_input_rows(tests, tags, "Planned ")),
        ("Watch these", _build_forecast_rows(tests, tags)),
        ("Record these", _build_record_rows(tests, tags, tags.outputs)),
        ("As run, if not as planned", [[_format_heading(n, tags), *blanks] for n in tags.inputs]),
    ):
        rows += [[heading, *[None] * len(tests)], *section] if section else []
    note = f"{_describe_plant(snapshot)}\n{_describe_procedure(snapshot)} {CHANGES_NOTE}".strip()
    return [
        Table(
            title,
            _build_header(tests[index] for index in indices),
            _select_tests(rows, indices),
            note,
            is_form=True,
        )
        for title, indices in _split_into_pages(tests)
    ]


def _split_into_pages(tests: Sequence[PlannedTest]) -> Iterator[tuple[str, Sequence[int]]]:
    """Yield each page's title and the indices of its tests. A day starts a page."""
    for day, indices in groupby(range(len(tests)), lambda index: tests[index].day):
        for page in batched(indices, MAX_PAGE_TESTS, strict=False):
            first, last = tests[page[0]].number, tests[page[-1]].number
            numbers = f"test {first}" if first == last else f"tests {first} to {last}"
            yield f"Day {day}, {numbers}", page


def _describe_plant(snapshot: Snapshot) -> str:
    report = snapshot.recipe.report
    fields = [report.plant, report.unit, "Simulated data" * snapshot.data.simulated]
    return " · ".join(filter(None, fields))


def _describe_procedure(snapshot: Snapshot) -> str:
    settings = snapshot.recipe.tests
    sweep = " In the O2 sweep, go no lower once CO turns up." * (settings.purpose == "sweep")
    return (
        "Hold the load, mills and fuel, and do not blow soot. Run the tests in this order. Let "
        f"each settle for {settings.settle_minutes:g} min, then record averages over "
        f"{settings.record_minutes:g} min. Abandon a test and return to the baseline at any "
        "abandon level, or on an alarm of opacity, flame scanners, or steam or metal temperature. "
        f"Record the readings even then, since they show where the limit is.{sweep}"
    )


def _build_header(tests: Iterable[PlannedTest]) -> list[str]:
    return ["Test", *(f"Test {test.number}" for test in tests)]


def _select_tests(rows: Rows, indices: Sequence[int]) -> Rows:
    return [[row[0], *(row[index + 1] for index in indices)] for row in rows]


def _format_heading(name: str, tags: Tags) -> str:
    """Square brackets mark a unit that the log's reader would not recognise in round ones."""
    label, unit = tags.format_label(name), tags[name].unit
    return label if not unit or split_heading_unit(label) == (name, unit) else f"{name} [{unit}]"


def _build_schedule_rows(tests: Sequence[PlannedTest]) -> Rows:
    times = [divmod(round(test.start_minutes), 60) for test in tests]
    return [
        ["Kind", *(KIND_LABELS[test.kind] for test in tests)],
        ["Hours into the day", *(f"{hours}:{minutes:02}" for hours, minutes in times)],
    ]


def _build_input_rows(tests: Sequence[PlannedTest], tags: Tags, prefix: str = "") -> Rows:
    rows: Rows = []
    for name in tags.inputs:
        values = [test.values[name] for test in tests]
        decimals = count_needed_decimals(values)
        cells: list[Cell] = []
        by_number = {test.number: test.values[name] for test in tests}
        for test, value in zip(tests, values, strict=True):
            previous = by_number.get(test.number - 1, value)
            marker = "▲" if value > previous else "▼" if value < previous else "►"
            is_changed = name in test.changed
            cells.append(
                ChangedValue(value, decimals, marker)
                if is_changed
                else FixedPrecision(value, decimals)
            )
        rows.append([prefix + _format_heading(name, tags), *cells])
    return rows


def _build_forecast_rows(tests: Sequence[PlannedTest], tags: Tags) -> Rows:
    rows: Rows = []
    for name in tags.outputs:
        for label, levels in (
            ("above", [test.abandon_above.get(name) for test in tests]),
            ("below", [test.abandon_below.get(name) for test in tests]),
        ):
            if any(level is not None for level in levels):
                cells = [x and FixedPrecision(x, count_decimals(x, 3)) for x in levels]
                rows.append([f"Abandon if {tags.format_label(name)} is {label}", *cells])
    for name in filter(tests[0].predicted.__contains__, tags.outputs):
        predicted = [test.predicted[name] for test in tests]
        decimals = count_decimals(min(high - low for _, low, high in predicted) / 2, 1)
        levels_and_ends = [[FixedPrecision(x, decimals) for x in each] for each in predicted]
        rows.append([f"Predicted {tags.format_label(name)}", *(x for x, *_ in levels_and_ends)])
        ranges = ("–".join(map(format_number, ends)) for _, *ends in levels_and_ends)
        rows.append([f"Range of {name}", *ranges])
    return rows


def _build_record_rows(tests: Sequence[PlannedTest], tags: Tags, names: Sequence[str]) -> Rows:
    headings = [_format_heading(name, tags) for name in names]
    return [
        [heading, *[""] * len(tests)]
        for heading in ("Date", "Start", "End", *headings, "Rejected because", "Note")
    ]
