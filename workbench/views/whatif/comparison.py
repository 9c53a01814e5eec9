"""Tables and charts that compare scenarios."""

from dataclasses import dataclass, replace

import numpy as np

from workbench.core.text import (
    FixedPrecision,
    count_decimals,
    format_label,
    format_list,
    format_number,
)
from workbench.project.snapshot import Snapshot
from workbench.project.steps.whatif import SCENARIOS, build_baseline
from workbench.views.blocks import Cell, Table
from workbench.views.charts import GREY, Axis, Bars, Chart, Line, ReferenceLine
from workbench.whatif.case import WhatIfCase
from workbench.whatif.outcome import Outcome, predict_outcome
from workbench.whatif.settings import (
    BASELINE_PREFIX,
    PRESENT_HEADING,
    RESULT_SUFFIXES,
    VIOLATIONS_LABEL,
)

MAX_CHARTS = 4


def choose_decimals(case: WhatIfCase, output: int) -> int:
    """Choose decimals for `output` (an index) that resolve a few hundred steps of its range."""
    return count_decimals(case.effects.responses[output].span or 1.0, 3) or 1


def format_change(case: WhatIfCase, outcome: Outcome, output: int) -> str:
    """Format the change in `output` (an index), with its 90 % interval."""
    change, low, high = (
        format_number(FixedPrecision(values[output], choose_decimals(case, output), signed=True))
        for values in (outcome.change, outcome.low, outcome.high)
    )
    interval = "interval unknown" if np.isnan(outcome.low[output]) else f"{low} to {high}"
    return f"{change} ({interval})"


@dataclass(frozen=True)
class ScenarioComparison:
    present: WhatIfCase
    cases: dict[str, WhatIfCase]
    outcomes: dict[str, Outcome]

    @classmethod
    def from_snapshot(cls, snapshot: Snapshot) -> ScenarioComparison:
        """Evaluate the scenarios saved in `snapshot`, and the operating point."""
        present = build_baseline(snapshot)
        resolved = snapshot.run(SCENARIOS).resolved if snapshot.recipe.whatif.scenarios else {}
        cases = {name: scenario.to_case(present) for name, scenario in resolved.items()}
        outcomes = {
            name: predict_outcome(cases[name], scenario.ignored)
            for name, scenario in resolved.items()
        }
        return cls(present, cases, {PRESENT_HEADING: predict_outcome(present)} | outcomes)

    @property
    def names_with_other_baseline(self) -> list[str]:
        """The scenarios whose baseline is not the present operating point."""
        return [
            name
            for name, case in self.cases.items()
            if self.present.differs_from(case.baseline).any()
        ]

    def select_scenarios(self, names: list[str]) -> ScenarioComparison:
        """Return the comparison of only the scenarios in `names`."""
        return replace(self, cases={name: self.cases[name] for name in names})

    def build_summary_table(self, max_inputs: int | None = None) -> Table:
        """Tabulate the outcomes, then up to `max_inputs` differing inputs, overridden first."""
        present, cases = self.present, [self.present, *self.cases.values()]
        outcomes = [self.outcomes[name] for name in self.cases]
        rows: list[list[Cell]] = []
        for index, name in enumerate(present.effects.outputs):
            unit, decimals = present.tags[name].unit, choose_decimals(present, index)
            levels = [
                FixedPrecision(outcome.level[index], decimals)
                for outcome in [self.outcomes[PRESENT_HEADING], *outcomes]
            ]
            changes = [format_change(present, outcome, index) for outcome in outcomes]
            rows += [[f"{name} predicted", unit, *levels], [f"{name} change", unit, "", *changes]]
        rows.append(
            [
                VIOLATIONS_LABEL,
                "",
                *(len(self.outcomes[column].violations) for column in self._columns),
            ]
        )
        rows.append(["Within the history", "", *map(self._format_within_history, self._columns)])
        differing = np.flatnonzero(np.any([present.differs_from(case.inputs) for case in cases], 0))
        is_overridden = np.any([case.is_overridden for case in cases], 0)
        differing = differing[
            np.lexsort([~is_overridden[differing], differing >= present.condition_count])
        ]
        rows += [self._build_input_row(index, cases) for index in differing[:max_inputs]]
        notes = ["Each change has its 90 % interval. Inputs that are the same in all are left out."]
        if hidden_count := len(differing) - len(differing[:max_inputs]):
            notes.append(f"{hidden_count} more differ; the workbook has them.")
        if self.names_with_other_baseline:
            others = format_list(self.names_with_other_baseline)
            notes.append(f"Made from another operating point, and compared with that: {others}.")
        return Table("Scenarios", ["Tag", "Unit", *self._columns], rows, " ".join(notes))

    def build_full_table(self) -> Table:
        """Tabulate every input and result, in a layout that `read_scenarios` can read back."""
        present = self.present
        other_baselines = [self.cases[name] for name in self.names_with_other_baseline]
        cases = [
            present,
            *self.cases.values(),
            *(case.replace_inputs(case.baseline) for case in other_baselines),
        ]
        outcomes = [self.outcomes[name] for name in self._columns]
        blank = [None] * len(other_baselines)
        rows = [self._build_input_row(index, cases) for index in range(len(present.input_names))]
        for index, name in enumerate(present.effects.outputs):
            results = np.array(
                [[outcome.level, outcome.change, outcome.low, outcome.high] for outcome in outcomes]
            )[:, :, index].T
            rows += [
                [f"{name} {suffix}", present.tags[name].unit, *values.tolist(), *blank]
                for suffix, values in zip(RESULT_SUFFIXES, results, strict=True)
            ]
        rows.append(["Warnings", "", *(" ".join(outcome.warnings) for outcome in outcomes), *blank])
        header = [
            "Tag",
            "Unit",
            *self._columns,
            *(BASELINE_PREFIX + name for name in self.names_with_other_baseline),
        ]
        return Table("Scenarios in full", header, rows, workbook_only=True)

    def build_warnings_table(self) -> Table:
        """Tabulate the scenarios that have warnings."""
        rows = [[name, self.outcomes[name].warning_summary] for name in self.cases]
        return Table(
            "Warnings on the scenarios", ["Scenario", "Warning"], [row for row in rows if row[1]]
        )

    def build_charts(self) -> list[Chart]:
        """Plot each target's change as bars, with the first scenario at the top."""
        names, tags = list(self.cases)[::-1], self.present.tags
        outcomes, rows = [self.outcomes[name] for name in names], np.arange(len(names), dtype=float)
        charts = []
        for index, target in enumerate(tags.targets[:MAX_CHARTS]):
            change, low, high = np.array(
                [[outcome.change, outcome.low, outcome.high] for outcome in outcomes]
            )[:, :, index].T
            whiskers = np.column_stack([low, high, low * np.nan]).ravel()
            marks = [
                ReferenceLine(0, vertical=True, colour=GREY),
                Bars(rows, change, 0.6, horizontal=True, colour=4),
                Line(whiskers, rows.repeat(3), width=2.5, colour=5),
            ]
            x_axis = Axis(format_label(f"Change in {target}", tags[target].unit))
            y_axis = Axis("", names, limits=(-0.6, len(names) - 0.4))
            charts.append(Chart("", x_axis, y_axis, marks))
        return charts

    @property
    def _columns(self) -> list[str]:
        return [PRESENT_HEADING, *self.cases]

    def _format_within_history(self, name: str) -> str:
        return "no" if self.outcomes[name].is_extrapolation else "yes"

    def _build_input_row(self, index: int, cases: list[WhatIfCase]) -> list[Cell]:
        name = self.present.input_names[index]
        return [name, self.present.tags[name].unit, *(float(case.inputs[index]) for case in cases)]
