"""Finds the set-points whose effects the history cannot identify, and the test that would."""

from dataclasses import dataclass

import numpy as np

from workbench.core.text import format_list, format_number
from workbench.data.tags import Tags
from workbench.effects import Effects

#: A suggested step, in standard deviations of the set-point, if it has no maximum move.
TEST_STEP_STDS = 0.5
#: A linear constraint is a plain total if its coefficients agree to within this fraction.
TOTAL_COEFFICIENT_TOLERANCE = 0.2


@dataclass(frozen=True)
class UnidentifiableEffect:
    """Set-points whose separate effects the history cannot identify."""

    setpoints: tuple[str, ...]
    reason: str
    #: The plant test that would identify the effect.
    suggested_test: str


def find_unidentifiable_setpoints(effects: Effects, tags: Tags) -> list[UnidentifiableEffect]:
    """Find the set-points that were constant, scheduled, creeping or collinear."""
    schedule, unidentifiable = effects.schedule, []
    for index in map(int, np.flatnonzero(schedule.residual_std == 0)):
        drivers = [effects.conditions[driver] for driver in schedule.get_driving_conditions(index)]
        reason = f"Moved only with {format_list(drivers)}" if drivers else "Never moved"
        test = _describe_step_test(effects, tags, index, "the other set-points")
        if index in schedule.creeping_setpoints:
            reason, test = (
                "Only crept, as a control loop would move it",
                f"Put any loop in manual. {test}",
            )
        unidentifiable.append(UnidentifiableEffect((effects.setpoints[index],), reason, test))
    for coefficients in schedule.constraint_matrix:
        members = np.flatnonzero(coefficients)
        names = tuple(effects.setpoints[index] for index in members)
        reason = "Moved only together"
        if len(names) > 2 and (coefficients[members] > 0).all():
            reason = "Their total moved only with the conditions"
            if np.ptp(coefficients[members]) < TOTAL_COEFFICIENT_TOLERANCE * coefficients.max():
                continue  # Such as the mills' coal, which the load fixes: nobody would move it.
        test = _describe_step_test(effects, tags, int(members[-1]), format_list(names[:-1]))
        unidentifiable.append(UnidentifiableEffect(names, reason, test))
    return unidentifiable


def _describe_step_test(effects: Effects, tags: Tags, index: int, held_setpoints: str) -> str:
    schedule, name = effects.schedule, effects.setpoints[index]
    has_varied = (
        schedule.residual_std[index]
        or schedule.get_driving_conditions(index)
        or index in schedule.creeping_setpoints
    )
    scale = schedule.scale[schedule.condition_count + index] if has_varied else 0
    step = tags[name].max_move or TEST_STEP_STDS * scale
    amount = f"about {format_number(step, tags[name].unit, 2)}" if step else "a safe amount"
    return (
        f"At steady load, and holding {held_setpoints}, move {name} by {amount} for an hour or "
        "two, then back. Do it five times, on different days."
    )
