"""Evaluation of trained models on rows recorded after their training data."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.data.timeline import has_timestamps
from workbench.models.output_model import HeldOutPredictions
from workbench.models.trained import Models, argsort_by_time, extract_numeric_columns

#: A model is degraded if its latest error exceeds its validation error by this ratio.
DEGRADED_ERROR_RATIO = 1.5
#: An input is extrapolated when more than this fraction of its readings is outside the training
#: range: a few outliers do not count.
MAX_OUT_OF_RANGE_FRACTION = 0.02
#: The error trend has at most this many periods, each of at least this many readings.
MAX_PERIODS, MIN_PERIOD_ROWS = 60, 20
#: A reading is in range within this fraction of the range, which was stored in single precision.
RANGE_TOLERANCE = 1e-3


@dataclass(frozen=True)
class ErrorTrend:
    """Mean absolute errors: over the latest quarter of the readings, and in each period."""

    latest: float
    periods: Array


@dataclass(frozen=True)
class OutputEvaluation:
    """One output's errors on the new rows, with and without drift correction."""

    #: The MAE of the held-out predictions in training.
    expected_mae: float
    #: Measured less predicted, over the latest quarter.
    bias: float
    #: The middle row of each period.
    period_centres: Array
    uncorrected: ErrorTrend
    corrected: ErrorTrend

    @property
    def is_degraded(self) -> bool:
        return self.uncorrected.latest > DEGRADED_ERROR_RATIO * self.expected_mae

    @property
    def is_biased(self) -> bool:
        """Whether a one-sided offset accounts for most of the latest error."""
        return abs(self.bias) > self.uncorrected.latest / 2

    @property
    def needs_retraining(self) -> bool:
        """Whether the model is degraded even with drift correction."""
        return self.corrected.latest > DEGRADED_ERROR_RATIO * self.expected_mae


@dataclass(frozen=True)
class Evaluation:
    """Predictions of new rows, their errors, and the ranges of their inputs."""

    #: In the rows' own order: uncorrected, and corrected for drift at `delay` rows.
    predicted: pd.DataFrame
    corrected: pd.DataFrame
    delay: int
    #: The row indices in time order. `measured` and every `OutputEvaluation` are in that order.
    order: Array
    measured: dict[str, Array]
    #: For the outputs that the rows have readings of.
    outputs: dict[str, OutputEvaluation]
    #: For each used input: its minimum, its maximum, and the fraction outside the training range.
    input_min: Array
    input_max: Array
    out_of_range_fraction: Array
    #: Rows with no prediction, because an input is missing.
    incomplete_row_count: int
    #: The inputs that are often outside their training range.
    extrapolated_inputs: list[str]

    @property
    def index(self) -> pd.Index:
        timestamps = self.predicted.index
        return (
            timestamps[self.order] if has_timestamps(timestamps) else pd.RangeIndex(len(timestamps))
        )


def evaluate_models(
    models: Models,
    rows: pd.DataFrame,
    delay: int,
    lag_rows: Mapping[str, int],
    progress: Progress = SILENT,
) -> Evaluation:
    """Predict `rows`, with and without drift correction at `delay` rows, and compute errors.

    `lag_rows` is each analyser's lag, which the errors allow for, as in validation.
    """
    predicted = models.predict(rows, progress=progress.subprogress(0, 0.45))
    inputs = models.extract_inputs(rows, progress.subprogress(0.45, 0.5))
    corrected = models.correct_drift(rows, inputs, predicted, delay, progress.subprogress(0.5, 1))
    order, measured, outputs = argsort_by_time(rows.index), {}, {}
    for name in models.outputs:
        if name not in rows or not models.bias_correctors[name].noise:
            continue
        readings = pd.Series(extract_numeric_columns(rows, [name])[order, 0])
        readings = readings.shift(-lag_rows.get(name, 0))
        is_valid = readings.between(*models.bias_correctors[name].valid_range)
        measured[name] = readings.where(is_valid).to_numpy()
        residuals, corrected_residuals = (
            measured[name] - frame[name].to_numpy()[order] for frame in (predicted, corrected)
        )
        if np.isfinite(residuals).sum() >= MIN_PERIOD_ROWS:
            held_out = models.get_held_out(name)
            outputs[name] = _evaluate_output(held_out, residuals, corrected_residuals)
    tolerance = RANGE_TOLERANCE * (models.input_max - models.input_min)
    out_of_range = (inputs < models.input_min - tolerance) | (inputs > models.input_max + tolerance)
    fractions = out_of_range.sum(axis=0) / max(len(rows), 1)
    return Evaluation(
        predicted,
        corrected,
        delay,
        order,
        measured,
        outputs,
        input_min=np.fmin.reduce(inputs, initial=np.nan),
        input_max=np.fmax.reduce(inputs, initial=np.nan),
        out_of_range_fraction=fractions,
        incomplete_row_count=int(np.isnan(inputs).any(axis=1).sum()),
        extrapolated_inputs=list(
            compress(models.used_inputs, fractions > MAX_OUT_OF_RANGE_FRACTION)
        ),
    )


def _evaluate_output(
    held_out: HeldOutPredictions, residuals: Array, corrected_residuals: Array
) -> OutputEvaluation:
    valid_rows = np.flatnonzero(np.isfinite(residuals))
    periods = np.array_split(valid_rows, min(len(valid_rows) // MIN_PERIOD_ROWS, MAX_PERIODS))
    latest = np.concatenate(periods[-max(len(periods) // 4, 1) :])

    def compute_trend(errors: Array) -> ErrorTrend:
        return ErrorTrend(
            errors[latest].mean(), np.array([errors[rows].mean() for rows in periods])
        )

    return OutputEvaluation(
        expected_mae=float(np.abs(held_out.measured - held_out.predicted).mean()),
        bias=residuals[latest].mean(),
        period_centres=np.array([rows[len(rows) // 2] for rows in periods]),
        uncorrected=compute_trend(np.abs(residuals)),
        corrected=compute_trend(np.abs(corrected_residuals)),
    )
