"""Gathers the gains of the other steps. Prices are applied on reading, so they outdate nothing."""

from typing import Any

from workbench.data.tags import Tags
from workbench.economics.appraisal import Appraisal, appraise_gain, rank_appraisals
from workbench.economics.collection import collect_gains
from workbench.economics.fuel import suggest_fuel_metric
from workbench.economics.gains import Gains
from workbench.economics.settings import EconomicsSettings
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot, Step
from workbench.project.steps.burners import BURNERS
from workbench.project.steps.curves import CURVES
from workbench.project.steps.optimise import EFFECTS, OPTIMISE, POINT
from workbench.project.steps.trial import TRIAL
from workbench.project.steps.whatif import SCENARIOS

_SOURCE_STEPS: dict[str, Step[Any]] = {
    "optimise": OPTIMISE,
    "curves": CURVES,
    "scenario": SCENARIOS,
    "trial": TRIAL,
    "burners": BURNERS,
}


def _select_sources(recipe: Recipe) -> dict[str, Step[Any]]:
    return {
        source: step
        for source, step in _SOURCE_STEPS.items()
        if recipe.economics.effective_source in (None, source) and step.is_enabled(recipe)
    }


def _get_arguments(recipe: Recipe) -> dict[str, Any]:
    arguments: dict[str, Any] = _select_sources(recipe)
    if "optimise" in arguments or "scenario" in arguments:
        tags = recipe.tags.select_fields("min", "max", "valid_min", "valid_max")
        tags = Tags({name: tags[name] for name in tags.outputs})
        arguments |= {"effects": EFFECTS, "point": POINT, "tags": tags}
    if "trial" in arguments:
        arguments["confidence"] = recipe.trial.confidence
    if "burners" in arguments:
        arguments["rate_unit"] = recipe.burners.boiler.rate_unit
    return arguments | {"settings": recipe.economics.drop_prices()}


def _is_enabled(recipe: Recipe) -> bool:
    """With default settings, the step runs only if there is a gain and a fuel metric for it."""
    is_configured, sources = recipe.economics != EconomicsSettings(), _select_sources(recipe)
    has_fuel_metric = "burners" in sources or suggest_fuel_metric(recipe.tags)
    return bool(
        recipe.economics.effective_source or (sources and (is_configured or has_fuel_metric))
    )


ECONOMICS = Step(
    "economics",
    "Valuing the gains",
    Gains,
    collect_gains,
    _get_arguments,
    _is_enabled,
    progress_weight=0.01,
    section="economics",
    version=3,
)


def appraisals(snapshot: Snapshot) -> list[Appraisal]:
    """Each gathered gain at the recipe's prices. The first is the one to report in full."""
    recipe = snapshot.recipe
    hours = recipe.curves.hours_per_year
    return rank_appraisals(
        [
            appraise_gain(gain, recipe.tags, recipe.economics, hours)
            for gain in snapshot[ECONOMICS].gains
        ]
    )
