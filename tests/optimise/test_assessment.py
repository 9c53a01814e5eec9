"""The status of advice, and the classification of a change."""

import numpy as np
import pytest

from workbench.data.tags import Tag
from workbench.optimise.assessment import classify_change
from workbench.optimise.problem import build_problem
from workbench.optimise.verdict import ConstraintViolation, Status, decide_statuses
from workbench.project.steps.optimise import EFFECTS, POINT

OUTPUT_VIOLATION = ConstraintViolation(tags=("CO",), kind="max", limit=400, value=450)
SETPOINT_VIOLATION = ConstraintViolation(tags=("Damper 1",), kind="max", limit=40, value=45)


@pytest.mark.parametrize(
    ("verdict", "move", "violations", "expected", "is_actionable"),
    [
        ("gain", 1, (), Status.GAIN, True),
        ("restores", 1, (), Status.RESTORES_LIMITS, True),
        ("restores", 1, (SETPOINT_VIOLATION,), Status.RESTORES_LIMITS, True),
        ("unproven", 1, (), Status.UNPROVEN, False),
        ("gain", 1, (OUTPUT_VIOLATION,), Status.VIOLATES_LIMIT, False),
        ("infeasible", 0, (OUTPUT_VIOLATION,), Status.INFEASIBLE, False),
        ("no gain", 0, (), Status.NO_GAIN, False),
        ("restores", 0, (), Status.NO_GAIN, False),
    ],
)
def test_only_justified_moves_within_the_output_limits_are_actionable(
    damper_study, verdict, move, violations, expected, is_actionable
):
    snapshot, recipe = damper_study.now, damper_study.recipe
    inputs = np.array(list(snapshot.run(POINT).values.values()))
    problem = build_problem(inputs, snapshot[EFFECTS], recipe.tags, recipe.optimise)
    x = problem.region.present[None] + move
    (status,) = decide_statuses(problem, [verdict], x, [violations])
    assert (status, status.is_actionable) == (expected, is_actionable)


@pytest.mark.parametrize(
    ("tag", "low", "high", "expected"),
    [
        (Tag(role="target"), -3, -1, "better"),
        (Tag(role="target"), 1, 3, "worse"),
        (Tag(role="target", goal="maximise"), 1, 3, "better"),
        (Tag(role="target", goal="maximise"), -3, -1, "worse"),
        (Tag(role="target"), -1, 0, None),
        (Tag(role="target"), np.nan, np.nan, None),
        (Tag(role="response"), 1, 3, None),
    ],
)
def test_a_change_is_classified_only_if_its_interval_excludes_zero(tag, low, high, expected):
    assert classify_change(tag, low, high) == expected
