"""Measures the trial check's false-positive rate, power and interval coverage.

Run as `python benchmarks/trial.py [TRIALS [FIRST_SEED]]`. All the data is simulated.
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind
from threadpoolctl import threadpool_limits

from workbench.core.progress import SILENT
from workbench.plants import coal_boiler
from workbench.plants.history import make_timestamps, simulate_ar1, simulate_load, simulate_steps
from workbench.trial.change import estimate_change
from workbench.trial.result import AFTER, BEFORE, OUTSIDE

CONDITIONS = ["Load", "Ambient temperature", "Coal moisture", "Coal ash", "Coal volatiles"]


def build_sides(history_rows, period_rows, switches=1):
    return np.concatenate(
        [np.full(history_rows, OUTSIDE), np.repeat([BEFORE, AFTER] * switches, period_rows)]
    )


def simulate_ar1_trial(seed, ar_coefficient, sides, shift=0.0):
    """One-minute rows: a quadratic load response, AR(1) noise of SD 10, and a change of -10."""
    rng, rows = np.random.default_rng(seed), len(sides)
    load = (
        simulate_load(rng, rows, 1) + 0.05 * simulate_ar1(rng, rows, 30) + shift * (sides == AFTER)
    )
    noise = (
        simulate_ar1(rng, rows, -1 / np.log(ar_coefficient))
        if ar_coefficient
        else rng.normal(size=rows)
    )
    output = pd.Series(400 - 70 * load + 90 * load**2 + 10 * noise, make_timestamps(rows, 1))
    return output, pd.DataFrame({"Load": load}, output.index), sides, -10.0 * (sides == AFTER)


def simulate_boiler_trial(seed, days, hours, switches=1, shift=0.0, name="NOx"):
    """The drifting coal boiler, with its operators at work. Change: less O2, more overfire air."""
    sides = build_sides(days * 288, hours * 12, switches)
    history, rng = (
        coal_boiler.simulate_history(len(sides), seed),
        np.random.default_rng(seed + 10**6),
    )
    rows, after = history.true.copy(), sides == AFTER
    rise = (rows["Load"] + 330 * shift * after).clip(upper=660) - rows["Load"]
    rows["Load"] += rise
    for names, _, slope, _ in coal_boiler.SCHEDULES:
        rows[names] = rows[names].to_numpy() + slope * rise.to_numpy()[:, None] / 330
    baseline = coal_boiler.compute_response(rows, history.drift)[name]
    rows["O2 setpoint"] -= 0.4 * after
    rows[coal_boiler.OVERFIRE] = rows[coal_boiler.OVERFIRE].to_numpy() + 8 * after[:, None]
    effect = coal_boiler.compute_response(rows, history.drift)[name] - baseline
    noise = rng.normal(0, {"NOx": 5, "Efficiency": 0.05, "CO": 3}[name], len(rows))
    return baseline + noise, rows[CONDITIONS], sides, effect.to_numpy()


def simulate_level_shift_trial(seed, sides):
    """One-minute rows with an unmeasured level that jumps about daily, and a daily cycle."""
    output, conditions, sides, effect = simulate_ar1_trial(seed, 0.9, sides)
    rng, rows = np.random.default_rng(seed + 10**6), len(sides)
    cycle = 3 * np.sin(np.arange(rows) * np.pi / 720 + rng.uniform(0, 7))
    return output + 5 * simulate_steps(rng, rows, 1440) + cycle, conditions, sides, effect


DAY = 1440
CASES = {
    "White noise, 1 + 1 day, no history": partial(
        simulate_ar1_trial, ar_coefficient=0, sides=build_sides(0, DAY)
    ),
    "AR 0.8, 4 + 4 hours, no history": partial(
        simulate_ar1_trial, ar_coefficient=0.8, sides=build_sides(0, 240)
    ),
    "AR 0.95, 1 + 1 day, no history": partial(
        simulate_ar1_trial, ar_coefficient=0.95, sides=build_sides(0, DAY)
    ),
    "AR 0.95, 4 + 4 hours": partial(
        simulate_ar1_trial, ar_coefficient=0.95, sides=build_sides(7 * DAY, 240)
    ),
    "AR 0.95, 1 + 1 day, load shift": partial(
        simulate_ar1_trial, ar_coefficient=0.95, sides=build_sides(7 * DAY, DAY), shift=0.2
    ),
    "AR 0.99, 1 + 1 day, no history": partial(
        simulate_ar1_trial, ar_coefficient=0.99, sides=build_sides(0, DAY)
    ),
    "AR 0.99, 3 + 3 days": partial(
        simulate_ar1_trial, ar_coefficient=0.99, sides=build_sides(7 * DAY, 3 * DAY)
    ),
    "Jumps and a cycle, 2 + 2 days": partial(
        simulate_level_shift_trial, sides=build_sides(14 * DAY, 2 * DAY)
    ),
    "Boiler NOx, 12 + 12 hours": partial(simulate_boiler_trial, days=30, hours=12),
    "Boiler NOx, 7 + 7 days": partial(simulate_boiler_trial, days=45, hours=168),
    "Boiler NOx, 7 + 7 days, no history": partial(simulate_boiler_trial, days=0, hours=168),
    "Boiler NOx, 7 × (1 + 1 day)": partial(simulate_boiler_trial, days=14, hours=24, switches=7),
    "Boiler CO, 4 × (1 + 1 day)": partial(
        simulate_boiler_trial, days=14, hours=24, switches=4, name="CO"
    ),
    "Boiler efficiency, 3 + 3 days, load shift": partial(
        simulate_boiler_trial, days=30, hours=72, shift=0.25, name="Efficiency"
    ),
}


def score_trial(case, seed):
    output, conditions, sides, effect = case(seed)
    null_result = estimate_change(output, conditions, sides, 95, SILENT)
    truth = effect[sides == AFTER].mean()
    if np.ptp(effect[sides == AFTER]):
        changed = estimate_change(output + effect, conditions, sides, 95, SILENT)
    else:  # A constant change only moves the interval.
        shifted = {key: getattr(null_result, key) + truth for key in ("change", "low", "high")}
        changed = null_result.model_copy(update=shifted)
    return (
        ttest_ind(output[sides == BEFORE], output[sides == AFTER]).pvalue < 0.05,
        null_result.is_significant,
        changed.is_significant and changed.change * truth > 0,
        changed.low <= truth <= changed.high,
    )


def main(trials=100, first_seed=0):
    print(f"{'Per cent of ' + str(trials) + ' trials':44}t-test  false +   power  covered")
    table = []
    for index, (name, case) in enumerate(CASES.items()):
        seeds = range(first_seed + index * trials, first_seed + (index + 1) * trials)
        table.append(100 * np.mean([score_trial(case, seed) for seed in seeds], axis=0))
        print(f"{name:44}" + "".join(f"{percentage:7.1f} " for percentage in table[-1]), flush=True)
    print(f"{'All':44}" + "".join(f"{percentage:7.1f} " for percentage in np.mean(table, axis=0)))


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*map(int, sys.argv[1:]))
