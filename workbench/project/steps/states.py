"""The process state steps."""

from workbench.data.tags import Tags
from workbench.project.snapshot import Snapshot, Step
from workbench.project.steps.clean import CLEAN
from workbench.states.details import StateDetails, analyse_states
from workbench.states.detection import find_states
from workbench.states.result import States


def _get_skip_reason(snapshot: Snapshot) -> str:
    if snapshot.recipe.has_history or not snapshot.recipe.tags.adjustables:
        return ""
    return "Process states need a record of continuous running, and the data is a table of tests."


STATES = Step(
    "states",
    "Finding the process states",
    States,
    find_states,
    lambda recipe: {
        "cleaned": CLEAN,
        "tags": recipe.recorded_tags.select_fields(),
        "settings": recipe.states.drop_display_settings(),
        "seed": recipe.seed,
    },
    progress_weight=0.5,
    section="states",
    get_skip_reason=_get_skip_reason,
)

#: Separate from `STATES`, so that a drill-down invalidates nothing that depends on the states.
STATE_DETAILS = Step(
    "state-details",
    "Analysing each state",
    StateDetails,
    analyse_states,
    lambda recipe: {
        "cleaned": CLEAN,
        "states": STATES,
        "tags": recipe.recorded_tags.select_fields(),
        "goals": _select_goals(recipe.recorded_tags),
        "settings": recipe.states.drop_display_settings().changed(
            drill_downs=recipe.states.drill_downs
        ),
        "seed": recipe.seed,
    },
    progress_weight=0.2,
)


def _select_goals(tags: Tags) -> dict[str, str]:
    """The targets, and responses such as CO that have only an upper limit."""
    return {name: tags[name].goal or "minimise" for name in tags.targets} | {
        name: "minimise"
        for name in tags.get_names_by_role("response")
        if tags[name].max is not None and tags[name].min is None
    }
