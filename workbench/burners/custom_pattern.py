"""Evaluates a pattern of the user's own at one sample."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from workbench.burners.expected_saving import estimate_reduction
from workbench.burners.guidance import BurnerAdvice
from workbench.burners.pattern_effects import PatternEffects
from workbench.burners.wall import BurnerWall, Pattern, PatternLimits


@dataclass(frozen=True)
class PatternEvaluation:
    """Either a `baseline` with the `reduction` from it, or the reason why there is none."""

    status: Literal["bad reading", "infeasible", "no significant effect", "estimated"]
    #: The constraint that an infeasible pattern violates.
    violation: str = ""
    baseline: Literal["present", "recommended"] = "present"
    #: The heat-rate reduction, and the ends of its 90 % interval.
    reduction: tuple[float, float, float] = (0.0, 0.0, 0.0)


def evaluate_pattern(
    pattern: Pattern,
    advice: BurnerAdvice,
    index: int,
    limits: PatternLimits,
    wall: BurnerWall,
    effects: PatternEffects,
) -> PatternEvaluation:
    """Check `pattern` against `limits`, and predict its `effects` at sample `index` of `advice`.

    The baseline is the present pattern, or the recommended one if the present is infeasible.
    """
    if advice.samples.is_invalid[index]:
        return PatternEvaluation("bad reading")
    if violation := wall.describe_violation(pattern, limits):
        return PatternEvaluation("infeasible", violation)
    if not effects.shrinkage_factor:
        return PatternEvaluation("no significant effect")
    present, advised = advice.get_patterns(index)
    is_present_feasible = not wall.describe_violation(present, limits)
    baseline = np.array([present if is_present_feasible else advised])
    readings = advice.samples.readings[[index]].model_copy(update={"patterns": baseline})
    return PatternEvaluation(
        "estimated",
        baseline="present" if is_present_feasible else "recommended",
        reduction=estimate_reduction(effects, wall, readings, np.array([pattern])),
    )
