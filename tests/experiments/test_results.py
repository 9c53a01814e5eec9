"""Entering tables of results into a log."""

from hypothesis import given
from hypothesis import strategies as st

from workbench.data.tags import Tags
from workbench.experiments.entries import merge_entries
from workbench.experiments.results import merge_results, update_tests
from workbench.experiments.settings import CampaignSettings, LogEntry

TAGS = Tags({"O2": {"role": "adjustable"}, "NOx": {"role": "target"}, "Ash": {"role": "response"}})


def build_rows(readings, is_numbered=True):
    return [
        LogEntry(number=number if is_numbered else None, values={"O2": 3 + number, "NOx": value})
        for number, value in enumerate(readings, 1)
    ]


def enter_tables(*tables, entries=()):
    settings = CampaignSettings(entries=entries)
    for rows in tables:
        results = merge_results(settings, rows, TAGS, len(merge_entries(settings.entries)) + 1)
        settings = results.settings
    return results, merge_entries(settings.entries)


def list_values(tests, name):
    return [test.values.get(name) for test in tests.values()]


def test_a_table_imported_again_corrects_its_tests():
    results, tests = enter_tables(build_rows([400, 410, 42]), build_rows([400, 410, 420]))
    assert list_values(tests, "NOx") == [400, 410, 420] and results.corrected == [3]


@given(st.lists(st.integers(1, 4), min_size=1, max_size=4), st.booleans())
def test_days_that_each_count_from_one_lose_no_test(lengths, is_numbered):
    days = [[100 * day + index for index in range(length)] for day, length in enumerate(lengths)]
    _, tests = enter_tables(*(build_rows(day, is_numbered) for day in days))
    assert list_values(tests, "NOx") == [value for day in days for value in day]
    assert list(tests) == list(range(1, sum(lengths) + 1))


def test_a_laboratory_table_adds_to_and_corrects_numbered_tests():
    late, corrected = ([LogEntry(number=2, values={"Ash": value})] for value in (41, 4.1))
    _, tests = enter_tables(build_rows([400, 410]), late, corrected)
    assert list_values(tests, "Ash") == [None, 4.1]


def test_unnumbered_rows_fill_the_pending_tests_that_they_match():
    pending = [LogEntry(number=number, planned={"O2": 3 + number}) for number in (1, 2, 3)]
    rows = [{"O2": 5, "NOx": 420}, {"NOx": 400}, {"O2": 9, "NOx": 500}]
    results, tests = enter_tables([LogEntry(values=row) for row in rows], entries=pending)
    assert list_values(tests, "NOx") == [400, 420, None, 500] and results.added == [4]


def test_typing_cell_by_cell_keeps_one_entry_for_a_test():
    settings = CampaignSettings()
    for name in TAGS:
        settings = update_tests(settings, {1: {"values": {name: 1.0}}})
    assert [entry.values for entry in settings.entries] == [dict.fromkeys(TAGS, 1.0)]
