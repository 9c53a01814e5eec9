"""Where the optimum may be, and how much a batch is expected to improve the advice."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.experiments.region import SearchRegion
from workbench.experiments.surrogate import SAFETY_Z_SCORE, Beliefs, Surrogate

#: Posterior draws, each searched by this many rounds of this many mutations.
DRAW_COUNT, SEARCH_ROUNDS, MUTATION_COUNT = 32, 14, 8
#: A violation of one typical effect costs as much as the targets' whole range.
VIOLATION_PENALTY = 1.0


@dataclass(frozen=True)
class PlausibleOptima:
    """The constrained optima of posterior draws, and the best point under the whole posterior."""

    points: Array
    incumbent: Array
    #: Per output: the objective gained by relaxing its limit by one unit on the link scale.
    shadow_prices: Array


def find_plausible_optima(
    surrogate: Surrogate, region: SearchRegion, rng: np.random.Generator, progress: Progress
) -> PlausibleOptima:
    """Optimise draws of the posterior over `region`, as in Thompson sampling."""
    latents = rng.normal(size=(len(surrogate.responses), surrogate.latent_count, DRAW_COUNT))
    latents[:, :, 0] = 0  # The posterior mean.
    points = _optimise_draws(surrogate, region, latents, rng, progress)
    pool = _blend_points(region, points, np.array([region.baseline, points.mean(0)]), rng)
    beliefs = surrogate.compute_beliefs(pool)
    incumbent = pool[_compute_costs(surrogate, beliefs.means[..., None], beliefs)[:, 0].argmin()]

    # At an optimum, the objective's gradient balances that of each limit that binds.
    steps = np.diag(0.1 * (region.feasible.high - region.feasible.low))
    ends = surrogate.compute_beliefs(np.vstack([incumbent + steps, incumbent - steps])).means
    gradients = np.subtract(*np.split(ends, 2, axis=1))
    objective_gradient = surrogate.objective_gains @ gradients
    prices = np.abs(gradients @ objective_gradient) / ((gradients**2).sum(1) + 1e-300)
    at_optima = surrogate.compute_beliefs(points)
    low, high = surrogate.compute_bounds(at_optima.means, at_optima.stds)
    is_binding = (surrogate.limits[0] > low.T) | (surrogate.limits[1] < high.T)
    return PlausibleOptima(points, incumbent, prices * is_binding.mean(0))


def estimate_batch_value(
    surrogate: Surrogate,
    region: SearchRegion,
    optima: PlausibleOptima,
    observed: Array,
    rng: np.random.Generator,
    progress: Progress,
) -> float:
    """Return the expected fall in the advice's objective after a batch, by preposterior analysis.

    `observed` [output, test, latent] are the directions that the batch resolves: the latent
    covariance falls by their outer products.
    """
    normals = rng.normal(size=(*observed.shape[:2], DRAW_COUNT // 2))
    latents = observed.mT @ np.concatenate([normals, -normals], 2)
    points = np.vstack(
        [_optimise_draws(surrogate, region, latents, rng, progress), optima.incumbent]
    )
    anchors = np.array([region.baseline, optima.incumbent, points.mean(0)])

    def compute_means(beliefs: Beliefs) -> Array:
        """Return the links [output, point, draw]: at present, and then after each draw."""
        return beliefs.means[..., None] + np.pad(
            beliefs.factors @ latents, ((0, 0), (0, 0), (1, 0))
        )

    def compute_advice_costs(x: Array) -> Array:
        beliefs = surrogate.compute_beliefs(np.vstack([region.baseline, x]))
        means = compute_means(beliefs)
        before = _compute_costs(surrogate, means[..., :1], beliefs)
        return np.hstack([before, _compute_costs(surrogate, means[..., 1:], beliefs, observed)])[1:]

    # Advice lies on a limit's margin, which the blends resolve more coarsely than a batch moves it.
    pool = _blend_points(region, points, anchors, rng)
    advised = _minimise_costs(compute_advice_costs, pool, region, rng, progress)
    objective = surrogate.compute_objective(
        compute_means(surrogate.compute_beliefs(np.vstack([region.baseline, advised])))
    )
    changes = (objective[1:] - objective[0]).diagonal()
    return max(float(changes[0] - changes[1:].mean()), 0.0)


def _optimise_draws(
    surrogate: Surrogate,
    region: SearchRegion,
    latents: Array,
    rng: np.random.Generator,
    progress: Progress,
) -> Array:
    """Return each draw's best point, with no margin from its limits."""
    coefficients = surrogate.draw_coefficients(latents)

    def compute_draw_costs(x: Array) -> Array:
        objective, violation = surrogate.evaluate_draws(x, coefficients)
        return objective + VIOLATION_PENALTY * violation

    candidates = np.vstack([region.baseline, region.sample_points(8 * latents.shape[2], rng)])
    return _minimise_costs(compute_draw_costs, candidates, region, rng, progress)


def _minimise_costs(
    compute_costs: Callable[[Array], Array],
    candidates: Array,
    region: SearchRegion,
    rng: np.random.Generator,
    progress: Progress,
) -> Array:
    """Return the best point for each column of `compute_costs` [point, draw], by mutating
    `candidates`. Every draw sees every candidate, which speeds them all.
    """
    best, best_costs = candidates[:1], np.array([np.inf])
    for _ in range(SEARCH_ROUNDS):
        progress.raise_if_cancelled()
        costs = compute_costs(candidates)
        best = np.where((costs.min(0) < best_costs)[:, None], candidates[costs.argmin(0)], best)
        best_costs = np.minimum(best_costs, costs.min(0))
        children, is_feasible = region.mutate_points(best.repeat(MUTATION_COUNT, 0), best, 3, rng)
        candidates = np.vstack([best[:1], children[is_feasible]])
    return best


def _blend_points(
    region: SearchRegion, points: Array, anchors: Array, rng: np.random.Generator
) -> Array:
    """Return the baseline, `anchors`, and points along the way from each to each of `points`."""
    fractions = np.array([0.25, 0.5, 0.75, 1])[:, None, None, None]
    blends = anchors[:, None] + fractions * (points - anchors[:, None])
    pool = region.legalise_points(np.vstack([anchors, blends.reshape(-1, points.shape[1])]), rng)
    return np.vstack([region.baseline, np.unique(pool, axis=0)])


def _compute_costs(
    surrogate: Surrogate, means: Array, beliefs: Beliefs, resolved: Array | None = None
) -> Array:
    """Return the cautious cost [point, draw] that advice minimises. Point 0 is the baseline.

    `means` are as [output, point, draw], and `resolved` directions no longer add to the variance.
    """

    def compute_variances(factors: Array) -> Array:
        known = 0 if resolved is None else ((factors @ resolved.mT) ** 2).sum(2)
        return ((factors**2).sum(2) - known).clip(0)

    change_variances = compute_variances(beliefs.factors - beliefs.factors[:, :1])
    std = np.sqrt(surrogate.objective_gains**2 @ change_variances)
    risk = surrogate.compute_risk(means, np.sqrt(compute_variances(beliefs.factors))[..., None])
    caution = min(surrogate.problem.risk_aversion, SAFETY_Z_SCORE)
    return surrogate.compute_objective(means) + caution * std[:, None] + VIOLATION_PENALTY * risk
