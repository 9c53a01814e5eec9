"""The steps that turn logged tests into an effects model, on which advice then depends."""

from datetime import datetime

from workbench.effects.campaign import CampaignFit
from workbench.experiments.averaging import Timing
from workbench.experiments.learning import (
    HistoryFit,
    fit_campaign,
    get_shortfall_reason,
    learn_history,
)
from workbench.experiments.log import CampaignLog, build_log
from workbench.project.recipe import Recipe
from workbench.project.snapshot import DATA, Snapshot, Step
from workbench.project.steps.clean import CLEAN


def is_campaign(recipe: Recipe) -> bool:
    """Return whether advice rests on tests: logged ones, or data that is a table of tests."""
    has_roles = recipe.tags.adjustables and recipe.tags.targets
    return bool(has_roles and (recipe.tests.has_tests or not recipe.has_history))


def select_typed_inputs(recipe: Recipe) -> dict[str, float]:
    """Return the conditions and set-points that the operating point of `recipe` gives."""
    typed = recipe.optimise.point.values
    return {name: typed[name] for name in recipe.tags.inputs if name in typed}


def get_advice_skip_reason(snapshot: Snapshot) -> str:
    """Return why the tests of `snapshot` support no advice; "" if they do, or before the fit."""
    if not is_campaign(snapshot.recipe) or snapshot.list_pending_steps(CAMPAIGN_FIT):
        return ""
    return get_shortfall_reason(snapshot[TEST_LOG], snapshot[CAMPAIGN_FIT], snapshot.recipe.tags)


def _list_test_periods(recipe: Recipe) -> list[tuple[datetime, datetime]]:
    timing = Timing(recipe.tests.settle_minutes, recipe.tests.record_minutes)
    return sorted(set(filter(None, map(timing.get_period, recipe.tests.entries))))


TEST_LOG = Step(
    "test-log",
    "Gathering the tests",
    CampaignLog,
    build_log,
    lambda recipe: {
        "data": DATA,
        "cleaned": CLEAN,
        "entries": recipe.tests.entries,
        "tags": recipe.tags.select_fields("min", "max", "max_move", "valid_min", "valid_max"),
        "derived": recipe.derived,
        "defaults": {
            name: value
            for name, value in select_typed_inputs(recipe).items()
            if name in recipe.tags.conditions
        },
        "settle_minutes": recipe.tests.settle_minutes,
        "record_minutes": recipe.tests.record_minutes,
    },
    is_enabled=is_campaign,
    progress_weight=0.1,
)
#: Separate from `CAMPAIGN_FIT`, so that logging a test does not fit months of history again.
HISTORY_FIT = Step(
    "history-fit",
    "Estimating set-point effects",
    HistoryFit,
    learn_history,
    lambda recipe: {
        "cleaned": CLEAN,
        "periods": _list_test_periods(recipe),
        "tags": recipe.tags.select_fields(),
        "derived": recipe.derived,
        "independent": recipe.optimise.independent_conditions,
        "seed": recipe.seed,
    },
    is_enabled=lambda recipe: is_campaign(recipe) and recipe.has_history,
    progress_weight=4,
)
CAMPAIGN_FIT = Step(
    "campaign-fit",
    "Learning from the tests",
    CampaignFit,
    fit_campaign,
    lambda recipe: {
        "log": TEST_LOG,
        "history": HISTORY_FIT if recipe.has_history else None,
        "cleaned": CLEAN,
        "tags": recipe.tags.select_fields("min", "max", "max_move", "goal"),
        "derived": recipe.derived,
        "typed": select_typed_inputs(recipe),
        "seed": recipe.seed,
    },
    is_enabled=is_campaign,
    progress_weight=0.5,
    section="tests",
)
