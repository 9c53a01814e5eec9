"""A candidate recommendation, with its verdict, predicted effects and constraint violations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.records import Array, Record
from workbench.effects import Prediction
from workbench.optimise.evidence import attribute_gain
from workbench.optimise.extrapolation import describe_extrapolation
from workbench.optimise.problem import OptimisationProblem
from workbench.optimise.recommendation import is_significant_gain
from workbench.optimise.verdict import (
    ConstraintViolation,
    Status,
    Verdict,
    decide_statuses,
    find_violations,
)


class Option(Record):
    """One set of set-points at one operating point."""

    status: Status
    #: Per output, as the search used them.
    weights: Array
    #: Per set-point: its recommended value, and its move's fraction of the gain.
    setpoints: Array
    gain_fractions: Array
    #: Per output: the predicted change and its 90 % interval, always by the effects model.
    change: Array
    low: Array
    high: Array
    #: Per output: the change that a trained model claims, if the search used one.
    claimed_change: Array | None
    violations: tuple[ConstraintViolation, ...]
    #: How the recommended point lies outside the recorded data; empty if it does not.
    extrapolation_warning: str


@dataclass(frozen=True)
class CheckedAdvice:
    """The effects model's verdict on a search's result. Each field has a row per point."""

    statuses: list[Status]
    setpoints: Array
    #: The predicted change, and the ends of its 90 % interval, as [point, output, 3].
    changes: Array
    violations: list[tuple[ConstraintViolation, ...]]
    #: A mask of the outputs that may come no closer to a limit.
    is_near_limit: Array


def check_advice(
    problem: OptimisationProblem, verdicts: Sequence[Verdict], x: Array, is_trained_model: bool
) -> CheckedAdvice:
    """Check the `verdicts` and set-points `x` [point, set-point] of a search on `problem`.

    An infeasible point keeps its present set-points. If the search ran on a trained model, its
    gain and its margins are tested again.
    """
    relaxed, present = problem.relax_margins(), problem.region.present
    advised = np.where(np.equal(verdicts, "infeasible")[:, None], present, x)
    if is_trained_model:
        is_refuted = np.equal(verdicts, "gain") & ~is_significant_gain(problem, x)
        verdicts = np.where(is_refuted, "unproven", verdicts).tolist()
    violations = find_violations(relaxed, advised, x, is_trained_model)
    changes = stack_changes(problem.predict(advised[None]))[0]
    return CheckedAdvice(
        decide_statuses(problem, verdicts, advised, violations),
        advised,
        np.where((advised != present).any(1)[:, None, None], changes, 0),
        violations,
        relaxed.flag_near_outputs(),
    )


def stack_changes(prediction: Prediction) -> Array:
    """Return the change in `prediction` and the ends of its interval, along a new last axis."""
    return np.stack([prediction.change, prediction.low, prediction.high], axis=-1)


def build_option(
    problem: OptimisationProblem,
    verdict: Verdict,
    x: Array,
    trained_problem: OptimisationProblem | None = None,
) -> Option:
    """Build the option for set-points `x`, at the one operating point of `problem`.

    `trained_problem` is the problem on a trained model, if the search used one.
    """
    advice = check_advice(problem, [verdict], x[None], bool(trained_problem))
    x, (change, low, high) = advice.setpoints[0], advice.changes[0].T
    return Option(
        status=advice.statuses[0],
        weights=problem.weights,
        setpoints=x,
        gain_fractions=attribute_gain(problem, x),
        change=change,
        low=low,
        high=high,
        claimed_change=trained_problem.predict(x[None]).change[0] if trained_problem else None,
        violations=advice.violations[0],
        extrapolation_warning=describe_extrapolation(
            problem.effects, problem.prepend_conditions(x)
        ),
    )
