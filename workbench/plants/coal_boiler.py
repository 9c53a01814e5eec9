"""A simulated 660 MW wall-fired coal boiler with 47 set-points.

The response is invented but follows the usual physics. Staged air and low O2 cut NOx and raise
CO and unburnt carbon; excess air and wet coal cost efficiency; each mill has a best air flow.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from workbench.core.records import Array
from workbench.plants.history import (
    History,
    RandomGenerator,
    Schedules,
    compute_daily_cycle,
    compute_schedule_residuals,
    make_timestamps,
    simulate_ar1,
    simulate_load,
    simulate_measurements,
    simulate_steps,
)

MINUTES = 5
LEVELS = "ABCDEF"  # Burner levels, lowest first; each has its own mill.
WALLS = ("front", "rear")

MILLS = [f"Mill {level} coal" for level in LEVELS]
PRIMARY = [f"Mill {level} primary air" for level in LEVELS]
CLASSIFIERS = [f"Mill {level} classifier" for level in LEVELS]
OUTLETS = [f"Mill {level} outlet temperature" for level in LEVELS]
SECONDARY = [f"Secondary air {level} {wall}" for level in LEVELS for wall in WALLS]
OVERFIRE = [f"Overfire air {row} {wall}" for row in range(1, 5) for wall in WALLS]

SCHEDULES: Schedules = [
    (["O2 setpoint"], 4.9, -1.6, 0.35),
    (["Windbox pressure"], 0.6, 0.5, 0.06),
    (["Burner tilt"], 6.0, -10.0, 4.0),
    (MILLS, 24.0, 20.0, 2.2),
    (PRIMARY, 62.0, 30.0, 3.5),
    (CLASSIFIERS, 85.0, -8.0, 5.0),
    (OUTLETS, 75.0, 0.0, 2.5),
    (SECONDARY, 38.0, 26.0, 6.0),
    (OVERFIRE, 32.0, 26.0, 8.0),
]
#: In the follow-up month: the set-points that go back to the old practice, by the days elapsed.
BACKSLIDES = {15.4: ["O2 setpoint"], 21.6: OVERFIRE[4:]}
HEIGHT = np.linspace(-1, 1, len(LEVELS))


def compute_response(rows: pd.DataFrame, drift: Array | float = 0.0) -> pd.DataFrame:
    """Return the true steady-state outputs for `rows`, given the unmeasured `drift` [row, 2]."""
    slag, leak = np.broadcast_to(drift, (len(rows), 2)).T
    load = (rows["Load"].to_numpy() - 330) / 330
    o2, windbox, tilt, mills, primary, classifiers, outlets, secondary, overfire = (
        compute_schedule_residuals(rows, SCHEDULES, load)
    )
    o2, windbox, tilt = o2[:, 0], windbox[:, 0], tilt[:, 0]
    moisture, ash, volatiles, ambient = (
        rows[name].to_numpy() - nominal
        for name, nominal in [
            ("Coal moisture", 11), ("Coal ash", 26), ("Coal volatiles", 28),
            ("Ambient temperature", 12),
        ]
    )  # fmt: skip

    level_air = secondary.reshape(-1, 6, 2).mean(2)
    row_air = overfire.reshape(-1, 4, 2).mean(2)
    staging = row_air @ [0.15, 0.25, 0.35, 0.45] - level_air @ [0.25, 0.2, 0.15, 0.1, 0.05, 0.05]
    fire_height = mills @ HEIGHT / 2 + 0.5 * tilt
    imbalance = ((secondary[:, ::2] - secondary[:, 1::2] - 0.5 * HEIGHT) ** 2).mean(1)
    mismatch = ((primary - 0.6 * mills + 0.5) ** 2).mean(1)
    fineness = classifiers.mean(1) + 0.3 * outlets.mean(1)

    nox = (395 - 70 * load + 45 * load**2) * np.exp(
        0.045 * o2
        - 0.11 * np.tanh(staging / 2) * (0.8 + 0.5 * load)
        + 0.018 * fire_height
        + 0.02 * primary.mean(1)
        - 0.012 * fineness
        + 0.003 * (windbox - 0.8) ** 2
        + 0.005 * imbalance
        - 0.009 * volatiles
        - 0.005 * moisture
        + 0.045 * slag
    )
    co = 12 + 42 * np.exp(
        0.6 * (load - 0.5)
        - 0.4 * o2
        + 0.22 * staging
        + 0.05 * imbalance
        - 0.15 * fineness
        + 0.1 * leak
    )
    exhaust = (
        118 + 16 * load + 0.45 * ambient + 1.1 * o2 + 0.9 * fire_height + 0.25 * moisture
        - 0.8 * outlets.mean(1) + 1.6 * slag
    )  # fmt: skip
    unburnt = (
        0.75 * np.exp(-0.14 * o2 + 0.06 * staging - 0.16 * fineness + 0.02 * ash) + 0.04 * mismatch
    )
    stack = (exhaust - ambient - 12) * 0.76 / (21 - rows["O2 setpoint"].to_numpy() - 0.2 * leak)
    efficiency = 100 - stack - unburnt - co / 2500 - 0.03 * moisture - 0.35 / (0.5 + 0.5 * load)
    return pd.DataFrame(
        {"NOx": nox, "Efficiency": efficiency, "CO": co, "Exhaust temperature": exhaust}, rows.index
    )


def simulate_history(rows: int = 25_921, seed: int = 0) -> History:
    """Simulate `rows` five-minute records: 90 days by default."""
    rng = np.random.default_rng(seed)
    hour = 60 / MINUTES
    load = simulate_load(rng, rows, MINUTES)
    day = compute_daily_cycle(np.arange(rows) / hour)
    tags = {
        "Load": 330 + 330 * load,
        "Ambient temperature": 12 + 4 * day + 5 * simulate_ar1(rng, rows, 120 * hour),
        "Coal moisture": 11 + 1.5 * simulate_steps(rng, rows, 24 * hour),
        "Coal ash": 26 + 3 * simulate_steps(rng, rows, 24 * hour),
        "Coal volatiles": 28 + 2 * simulate_steps(rng, rows, 24 * hour),
    }
    for names, low, rise, std in SCHEDULES:
        group_bias = simulate_steps(rng, rows, 8 * hour)  # Crews move a whole group at once.
        bias = np.array(
            [0.6 * group_bias + 0.8 * simulate_steps(rng, rows, 10 * hour) for _ in names]
        )
        if names is MILLS:
            bias -= bias.mean(0)  # The load fixes the total coal flow.
        tags |= dict(zip(names, low + rise * load + std * bias, strict=True))
    inputs = pd.DataFrame(tags, make_timestamps(rows, MINUTES))
    drift = np.column_stack([simulate_ar1(rng, rows, days * 24 * hour) for days in (6, 15)])
    return measure_inputs(rng, inputs, drift)


def simulate_follow_up(
    compute_setpoints: Callable[[pd.DataFrame], pd.DataFrame], start: pd.Timestamp
) -> History:
    """Simulate 30 days from `start` on the curves that `compute_setpoints` applies to conditions.

    Operators then backslide as `BACKSLIDES` says.
    """
    usual = simulate_history(30 * 24 * 60 // MINUTES, seed=1)
    inputs = usual.true.drop(columns=list(compute_response(usual.true[:1])))
    inputs.index += start - inputs.index[0]
    setpoints = compute_setpoints(inputs)
    for day, names in BACKSLIDES.items():
        is_later = inputs.index >= start + pd.Timedelta(days=day)
        for name in setpoints.columns.intersection(names):
            setpoints.loc[is_later, name] = inputs.loc[is_later, name]
    inputs[list(setpoints)] = setpoints
    return measure_inputs(np.random.default_rng(1), inputs, usual.drift)


def measure_inputs(rng: RandomGenerator, inputs: pd.DataFrame, drift: Array) -> History:
    """Return the records of running at `inputs`, given the unmeasured `drift` [row, 2]."""
    return simulate_measurements(
        rng,
        inputs.join(compute_response(inputs, drift)),
        drift,
        noise={
            "Load": 0.8, "Ambient temperature": 0.1, "NOx": 5.0, "Efficiency": 0.05, "CO": 3.0,
            "Exhaust temperature": 0.4,
        },
        lag_rows={"NOx": 2, "CO": 1},
        spiking_tags=("NOx", "CO", "Exhaust temperature"),
        freezing_tags=("NOx",),
    )  # fmt: skip
