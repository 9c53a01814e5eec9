"""The prediction model step."""

import numpy as np

from workbench.core.progress import Progress
from workbench.data.cleaning import CleanedData
from workbench.data.tags import Tags
from workbench.models.settings import ModelSettings
from workbench.models.trained import Models
from workbench.models.training import MIN_ROWS, train_models
from workbench.project.snapshot import Snapshot, Step
from workbench.project.steps.campaign_fit import is_campaign
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.states import STATES
from workbench.states.result import States


def _train_models(
    cleaned: CleanedData,
    states: States | None,
    tags: Tags,
    settings: ModelSettings,
    seed: int,
    progress: Progress,
) -> Models:
    state_indices = states.row_states if states else None
    if states and settings.states:
        state_indices = np.where(states.get_row_mask(*settings.states), states.row_states, -1)
    return train_models(cleaned.values, tags, settings, seed, state_indices, progress)


def _get_skip_reason(snapshot: Snapshot) -> str:
    recipe = snapshot.recipe
    if recipe.has_history or not is_campaign(recipe):
        return ""
    values = snapshot.data.values
    complete = values[[name for name in recipe.tags.used if name in values]].dropna()
    if len(complete.drop_duplicates()) >= MIN_ROWS:
        return ""
    return (
        f"Prediction models need {MIN_ROWS} different, complete rows. The effects model, which "
        "needs fewer, predicts in their place."
    )


MODELS = Step(
    "models",
    "Training models",
    Models,
    _train_models,
    lambda recipe: {
        "cleaned": CLEAN,
        "states": STATES if recipe.models.states or recipe.models.by_state else None,
        "tags": recipe.recorded_tags.select_fields(),
        "settings": recipe.models,
        "seed": recipe.seed,
    },
    is_enabled=lambda recipe: bool(recipe.tags.outputs and recipe.tags.inputs),
    progress_weight=8,
    section="models",
    version=2,
    get_skip_reason=_get_skip_reason,
)
