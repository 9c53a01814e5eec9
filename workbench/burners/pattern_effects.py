"""Pattern effects on the heat rate, by Bayesian regression with a random-drift noise model."""

import numpy as np

from workbench.burners.block_averages import PatternBlocks
from workbench.burners.candidates import build_candidates, find_tried_masks, search_untried_patterns
from workbench.burners.readings import flag_changes
from workbench.burners.regressors import MAX_INDICATOR_MASKS, PatternRegressors, RegressorScaling
from workbench.burners.wall import BurnerWall, Pattern
from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.mapreduce import limit_blas_threads, split_rows
from workbench.core.progress import Progress
from workbench.core.records import Array, Record
from workbench.stats.least_squares import compute_residuals

#: The effects are used only if their calibration slope on the test data exceeds this many standard
#: errors, estimated from at least this many pattern changes.
SIGNIFICANCE_Z_THRESHOLD, MIN_TEST_SWITCHES = 3.0, 5
#: Empirical-Bayes iterations in each round. The drift model is refitted after each round.
ITERATIONS = (6, 6, 10)


class PatternEffects(Record):
    """The fitted effect of burner patterns on the heat rate, and its held-out calibration."""

    scaling: RegressorScaling
    #: Of the pattern regressors. Their covariance is `covariance_factor.T @ covariance_factor`.
    coefficients: Array
    covariance_factor: Array
    #: The slope of observed on predicted effects in the test data.
    calibration_slope: float
    slope_standard_error: float
    #: Each fuel's tried bitmasks.
    tried_masks: list[list[int]]
    #: The patterns that may be advised, and their weights as [pattern, driver].
    candidates: Array
    weights: Array

    @property
    def is_tested(self) -> bool:
        """Whether the test data had enough pattern changes to estimate the calibration slope."""
        return bool(np.isfinite(self.slope_standard_error))

    @property
    def shrinkage_factor(self) -> float:
        """Multiplies every predicted effect: 0 unless the calibration slope is significant."""
        threshold = SIGNIFICANCE_Z_THRESHOLD * self.slope_standard_error
        return min(self.calibration_slope, 1.0) if self.calibration_slope > threshold else 0.0

    def find_untried_fuels(self, present: Pattern, pattern: Pattern) -> list[int]:
        """Return the indices of the fuels that `pattern` moves from `present` to a new mask."""
        return [
            fuel
            for fuel, mask in enumerate(pattern)
            if mask not in (0, present[fuel], *self.tried_masks[fuel])
        ]


def compute_driver_weights(
    regressors: PatternRegressors, coefficients: Array, patterns: Array
) -> Array:
    """Return [pattern, driver] weights, whose product with the drivers is each pattern's effect.

    `coefficients` are those of `regressors`, and `patterns` is [pattern, fuel].
    """
    by_driver = (
        coefficients[:, None]
        * np.eye(regressors.driver_indices.max() + 1)[regressors.driver_indices]
    )
    blocks = split_rows(len(patterns), 2000)
    return np.vstack(
        [regressors.build_pattern_features(patterns[rows]) @ by_driver for rows in blocks]
    )


def fit_pattern_effects(
    training: PatternBlocks,
    test: PatternBlocks,
    wall: BurnerWall,
    include_untried: bool,
    progress: Progress,
) -> PatternEffects:
    """Fit the effects on the `training` blocks, and calibrate them on the `test` blocks.

    Alternates empirical-Bayes generalised least squares with refitting the drift model. With
    `include_untried`, the candidates include patterns one valve from a tried one.
    """
    with IMPORT_LOCK:
        from workbench.stats.correlated_noise import DriftNoise
        from workbench.stats.empirical_bayes import fit_empirical_bayes

    readings, conditions = training.readings, training.readings.conditions
    tried_masks = [find_tried_masks(masks) for masks in readings.patterns.T]
    std = conditions.std(axis=0)
    scaling = RegressorScaling(
        mean=conditions.mean(axis=0),
        std=np.where(std > 1e-9 * np.abs(conditions).max(axis=0), std, np.inf),
        indicator_masks=[masks[:MAX_INDICATOR_MASKS] for masks in tried_masks],
    )
    regressors = PatternRegressors(wall, scaling)
    target_mean = training.heat_rate.mean()
    target_std = training.heat_rate.std() or 1
    block_minutes = np.median(np.diff(training.start_minutes))

    def build_regression(blocks: PatternBlocks) -> tuple[Array, Array, DriftNoise]:
        pattern_design = regressors.build_design(blocks.readings, blocks.readings.patterns)
        time_steps = (
            np.diff(blocks.start_minutes, prepend=blocks.start_minutes[0] - block_minutes)
            / block_minutes
        )
        return (
            np.hstack([pattern_design, regressors.build_background(blocks.readings)[0]]),
            (blocks.heat_rate - target_mean) / target_std,
            DriftNoise(time_steps.clip(0.01), np.median(training.row_counts) / blocks.row_counts),
        )

    pattern_terms = slice(len(regressors.families))
    families = np.concatenate([regressors.families, regressors.build_background(readings[:1])[1]])
    prior = np.where(families == "level", 1.0, 0.01)
    design, target, drift = build_regression(training)
    with limit_blas_threads():
        for iteration_count, subprogress in progress.subprogress(0, 0.6).track_items(ITERATIONS):
            fit = fit_empirical_bayes(
                drift.whiten(design),
                drift.whiten(target[:, None])[:, 0],
                families,
                prior,
                iteration_count,
                subprogress,
            )
            prior, residual = fit.prior_variances, target - design @ fit.mean
            drift = drift.fit_parameters(residual[:, None])
        design, target, test_drift = build_regression(test)
        effect = design[:, pattern_terms] @ fit.mean[pattern_terms]
        background = design @ fit.mean - effect
        columns = np.column_stack([effect, background, np.ones(len(background)), target])
        whitened = DriftNoise(
            test_drift.time_steps, test_drift.white_variances, drift.log_parameters
        ).whiten(columns)
        calibration_slope, standard_error = _estimate_calibration_slope(
            whitened, flag_changes(test.readings.patterns)
        )
        untried = (
            search_untried_patterns(
                regressors,
                fit.mean[pattern_terms],
                readings,
                tried_masks,
                progress.subprogress(0.6, 0.9),
            )
            if include_untried
            else []
        )
        candidates = build_candidates(tried_masks, readings.patterns, untried)
        return PatternEffects(
            scaling=scaling,
            coefficients=target_std * fit.mean[pattern_terms],
            covariance_factor=(target_std * fit.covariance_factor[:, pattern_terms]).astype(
                np.float32
            ),
            calibration_slope=calibration_slope,
            slope_standard_error=standard_error,
            tried_masks=tried_masks,
            candidates=candidates,
            weights=compute_driver_weights(
                regressors, target_std * fit.mean[pattern_terms], candidates
            ).astype(np.float32),
        )


def _estimate_calibration_slope(whitened: Array, switched: Array) -> tuple[float, float]:
    """Regress the last column of `whitened` on the first, adjusting for the other columns.

    Returns the slope and its cluster-robust standard error. Each `switched` row starts a cluster.
    """
    effect, target = compute_residuals(whitened[:, 1:-1], whitened[:, [0, -1]]).T
    if switched.sum() < MIN_TEST_SWITCHES or effect @ effect < 1e-12:
        return 0.0, np.inf
    slope = effect @ target / (effect @ effect)
    cluster_scores = np.bincount(np.cumsum(switched), effect * (target - slope * effect))
    ordinary_error = np.std(target - slope * effect) / np.linalg.norm(effect)
    return slope, max(np.linalg.norm(cluster_scores) / (effect @ effect), ordinary_error)
