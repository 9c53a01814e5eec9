"""The monitor's step, and the drafts that it uses until curves are issued."""

from collections.abc import Mapping

import pandas as pd

from workbench.core.progress import Progress
from workbench.curves.result import Curves
from workbench.data.cleaning import CleanedData
from workbench.data.cleaning.settings import CleanSettings
from workbench.data.derived.settings import DerivedTag
from workbench.data.plant_data import PlantData
from workbench.data.tags import Tags
from workbench.effects import Effects
from workbench.monitor.check import monitor_rows, select_period
from workbench.monitor.issuing import RevisionBuilder
from workbench.monitor.result import Monitoring
from workbench.monitor.revision import Revision
from workbench.monitor.settings import MonitorSettings
from workbench.plants import coal_boiler
from workbench.project.recipe import Recipe
from workbench.project.snapshot import DATA, Step
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.curves import CURVES
from workbench.project.steps.optimise import EFFECTS
from workbench.project.steps.states import STATES
from workbench.states.result import States


def _draft_revision(
    cleaned: CleanedData,
    effects: Effects,
    curves: Curves,
    states: States | None,
    state_names: Mapping[int, str],
    tags: Tags,
    derived: Mapping[str, DerivedTag],
    progress: Progress,
) -> Revision:
    builder = RevisionBuilder(cleaned, effects, tags, derived, progress)
    return builder.freeze_curves(curves, states.named(state_names) if states else ())


def _needs_draft(recipe: Recipe) -> bool:
    is_requested = is_follow_up_simulated(recipe) or bool(recipe.monitor.start)
    return is_requested and not recipe.revisions and CURVES.is_enabled(recipe)


def is_follow_up_simulated(recipe: Recipe) -> bool:
    """Return whether the monitor checks the coal sample's simulated month."""
    return recipe.monitor.simulate and recipe.data.simulate == "coal-boiler"


DRAFT = Step(
    "draft",
    "Tabulating the cost of leaving the curves",
    Revision,
    _draft_revision,
    lambda recipe: {
        "cleaned": CLEAN,
        "effects": EFFECTS,
        "curves": CURVES,
        "states": STATES if recipe.curves.per == "state" else None,
        "state_names": recipe.states.names if recipe.curves.per == "state" else {},
        "tags": recipe.tags,
        "derived": recipe.derived,
    },
    is_enabled=_needs_draft,
    progress_weight=0.3,
)


def _monitor_data(
    data: PlantData,
    revision: Revision,
    tags: Tags,
    cleaning: CleanSettings,
    settings: MonitorSettings,
    is_simulated: bool,
    progress: Progress,
) -> Monitoring:
    rows = _simulate_follow_up(revision, data) if is_simulated else data.values
    rows = select_period(rows, revision, settings)
    return monitor_rows(rows, revision, tags, cleaning, data.simulated, progress)


def _simulate_follow_up(revision: Revision, data: PlantData) -> pd.DataFrame:
    def compute_setpoints(rows: pd.DataFrame) -> pd.DataFrame:
        issued_set = revision.sets[0]
        loads = rows.get(revision.load_tag, rows["Load"]).to_numpy()
        values = pd.DataFrame(issued_set.interpolate_values(loads), rows.index, revision.setpoints)
        return values.loc[:, issued_set.is_issued & values.columns.isin(rows.columns)]

    return coal_boiler.simulate_follow_up(
        compute_setpoints, data.values.index[-1].ceil("D")
    ).measured


MONITOR = Step(
    "monitor",
    "Checking the running against the curves",
    Monitoring,
    _monitor_data,
    lambda recipe: {
        "data": DATA,
        "revision": recipe.get_revision() or DRAFT,
        "tags": recipe.tags,
        "cleaning": recipe.clean,
        "settings": recipe.monitor.drop_display_settings(),
        "is_simulated": is_follow_up_simulated(recipe),
    },
    is_enabled=lambda recipe: bool(recipe.revisions) or _needs_draft(recipe),
    progress_weight=0.5,
    section="monitor",
)
