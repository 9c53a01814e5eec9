"""The steps that plan the next tests, and analyse those that have been run."""

from workbench.experiments.analysis import CampaignAnalysis, analyse_campaign
from workbench.experiments.plan import CampaignPlan
from workbench.experiments.planner import plan_tests
from workbench.optimise.settings import OptimiseSettings
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Step
from workbench.project.steps.campaign_fit import CAMPAIGN_FIT, TEST_LOG, is_campaign
from workbench.project.steps.optimise import EFFECTS, LIMIT_FIELDS, POINT


def _select_advice_settings(recipe: Recipe) -> OptimiseSettings:
    advice = recipe.optimise
    return OptimiseSettings(
        point=advice.point,
        keep_total=advice.keep_total,
        most_moves=advice.most_moves,
        caution=advice.caution,
    )


def _has_own_point(recipe: Recipe) -> bool:
    point = recipe.optimise.point
    return bool(recipe.has_history or point.time or point.row or point.state)


#: A study of history alone can plan tests too, but running the whole study does not.
PLAN = Step(
    "test-plan",
    "Planning the next tests",
    CampaignPlan,
    plan_tests,
    lambda recipe: {
        "log": TEST_LOG,
        "fit": CAMPAIGN_FIT,
        "point": POINT if _has_own_point(recipe) else None,
        "tags": recipe.tags.select_fields(*LIMIT_FIELDS),
        "settings": recipe.tests.drop_entries(),
        "advice": _select_advice_settings(recipe),
        "seed": recipe.seed,
    },
    is_enabled=is_campaign,
    progress_weight=0.7,
)
CAMPAIGN_ANALYSIS = Step(
    "test-analysis",
    "Analysing the tests",
    CampaignAnalysis,
    analyse_campaign,
    lambda recipe: {
        "log": TEST_LOG,
        "fit": CAMPAIGN_FIT,
        "effects": EFFECTS,
        "point": POINT,
        "tags": recipe.tags.select_fields(*LIMIT_FIELDS),
        "is_sweeping": recipe.tests.purpose == "sweep",
    },
    is_enabled=is_campaign,
    progress_weight=0.1,
)
