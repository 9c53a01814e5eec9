"""The what-if steps, and `Study.what_if`."""

from collections.abc import Mapping

import pandas as pd

from workbench.core.errors import WorkbenchError, format_suggestion
from workbench.core.progress import SILENT, Progress
from workbench.importing.merging.columns import convert_columns, match_columns
from workbench.project.snapshot import Snapshot, Step
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.optimise import EFFECTS, POINT, can_advise
from workbench.whatif.case import WhatIfCase
from workbench.whatif.outcome import predict_outcome
from workbench.whatif.scenarios import Scenarios, resolve_scenario, resolve_scenarios
from workbench.whatif.sensitivity import SensitivityAnalysis, analyse_sensitivity
from workbench.whatif.settings import Scenario

WHATIF = Step(
    "whatif",
    "Computing sensitivities",
    SensitivityAnalysis,
    analyse_sensitivity,
    lambda recipe: {"cleaned": CLEAN, "effects": EFFECTS, "point": POINT},
    is_enabled=can_advise,
    progress_weight=0.2,
    section="whatif",
)
#: Separate from `WHATIF`, so that saving a scenario leaves the sliders up to date.
SCENARIOS = Step(
    "scenarios",
    "Resolving the scenarios",
    Scenarios,
    resolve_scenarios,
    lambda recipe: {"effects": EFFECTS, "point": POINT, "settings": recipe.whatif},
    is_enabled=lambda recipe: can_advise(recipe) and bool(recipe.whatif.scenarios),
    progress_weight=0.01,
)


def build_baseline(snapshot: Snapshot, progress: Progress = SILENT) -> WhatIfCase:
    """Return the operating point of `snapshot` as the baseline of a what-if."""
    snapshot.run_steps([POINT, EFFECTS], progress)
    recipe = snapshot.recipe
    return WhatIfCase.from_operating_point(
        snapshot[EFFECTS], snapshot[POINT], recipe.tags, recipe.optimise.keep_total
    )


def evaluate_what_if(
    snapshot: Snapshot,
    changes: Mapping[str, float],
    follow: bool = True,
    progress: Progress = SILENT,
) -> pd.DataFrame:
    """Predict every output with the tags in `changes` replacing the operating point's values.

    With `follow`, other set-points follow their schedule when a condition changes. `low` and `high`
    are the 90 % interval of the change, and NaN if a move's effect is not identifiable.
    """
    tags = snapshot.recipe.tags
    scenario = Scenario.parse({"values": dict(changes), "follow": follow})
    row, units = match_columns(pd.DataFrame([scenario.values]), tags.inputs)
    if invalid_names := [name for name in row if name not in tags.inputs]:
        hint = format_suggestion(invalid_names[0], tags.inputs) or " Only those can be changed."
        raise WorkbenchError(
            f'What-if: "{invalid_names[0]}" is not a condition or a set-point.{hint}'
        )
    values, study_units = row.to_numpy(float, copy=True), snapshot.recipe.study_units
    conversions = convert_columns(
        values, list(row), units, "the changes", study_units, snapshot.data
    )
    scenario = scenario.changed(values=dict(zip(row, values[0].tolist(), strict=True)))
    present = build_baseline(snapshot, progress)
    prediction = predict_outcome(resolve_scenario(scenario, present).to_case(present))
    outcome = pd.DataFrame(
        {
            "unit": [tags[name].unit for name in present.effects.outputs],
            "present": prediction.present,
            "predicted": prediction.level,
            "change": prediction.change,
            "low": prediction.low,
            "high": prediction.high,
            "warnings": " ".join(prediction.warnings),
        },
        pd.Index(present.effects.outputs, name="tag"),
    )
    outcome.attrs["conversions"] = conversions
    return outcome
