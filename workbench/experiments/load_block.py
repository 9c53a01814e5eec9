"""What the planner knows at one load: its baseline, its tests, and where it may go next."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.data.tags import Tags
from workbench.effects.campaign import CampaignFit
from workbench.effects.campaign.coverage import flag_same_load
from workbench.experiments.baseline import flag_same_setpoints
from workbench.experiments.log import CampaignLog
from workbench.experiments.optima import PlausibleOptima, find_plausible_optima
from workbench.experiments.region import SearchRegion, build_search_region, build_trust_region
from workbench.experiments.settings import CampaignSettings, Kind
from workbench.experiments.surrogate import Surrogate
from workbench.optimise.extrapolation import compute_recorded_bounds, list_rejection_reasons
from workbench.optimise.problem import build_problem
from workbench.optimise.recommendation import recommend_setpoints
from workbench.optimise.settings import OptimiseSettings

#: A confirmation counts if it is predicted to give this fraction of the present advice's gain.
MIN_CONFIRMED_FRACTION = 0.93
#: The advice is put on the plan's steps by choosing among this many nearby points.
ROUNDING_CANDIDATES = 60


@dataclass(eq=False)
class LoadBlock:
    """The campaign at the baseline `inputs`. Masks are over the used tests of `log`."""

    inputs: Array
    log: CampaignLog
    fit: CampaignFit
    tags: Tags
    settings: CampaignSettings
    advice: OptimiseSettings
    rng: np.random.Generator
    progress: Progress

    @cached_property
    def region(self) -> SearchRegion:
        return build_search_region(self.inputs, self.fit, self.tags, self.advice.keep_total)

    @cached_property
    def surrogate(self) -> Surrogate:
        problem = build_problem(self.inputs, self.fit.effects, self.tags, self.advice)
        return Surrogate(problem, self.fit, self.region.baseline)

    @cached_property
    def optima(self) -> PlausibleOptima:
        return find_plausible_optima(self.surrogate, self.region, self.rng, self.progress)

    @cached_property
    def is_logged(self) -> Array:
        inputs = self.log.used_values[self.tags.inputs].to_numpy()
        return flag_same_load(inputs, self.inputs, self.tags)

    @cached_property
    def is_baseline(self) -> Array:
        inputs = self.surrogate.problem.prepend_conditions(self.region.baseline[None])[0]
        return flag_same_setpoints(self.log, inputs, self.tags)

    @cached_property
    def logged_setpoints(self) -> Array:
        return self.log.used_values[self.tags.adjustables].to_numpy()

    @property
    def last_setpoints(self) -> Array:
        """The last test's set-points, on their steps."""
        legal = self.region.legalise_points(self.logged_setpoints[-1:], self.rng)
        return legal[0] if len(legal) else self.region.baseline

    @cached_property
    def pending_setpoints(self) -> Array:
        """Those of the tests at this load that are planned, and have no readings yet."""
        is_pending = np.array([test.status == "planned" for test in self.log.tests], bool)
        inputs = self.log.values[is_pending][self.tags.inputs].dropna().to_numpy()
        return inputs[flag_same_load(inputs, self.inputs, self.tags), len(self.tags.conditions) :]

    @cached_property
    def trust_region(self) -> SearchRegion:
        """The region near what has been run at this load, with every output inside its limits."""
        tags, values, is_safe = self.tags, self.log.used_values, self.is_logged.copy()
        unread = []
        for name, diagnostics in zip(tags.outputs, self.fit.diagnostics, strict=True):
            low, high = np.array([tags[name].min, tags[name].max], float)
            is_safe &= ~((values[name] < low) | (values[name] > high)).to_numpy()
            is_read = values[name][self.is_logged].count() or (
                diagnostics.has_history and self._is_recorded
            )
            if not (is_read or (np.isnan(low) and np.isnan(high))):
                unread.append(tags[name].quantity)
        safe = self.logged_setpoints[is_safe]
        if self._is_recorded:
            low, high = self.fit.history_bias_range
            scheduled = self.fit.effects.schedule.predict_setpoints(self.inputs[None])
            is_stepped = high > low
            ends = (scheduled + self.fit.history_bias_range).clip(
                *compute_recorded_bounds(self.fit.effects, self.inputs)[:2]
            )
            safe = np.vstack(
                [
                    safe,
                    np.where(is_stepped, ends, self.region.baseline),
                ]
            )
        raises_oxygen = "carbon monoxide" in unread and "nitrogen oxides" not in unread
        return build_trust_region(
            self.region,
            safe[:0] if unread else safe,
            self.fit,
            tags,
            self.settings.first_move / 100,
            raises_oxygen,
        )

    @property
    def _is_recorded(self) -> bool:
        """Whether a history covers these conditions."""
        return (
            self.fit.has_history
            and not list_rejection_reasons(self.fit.effects, self.inputs[None])[0]
        )

    @cached_property
    def advised(self) -> Array | None:
        """What Optimise would recommend, on the plan's steps; None if no gain is shown."""
        if list_rejection_reasons(self.fit.effects, self.inputs[None])[0]:
            return None
        problem = self.surrogate.problem
        candidates = problem.region.repair(np.vstack([self.optima.incumbent, self.optima.points]))
        verdict, x = recommend_setpoints(problem, self.advice.most_moves, candidates)
        if verdict not in ("gain", "restores"):
            return None
        offsets = (
            self.rng.uniform(-1, 1, (ROUNDING_CANDIDATES, len(x))) * self.region.feasible.steps
        )
        rounded = self.region.legalise_points(x + offsets * (x != self.region.baseline), self.rng)
        if not len(rounded):
            return x
        costs, violations = problem.evaluate_setpoints(rounded)
        return rounded[np.lexsort((costs, violations))[0]]

    def _compute_gains(self, x: Array) -> Array:
        problem = self.surrogate.problem
        return -problem.compute_objective(problem.predict(x))[0]

    @cached_property
    def advised_gain(self) -> float:
        return 0.0 if self.advised is None else float(self._compute_gains(self.advised[None])[0])

    @cached_property
    def confirmed_count(self) -> int:
        """The number of confirmations that are about as good as the present advice."""
        kinds = np.array([test.kind for test in self.log.used_tests], object)
        is_confirmation = self.is_logged & (kinds == "confirmation")
        if not is_confirmation.any():
            return 0
        shortfalls = self.advised_gain - self._compute_gains(self.logged_setpoints[is_confirmation])
        return int((shortfalls <= (1 - MIN_CONFIRMED_FRACTION) * abs(self.advised_gain)).sum())

    @property
    def near_limit(self) -> list[str]:
        """The outputs whose plausible readings at the baseline pass a limit."""
        is_near = (self.surrogate.safe_limits != self.surrogate.limits).any(0)
        return np.array(self.surrogate.names)[is_near].tolist()

    def explain_held_setpoints(self) -> dict[str, str]:
        """Return the reason that each immovable set-point cannot move."""
        reasons = {}
        for name, is_free in zip(self.tags.adjustables, self.region.feasible.is_free, strict=True):
            tag = self.tags[name]
            if tag.locked:
                reasons[name] = "It is locked."
            elif not is_free and tag.max_move is None and None in (tag.min, tag.max):
                reasons[name] = "It has never moved, and has no range. Give it a min and a max."
            elif not is_free:
                reasons[name] = "It is shut off, or its limits leave no room for a step."
        return reasons


@dataclass(frozen=True)
class Day:
    """One day's planned tests, all at the load of `block`."""

    block: LoadBlock
    kinds: list[Kind]
    #: As [test, set-point]; and the set-points that precede the first test.
    setpoints: Array
    previous: Array
