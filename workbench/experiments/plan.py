"""The planned batch, and what it is expected to add."""

from typing import Literal

import pandas as pd

from workbench.core.records import Array, Record
from workbench.experiments.settings import Kind, LogEntry

#: "starting": too few tests for advice. "exploring": more tests are worth running. "confirming":
#: little is left to gain, or the budget is spent. "finished": the optimum has been measured against
#: the baseline, or there is no gain to confirm. "sweeping": the plan is an O2 sweep.
Stage = Literal["starting", "exploring", "confirming", "finished", "sweeping"]


class PlannedTest(Record):
    number: int
    kind: Kind
    #: Counted from 1 within the batch, and the start in minutes after the day's first test.
    day: int
    start_minutes: float
    #: Every condition and set-point.
    values: dict[str, float]
    #: The set-points that differ from the previous test, or from the baseline at a day's start.
    changed: tuple[str, ...]
    #: By output: the predicted reading, and the ends of its 90 % interval. An output that has never
    #: been read is absent.
    predicted: dict[str, tuple[float, float, float]]
    #: Return to the baseline if an output passes these.
    abandon_above: dict[str, float]
    abandon_below: dict[str, float]


class Outlook(Record):
    """Gains are of the weighted objective, in the unit of the first target, and positive."""

    #: The gain of the advice that the tests so far support, and how much this batch should add.
    present_gain: float
    expected_gain: float
    #: By output, the change that the present advice predicts; empty if there is none.
    present_changes: dict[str, float]
    #: The first target, whose unit the gains are in. They are NaN until it has a reading.
    target: str


class CampaignPlan(Record):
    """The result of the planning step."""

    #: In run order. Empty only if no set-point can move, which `held` explains.
    tests: tuple[PlannedTest, ...]
    stage: Stage
    outlook: Outlook | None
    #: How many more tests advice needs.
    missing_count: int
    #: The baseline's inputs at each load, as [load, input].
    baselines: Array
    #: The set-points that no test may move, each with the reason.
    held: dict[str, str]
    #: The limited outputs that are so near a limit at the baseline that they restrict every move.
    near_limit: tuple[str, ...] = ()

    def to_frame(self) -> pd.DataFrame:
        """Return a row per test: `Test`, `Kind`, and each input under its own name."""
        return pd.DataFrame(
            [{"Test": each.number, "Kind": each.kind, **each.values} for each in self.tests]
        )

    def to_entries(self) -> list[LogEntry]:
        """Return the tests as log entries that await their readings."""
        return [
            LogEntry(
                number=test.number,
                kind=test.kind,
                planned=test.values,
                day=test.day,
                start_minutes=test.start_minutes,
            )
            for test in self.tests
        ]
