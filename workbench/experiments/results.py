"""Enters typed, pasted and imported results into the tests that they belong to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import isclose
from typing import Any

from workbench.data.tags import Tags
from workbench.experiments.entries import add_entries, edit_test, merge_entries, remove_test
from workbench.experiments.settings import CampaignSettings, LogEntry


@dataclass(frozen=True)
class MergedResults:
    """The settings with a table of results, and the numbers of the tests that it affected."""

    settings: CampaignSettings
    #: New tests; tests that gained values; and tests in which an earlier value was replaced.
    added: list[int]
    completed: list[int]
    corrected: list[int]


def is_pending(test: LogEntry, tags: Tags) -> bool:
    """Return whether `test` was planned, and has neither a reading of an output nor a rejection."""
    return bool(test.planned) and not test.rejected and test.values.keys().isdisjoint(tags.outputs)


def update_tests(
    settings: CampaignSettings, edits: Mapping[int, Mapping[str, Any]]
) -> CampaignSettings:
    """Return `settings` with `edits`: the keyword arguments of `edit_test`, by test number."""
    for number, fields in edits.items():
        settings = edit_test(settings, number, **fields)
    # Each edit may add an entry, and typing a whole log would reach the limit on entries.
    return (
        settings
        if settings.logs
        else settings.changed(entries=list(merge_entries(settings.entries).values()))
    )


def remove_tests(settings: CampaignSettings, numbers: Iterable[int]) -> CampaignSettings:
    """Return `settings` without the tests `numbers`."""
    for number in numbers:
        settings = remove_test(settings, number)
    return settings


def merge_results(
    settings: CampaignSettings, rows: Sequence[LogEntry], tags: Tags, next_number: int
) -> MergedResults:
    """Enter the `rows` of one table into `settings`. New tests count from `next_number`.

    A sheet that is imported again may add or correct values, but a day's log that counts from 1
    again must replace nothing. So numbers are trusted only if most repeated readings agree.
    """
    tests = merge_entries(settings.entries)
    if _reuses_numbers(rows, tests, tags):
        rows = [row.changed(number=None) for row in rows]
    named = {row.number for row in rows if row.number is not None}
    pending = [n for n, test in tests.items() if is_pending(test, tags) and n not in named]
    edits: dict[int, dict[str, Any]] = {}
    additions, completed, corrected = [], [], []
    for row in rows:
        number = row.number
        if number is None:
            number = next((n for n in pending if _has_same_inputs(tests[n], row, tags)), None)
            pending = [other for other in pending if other != number]
        if number is None or number not in tests or number in edits:
            additions.append(row)
            continue
        test = tests[number]
        values = {
            name: value
            for name, value in row.values.items()
            if name not in test.values or not isclose(value, test.values[name])
        }
        fields = {
            field: value
            for field in ("start", "end", "rejected", "note")
            if (value := getattr(row, field)) and value != getattr(test, field)
        }
        edits[number] = {"values": values, **fields}
        if values.keys() & test.values.keys() or any(getattr(test, field) for field in fields):
            corrected.append(number)
        elif values or fields:
            completed.append(number)
    settings, added = update_tests(settings, edits), list[LogEntry]()
    used_numbers = set(tests)
    for row in additions:
        number = row.number
        if number is None or number in used_numbers:
            number = max(next_number - 1, *used_numbers, *named, 0) + 1
        used_numbers.add(number)
        # A label of its own keeps the table's order of rows, and its position among the others.
        added.append(row.changed(number=number, log=f"{row.log}, from test {next_number}"))
    numbers = [entry.number or 0 for entry in added]
    return MergedResults(add_entries(settings, added), numbers, completed, corrected)


def _reuses_numbers(rows: Sequence[LogEntry], tests: Mapping[int, LogEntry], tags: Tags) -> bool:
    """Return whether `rows` are other tests than those that have their numbers in `tests`."""
    agreements = []
    for row in rows:
        is_whole_test = row.start or not (row.values | row.planned).keys().isdisjoint(tags.inputs)
        if is_whole_test and row.number is not None and row.number in tests:
            test = tests[row.number]
            shared = row.values.keys() & test.values.keys() & set(tags.outputs)
            agreements += [isclose(row.values[name], test.values[name]) for name in shared]
            agreements += [row.start == test.start] if row.start and test.start else []
    return 2 * sum(agreements) < len(agreements)


def _has_same_inputs(test: LogEntry, row: LogEntry, tags: Tags) -> bool:
    given = row.values | row.planned
    return all(
        isclose(given[name], test.planned[name], rel_tol=1e-3)
        for name in tags.adjustables
        if name in given and name in test.planned
    )
