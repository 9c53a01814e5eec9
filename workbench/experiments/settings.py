"""The `[tests]` settings: the logged tests, and how the next are planned."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal, Self

from pydantic import NaiveDatetime, model_validator

from workbench.core.settings import Settings, setting
from workbench.data.tags import INPUT_ROLES

MAX_LOGGED_TESTS, MAX_PLANNED_TESTS = 400, 96
Kind = Literal["baseline", "exploration", "confirmation", "sweep"]


class LogEntry(Settings):
    """One row of a log. A later entry with its number adds to it, as a laboratory's does."""

    number: int | None = setting(
        None, "Test", "The test's number.", blank="the next", ge=0, le=10**9
    )
    kind: Kind | None = setting(None, "Kind", "The test's purpose in the plan.")
    start: NaiveDatetime | None = setting(
        None, "Start", "When the set-points were changed. Tags are averaged once they have settled."
    )
    end: NaiveDatetime | None = setting(None, "End", "When the test ended.")
    values: dict[str, float] = setting({}, "Values", "The tags' averages over the test.")
    planned: dict[str, float] = setting(
        {}, "Planned", "The planned inputs. They stand in for any that were not recorded."
    )
    day: int | None = setting(None, "Day", "Its planned day within its batch.", ge=1)
    start_minutes: float | None = setting(
        None, "Planned start", "After the day's first test.", unit="min", ge=0, le=10**6
    )
    rejected: str = setting("", "Rejected because", "Any reason here leaves the test out.")
    note: str = setting("", "Note", "Remarks on the test.")
    log: str = setting("", "Log", "The name of the log that it was read from.", in_form=False)

    @model_validator(mode="after")
    def _validate_period(self) -> Self:
        if self.start and self.end and self.end <= self.start:
            raise ValueError(
                f"the end ({self.end:%Y-%m-%d %H:%M}) is not after the start "
                f"({self.start:%Y-%m-%d %H:%M}). Correct one."
            )
        return self


class CampaignSettings(Settings):
    logs: tuple[Path, ...] = setting(
        (),
        "Logs",
        "Tables with a row per test, in the order run, relative to the study file.",
        in_form=False,
        max_length=MAX_LOGGED_TESTS,
    )
    entries: tuple[LogEntry, ...] = setting(
        (), "Tests", "Tests that were typed in.", in_form=False, max_length=3 * MAX_LOGGED_TESTS
    )
    purpose: Literal["optimum", "sweep"] = setting(
        "optimum",
        "Plan",
        "Find the best set-points, or lower O2 in steps until CO turns up, to find the O2 floor.",
        choices={"optimum": "Find the optimum", "sweep": "O2 sweep"},
    )
    count: int | None = setting(
        None,
        "Tests in the batch",
        "How many tests to plan, baselines included.",
        blank="one day at each load",
        ge=1,
        le=MAX_PLANNED_TESTS,
    )
    budget: int | None = setting(
        None,
        "Tests in all",
        "The length of the whole campaign. Its last tests confirm the optimum.",
        blank="until little is left to gain",
        ge=1,
        le=MAX_LOGGED_TESTS,
    )
    tests_per_day: int = setting(
        8, "Tests a day", "Each day starts with the baseline, at one load.", ge=2, le=48
    )
    loads: tuple[float, ...] = setting(
        (),
        "Loads",
        "The loads to test at, one each day.",
        blank="the operating point's",
        max_length=12,
    )
    baselines: tuple[dict[str, float], ...] = setting(
        (),
        "Baselines at other loads",
        "A load and its usual set-points, such as { Load = 350, O2 = 4.2 }. Without one, the "
        "set-points follow the history's schedule, or stay as at the operating point.",
        in_form=False,
        tags=INPUT_ROLES,
        max_length=12,
    )
    most_changes: int | None = setting(
        None,
        "Changes between tests",
        "The most set-points that differ from one test to the next. Confirmations are exempt.",
        blank="any",
        ge=1,
    )
    hard_to_change: tuple[str, ...] = setting(
        (),
        "Hard to change",
        "Set-points that leave the baseline only once a day, such as manual registers.",
        tags=("adjustable",),
    )
    settle_minutes: float = setting(
        30.0,
        "Settling time",
        "Left out of each test's average. In a short test, it is at most two thirds of the test.",
        unit="min",
        ge=0,
        le=1440,
    )
    record_minutes: float = setting(
        30.0, "Recording time", "How long each settled test lasts.", unit="min", ge=1, le=1440
    )
    closing_baseline: bool = setting(
        False,
        "End every day on the baseline",
        "Otherwise only the first day at each load does. It shows drift, but costs a test.",
        expert=True,
    )
    first_move: float = setting(
        40.0,
        "First moves",
        "How far the first tests move a set-point, in % of its maximum move or half its range.",
        unit="%",
        ge=1,
        le=100,
        expert=True,
    )
    sweep_step: float = setting(
        0.25,
        "Sweep step",
        "The largest cut in O2 between tests.",
        unit="%",
        gt=0,
        le=2,
        expert=True,
    )
    floor_margin: float = setting(
        0.5,
        "Floor margin",
        "Added to the O2 at which CO turned up, to give the O2 floor.",
        unit="%",
        ge=0,
        le=5,
        expert=True,
    )

    @property
    def has_tests(self) -> bool:
        return bool(self.entries)

    @property
    def tag_names(self) -> list[str]:
        """The tags that any entry has a value of."""
        return list(
            dict.fromkeys(name for each in self.entries for name in each.planned | each.values)
        )

    def relocate_paths(self, relocate: Callable[[Path], Path]) -> Self:
        """Return a copy with `relocate` applied to every path."""
        return self.changed(logs=[relocate(path) for path in self.logs])

    def label_logs(self, others: Iterable[Path] = ()) -> dict[Path, str]:
        """Return the `LogEntry.log` of `others` and `logs`: the file's name, made unique."""
        labels: dict[Path, str] = {}
        for path in dict.fromkeys([*others, *self.logs]):
            count = sum(other.name == path.name for other in labels)
            labels[path] = f"{path.name} ({count + 1})" if count else path.name
        return labels

    def drop_entries(self) -> Self:
        """Return the planning settings alone."""
        return self.model_copy(update={"logs": (), "entries": ()})

    def drop_imported_entries(self) -> Self:
        """Return a copy without the entries that `logs` supply, as a study file holds it."""
        names = self.label_logs().values()
        entries = tuple(entry for entry in self.entries if entry.log not in names)
        return self.model_copy(update={"entries": entries})
