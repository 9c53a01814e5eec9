"""Each set-point's schedule on the conditions, and the distribution of its bias about that."""

import numpy as np

from workbench.core.mapreduce import split_rows
from workbench.core.progress import Progress
from workbench.core.records import Array, Record
from workbench.data.equipment import find_min_running_value
from workbench.stats.least_squares import solve_normal_equations

#: Fourier terms at these frequencies, per standard deviation, make a smooth curve.
FREQUENCIES = np.array([0.7, 1.4, 2.2, 3.2])
CURVE_TERM_COUNT = 1 + 2 * len(FREQUENCIES)
#: A condition joins a schedule if it explains this fraction of the remaining variance, and more
#: than this many samples' worth for each of its terms.
MIN_SCHEDULE_GAIN, MIN_GAIN_SAMPLES = 0.12, 8
#: Only this many conditions, the most correlated, are tried in each set-point's schedule.
MAX_CANDIDATE_CONDITIONS = 8
#: A set-point whose bias is under this fraction of its standard deviation is untested.
MIN_BIAS_FRACTION = 0.04
#: Set-points moved only together if the others leave this fraction of one's variance unexplained.
MAX_COLLINEAR_RESIDUAL = 0.05
#: The bias's recorded range leaves out this fraction of rows at each end.
RANGE_QUANTILE = 0.002
#: More rows than this do not change a schedule.
MAX_SCHEDULE_ROWS = 30_000


class SetpointSchedule(Record):
    """Inputs are always the conditions, then the set-points."""

    #: The mean, standard deviation and range of every input.
    mean: Array
    scale: Array
    input_min: Array
    input_max: Array
    #: Each set-point's scheduled value, as [curve term of the conditions, set-point].
    coefficients: Array
    #: The unit of each set-point's coordinate.
    bias_scale: Array
    #: Each set-point's standard deviation about its schedule; 0 if it is untested.
    residual_std: Array
    #: The recorded range of each set-point about its schedule.
    residual_low: Array
    residual_high: Array
    #: Its lowest running value if it is sometimes shut off, like a mill; otherwise NaN.
    min_running_value: Array
    #: Each row is a linear combination of set-points that stayed within its tolerance.
    constraint_matrix: Array
    constraint_tolerance: Array
    #: Indices of the set-points that left their schedule only by creeping, as a loop moves them.
    creeping_setpoints: tuple[int, ...] = ()

    @property
    def condition_count(self) -> int:
        return len(self.mean) - len(self.residual_std)

    @property
    def dependency_mask(self) -> Array:
        """Whether a condition (row) is in a set-point's (column) schedule."""
        shape = (self.condition_count, CURVE_TERM_COUNT, len(self.residual_std))
        return np.any(self.coefficients[1:].reshape(shape), 1)

    def standardise(self, x: Array, columns: Array | slice = slice(None)) -> Array:
        """Return z-scores of the `columns` of `x`, with conditions clipped near their range."""
        is_condition = np.arange(len(self.scale)) < self.condition_count
        margin = np.where(is_condition, 0.5 * self.scale, np.inf)
        low, high = (self.input_min - margin)[columns], (self.input_max + margin)[columns]
        return (x[..., columns].clip(low, high) - self.mean[columns]) / self.scale[columns]

    def predict_setpoints(self, x: Array) -> Array:
        """Return the scheduled set-points at the conditions in `x` [row, input]."""
        # Few conditions drive any set-point, and the curves of hundreds would not fit in memory.
        is_driver = self.dependency_mask.any(1)
        coefficients = self.coefficients[np.append(True, is_driver.repeat(CURVE_TERM_COUNT))]
        scheduled = np.empty((len(x), len(self.residual_std)))
        for rows in split_rows(len(x), 4096):
            drivers = self.standardise(x[rows], np.flatnonzero(is_driver))
            scheduled[rows] = _build_curves(drivers) @ coefficients
        return scheduled

    def to_coordinates(self, x: Array) -> Array:
        """Return the standardised conditions of `x`, then each set-point's scaled bias."""
        bias = x[:, self.condition_count :] - self.predict_setpoints(x)
        return np.hstack([self.standardise(x, slice(self.condition_count)), bias / self.bias_scale])

    def compute_extrapolation(self, coordinates: Array) -> Array:
        """Return the signed distance of `coordinates` beyond the tested range of each set-point."""
        tested_range = [self.residual_low, self.residual_high] / self.bias_scale
        bias, excess = coordinates[:, self.condition_count :], np.zeros(coordinates.shape)
        excess[:, self.condition_count :] = bias - bias.clip(
            *tested_range * (self.residual_std > 0)
        )
        return excess

    def get_driving_conditions(self, setpoint: int) -> list[int]:
        """Return the indices of the conditions in the schedule of the set-point at that index."""
        return np.flatnonzero(self.dependency_mask[:, setpoint]).tolist()

    def mark_creeping(self, is_creeping: Array) -> SetpointSchedule:
        """Return a copy in which the set-points in the mask `is_creeping` are untested."""
        creeping = np.flatnonzero(is_creeping & (self.residual_std > 0)).tolist()
        residual_std = self.residual_std * ~is_creeping
        return self.model_copy(
            update={"residual_std": residual_std, "creeping_setpoints": tuple(creeping)}
        )


def fit_schedule(
    history: Array, condition_count: int, is_time_series: bool, progress: Progress
) -> SetpointSchedule:
    """Fit the schedules, and the biases' ranges, to `history` [row, input]."""
    lowest, highest = history.min(0), history.max(0)
    history = history[:: len(history) // MAX_SCHEDULE_ROWS + 1]
    mean, std = history.mean(0), history.std(0) * (np.ptp(history, axis=0) > 0)
    # An input that never moved is scaled by a tenth of its value.
    scale = np.where(std > 0, std, np.where(highest > lowest, highest - lowest, np.abs(mean) / 10))
    scale[scale == 0] = 1
    conditions, setpoints = np.hsplit((history - mean) / scale, [condition_count])
    # Slow tags agree by chance, but their changes do not.
    lag = (len(history) // 400 + 1) * is_time_series
    coefficients = _select_curves(conditions, setpoints, lag, progress) * scale[condition_count:]
    coefficients[0] += mean[condition_count:]
    zeros = np.zeros(setpoints.shape[1])
    schedule = SetpointSchedule(
        mean=mean,
        scale=scale,
        input_min=lowest,
        input_max=highest,
        coefficients=coefficients,
        bias_scale=zeros,
        residual_std=zeros,
        residual_low=zeros,
        residual_high=zeros,
        min_running_value=np.array(list(map(find_min_running_value, history.T[condition_count:]))),
        constraint_matrix=zeros,
        constraint_tolerance=zeros,
    )
    bias = history[:, condition_count:] - schedule.predict_setpoints(history)
    residual_std = bias.std(0) * (bias.std(0) >= MIN_BIAS_FRACTION * scale[condition_count:])
    low, high = np.quantile(bias, [RANGE_QUANTILE, 1 - RANGE_QUANTILE], axis=0)
    constraints = _find_collinear_sums(bias, residual_std, lag)
    return schedule.model_copy(
        update={
            "bias_scale": np.where(residual_std, residual_std, scale[condition_count:]),
            "residual_std": residual_std,
            "residual_low": low,
            "residual_high": high,
            "constraint_matrix": constraints,
            "constraint_tolerance": 2 * (bias @ constraints.T).std(0),
        }
    )


def _build_curves(conditions: Array) -> Array:
    """Return a constant column, then each condition's value and its Fourier terms."""
    angles = conditions[:, :, None] * FREQUENCIES
    each = np.concatenate([conditions[:, :, None], np.sin(angles), np.cos(angles)], axis=2)
    return np.hstack([np.ones((len(conditions), 1)), each.reshape(len(conditions), -1)])


def _compute_changes(rows: Array, lag: int) -> Array:
    """Return the changes of `rows` over `lag` rows, or from their mean if `lag` is 0."""
    return rows[lag:] - rows[:-lag] if lag else rows - rows.mean(0)


def _select_curves(conditions: Array, setpoints: Array, lag: int, progress: Progress) -> Array:
    """Return `coefficients` by forward selection: of straight lines first, and then of curves."""
    coefficients = np.zeros((1 + conditions.shape[1] * CURVE_TERM_COUNT, setpoints.shape[1]))
    condition_changes, changes = _compute_changes(conditions, lag), _compute_changes(setpoints, lag)
    correlation = np.abs(changes.T @ condition_changes) / (condition_changes.std(0) + 1e-12)
    ranking = np.argsort(-correlation, axis=1)[:, :MAX_CANDIDATE_CONDITIONS]
    candidates = np.unique(ranking)
    curves = _build_curves(conditions[:, candidates])[:, 1:]
    regression = _SubsetRegression(_compute_changes(curves, lag), changes)
    columns = np.arange(curves.shape[1]).reshape(-1, CURVE_TERM_COUNT)
    rows = 1 + (candidates[:, None] * CURVE_TERM_COUNT + np.arange(CURVE_TERM_COUNT)).ravel()
    curve_means = curves.mean(0)
    for index, ranked in enumerate(np.searchsorted(candidates, ranking)):
        progress.raise_if_cancelled()
        selected = np.zeros(0, int)
        for width in (1, CURVE_TERM_COUNT) if len(ranked) else ():
            min_gain = max(MIN_SCHEDULE_GAIN, MIN_GAIN_SAMPLES * width / len(changes))
            while (error := regression.fit(selected, index)[1]) > 1e-4 * regression.totals[index]:
                trials = [np.union1d(selected, block) for block in columns[ranked, :width]]
                errors = [regression.fit(trial, index)[1] for trial in trials]
                if min(errors) >= (1 - min_gain) * error:
                    break
                selected = trials[np.argmin(errors)]
        slopes = regression.fit(selected, index)[0]
        coefficients[rows[selected], index] = slopes
        coefficients[0, index] = -curve_means[selected] @ slopes
    return coefficients


def _find_collinear_sums(bias: Array, residual_std: Array, lag: int) -> Array:
    """Return the linear combinations of `bias` [row, set-point] that hardly varied, as rows."""
    moving = np.flatnonzero(residual_std)
    standard = _compute_changes(bias[:, moving], 0) / bias[:, moving].std(0)
    regression, changes = _SubsetRegression(standard, standard), _compute_changes(standard, lag)
    constraints, free = [], np.zeros(0, int)
    for index in range(len(moving)):
        partners = free[np.abs(regression.fit(free, index)[0]) > 0.15]
        weights, error = regression.fit(partners, index)
        change_error = np.var(changes[:, index] - changes[:, partners] @ weights)
        if max(error, change_error / changes[:, index].var() / 5) > MAX_COLLINEAR_RESIDUAL:
            free = np.append(free, index)
            continue
        members = moving[[*partners, index]]
        constraints.append(np.zeros(len(residual_std)))
        constraints[-1][members] = np.append(-weights, 1) / bias[:, members].std(0)
    return np.reshape(constraints, (-1, len(residual_std)))


class _SubsetRegression:
    """Least squares of any one target on any few columns, from one pass over the rows."""

    def __init__(self, columns: Array, targets: Array) -> None:
        self._gram = columns.T @ columns / len(columns)
        self._moments = columns.T @ targets / len(columns)
        self.totals = (targets**2).mean(0)

    def fit(self, columns: Array, target: int) -> tuple[Array, float]:
        """Return the coefficients of `columns` for `target`, and the mean squared residual."""
        moments = self._moments[columns, target]
        coefficients = solve_normal_equations(self._gram[np.ix_(columns, columns)], moments, 1e-6)
        return coefficients, self.totals[target] - coefficients @ moments
