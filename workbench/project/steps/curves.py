"""The set-point curve step."""

from collections.abc import Sequence

from workbench.curves.build import build_curves
from workbench.curves.result import Curves
from workbench.optimise.settings import OptimiseSettings
from workbench.project.snapshot import Snapshot, Step
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.optimise import EFFECTS, LIMIT_FIELDS, can_advise
from workbench.project.steps.states import STATES

CURVES = Step(
    "curves",
    "Building the set-point curves",
    Curves,
    build_curves,
    lambda recipe: {
        "cleaned": CLEAN,
        "effects": EFFECTS,
        "states": STATES if recipe.curves.per == "state" else None,
        "tags": recipe.tags.select_fields(*LIMIT_FIELDS),
        "settings": recipe.curves.drop_display_settings(),
        "advice": OptimiseSettings(
            keep_total=recipe.optimise.keep_total,
            most_moves=recipe.optimise.most_moves,
            caution=recipe.optimise.caution,
        ),
    },
    is_enabled=lambda recipe: can_advise(recipe) and bool(recipe.tags.conditions),
    progress_weight=1.5,
    section="curves",
    version=2,
)


def get_state_names(snapshot: Snapshot) -> Sequence[str]:
    """Return the names of the states that the curve sets of `snapshot` are for, if any."""
    if snapshot.recipe.curves.per != "state":
        return ()
    return snapshot[STATES].named(snapshot.recipe.states.names)
