"""The expected saving from other patterns. For both methods it comes from the pattern effects."""

import math

import numpy as np

from workbench.burners.boiler import Boiler
from workbench.burners.guidance import BurnerAdvice
from workbench.burners.pattern_effects import PatternEffects
from workbench.burners.readings import BoilerReadings, flag_changes
from workbench.burners.regressors import PatternRegressors
from workbench.burners.training import BurnerModels
from workbench.burners.wall import BurnerWall
from workbench.core.mapreduce import split_rows
from workbench.core.records import Array, Record
from workbench.effects import INTERVAL_Z_SCORE

#: Standard deviation of the model's misspecification, as a fraction of the reduction. Selecting the
#: best patterns also selects for that error.
RELATIVE_MODEL_ERROR = 0.08


class Saving(Record):
    """The result of following the guidance over the test period. Means are weighted by output."""

    heat_rate: float
    #: The expected heat-rate reduction, and its 90 % interval.
    reduction: float
    reduction_low: float
    reduction_high: float
    #: In MW.
    output: float
    #: Each fuel's fraction of the heat input.
    heat_fractions: dict[str, float]
    heat_per_kwh: float
    days: float
    switch_count: int
    operator_switch_count: int

    @property
    def is_gain(self) -> bool:
        """Whether following the guidance is recommended. Insignificant effects reduce nothing."""
        return self.reduction > 0


def estimate_reduction(
    effects: PatternEffects, wall: BurnerWall, readings: BoilerReadings, patterns: Array
) -> tuple[float, float, float]:
    """Return the mean heat-rate reduction, and its 90 % interval, if `patterns` were run.

    `patterns` is [row, fuel], and replaces the patterns of `readings`. Rows are weighted by output.
    """
    if not effects.shrinkage_factor or not len(patterns):
        return 0.0, 0.0, 0.0
    regressors = PatternRegressors(wall, effects.scaling)
    weights = readings.output / readings.output.sum()
    design_difference = np.zeros(len(effects.coefficients))
    for rows in split_rows(len(patterns), 4000):
        block = readings[rows]
        design_difference += weights[rows] @ (
            regressors.build_design(block, block.patterns)
            - regressors.build_design(block, patterns[rows])
        )
    reduction = effects.shrinkage_factor * float(design_difference @ effects.coefficients)
    standard_errors = [
        float(np.linalg.norm(effects.covariance_factor @ design_difference)),
        effects.slope_standard_error * reduction,
        RELATIVE_MODEL_ERROR * reduction,
    ]
    half_width = INTERVAL_Z_SCORE * math.hypot(*standard_errors)
    return reduction, reduction - half_width, reduction + half_width


def estimate_saving(closed_loop: BurnerAdvice, models: BurnerModels, boiler: Boiler) -> Saving:
    """Return the saving of the `closed_loop` advice against the recorded patterns."""
    samples = closed_loop.samples
    is_valid = ~samples.is_invalid
    readings, patterns = samples.readings[is_valid], closed_loop.patterns[is_valid]
    reduction, low, high = estimate_reduction(
        models.effects, BurnerWall(boiler), readings, patterns
    )
    # While the unit runs on a bad reading there is no advice, and so no gain.
    availability = is_valid.sum() / max((~samples.is_unit_off).sum(), 1)
    heat = (readings.flows * readings.calorific_values).sum(axis=0)
    return Saving(
        heat_rate=sum(models.performance.components),
        reduction=reduction * availability,
        reduction_low=low * availability,
        reduction_high=high * availability,
        output=readings.output.sum() / max(is_valid.sum(), 1),
        heat_fractions={
            fuel.name: fuel_heat / (heat.sum() or 1)
            for fuel, fuel_heat in zip(boiler.fuels, heat, strict=True)
        },
        heat_per_kwh=boiler.heat_per_kwh,
        days=np.ptp(samples.minutes) / 1440,
        switch_count=flag_changes(patterns).sum(),
        operator_switch_count=flag_changes(readings.patterns).sum(),
    )
