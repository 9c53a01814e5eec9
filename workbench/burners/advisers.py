"""The two guidance methods. Each proposes a pattern and predicts its heat-rate reduction."""

from collections.abc import Callable
from functools import lru_cache
from typing import Protocol

import numpy as np

from workbench.burners.forests import PatternForest
from workbench.burners.pattern_effects import compute_driver_weights
from workbench.burners.regressors import PatternRegressors
from workbench.burners.samples import GuidanceSamples, compute_limits
from workbench.burners.settings import BurnerSettings
from workbench.burners.training import BurnerModels
from workbench.burners.wall import BurnerWall, Pattern, PatternLimits
from workbench.core.records import Array

#: Patterns within this fraction of the best heat rate tie. The one with the fewest valve changes
#: wins.
TIE_TOLERANCE = 0.0005
#: A proposal is kept until it is worse than the best by this fraction of the heat rate. Otherwise
#: near-ties would alternate and never agree.
HYSTERESIS = 0.002
#: A new pattern must stay feasible if any flow changes by this fraction, so that it lasts.
FLOW_MARGIN = 0.05


class Adviser(Protocol):
    """A guidance method, bound to one series of samples."""

    def propose_pattern(
        self, index: int, present: Pattern, limits: PatternLimits
    ) -> Pattern | None:
        """Return a pattern within `limits` for sample `index`, or None. Call in time order."""

    def predict_reduction(self, rows: slice, present: Pattern, alternative: Pattern) -> float:
        """Return the mean heat-rate reduction over `rows` if `alternative` replaces `present`."""


class EffectsAdviser:
    """Ranks every feasible candidate pattern by its regression effect on the heat rate."""

    def __init__(
        self, models: BurnerModels, samples: GuidanceSamples, settings: BurnerSettings
    ) -> None:
        self._wall, self._effects = BurnerWall(settings.boiler), models.effects
        self._regressors = PatternRegressors(self._wall, models.effects.scaling)
        self._drivers = models.effects.shrinkage_factor * self._regressors.build_drivers(
            samples.readings
        )
        self._limits_with_margin = compute_limits(
            samples.readings, models.validity, settings, FLOW_MARGIN
        )
        self._mean_heat_rate = sum(models.performance.components)
        self._last_proposal: Pattern | None = None
        self._get_weights = lru_cache(10_000)(self._compute_weights)
        self._get_feasible_candidates = lru_cache(100)(self._find_feasible_candidates)

    def propose_pattern(
        self, index: int, present: Pattern, limits: PatternLimits
    ) -> Pattern | None:
        """Return the best candidate within `limits`, unless an incumbent is within `HYSTERESIS`."""
        drivers = self._drivers[index]
        patterns, weights = self._get_feasible_candidates(self._limits_with_margin[index])
        if not len(patterns):
            patterns, weights = self._get_feasible_candidates(limits)
        rates = weights @ drivers.astype(np.float32)
        best_rate = rates.min(initial=np.inf)
        for incumbent in filter(None, (present, self._last_proposal)):
            is_near_best = (
                self._get_weights(incumbent) @ drivers
                <= best_rate + HYSTERESIS * self._mean_heat_rate
            )
            if is_near_best and not self._wall.describe_violation(incumbent, limits):
                return incumbent
        if not len(patterns):
            return None
        tied = patterns[rates <= best_rate + TIE_TOLERANCE * self._mean_heat_rate]
        self._last_proposal = tuple(
            tied[np.bitwise_count(tied ^ present).sum(axis=1).argmin()].tolist()
        )
        return self._last_proposal

    def predict_reduction(self, rows: slice, present: Pattern, alternative: Pattern) -> float:
        """Return the mean difference in effect between `present` and `alternative` over `rows`."""
        reductions = self._drivers[rows] @ (
            self._get_weights(present) - self._get_weights(alternative)
        )
        return reductions.sum() / len(reductions)

    def _compute_weights(self, pattern: Pattern) -> Array:
        return compute_driver_weights(
            self._regressors, self._effects.coefficients, np.array([pattern])
        )[0]

    def _find_feasible_candidates(self, limits: PatternLimits) -> tuple[Array, Array]:
        feasible = self._wall.flag_feasible(self._effects.candidates, limits)
        return self._effects.candidates[feasible], self._effects.weights[feasible]


class ForestAdviser:
    """The published method: forests propose (fuel pairs first), and CART predicts the reduction."""

    #: Samples per call of a forest.
    BATCH_SIZE = 64

    def __init__(
        self, models: BurnerModels, samples: GuidanceSamples, settings: BurnerSettings
    ) -> None:
        self._wall, self._models = BurnerWall(settings.boiler), models
        self._conditions = samples.readings.conditions
        self._inputs = np.hstack([self._conditions, samples.previous_conditions])
        self._get_votes = lru_cache(100)(self._predict_votes)
        self._get_applicable_forests = lru_cache(1000)(self._find_applicable_forests)

    def propose_pattern(
        self, index: int, present: Pattern, limits: PatternLimits
    ) -> Pattern | None:
        """Return each fuel's feasible mask with the most votes, or else `present`, or None."""
        pattern = np.zeros(len(present), np.int64)
        for forest_index in self._get_applicable_forests(limits):
            forest = self._models.forests[forest_index]
            if pattern[list(forest.fuels)].any():
                continue
            options = np.tile(pattern, (len(forest.patterns), 1))
            options[:, forest.fuels] = forest.patterns
            partial_limits = limits._replace(
                min_burners=tuple(np.where(options[0], limits.min_burners, 0))
            )
            if (feasible := self._wall.flag_feasible(options, partial_limits)).any():
                votes = self._get_votes(forest_index, index // self.BATCH_SIZE)[
                    index % self.BATCH_SIZE
                ]
                pattern = options[np.where(feasible, votes, -1).argmax()]
        # A fuel with no prediction keeps its present pattern.
        completed = tuple(
            np.where((pattern == 0) & (np.array(limits.max_burners) > 0), present, pattern).tolist()
        )
        return next(
            (p for p in (completed, present) if not self._wall.describe_violation(p, limits)), None
        )

    def predict_reduction(self, rows: slice, present: Pattern, alternative: Pattern) -> float:
        """Return CART's mean difference between `present` and `alternative` over `rows`."""
        conditions = self._conditions[rows]
        valves = self._wall.to_valve_states(np.array([present, alternative])).repeat(
            len(conditions), axis=0
        )
        inputs = np.hstack([np.tile(conditions, (2, 1)), valves])
        return np.subtract(
            *self._models.heat_rate_tree.tree.predict(inputs).reshape(2, -1).mean(axis=1)
        )

    def _predict_votes(self, forest_index: int, batch: int) -> Array:
        inputs = self._inputs[batch * self.BATCH_SIZE : (batch + 1) * self.BATCH_SIZE]
        return self._models.forests[forest_index].trees.predict(inputs)

    def _find_applicable_forests(self, limits: PatternLimits) -> list[int]:
        """Return the indices of the forests whose case matches `limits`, most specific first."""

        def is_applicable(forest: PatternForest) -> bool:
            if not all(limits.max_burners[fuel] for fuel in forest.fuels):
                return False
            if forest.valve_off is not None:
                fuel, burner = self._wall.valves[forest.valve_off]
                return not limits.usable[fuel] & self._wall.get_bit(burner)
            return forest.gas_off is None or not limits.max_burners[forest.gas_off]

        ranked = [
            (-len(forest.fuels), forest.valve_off is None, forest.gas_off is None, forest_index)
            for forest_index, forest in enumerate(self._models.forests)
            if is_applicable(forest)
        ]
        return [forest_index for *_, forest_index in sorted(ranked)]


ADVISERS: dict[str, Callable[[BurnerModels, GuidanceSamples, BurnerSettings], Adviser]] = {
    "effects": EffectsAdviser,
    "published": ForestAdviser,
}
