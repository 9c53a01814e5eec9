"""One output's prior and likelihood in a campaign, as a hierarchical regression."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag

from workbench.core.records import Array
from workbench.data.quantities.groups import INTERMITTENT_EMISSIONS
from workbench.data.tags import Tag
from workbench.effects.campaign.basis import (
    Basis,
    InputPrior,
    build_level_terms,
    hold_coordinates,
)
from workbench.effects.priors import CO_SLOPE
from workbench.effects.response import Link, Response
from workbench.effects.terms import Terms
from workbench.stats.hierarchical_regression import HierarchicalRegression

#: A typical set-point's effect over a full move, as a fraction of the output.
RELATIVE_AMPLITUDES = {
    "nitrogen oxides": 0.035,
    "carbon monoxide": 0.17,
    "opacity": 0.1,
    "dust": 0.1,
    "unburnt carbon": 0.07,
    "efficiency": 0.0011,
    "heat rate": 0.0013,
    "heat loss": 0.012,
}
DEFAULT_RELATIVE_AMPLITUDE = 0.03
#: The expected change per point of O2, as a fraction of the output.
OXYGEN_SLOPES = {
    "carbon monoxide": -CO_SLOPE,
    "nitrogen oxides": 0.08,
    "unburnt carbon": -0.15,
    "efficiency": -0.0025,
    "heat rate": 0.0025,
    "heat loss": 0.025,
}
#: Prior stds, relative to that effect: of the level, one test's noise, upsets, and drift per test.
LEVEL_SIZE, NOISE_SIZE, UPSET_SIZE, DRIFT_SIZE = 100.0, 0.18, 0.12, 0.06
#: The prior std of the logarithm of each of the last three.
NOISE_LOG_STD = 0.9
#: Upsets decay over this many tests.
UPSET_TESTS = 2.0
#: The logarithm of CO is nearly linear, so its other terms are this much smaller.
CO_NONLINEARITY = 0.55
#: CO is on a plateau, which hides the knee, as its fall per point of O2 drops between these,
#: or its level drops between these fractions of its limit.
PLATEAU_SLOPES, PLATEAU_LEVELS = (0.9, 0.4), (0.18, 0.1)
#: On a plateau: the expected slope below the lowest O2 run, and the std of the change in slope per
#: full move of another set-point.
PLATEAU_KNEE_SLOPE, PLATEAU_INTERACTION = 3.0, 0.6
#: The log prior odds of a logarithmic link, for a positive output.
LOG_LINK_ODDS = 1.0
#: The log prior odds that the plant has changed since its history.
CHANGE_ODDS = -2.0


@dataclass(frozen=True)
class CampaignDesign:
    """What all outputs' fits share."""

    #: As [test, coordinate], and each test's time, in tests.
    coordinates: Array
    times: Array
    prior: InputPrior
    #: For an O2 coordinate, its size in points of O2, shared among them; otherwise 0.
    oxygen_units: Array
    #: The lowest value of each coordinate that has been run.
    lowest: Array
    #: The coordinates of a sample of the history; no rows if there is none.
    recorded: Array


@dataclass(frozen=True)
class OutputModel:
    """The regression's columns are a basis, the level, the history's draws, drift, and noise.

    It is of the link less its prior mean, in units of `amplitude`.
    """

    design: CampaignDesign
    readings: Array
    tag: Tag
    history: Response | None
    link: Link
    square_means: Array | float = 0.0
    #: From 0 where CO responds to O2, to 1 where it is flat.
    plateau: float = 0.0

    @property
    def is_intermittent(self) -> bool:
        return self.tag.quantity in INTERMITTENT_EMISSIONS

    @property
    def oxygen_units(self) -> Array:
        return self.design.oxygen_units * (self.tag.quantity == "carbon monoxide")

    @cached_property
    def is_read(self) -> Array:
        return np.isfinite(self.readings)

    @cached_property
    def values(self) -> Array:
        return self.readings[self.is_read]

    @cached_property
    def y(self) -> Array:
        return self.link.transform(self.values)

    @cached_property
    def coordinates(self) -> Array:
        return self.design.coordinates[self.is_read]

    @cached_property
    def level(self) -> float:
        """A typical reading; arbitrary if there is none."""
        if self.history:
            return float(self.link.inverse_transform(np.median(self.history.scatter[0])))
        return float(np.median(self.values)) if len(self.values) else abs(self.tag.max or 4) / 4

    @cached_property
    def magnitude(self) -> float:
        """The link's change per fractional change of the output, at a typical reading."""
        if (self.link.log_offset or 0) > 0:
            return 1.0
        return (abs(self.level) or 1) / float(self.link.compute_gain(np.array(self.level)))

    @cached_property
    def amplitude(self) -> float:
        """The geometric mean of what the quantity, the history and the tests' spread suggest."""
        prior, magnitude = self.design.prior, self.magnitude
        typical = RELATIVE_AMPLITUDES.get(self.tag.quantity or "")
        estimates: list[float] = [typical * magnitude] if typical else []
        is_shown = prior.is_known & prior.is_setpoint
        if self.history and self.history.is_significant and is_shown.any():
            slopes = self.history.sensitivity / prior.gains / prior.sizes
            estimates.append(np.sqrt(np.mean(slopes[is_shown] ** 2)))
        if len(self.y) > 3 and np.ptp(self.y):
            variance = (self.coordinates * prior.gains * prior.sizes).var(0).sum()
            estimates.append(self.y.std() / np.sqrt(variance + NOISE_SIZE**2))
        estimates = [each for each in estimates if each > 0]
        return float(np.exp(np.log(estimates or [DEFAULT_RELATIVE_AMPLITUDE * magnitude]).mean()))

    @property
    def log_weight(self) -> float:
        """The log prior odds of this model, plus the log Jacobian to the output's unit."""
        jacobian = -np.log(self.amplitude * self.link.compute_gain(self.values)).sum()
        odds = CHANGE_ODDS * self.design.prior.is_contradicted
        return jacobian + odds + LOG_LINK_ODDS * (self.link.log_offset is not None)

    @cached_property
    def inherited(self) -> tuple[Terms, Array, Array]:
        """The history's terms, mean and covariance factor, less its untested set-points' terms."""
        prior = self.design.prior
        if not self.history:
            level = self.link.transform(np.array([self.level]))
            return build_level_terms(len(prior.gains)), level, np.zeros((1, 0))
        terms, is_kept = hold_coordinates(self.history.terms, prior.is_setpoint & ~prior.is_known)
        factor = self.history.draws[is_kept] / np.sqrt(self.history.draws.shape[1])
        # The history's level is known whatever terms are left out.
        mean, term_means = self.history.mean[is_kept], terms(self.design.recorded).mean(1)
        mean[0] += (
            self.history.mean @ self.history.terms(self.design.recorded).mean(1) - term_means @ mean
        )
        factor[0] -= term_means @ factor
        return terms, mean, factor

    def compute_term_offsets(self, basis: Basis) -> Array:
        """Return the means of the terms of `basis` over the history, whose level they must keep."""
        if not self.history:
            return np.zeros(len(basis.stds))
        return basis.terms(self.design.recorded).mean(1)

    def evaluate_basis(self, basis: Basis) -> Array:
        """Return the centred, scaled terms of `basis`, as [test, term]."""
        return (
            basis.terms(self.coordinates).T - self.compute_term_offsets(basis)
        ) * basis.terms.sizes

    @cached_property
    def noise_columns(self) -> list[Array]:
        """Drift as a random walk back from the last test, upsets, and white noise."""
        times = self.design.times[self.is_read]
        steps = np.diff(times, append=self.design.times[-1:] if len(times) else [])
        drift = np.triu(np.ones((len(times), len(times)))) * np.sqrt(steps)
        upsets = np.linalg.cholesky(np.exp(-np.abs(times[:, None] - times) / UPSET_TESTS))
        columns = [DRIFT_SIZE * drift, UPSET_SIZE * upsets, NOISE_SIZE * np.eye(len(times))]
        if self.link.log_offset is not None:  # An analyser's own noise counts more at low levels.
            gains = self.link.compute_gain(np.append(self.values, self.level))
            columns.append(np.diag(NOISE_SIZE * gains[-1] / gains[:-1].clip(gains[-1] / 20)))
        return columns

    def get_prior_means(self, basis: Basis, with_squares: bool = True) -> Array:
        """Return the prior mean of the coefficients of `basis`, in units of `amplitude`."""
        prior, means = self.design.prior, np.zeros(len(basis.stds))
        count = len(prior.gains)
        slope = OXYGEN_SLOPES.get(self.tag.quantity or "", 0) * self.magnitude
        slopes = slope * self.design.oxygen_units * ~prior.is_known
        means[:count] = slopes / prior.gains / self.amplitude
        means[count : 2 * count] = self.square_means * with_squares
        return means

    def compute_prior_fit(self, basis: Basis, with_squares: bool = True) -> Array:
        """Return the part of each reading's prior mean that comes from `basis`."""
        return self.evaluate_basis(basis) @ self.get_prior_means(basis, with_squares)

    def build_regression(self, basis: Basis) -> HierarchicalRegression:
        terms, mean, factor = self.inherited
        inherited, count = terms(self.coordinates).T / self.amplitude, len(self.y)
        columns = [
            self.evaluate_basis(basis),
            np.ones((count, 1)),
            inherited @ factor,
            *self.noise_columns,
        ]
        design = np.hstack(columns)
        stds = np.ones(design.shape[1])
        stds[: len(basis.stds) + 1] = [*basis.stds, LEVEL_SIZE if count else 0]
        for index in np.flatnonzero(self.oxygen_units * ~self.design.prior.is_known):
            physical = 0.6 * CO_SLOPE * self.oxygen_units[index] / self.design.prior.gains[index]
            stds[index] = physical * self.magnitude / self.amplitude
        own_stds, own_loadings = stds[: len(basis.stds)], basis.loadings.copy()
        if self.is_intermittent:
            is_linear = np.isin(basis.families, ("slopes", "conditions", "ridge"))
            own_stds[~is_linear & ~basis.involves[:, self.oxygen_units > 0].any(1)] *= (
                CO_NONLINEARITY
            )
        if self.plateau:  # Flat readings must not shrink what a damper may do nearer the knee.
            prior = self.design.prior
            full_moves = basis.involves @ (self.oxygen_units * ~prior.is_known / prior.gains)
            is_pair = (basis.families == "pairs") & (full_moves > 0)
            physical = self.plateau * PLATEAU_INTERACTION * full_moves[is_pair] / self.amplitude
            own_stds[is_pair] = np.maximum(own_stds[is_pair], physical)
            own_loadings[is_pair] *= 1 - self.plateau
        loadings = block_diag(
            own_loadings,
            np.zeros((1 + factor.shape[1], 0)),
            *[np.full((count, 1), NOISE_LOG_STD)] * len(self.noise_columns),
        )
        y = self.y / self.amplitude - inherited @ mean - self.compute_prior_fit(basis)
        return HierarchicalRegression(design, y, stds, loadings)

    def compute_slopes(self, basis: Basis, coefficients: Array) -> Array:
        """Return the link's change per full move of each coordinate, about the centre."""
        moves = np.diag(0.5 / self.design.prior.gains)
        return np.subtract(
            *np.split(self._predict(basis, coefficients, np.vstack([moves, -moves])), 2)
        )

    def estimate_plateau(self, basis: Basis) -> float:
        """Return `plateau`, from the fall in CO over half a point of O2 above the centre.

        Tests at lower O2 are left out: a knee that has begun steepens further.
        """
        if not self.oxygen_units.any():
            return 0.0
        rows = np.outer([0, 0.5], self.oxygen_units / (self.oxygen_units @ self.oxygen_units))
        is_above = self.design.coordinates @ self.oxygen_units > -0.1
        model = replace(self, readings=np.where(is_above, self.readings, np.nan))
        ends = model._predict(basis, model.build_regression(basis).mode.mean, rows)
        slope = 2 * (ends[0] - ends[1]) / model.magnitude
        limit_fraction = model.level / self.tag.max if self.tag.max else 1
        return max(
            float(np.interp(-value, np.negative(ends), [0, 1]))
            for value, ends in ((slope, PLATEAU_SLOPES), (limit_fraction, PLATEAU_LEVELS))
        )

    def _predict(self, basis: Basis, coefficients: Array, rows: Array) -> Array:
        """Return the link at the coordinates `rows`, less the learnt level."""
        terms, mean, factor = self.inherited
        own, inherited = np.split(coefficients, [len(basis.stds) + 1])
        own = (own[:-1] + self.get_prior_means(basis)) * basis.terms.sizes * self.amplitude
        mean = mean + factor @ inherited[: factor.shape[1]]
        return own @ basis.terms(rows) + mean @ terms(rows)
