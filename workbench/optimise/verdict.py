"""The one verdict on advice, which the window, reports, economics and `advise` all state."""

from collections.abc import Sequence
from enum import Enum
from typing import Literal

import numpy as np

from workbench.core.records import Array, Record
from workbench.core.text import format_list, format_number
from workbench.data.tags import Tags
from workbench.optimise.problem import OptimisationProblem

#: What the search found. "gain": the gain is significant. "restores": the move is needed to satisfy
#: a limit. "unproven": a point on the front, or a trained model's, whose gain is not significant.
Verdict = Literal["gain", "restores", "unproven", "no gain", "infeasible"]


class Status(Enum):
    """What advice amounts to. The values are what users read."""

    GAIN = "Move"
    RESTORES_LIMITS = "Move for a limit"
    UNPROVEN = "Gain not proven"
    #: Only a search on a trained model finds such moves.
    VIOLATES_LIMIT = "Breaks a limit"
    INFEASIBLE = "Limit unmet"
    NO_EFFECT = "No effect shown"
    ALL_FIXED = "No room to move"
    NO_GAIN = "No gain"
    #: An input is missing, or far outside the history.
    NO_ADVICE = "No advice"

    @property
    def is_actionable(self) -> bool:
        """Whether there are moves that should be made on the plant."""
        return self in (Status.GAIN, Status.RESTORES_LIMITS)


_REASONS = {
    Status.GAIN: "The gain is significant",
    Status.RESTORES_LIMITS: "The moves bring the plant back inside a limit, with no gain promised",
    Status.UNPROVEN: "The effects model does not confirm a gain",
    Status.VIOLATES_LIMIT: "The moves fail the effects model's check of the limits",
    Status.INFEASIBLE: "No set-points keep every limit",
    Status.NO_EFFECT: "The history shows no effect of the set-points on any target",
    Status.ALL_FIXED: "No set-point is free to move",
    Status.NO_GAIN: "No move within the limits gives a significant gain",
}


class ConstraintViolation(Record):
    """A limit that is not kept."""

    #: A kept total names all its tags.
    tags: tuple[str, ...]
    kind: Literal["min", "max", "total"]
    limit: float
    value: float
    #: What `value` is: the level after the advice, the level if the moves that another limit needs
    #: were made, or a bound on the readings after the advice.
    basis: Literal["advised", "rejected", "bound"] = "advised"
    #: If nothing moves, the closest level that the set-points could reach.
    closest: float | None = None

    def describe(self, tags: Tags) -> str:
        """Describe the violation in a sentence, with the units in `tags`."""
        name, unit = self.tags[0], tags[self.tags[0]].unit
        limit, value = format_number(self.limit, unit), format_number(self.value, unit)
        excess = format_number(abs(self.value - self.limit), unit, 3)
        if self.kind == "total":
            members = format_list(self.tags)
            return f"The total of {members} cannot be kept at {limit}: it is {excess} off"
        side = "above its maximum" if self.kind == "max" else "below its minimum"
        if self.basis == "bound":
            return f"{name} could go {side} of {limit}"
        verb = "is left at" if self.basis == "advised" else "would reach"
        text = f"{name} {verb} {value}, which is {excess} {side} of {limit}"
        if self.closest is not None:
            text += f"; the closest reachable is {format_number(self.closest, unit)}"
        return text


def decide_statuses(
    problem: OptimisationProblem,
    verdicts: Sequence[Verdict],
    x: Array,
    violations: Sequence[Sequence[ConstraintViolation]],
) -> list[Status]:
    """Return the status of each point's advised set-points `x` [point, set-point]."""
    region, effects = problem.region, problem.effects
    is_significant = [response.is_significant for response in effects.responses]
    flags = np.broadcast_arrays(
        (x != region.present).any(1),
        ((problem.weights > 0) & is_significant).any(-1),
        region.is_free.any(-1),
    )
    statuses = []
    for verdict, unkept, has_moves, has_effect, has_room in zip(
        verdicts, violations, *flags, strict=True
    ):
        if verdict == "infeasible":
            status = Status.INFEASIBLE
        elif not has_moves:
            status = Status.NO_GAIN if has_room else Status.ALL_FIXED
            status = status if has_effect else Status.NO_EFFECT
        elif any(violation.tags[0] in effects.outputs for violation in unkept):
            status = Status.VIOLATES_LIMIT
        else:
            justified = {"gain": Status.GAIN, "restores": Status.RESTORES_LIMITS}
            status = justified.get(verdict, Status.UNPROVEN)
        statuses.append(status)
    return statuses


def explain_status(
    status: Status,
    violations: Sequence[ConstraintViolation],
    near_outputs: Sequence[str],
    tags: Tags,
) -> str:
    """Give the reason for `status`, with its `violations` and the outputs that are near a limit."""
    sentences = [_REASONS[status], *(violation.describe(tags) for violation in violations)]
    if status in (Status.GAIN, Status.NO_GAIN, Status.INFEASIBLE):
        sentences += map(describe_near_output, near_outputs)
    return ". ".join(sentences) + "."


def describe_refusal(status: Status) -> str:
    """Say, away from the Optimise result, that advice of this `status` is not to be acted on."""
    return f"No move is recommended ({status.value.lower()}); Optimise says why."


def describe_near_output(name: str) -> str:
    """Say that the output `name` is held by its limit, without a full stop."""
    return f"{name} is near its limit, so no move may take it closer"


def find_violations(
    problem: OptimisationProblem, x: Array, rejected: Array, checks_margins: bool = False
) -> list[tuple[ConstraintViolation, ...]]:
    """Find the limits and kept totals that each point's set-points `x` [point, set-point] violate.

    `rejected` is `x` but for an infeasible point, where it is the least violating set-points. With
    `checks_margins`, moves that leave an output without its margin are violations too.
    """
    effects, region, cases = problem.effects, problem.region, np.array([x, rejected])
    names, prediction = [*effects.setpoints, *effects.outputs], problem.predict(cases)
    levels = np.concatenate([cases, prediction.level], axis=2)
    lowest = np.hstack(
        [np.broadcast_to(region.user_min, x.shape), np.tile(problem.lower_bounds, (len(x), 1))]
    )
    highest = np.append(region.user_max, problem.upper_bounds)
    bound = np.where(
        prediction.level_upper[0] > problem.upper_bounds,
        prediction.level_upper[0],
        prediction.level_lower[0],
    )
    is_checked = checks_margins & (x != region.present).any(1, keepdims=True)
    values = np.array([*levels, np.where(is_checked, np.hstack([x, bound]), np.nan)])
    limits = np.fmin(np.fmax(values, lowest), highest)
    is_violated = np.abs(values - limits) > 1e-9
    violations: list[list[ConstraintViolation]] = [[] for _ in x]
    for row, column in np.argwhere(is_violated.any(0)):
        case = is_violated[:, row, column].argmax()
        value, limit = values[case, row, column], limits[case, row, column]
        closest = levels[1, row, column]
        is_closer = is_violated[1, row, column] and abs(closest - limit) < abs(value - limit) - 1e-9
        violations[row].append(
            ConstraintViolation(
                tags=(names[column],),
                kind="min" if value < limit else "max",
                limit=limit,
                value=value,
                basis=("advised", "rejected", "bound")[case],
                closest=closest if is_closer else None,
            )
        )
    totals = (region.compute_excess(rejected) != 0) & (region.constraint_tolerance == 0)
    for row, index in np.argwhere(totals):
        members = region.constraint_matrix[index]
        violations[row].append(
            ConstraintViolation(
                tags=tuple(names[column] for column in np.flatnonzero(members)),
                kind="total",
                limit=members @ np.broadcast_to(region.present, x.shape)[row],
                value=members @ rejected[row],
            )
        )
    return list(map(tuple, violations))
