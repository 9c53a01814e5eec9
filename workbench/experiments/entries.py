"""Merges log entries into numbered tests, and edits them."""

from collections.abc import Iterable, Mapping, Sequence
from math import isclose
from typing import Any

import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.data.plant_data import PlantData
from workbench.data.tags import Tags
from workbench.experiments.settings import MAX_LOGGED_TESTS, CampaignSettings, LogEntry

#: The `LogEntry.log` of tests that were read from logs, once one of them has been edited.
EDITED_LOG = "edited log"


def merge_entries(entries: Iterable[LogEntry]) -> dict[int, LogEntry]:
    """Return the tests by number, in run order.

    An entry adds to the earlier one with its number, unless their readings or times conflict: each
    day's log may count from 1. It then takes the next number, as an unnumbered entry does.
    """
    tests: dict[int, LogEntry] = {}
    first_numbers: dict[str, int] = {}
    for entry in entries:
        number = entry.number
        if number in tests and not _has_conflict(tests[number], entry):
            tests[number] = _combine_entries(tests[number], entry)
            continue
        if number is None or number in tests:
            number = max(tests, default=0) + 1
        tests[number] = entry.model_copy(update={"number": number})
        first_numbers.setdefault(entry.log, number)
    if len(tests) > MAX_LOGGED_TESTS:
        raise WorkbenchError(
            f"Tests: {len(tests):,} are logged, over the limit of {MAX_LOGGED_TESTS}. List a "
            "historian's export under [data] files, and not as a log."
        )

    def get_position(number: int) -> int:
        """A log keeps its own order of rows, whatever their numbers."""
        return first_numbers.get(tests[number].log, number) if tests[number].log else number

    numbers = sorted(tests, key=get_position)
    started = sorted((test.start, number) for number, test in tests.items() if test.start)
    in_time_order = (number for _, number in started)
    numbers = [next(in_time_order) if tests[number].start else number for number in numbers]
    return {number: tests[number] for number in numbers}


def _has_conflict(first: LogEntry, second: LogEntry) -> bool:
    shared = first.values.keys() & second.values.keys()
    return bool(first.start and second.start and first.start != second.start) or not all(
        isclose(first.values[name], second.values[name]) for name in shared
    )


def _combine_entries(first: LogEntry, second: LogEntry) -> LogEntry:
    update = {field: value for field, value in second if value and not getattr(first, field)}
    update |= {"values": first.values | second.values, "planned": first.planned | second.planned}
    return first.model_copy(update=update | {"log": first.log})


def build_notebook_data(entries: Iterable[LogEntry], names: Sequence[str], tags: Tags) -> PlantData:
    """Return the tests in `entries` that have readings, as the data of a study with no history.

    It has a column for each of `names`, even if no test has that tag.
    """
    rows = [
        test.planned | test.values
        for test in merge_entries(entries).values()
        if test.values and not test.rejected
    ]
    columns = list(dict.fromkeys([*names, *(name for row in rows for name in row)]))
    return PlantData(
        values=pd.DataFrame(rows, columns=columns, dtype=float),
        units={name: tags[name].unit for name in columns if tags[name].unit},
        is_from_tests=True,
    )


def add_entries(settings: CampaignSettings, entries: Iterable[LogEntry]) -> CampaignSettings:
    """Return `settings` with `entries` typed in after the others."""
    return settings.changed(entries=[*settings.entries, *entries])


def edit_test(
    settings: CampaignSettings,
    number: int,
    values: Mapping[str, float | None] = {},
    **fields: Any,
) -> CampaignSettings:
    """Return `settings` with the `values` and other `fields` of test `number` replaced.

    A value of None clears it. `rejected="reason"` rejects the test, and `rejected=""` restores it.
    """
    addition = {name: value for name, value in values.items() if value is not None}
    test = merge_entries(settings.entries).get(number, LogEntry(number=number))
    is_replaced = (
        any(getattr(test, field) for field in fields) or test.values.keys() & values.keys()
    )
    if not is_replaced:
        return add_entries(
            settings, [LogEntry.parse({"number": number, "values": addition, **fields})]
        )
    kept = {name: value for name, value in test.values.items() if name not in values}
    return _replace_test(settings, number, test.changed(values=kept | addition, **fields))


def remove_test(settings: CampaignSettings, number: int) -> CampaignSettings:
    """Return `settings` without test `number`."""
    return _replace_test(settings, number, None)


def _replace_test(
    settings: CampaignSettings, number: int, replacement: LogEntry | None
) -> CampaignSettings:
    """The logs' tests become typed ones, since reading the logs again would undo the edit."""
    tests = merge_entries(settings.entries) | {number: replacement}
    entries = [test.changed(log=test.log and EDITED_LOG) for test in tests.values() if test]
    return settings.changed(logs=(), entries=entries)
