"""The trial check's step."""

from workbench.project.snapshot import Step
from workbench.project.steps.clean import CLEAN
from workbench.trial.check import check_trial
from workbench.trial.result import Trial

TRIAL = Step(
    "trial",
    "Checking the trial",
    Trial,
    check_trial,
    lambda recipe: {
        "cleaned": CLEAN,
        "tags": recipe.recorded_tags.select_fields(),
        "settings": recipe.trial,
    },
    is_enabled=lambda recipe: bool(recipe.trial.before and recipe.trial.after),
    progress_weight=0.5,
    section="trial",
    version=2,
)
