"""A simulated circulating fluidised-bed boiler that makes 130 kg/s of steam.

The response is invented but follows the usual physics. A hotter bed makes more NOx and less CO;
an uneven one makes more of both. Limestone captures sulphur best near 860 °C, and costs NOx and
heat. Staged air cuts NOx and raises CO. At low load the bed is cool but the excess air is high, so
the bed's effect on NOx shows only within one load state.
"""

import numpy as np
import pandas as pd

from workbench.core.records import Array
from workbench.plants.history import (
    History,
    Schedules,
    apply_first_order_lag,
    compute_daily_cycle,
    compute_schedule_residuals,
    make_timestamps,
    simulate_ar1,
    simulate_measurements,
    simulate_steps,
)

MINUTES = 15
SIDES = ("left", "right")
FEEDERS = [f"Fuel feeder {letter}" for letter in "ABCD"]

SCHEDULES: Schedules = [
    (["Bed temperature"], 795.0, 70.0, 11.0),
    (["Bed pressure"], 5.2, 1.6, 0.4),
    (["O2 setpoint"], 6.2, -2.6, 0.3),
    (["Limestone flow"], 0.35, 0.55, 0.1),
    (["Loop seal air"], 1.4, 0.6, 0.12),
    (FEEDERS, 2.2, 2.8, 0.2),
    ([f"Primary air {side}" for side in SIDES], 22.0, 9.0, 1.1),
    ([f"Lower secondary air {side}" for side in SIDES], 25.0, 30.0, 5.0),
    ([f"Upper secondary air {side}" for side in SIDES], 25.0, 35.0, 6.0),
]
#: Dispatch levels from minimum load (0) to full load (1), and the probability of each.
LEVELS, LEVEL_PROBABILITIES = (0.08, 0.5, 0.93), (0.2, 0.25, 0.55)


def compute_response(rows: pd.DataFrame, drift: Array | float = 0.0) -> pd.DataFrame:
    """Return the true steady-state outputs for `rows`, given the unmeasured `drift` [row, 2]."""
    nitrogen, reactivity = np.broadcast_to(drift, (len(rows), 2)).T
    load = (rows["Steam flow"].to_numpy() - 55) / 75
    groups = compute_schedule_residuals(rows, SCHEDULES, load)
    bed_offset, depth, o2, lime, seal, _, primary, lower, upper = (
        group.mean(1) for group in groups
    )
    imbalance = groups[5].var(1) + sum(np.diff(group)[:, 0] ** 2 for group in groups[6:]) / 6
    bed, oxygen, limestone, sulphur, moisture, ambient, bed_deviation, furnace_deviation = (
        rows[name].to_numpy()
        for name in (
            "Bed temperature", "O2 setpoint", "Limestone flow", "Fuel sulphur", "Fuel moisture",
            "Ambient temperature", "Bed temperature deviation", "Furnace temperature deviation",
        )
    )  # fmt: skip
    staging = 0.7 * upper - 0.3 * lower - 0.5 * primary

    nox = (285 - 90 * load + 70 * load**2) * np.exp(
        0.065 * bed_offset * (0.3 + 0.7 * load)
        + 0.025 * o2
        - 0.06 * np.tanh(staging / 2)
        + 0.012 * lime
        + 0.008 * (bed_deviation - 6)
        + 0.004 * imbalance
        + 0.015 * nitrogen
    )
    co = 5 + 11 * np.exp(
        (865 - bed) / 55
        - 0.18 * o2
        + 0.14 * staging
        + 0.05 * (bed_deviation - 6)
        + 0.05 * imbalance
    )
    calcium = limestone / (0.35 + 0.55 * load) * 0.8 / sulphur  # 1 at the design ratio.
    capture = (
        2.0 * calcium.clip(0) ** 0.7 * np.exp(-(((bed - 860) / 150) ** 2) + 0.03 * reactivity)
        + 0.04 * o2 + 0.04 * depth - 0.03 * staging - 0.04 * (furnace_deviation - 5)
    )  # fmt: skip
    so2 = 1900 * sulphur / 0.8 * np.exp(-capture)
    exhaust = 122 + 18 * load + 0.4 * (ambient - 8) + 1.2 * o2 + 0.8 * bed_offset - 0.5 * seal
    unburnt = 1.3 * np.exp((865 - bed) / 130 - 0.1 * o2 + 0.05 * staging - 0.06 * depth)
    efficiency = (
        100 - (exhaust - ambient) * 0.72 / (21 - oxygen) - unburnt - 0.3 * calcium * sulphur
        - 0.04 * (moisture - 18) - 0.02 * imbalance - 0.03 * (seal - 0.5) ** 2
        - 0.4 / (0.5 + 0.5 * load)
    )  # fmt: skip
    return pd.DataFrame(
        {
            "Efficiency": efficiency,
            "NOx": nox,
            "SO2": so2,
            "CO": co,
            "Exhaust temperature": exhaust,
        },
        rows.index,
    )


def simulate_history(rows: int = 10_000, seed: int = 0) -> History:
    """Simulate `rows` quarter-hour records: 104 days by default."""
    rng = np.random.default_rng(seed)
    hour = 60 / MINUTES
    segment_ids = np.cumsum(rng.random(rows) < 1 / (14 * hour))
    dispatch_levels = rng.choice(LEVELS, segment_ids[-1] + 1, p=LEVEL_PROBABILITIES)[segment_ids]
    load = apply_first_order_lag(
        np.clip(dispatch_levels + 0.035 * simulate_steps(rng, rows, 3 * hour), 0, 1), 0.3 * hour
    )
    day = compute_daily_cycle(np.arange(rows) / hour)
    instability = simulate_steps(rng, rows, 8 * hour)
    tags = {
        "Steam flow": 55 + 75 * load,
        "Ambient temperature": 8 + 3 * day + 4 * simulate_ar1(rng, rows, 120 * hour),
        "Fuel moisture": 18 + 2 * simulate_steps(rng, rows, 24 * hour),
        "Fuel sulphur": 0.8 + 0.06 * simulate_steps(rng, rows, 24 * hour),
        # The standard deviation among the thermocouples at one height.
        "Bed temperature deviation": 6
        * np.exp(0.3 * instability + 0.1 * simulate_ar1(rng, rows, hour)),
        "Furnace temperature deviation": 5
        * np.exp(0.2 * instability + 0.3 * simulate_steps(rng, rows, 32)),
    }
    # A crew that runs the bed hot also keeps it shallow, and returns less ash to it.
    temperature_bias = simulate_steps(rng, rows, 10 * hour)
    correlations = {"Bed temperature": 0.9, "Bed pressure": -0.6, "Loop seal air": -0.6}
    for names, low, rise, std in SCHEDULES:
        correlation = correlations.get(names[0], 0.0)
        group_bias = correlation * temperature_bias + np.sqrt(1 - correlation**2) * simulate_steps(
            rng, rows, 8 * hour
        )
        bias = np.array(
            [0.85 * group_bias + 0.5 * simulate_steps(rng, rows, 10 * hour) for _ in names]
        )
        if names is FEEDERS:
            bias = 2 * (bias - bias.mean(0))  # The load fixes the total fuel flow.
        tags |= dict(zip(names, low + rise * load + std * bias, strict=True))
    inputs = pd.DataFrame(tags, make_timestamps(rows, MINUTES))
    drift = np.column_stack([simulate_ar1(rng, rows, days * 24 * hour) for days in (8, 15)])
    return simulate_measurements(
        rng,
        inputs.join(compute_response(inputs, drift)),
        drift,
        noise={
            "Steam flow": 0.3, "Ambient temperature": 0.1, "Efficiency": 0.04, "NOx": 3.0,
            "SO2": 6.0, "CO": 0.8, "Exhaust temperature": 0.3,
        },
        lag_rows={},
        spiking_tags=("NOx", "SO2", "CO"),
        freezing_tags=("SO2",),
    )  # fmt: skip
