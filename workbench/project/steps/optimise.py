"""The steps of a recommendation: effects, the published model, the operating point, the search."""

from dataclasses import replace
from typing import Any

from workbench.data.tags import Tags
from workbench.effects import Effects, learn_effects
from workbench.experiments.baseline import find_notebook_baseline
from workbench.experiments.learning import release_effects
from workbench.experiments.log import CampaignLog
from workbench.optimise.operating_point import OperatingPoint, find_operating_point
from workbench.optimise.optimisation import Optimisation, optimise_setpoints
from workbench.optimise.settings import PointSettings
from workbench.optimise.slips import check_copied_outputs
from workbench.project.recipe import Recipe
from workbench.project.snapshot import DATA, Step
from workbench.project.steps.campaign_fit import (
    CAMPAIGN_FIT,
    TEST_LOG,
    get_advice_skip_reason,
    is_campaign,
)
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.models import MODELS
from workbench.project.steps.states import STATES

#: What advice reads of each tag, beside its role.
LIMIT_FIELDS = ("min", "max", "max_move", "step", "locked", "goal", "weight")
#: The Models step keeps these kinds of model even when it does not select them.
ALWAYS_KEPT_KINDS = ("linear", "idelm", "aelm")


def can_advise(recipe: Recipe) -> bool:
    """Return whether `recipe` has an adjustable tag and a target."""
    return bool(recipe.tags.adjustables and recipe.tags.targets)


def get_trained_step(recipe: Recipe) -> Step[Any] | None:
    """Return the step that trains the model on which `recipe` optimises; None for the effects."""
    kind, settings = recipe.optimise.model, recipe.models
    if kind == "effects":
        return None
    is_kept = kind in ("best", settings.use) or kind in {*ALWAYS_KEPT_KINDS} & {*settings.kinds}
    return MODELS if is_kept else PUBLISHED


def _get_published_arguments(recipe: Recipe) -> dict[str, Any]:
    kind = recipe.optimise.model
    selection = {} if kind in ("effects", "best") else {"use": kind, "kinds": (kind,)}
    return MODELS.get_arguments(recipe) | {"settings": recipe.models.changed(**selection)}


def _learn_checked_effects(independent: tuple[str, ...], **arguments: Any) -> Effects:
    cleaned, tags, progress = (arguments[name] for name in ("cleaned", "tags", "progress"))
    check_copied_outputs(cleaned.values, tags, independent, progress)
    return learn_effects(**arguments)


def _get_effects_arguments(recipe: Recipe) -> dict[str, Any]:
    if is_campaign(recipe):
        return {
            "log": TEST_LOG,
            "fit": CAMPAIGN_FIT,
            "tags": recipe.tags.select_fields("min", "max", "locked"),
            "floor_margin": recipe.tests.floor_margin,
            "is_sweeping": recipe.tests.purpose == "sweep",
        }
    return {
        "cleaned": CLEAN,
        "tags": recipe.tags.select_fields(),
        "derived": recipe.derived,
        "independent": recipe.optimise.independent_conditions,
        "seed": recipe.seed,
    }


def _learn_effects(**arguments: Any) -> Effects:
    return (release_effects if "fit" in arguments else _learn_checked_effects)(**arguments)


def _find_operating_point(
    log: CampaignLog | None, tags: Tags, settings: PointSettings, **arguments: Any
) -> OperatingPoint:
    """With no history, and no row named, the point is the baseline of the tests in `log`."""
    if not log or settings.time or settings.row or settings.state:
        return find_operating_point(tags=tags, settings=settings, **arguments)
    typed = {name: value for name, value in settings.values.items() if name in tags.inputs}
    baseline = dict(
        zip(tags.inputs, find_notebook_baseline(log, tags, typed).tolist(), strict=True)
    )
    if not len(arguments["cleaned"].values):
        return OperatingPoint(values=baseline, row_index=0, row_label="", overridden=tuple(typed))
    settings = settings.changed(values=baseline | settings.values)
    point = find_operating_point(tags=tags, settings=settings, **arguments)
    return point.model_copy(update={"overridden": tuple(typed)})


EFFECTS = Step(
    "effects",
    "Estimating set-point effects",
    Effects,
    _learn_effects,
    _get_effects_arguments,
    get_skip_reason=get_advice_skip_reason,
    is_enabled=can_advise,
    progress_weight=4,
    version=2,
)
#: Trains a kind of model that the Models step does not keep, with that step's settings.
PUBLISHED: Step[Any] = replace(
    MODELS,
    name="published",
    activity="Training the model to optimise on",
    get_arguments=_get_published_arguments,
    is_enabled=lambda recipe: can_advise(recipe) and get_trained_step(recipe) is PUBLISHED,
    progress_weight=3,
    section=None,
    version=MODELS.version + 1,
)
POINT = Step(
    "point",
    "Finding the operating point",
    OperatingPoint,
    _find_operating_point,
    lambda recipe: {
        "log": None if recipe.has_history or not can_advise(recipe) else TEST_LOG,
        "data": DATA,
        "cleaned": CLEAN,
        "tags": recipe.tags.select_fields(),
        "settings": recipe.optimise.point,
        "states": STATES if recipe.optimise.point.state else None,
    },
    get_skip_reason=get_advice_skip_reason,
    is_enabled=can_advise,
    progress_weight=0.1,
    version=2,
)
OPTIMISE = Step(
    "optimise",
    "Searching for better set-points",
    Optimisation,
    optimise_setpoints,
    lambda recipe: {
        "cleaned": CLEAN,
        "effects": EFFECTS,
        "point": POINT,
        "trained": get_trained_step(recipe),
        "tags": recipe.tags.select_fields("valid_min", "valid_max", *LIMIT_FIELDS),
        "settings": recipe.optimise,
        "seed": recipe.seed,
    },
    is_enabled=can_advise,
    progress_weight=2,
    section="optimise",
    version=2,
)
