"""What the tests have shown: effects, interactions, fit, drift, progress and confirmation."""

from itertools import combinations

import numpy as np

from workbench.core.mapreduce import limit_blas_threads
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array, Record
from workbench.data.tags import Tags
from workbench.effects import INTERVAL_Z_SCORE, Effects
from workbench.effects.campaign import CampaignFit
from workbench.effects.campaign.coverage import DRIFT_HORIZON_TESTS, flag_same_load
from workbench.effects.response import Response
from workbench.experiments.baseline import flag_baselines, flag_same_setpoints
from workbench.experiments.log import CampaignLog
from workbench.experiments.sweep import list_sweep_curves
from workbench.optimise.operating_point import OperatingPoint

CURVE_POINT_COUNT = 21
#: Interactions are sought among this many of the most influential set-points, and this many kept.
MAX_INTERACTING, MAX_INTERACTIONS = 12, 10
#: A reading is surprising this many standard deviations from what the other tests predict.
SURPRISE_Z_THRESHOLD = 3.5


class Estimate(Record):
    """A value with its 90 % interval."""

    value: float
    low: float
    high: float

    @property
    def is_significant(self) -> bool:
        return self.low > 0 or self.high < 0


class MainEffect(Record):
    """One set-point's effect on one output at the operating point, over its tested range."""

    setpoint: str
    #: From the lowest tested value to the highest; and that change per unit of the set-point.
    change: Estimate
    slope: Estimate
    #: The set-point's values; and rows of the change from the operating point, with its interval.
    values: Array
    curve: Array


class Interaction(Record):
    """The change in one set-point's main effect, from the other's lowest value to its highest."""

    setpoints: tuple[str, str]
    change: Estimate


class OutputAnalysis(Record):
    """Arrays are by used test, and NaN where it has no reading. Values are in the output's unit."""

    name: str
    #: Both by decreasing size.
    main_effects: tuple[MainEffect, ...]
    interactions: tuple[Interaction, ...]
    measured: Array
    #: Rows are an estimate and its 90 % interval: of each test from all the others, and of the
    #: drift since the first test.
    predicted: Array
    drift: Array
    #: Each reading less the model's baseline at the same conditions and time.
    change: Array
    #: The standard deviation of one test's reading.
    noise_std: float
    #: The numbers of the tests whose readings the others cannot explain, as after a typing error.
    surprising_tests: tuple[int, ...]


class Confirmation(Record):
    """Repeated tests of one set of advised set-points, against the baselines around them."""

    numbers: tuple[int, ...]
    values: dict[str, float]
    #: By output: the change as measured, with no model of the set-points; and as the model has it.
    measured: dict[str, Estimate]
    predicted: dict[str, Estimate]


class SweepResult(Record):
    """The O2 sweep at one load, by falling O2."""

    load: float
    oxygen: Array
    co: Array
    #: The O2 at which CO turned up, and the floor that advice keeps; None until it has.
    knee: float | None
    floor: float | None


class CampaignAnalysis(Record):
    """The result of the analysis step. Arrays are by used test, in run order."""

    numbers: Array
    is_baseline: Array
    outputs: tuple[OutputAnalysis, ...]
    #: The weighted objective's gain over the baseline, in the first target's unit; and the best so
    #: far among the tests that were inside every limit.
    gains: Array
    best_gains: Array
    is_inside_limits: Array
    #: The latest confirmation at each load.
    confirmations: tuple[Confirmation, ...]
    sweeps: tuple[SweepResult, ...]


@limit_blas_threads()
def analyse_campaign(
    log: CampaignLog,
    fit: CampaignFit,
    effects: Effects,
    point: OperatingPoint,
    tags: Tags,
    is_sweeping: bool,
    progress: Progress = SILENT,
) -> CampaignAnalysis:
    """Analyse the used tests of `log` about the operating `point`."""
    values, is_baseline = log.used_values, flag_baselines(log, tags)
    inputs, numbers = (
        values[tags.inputs].to_numpy(),
        np.array([t.number for t in log.used_tests], int),
    )
    centre, count = np.array([point.values[name] for name in tags.inputs]), len(tags.conditions)
    references = inputs.copy()
    for row in references:
        baselines = inputs[is_baseline & flag_same_load(inputs, row, tags)]
        row[count:] = (baselines[0] if len(baselines) else centre)[count:]
    outputs, gains = [], np.zeros(len(values))
    is_inside = np.ones(len(values), bool)
    for name, _ in progress.track_items(effects.outputs):
        response, tag = effects.responses[effects.outputs.index(name)], tags[name]
        diagnostics = fit.diagnostics[fit.effects.outputs.index(name)]
        contrasts, measured = _Contrasts(effects, response, centre), values[name].to_numpy()
        drift = diagnostics.drift[0]
        # The model's level is that of the last test.
        drift = np.nan_to_num(drift - drift[np.isfinite(drift)][-1:].sum())
        change = measured - drift - contrasts.predict_levels(references)
        errors = response.link.transform(np.vstack([measured, diagnostics.held_out]))
        stds = (errors[3] - errors[1]) / INTERVAL_Z_SCORE
        gain = response.link.compute_gain(contrasts.predict_levels(centre[None]))[0]
        main_effects = contrasts.list_main_effects()
        outputs.append(
            OutputAnalysis(
                name=name,
                main_effects=tuple(main_effects),
                interactions=tuple(contrasts.list_interactions(main_effects)),
                measured=measured,
                predicted=diagnostics.held_out,
                drift=diagnostics.drift,
                change=change,
                noise_std=response.noise_std * gain,
                surprising_tests=numbers[
                    np.abs(errors[0] - errors[1]) > SURPRISE_Z_THRESHOLD * stds
                ].tolist(),
            )
        )
        low, high = np.array([tag.min, tag.max], float)
        is_inside &= ~((measured < low) | (measured > high))
        if tag.role == "target" and tag.weight:
            modelled = contrasts.predict_levels(inputs) - contrasts.predict_levels(references)
            sign = 1 if tag.goal == "maximise" else -1
            gains += (
                sign * tag.weight / response.span * np.where(np.isnan(change), modelled, change)
            )
    first = next((name for name in tags.targets if tags[name].weight), tags.targets[0])
    gains *= effects.responses[effects.outputs.index(first)].span / (tags[first].weight or 1)
    floor = effects.floor
    return CampaignAnalysis(
        numbers=numbers,
        is_baseline=is_baseline,
        outputs=tuple(outputs),
        gains=gains,
        best_gains=np.maximum.accumulate(np.where(is_inside & ~is_baseline, gains, 0).clip(0)),
        is_inside_limits=is_inside,
        confirmations=tuple(_list_confirmations(log, effects, tags, is_baseline)),
        sweeps=tuple(
            SweepResult(
                load=load,
                oxygen=curve.oxygen,
                co=curve.co,
                knee=curve.knee,
                floor=np.interp(load, floor.loads, floor.values) if floor and curve.knee else None,
            )
            for load, curve in list_sweep_curves(log, tags, is_sweeping)
        ),
    )


def _build_estimate(value: float, margin: float) -> Estimate:
    return Estimate(value=value, low=value - margin, high=value + margin)


class _Contrasts:
    """Posterior differences of one output between points near the inputs `centre`."""

    def __init__(self, effects: Effects, response: Response, centre: Array) -> None:
        self._effects, self._response, self._centre = effects, response, centre
        schedule = effects.schedule
        ends = schedule.predict_setpoints(centre[None]) + np.array(
            [schedule.residual_low, schedule.residual_high]
        )
        self._ranges = {
            effects.setpoints[index]: ends[:, index]
            for index in np.flatnonzero(schedule.residual_std)
        }

    def predict_levels(self, inputs: Array) -> Array:
        terms = self._response.terms(self._effects.schedule.to_coordinates(inputs))
        return self._response.to_output_unit(self._response.mean @ terms)

    def compute_contrasts(self, inputs: Array, weights: Array) -> tuple[Array, Array]:
        """Return `weights` [contrast, row] times the levels at `inputs`, with their margins."""
        response, levels = self._response, self.predict_levels(inputs)
        terms = response.terms(self._effects.schedule.to_coordinates(inputs))
        draws = (weights * response.link.compute_gain(levels)) @ terms.T @ response.draws
        return weights @ levels, INTERVAL_Z_SCORE * np.sqrt(np.mean(draws**2, 1))

    def list_main_effects(self) -> list[MainEffect]:
        main_effects = []
        for name, (low, high) in self._ranges.items():
            values = np.linspace(low, high, CURVE_POINT_COUNT)
            rows = np.vstack([self._move_setpoints({name: values}), self._centre])
            weights = np.eye(len(rows)) - np.eye(len(rows))[-1]
            weights[-1] = weights[-2] - weights[0]
            changes, margins = self.compute_contrasts(rows, weights)
            main_effects.append(
                MainEffect(
                    setpoint=name,
                    change=_build_estimate(changes[-1], margins[-1]),
                    slope=_build_estimate(changes[-1] / (high - low), margins[-1] / (high - low)),
                    values=values,
                    curve=(changes + np.outer([0, -1, 1], margins))[:, :-1],
                )
            )
        return sorted(main_effects, key=lambda effect: -np.ptp(effect.curve[0]))

    def list_interactions(self, main_effects: list[MainEffect]) -> list[Interaction]:
        interactions = []
        for pair in combinations([each.setpoint for each in main_effects[:MAX_INTERACTING]], 2):
            first, second = (self._ranges[name] for name in pair)
            rows = self._move_setpoints({pair[0]: first.repeat(2), pair[1]: np.tile(second, 2)})
            (change,), (margin,) = self.compute_contrasts(rows, np.array([[1, -1, -1, 1]]))
            interactions.append(Interaction(setpoints=pair, change=_build_estimate(change, margin)))
        return sorted(interactions, key=lambda each: -abs(each.change.value))[:MAX_INTERACTIONS]

    def _move_setpoints(self, values: dict[str, Array]) -> Array:
        rows = np.tile(self._centre, (len(next(iter(values.values()))), 1))
        rows[:, [self._effects.inputs.index(name) for name in values]] = np.transpose(
            [*values.values()]
        )
        return rows


def _list_confirmations(
    log: CampaignLog, effects: Effects, tags: Tags, is_baseline: Array
) -> list[Confirmation]:
    """Compare each confirmation with the baseline interpolated to its time, to remove drift."""
    tests, times = log.used_tests, log.times[log.is_used]
    inputs, confirmations = log.used_values[tags.inputs].to_numpy(), []
    is_open = np.array([test.kind == "confirmation" for test in tests], bool)
    while is_open.any():
        latest = inputs[is_open][-1]
        is_same_load = flag_same_load(inputs, latest, tags)
        is_repeat, is_reference = (
            is_open & flag_same_setpoints(log, latest, tags),
            is_baseline & is_same_load,
        )
        is_open &= ~is_same_load
        measured, predicted = {}, {}
        for name, response in zip(effects.outputs, effects.responses, strict=True):
            readings = log.used_values[name].to_numpy()
            repeats, baselines = (
                np.flatnonzero(mask & np.isfinite(readings)) for mask in (is_repeat, is_reference)
            )
            if not len(repeats) or not len(baselines):
                continue
            weights = np.zeros(len(tests))
            weights[repeats] = 1 / len(repeats)
            weights[baselines] = [
                -np.interp(times[repeats], times[baselines], unit).mean()
                for unit in np.eye(len(baselines))
            ]
            used = weights != 0
            scaled = weights[used] * response.link.compute_gain(readings[used])
            # A random walk adds to a contrast in proportion to the time between its tests.
            walk = np.cumsum(scaled)[:-1] ** 2 @ np.diff(times[used]) / DRIFT_HORIZON_TESTS
            variance = response.noise_std**2 * scaled @ scaled + response.drift_std**2 * (
                walk + scaled @ scaled / 4
            )
            measured[name] = _build_estimate(
                weights[used] @ readings[used], INTERVAL_Z_SCORE * np.sqrt(variance)
            )
            contrasts = _Contrasts(effects, response, latest)
            (change,), (margin,) = contrasts.compute_contrasts(inputs[used], weights[None, used])
            predicted[name] = _build_estimate(change, margin)
        confirmations.append(
            Confirmation(
                numbers=tuple(tests[index].number for index in np.flatnonzero(is_repeat)),
                values=dict(zip(tags.inputs, latest.tolist(), strict=True)),
                measured=measured,
                predicted=predicted,
            )
        )
    return confirmations
