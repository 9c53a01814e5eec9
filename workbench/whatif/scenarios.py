"""Converts between scenarios, which are saved by tag name, and what-if cases."""

from dataclasses import replace

import numpy as np

from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array, Record
from workbench.effects import Effects
from workbench.optimise.operating_point import OperatingPoint
from workbench.whatif.case import WhatIfCase
from workbench.whatif.settings import Scenario, WhatIfSettings


class ResolvedScenario(Record):
    """A scenario with every input filled in."""

    baseline: Array
    inputs: Array
    #: Tags that it changes, but that are not inputs of the study as it now stands.
    ignored: tuple[str, ...]

    def to_case(self, template: WhatIfCase) -> WhatIfCase:
        """Return the scenario as a case, with the model and limits of `template`."""
        return replace(template, baseline=self.baseline, inputs=self.inputs)


class Scenarios(Record):
    resolved: dict[str, ResolvedScenario]


def resolve_scenarios(
    effects: Effects, point: OperatingPoint, settings: WhatIfSettings, progress: Progress = SILENT
) -> Scenarios:
    """Resolve every scenario in `settings` against the operating `point`."""
    present = WhatIfCase.from_operating_point(effects, point)
    return Scenarios(
        resolved={
            name: resolve_scenario(scenario, present)
            for name, scenario in settings.scenarios.items()
        }
    )


def resolve_scenario(scenario: Scenario, present: WhatIfCase) -> ResolvedScenario:
    """Fill in the inputs that `scenario` omits, from the case `present` and the schedules."""
    baseline = (
        replace(present, follow_schedule=True, balance_totals=False)
        .move_named_inputs(scenario.start)
        .inputs
    )
    case = replace(
        present,
        baseline=baseline,
        inputs=baseline,
        follow_schedule=scenario.follow,
        balance_totals=False,
    )
    return ResolvedScenario(
        baseline=baseline,
        inputs=case.move_named_inputs(scenario.values).inputs,
        ignored=tuple(name for name in scenario.values if name not in present.input_names),
    )


def to_scenario(case: WhatIfCase) -> Scenario:
    """Return `case` as a scenario that depends on neither the operating point nor the schedules."""

    def select_values(inputs: Array, mask: Array) -> dict[str, float]:
        return {
            case.input_names[index]: float(f"{inputs[index]:.10g}")
            for index in np.flatnonzero(mask)
        }

    baseline = select_values(case.baseline, np.ones(len(case.baseline)))
    return Scenario.parse(
        {"values": select_values(case.inputs, case.is_changed), "follow": False, "start": baseline}
    )
