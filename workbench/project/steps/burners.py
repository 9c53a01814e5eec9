"""The burner steps. Training is separate, so that a change to the guidance settings is quick."""

from workbench.burners.replay import Guidance, replay_history
from workbench.burners.training import BurnerModels, train_burner_models
from workbench.data.tags import Tag, Tags
from workbench.project.recipe import Recipe
from workbench.project.snapshot import DATA, Step


def _has_boiler(recipe: Recipe) -> bool:
    return bool(recipe.burners.boiler.fuels or recipe.burners.boiler.wall)


def _build_condition_tags(recipe: Recipe) -> Tags:
    """The boiler's tags are cleaned as conditions, so the user need give them no role."""
    measured, user_tags = recipe.burners.boiler.measured_tags, recipe.tags.drop_inferred()
    tags = {
        name: Tag(
            role="condition" if name in measured else "unused",
            valid_min=user_tags[name].valid_min,
            valid_max=user_tags[name].valid_max,
        )
        for name in [*measured, *recipe.tags]
    }
    return Tags({name: tag for name, tag in tags.items() if tag != Tag(role="unused")})


BURNER_MODELS = Step(
    "burner-models",
    "Learning the burner patterns",
    BurnerModels,
    train_burner_models,
    lambda recipe: {
        "data": DATA,
        "boiler": recipe.burners.boiler,
        "tags": _build_condition_tags(recipe),
        "derived": recipe.derived,
        "cleaning": recipe.clean.changed(find_lags=False, lags={}),
        "settings": recipe.burners.training,
        "seed": recipe.seed,
    },
    _has_boiler,
    progress_weight=3,
)

BURNERS = Step(
    "burners",
    "Replaying the burner guidance",
    Guidance,
    replay_history,
    lambda recipe: {
        "data": DATA,
        "derived": recipe.derived,
        "models": BURNER_MODELS,
        "settings": recipe.burners,
    },
    _has_boiler,
    section="burners",
    version=2,
)
