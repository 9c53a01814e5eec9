"""Chooses one day's tests: the safe ones that best tell the plausible optima apart.

The criterion is the posterior variance of the objective's differences between those optima, and of
each limited output there. It is minimised by exchanging one test at a time.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.experiments.optima import PlausibleOptima
from workbench.experiments.region import SearchRegion
from workbench.experiments.surrogate import SAFETY_Z_SCORE, Beliefs, Surrogate

#: Passes over the day's tests, and in each, the rounds and number of mutations of each test.
EXCHANGE_PASSES, MUTATION_ROUNDS, MUTATION_COUNT = 2, 4, 48
POOL_SIZE = 200
#: Cautious advice goes about this far from the incumbent towards a plausible optimum.
TARGET_FRACTION = 0.6
#: This fraction of the drift's std acts as noise within a day. All of it may shift a day's level.
DRIFT_NOISE_FRACTION = 0.6
#: This fraction of a typical effect is added to the noise, so that no design rests on a small
#: difference between two tests.
ROBUSTNESS = 0.5


@dataclass(frozen=True)
class ChangeRules:
    #: The most set-points that differ between consecutive tests.
    max_changes: int | None
    #: A mask of the set-points that leave the baseline once, half-way through the day.
    is_hard: Array

    @property
    def is_restrictive(self) -> bool:
        return bool(self.max_changes or self.is_hard.any())


class DayDesigner:
    """Designs a day at the baseline of `surrogate`, within `region`.

    `observed` [output, test, latent] are the directions that earlier, unread tests will resolve.
    """

    def __init__(
        self,
        surrogate: Surrogate,
        region: SearchRegion,
        optima: PlausibleOptima,
        rules: ChangeRules,
        observed: Array,
        rng: np.random.Generator,
    ) -> None:
        self._surrogate, self._region, self._rules, self._rng = surrogate, region, rules, rng
        self._observed = observed
        self._donors = np.vstack([region.baseline, optima.incumbent, optima.points[:2]])
        self._noise_variances = (
            surrogate.noise_stds**2
            + (DRIFT_NOISE_FRACTION * surrogate.drift_stds) ** 2
            + (ROBUSTNESS * surrogate.amplitudes) ** 2
        )
        self._targets = self._build_targets(optima)
        fractions = np.array([1, 0.6, 0.3])[:, None, None]
        towards_optima = optima.incumbent + fractions * (optima.points - optima.incumbent)
        pool = region.legalise_points(towards_optima.reshape(-1, len(region.baseline)), rng)
        self._pool = np.vstack([pool, region.sample_points(POOL_SIZE, rng)])
        self._pool_beliefs = surrogate.compute_beliefs(self._pool)

    def design_tests(
        self,
        fixed: Sequence[Array | None],
        previous: Array,
        following: Array | None,
        progress: Progress,
    ) -> Array:
        """Return the set-points of each test, choosing those that are None in `fixed`.

        `previous` and `following` are the tests on either side of the day, if any.
        """
        tests = list(fixed)
        free = [index for index, test in enumerate(fixed) if test is None]
        hard_index = free[len(free) // 2] if free else 0
        for pass_index in range(EXCHANGE_PASSES):
            for index in free:
                progress.raise_if_cancelled()
                sequence = [previous, *tests, following]
                later = [
                    (gap, each)
                    for gap, each in enumerate(sequence[index + 2 :], 1)
                    if each is not None
                ]
                before = sequence[index]
                assert before is not None
                held = before if tests[index] is None else tests[index]
                is_held = self._rules.is_hard & bool(pass_index or index != hard_index)
                others = [
                    each
                    for position, each in enumerate(tests)
                    if each is not None and position != index
                ]
                region = SearchRegion(self._region.feasible.fix_setpoints(is_held, held))
                tests[index] = self._choose_test(region, others, tests[index], before, later[:1])
        return np.array(tests)

    def record_tests(self, x: Array) -> Array:
        """Extend `observed` by a day's tests `x` [test, set-point], and return it."""
        self._observed = self._condition_on(x)[:, :, :-1]
        return self._observed

    def _choose_test(
        self,
        region: SearchRegion,
        others: list[Array],
        current: Array | None,
        before: Array,
        later: list[tuple[int, Array]],
    ) -> Array:
        """`later` holds the next chosen test, if any, with its distance in tests."""
        observed = self._condition_on(np.reshape(others, (-1, len(before))))
        targets = self._targets - self._targets @ observed.mT @ observed
        max_changes, feasible = self._rules.max_changes, region.feasible

        def score_tests(x: Array, beliefs: Beliefs) -> Array:
            factors = self._append_day_offset(beliefs.factors)
            variances = (factors**2).sum(2) - ((factors @ observed.mT) ** 2).sum(2)
            information = ((factors @ targets.mT) ** 2).sum(2) / (
                variances.clip(0) + self._noise_variances[:, None]
            )
            # Safety rests only on tests that have been read.
            risk = self._surrogate.compute_risk(beliefs.means, beliefs.stds)
            if frontier := self._region.frontier:
                risk = risk + frontier.compute_excess(x)
            is_allowed = ((x >= feasible.low - 1e-9) & (x <= feasible.high + 1e-9)).all(1)
            scores = np.where(risk > 0, -risk, information.sum(0)) - 1e3 * ~is_allowed
            for gap, neighbour in [(1, before), *later] if max_changes else []:
                scores -= 1e6 * ((x != neighbour).sum(1) - gap * (max_changes or 0)).clip(0)
            return scores

        starts = np.array([before, region.baseline, before if current is None else current])
        starts = np.vstack([starts, *[neighbour for _, neighbour in later]])
        candidates = np.vstack([starts, self._pool])
        scores = np.append(
            score_tests(starts, self._surrogate.compute_beliefs(starts)),
            score_tests(self._pool, self._pool_beliefs),
        )
        best, best_score = candidates[scores.argmax()], scores.max()
        donors = np.vstack([self._donors, starts])
        for _ in range(MUTATION_ROUNDS):
            parents = np.tile(best, (MUTATION_COUNT, 1))
            if max_changes:
                parents[::3] = before
            x, is_feasible = region.mutate_points(
                parents, donors, min(max_changes or 3, 3), self._rng
            )
            if is_feasible.any():
                scores = score_tests(x := x[is_feasible], self._surrogate.compute_beliefs(x))
                if scores.max() > best_score:
                    best, best_score = x[scores.argmax()], scores.max()
        return best

    def _build_targets(self, optima: PlausibleOptima) -> Array:
        """Return the weighted functionals [output, target, latent] whose variance is minimised.

        Advice loses in proportion to a std, so each variance is divided by its std.
        """
        surrogate = self._surrogate
        reachable = optima.incumbent + TARGET_FRACTION * (optima.points - optima.incumbent)
        points = np.vstack([optima.incumbent, self._region.baseline, reachable])
        factors = surrogate.compute_beliefs(points).factors
        differences = (factors[:, 1:] - factors[:, :1]) * surrogate.objective_gains[:, None, None]
        differences[:, 0] *= np.sqrt(len(points)) / 4  # The promised gain must be accurate too.
        objective_std = np.sqrt((differences**2).sum((0, 2)).mean()) + 1e-30
        levels = (factors + factors[:, :1]) / 2
        level_stds = np.sqrt((levels**2).sum(2).mean(1)) + 1e-30
        level_weights = SAFETY_Z_SCORE * optima.shadow_prices / level_stds
        targets = np.concatenate(
            [differences / np.sqrt(objective_std), levels * np.sqrt(level_weights)[:, None, None]],
            1,
        )
        return np.pad(targets, ((0, 0), (0, 0), (0, 1))).astype(np.float32)

    def _append_day_offset(self, factors: Array) -> Array:
        offsets = np.broadcast_to(
            self._surrogate.drift_stds[:, None, None], (*factors.shape[:2], 1)
        )
        return np.concatenate([factors, offsets], 2, dtype=np.float32)

    def _condition_on(self, x: Array) -> Array:
        """Return the directions resolved by earlier days and by tests at `x`."""
        observed = np.pad(self._observed, ((0, 0), (0, 0), (0, 1)))
        if not len(x):
            return observed.astype(np.float32)
        factors = self._append_day_offset(self._surrogate.compute_beliefs(x).factors).astype(float)
        residuals = factors - factors @ observed.mT @ observed
        covariance = residuals @ factors.mT + self._noise_variances[:, None, None] * np.eye(len(x))
        variances, axes = np.linalg.eigh(covariance)
        variances = np.maximum(variances, self._noise_variances[:, None])
        resolved = axes.mT @ residuals / np.sqrt(variances)[..., None]
        return np.concatenate([observed, resolved], 1, dtype=np.float32)
