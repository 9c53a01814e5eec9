"""The campaign's log: every test with its values, from all sources, and whether it is used."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array, Frame, Record
from workbench.core.text import format_list
from workbench.data.cleaning import CleanedData
from workbench.data.derived import compute_columns, find_source_tags
from workbench.data.derived.settings import DerivedTag
from workbench.data.plant_data import PlantData
from workbench.data.quantities.groups import INTERMITTENT_EMISSIONS, LOAD_QUANTITIES
from workbench.data.tags import Tags
from workbench.data.timeline import MAX_TEST_COUNT, has_timestamps
from workbench.effects.campaign.coverage import compute_input_scales
from workbench.experiments.averaging import Timing, measure_movement
from workbench.experiments.entries import merge_entries
from workbench.experiments.settings import Kind, LogEntry

#: Inputs that differ by less than this fraction of a full move are the same.
INPUT_TOLERANCE = 0.1
#: An output is unsteady if it moves by these fractions of its level and of its range in the log.
UNSTEADY_LEVEL_FRACTION, UNSTEADY_RANGE_FRACTION = 0.002, 0.4
#: Drift over a pause counts as that over at most this many tests.
MAX_PAUSE_TESTS = 8

#: "planned" has no readings yet, and "incomplete" lacks an input. Only "used" tests are fitted.
Status = Literal["used", "planned", "incomplete", "duplicate", "rejected"]


class LoggedTest(Record):
    number: int
    kind: Kind | None
    status: Status
    start: datetime | None
    end: datetime | None
    planned: dict[str, float]
    #: The user's reason, if it is rejected.
    rejected: str
    note: str
    #: The tags that it lacks, and those whose logged value is outside the valid range.
    missing: tuple[str, ...]
    invalid: tuple[str, ...]
    #: The tags that moved while it was recorded, and the inputs that were not as planned. Such a
    #: test is still used, at the values that were really set.
    unsteady: tuple[str, ...]
    off_plan: tuple[str, ...]


class CampaignLog(Record):
    """The result of the log's step."""

    #: In run order, with a row of `values` each: the inputs and then the outputs, NaN if missing.
    tests: tuple[LoggedTest, ...]
    values: Frame
    #: Each test's time, in tests, with pauses counted.
    times: Array
    #: For each input, the difference below which two values are the same.
    tolerances: Array

    @property
    def is_used(self) -> Array:
        return np.array([test.status == "used" for test in self.tests], bool)

    @property
    def used_tests(self) -> list[LoggedTest]:
        return [test for test in self.tests if test.status == "used"]

    @property
    def used_values(self) -> pd.DataFrame:
        return self.values[self.is_used]

    @property
    def next_number(self) -> int:
        return max((test.number for test in self.tests), default=0) + 1


def build_log(
    data: PlantData,
    cleaned: CleanedData,
    entries: Sequence[LogEntry],
    tags: Tags,
    derived: Mapping[str, DerivedTag],
    defaults: Mapping[str, float],
    settle_minutes: float,
    record_minutes: float,
    progress: Progress = SILENT,
) -> CampaignLog:
    """Gather the tests in `entries`, after the rows of `data` if that is itself a table of tests.

    A timed test takes its inputs, and any output that it lacks, from the `cleaned` data. `defaults`
    stand in for conditions that a test does not record.
    """
    timing = Timing(settle_minutes, record_minutes)
    is_historian = len(data.values) > MAX_TEST_COUNT or any(
        len(timing.select_settled_rows(data.values, entry)) > 1 for entry in entries
    )
    table_entries = [] if is_historian or data.is_from_tests else _convert_rows(data, cleaned)
    tests = list(merge_entries([*table_entries, *entries]).values())
    names, inputs = [*tags.inputs, *tags.outputs], tags.inputs
    sources = list(dict.fromkeys([*names, *find_source_tags(derived, names)]))
    typed = pd.DataFrame([test.values for test in tests], columns=sources, dtype=float)
    limits = np.array([[tags[name].valid_min, tags[name].valid_max] for name in sources], float)
    is_invalid = (typed < limits[:, 0]) | (typed > limits[:, 1])
    typed = typed.mask(is_invalid)
    planned = pd.DataFrame([test.planned for test in tests], columns=inputs, dtype=float)

    averaged, movements = typed * np.nan, typed[names] * 0.0
    unroled = [name for name in sources if name in data.values and name not in cleaned.values]
    for index, _ in progress.track_items(range(len(tests) * is_historian)):
        rows = timing.select_settled_rows(cleaned.values, tests[index])
        raw = timing.select_settled_rows(data.values, tests[index])
        recorded = [name for name in rows if name in data.values or name in derived]
        averaged.loc[index] = pd.concat([rows[recorded].mean(), raw[unroled].mean()])
        # Cleaning masks an input's brief excursion, which is what makes a test unsteady.
        series = [(raw if name in inputs and name in raw else rows)[name] for name in names]
        movements.loc[index] = [measure_movement(each.to_numpy()) for each in series]
    # A logged input beside the historian's is what was meant to be set.
    planned = planned.fillna(typed[inputs].where(averaged[inputs].notna()))
    values = typed.fillna(averaged)
    values[inputs] = averaged[inputs].fillna(typed[inputs]).fillna(planned.mask(is_invalid[inputs]))
    values = values.fillna({name: defaults[name] for name in tags.conditions if name in defaults})
    if len(tests) and (calculated := [name for name in names if name in derived]):
        measured = values[[name for name in sources if name not in derived]]
        values = values.fillna(compute_columns(measured, derived, calculated))
    values = values[names]

    complete = values[inputs].dropna().to_numpy()
    centre = np.median(complete, axis=0) if len(complete) else np.zeros(len(inputs))
    tolerances = INPUT_TOLERANCE * compute_input_scales(tags, centre, complete, None)
    is_held = [
        tags[name].role == "adjustable" or tags[name].quantity in LOAD_QUANTITIES for name in inputs
    ]
    held_tolerances = np.where(is_held, tolerances, np.inf)
    is_off_plan = (values[inputs] - planned).abs() > held_tolerances
    output_tolerances = [_get_output_tolerance(values[name], tags) for name in tags.outputs]
    is_unsteady = movements > np.append(2 * held_tolerances, output_tolerances)
    statuses = _classify_tests(tests, values, tags)
    return CampaignLog(
        tests=tuple(
            LoggedTest(
                **test.model_dump(include={"number", "kind", "start", "end", "rejected", "note"}),
                status=statuses[index],
                planned=planned.iloc[index].dropna().to_dict(),
                missing=_list_flagged(values.isna(), index),
                invalid=_list_flagged(is_invalid, index),
                unsteady=_list_flagged(is_unsteady, index),
                off_plan=_list_flagged(is_off_plan, index),
            )
            for index, test in enumerate(tests)
        ),
        values=values,
        times=_compute_times(tests, settle_minutes + record_minutes),
        tolerances=tolerances,
    )


def _convert_rows(data: PlantData, cleaned: CleanedData) -> list[LogEntry]:
    """Return the rows of a table of tests as entries, in the order of any column of numbers."""
    column = next((name for name in data.values if name.casefold() in ("test", "run")), None)
    numbers = data.values[column].to_numpy() if column else np.zeros(1) - 1
    is_numbered = ((numbers >= 0) & (numbers <= 10**9) & (numbers % 1 == 0)).all()
    return [
        LogEntry(
            number=int(numbers[index]) if is_numbered else None,
            start=time.to_pydatetime() if has_timestamps(data.values.index) else None,
            values=row.dropna().to_dict(),
        )
        for index, (time, row) in enumerate(cleaned.values.iterrows())
    ]


def _classify_tests(tests: Sequence[LogEntry], values: pd.DataFrame, tags: Tags) -> list[Status]:
    is_rejected = np.array([bool(test.rejected) for test in tests], bool)
    has_readings = values[tags.outputs].notna().any(axis=1).to_numpy() & ~is_rejected
    is_missing = values[tags.inputs].isna()
    if has_readings.any() and (is_absent := is_missing[has_readings].all()).any():
        raise WorkbenchError(
            f"Tests: no test has a value of {format_list(is_absent.index[is_absent])}. Add it to "
            "the log, give each test's Start and End, or leave the tag unused."
        )
    is_duplicate = values.assign(**{"\0rejected": is_rejected}).duplicated()
    conditions = [is_rejected, ~has_readings, is_missing.any(axis=1), is_duplicate]
    return np.select(
        conditions, ["rejected", "planned", "incomplete", "duplicate"], "used"
    ).tolist()


def _get_output_tolerance(readings: pd.Series, tags: Tags) -> float:
    is_intermittent = tags[str(readings.name)].quantity in INTERMITTENT_EMISSIONS
    level_fraction = 0.5 if is_intermittent else UNSTEADY_LEVEL_FRACTION
    spread = readings.max() - readings.min()
    return max(level_fraction * abs(readings.mean()), UNSTEADY_RANGE_FRACTION * spread)


def _list_flagged(flags: pd.DataFrame, index: int) -> tuple[str, ...]:
    return tuple(flags.columns[flags.iloc[index].to_numpy(bool)])


def _compute_times(tests: Sequence[LogEntry], test_minutes: float) -> Array:
    starts = np.array([test.start for test in tests], "M8[s]")
    steps = np.diff(starts, prepend=starts[:1]) / np.timedelta64(60, "s") / test_minutes
    return np.cumsum(np.nan_to_num(steps, nan=1).clip(1, MAX_PAUSE_TESTS))
