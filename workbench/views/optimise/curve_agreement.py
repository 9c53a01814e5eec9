"""Whether the recommendation agrees with the set-point curves at its load, and why not."""

from collections.abc import Iterator

import numpy as np

from workbench.core.text import format_list, format_number
from workbench.curves.result import NEW_VALUE_OUTCOMES, CurveSet
from workbench.project.snapshot import Snapshot
from workbench.project.steps.curves import CURVES
from workbench.project.steps.optimise import OPTIMISE
from workbench.views.optimise.recommendation import RecommendationView

#: Values agree within a step, or within this many standard deviations about the schedule.
AGREEMENT_STDS = 0.5
MAX_LISTED_NAMES = 3


def describe_curve_agreement(snapshot: Snapshot) -> str:
    """Compare the advice with the curves at its load; "" unless `snapshot` has both."""
    if not (snapshot.has_result(OPTIMISE) and snapshot.has_result(CURVES)):
        return ""
    view, curves = RecommendationView(snapshot), snapshot[CURVES]
    load = view.point.values[curves.load_tag]
    place = f"{curves.load_tag} {format_number(load, view.tags[curves.load_tag].unit)}"
    covering = [each for each in curves.sets if each.loads[0] <= load <= each.loads[-1]]
    if len(curves.sets) > 1:
        covering = [each for each in covering if view.point.row_index in each.rows]
    if not covering:
        return f"No set of curves covers the operating point, at {place}." * bool(curves.sets)
    curve_set = covering[0]
    present, recommended = (
        np.array([np.interp(load, curve_set.loads, column) for column in table.T])
        for table in (curve_set.present, curve_set.recommended)
    )
    advised = view.option.setpoints if view.is_actionable else view.present_setpoints
    tolerance = np.maximum(AGREEMENT_STDS * view.effects.schedule.residual_std, curve_set.steps)
    is_moved = (advised != view.present_setpoints) | (recommended != present)
    differs = is_moved & (np.abs(advised - recommended) > tolerance + 1e-9)
    if not differs.any():
        return f"At {place}, Optimise and the curves agree."
    starts_elsewhere = (np.abs(view.present_setpoints - present) > tolerance)[differs].any()
    names = view.get_setpoint_names([index for index in view.ranked_setpoints if differs[index]])
    reasons = "; ".join(_list_reasons(view, curve_set, load, names, bool(starts_elsewhere)))
    return (
        f"At {place}, Optimise and the curves differ on {format_list(names, MAX_LISTED_NAMES)}: "
        f"{reasons}."
    )


def _list_reasons(
    view: RecommendationView,
    curve_set: CurveSet,
    load: float,
    names: list[str],
    starts_elsewhere: bool,
) -> Iterator[str]:
    settings = view.snapshot.recipe.optimise
    if settings.model != "effects" or (settings.aim and settings.method == "mmtlbo"):
        yield "the curves always go by the weights, on the effects model"
    if excluded := [name for name in names if name in curve_set.excluded]:
        yield f"there is no curve for {format_list(excluded, MAX_LISTED_NAMES)}"
    if curve_set.outcomes[np.abs(curve_set.loads - load).argmin()] not in NEW_VALUE_OUTCOMES:
        yield "the curves keep their present values at that load"
    if starts_elsewhere:
        yield "Optimise moves from this point's set-points, and the curves from the usual ones"
    if held := [*view.result.near_outputs, *(each.tags[0] for each in view.option.violations)]:
        yield f"at this point {format_list(held, MAX_LISTED_NAMES)} is near or past a limit"
    yield "a curve is smoothed, and must suit all the conditions met at that load"
