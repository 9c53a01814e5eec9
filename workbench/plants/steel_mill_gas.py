"""A simulated steel-mill boiler: nine burners on three by-product gases, with a known heat rate.

Each seed gives different burner wear and operator preferences. The preferences change over
weeks, as fouling does, which confounds a direct comparison of burner patterns.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.core.records import Array
from workbench.plants.history import (
    History,
    RandomGenerator,
    apply_first_order_lag,
    make_timestamps,
    simulate_ar1,
    simulate_load,
    simulate_measurements,
)

BURNERS = [row + column for row in "ABC" for column in "123"]
GASES = ("BFG", "COG", "LDG")
#: Which gas reaches which burner.
PIPED = np.array([[True] * 9, [b[0] == "B" for b in BURNERS], [b[0] != "B" for b in BURNERS]])
#: For one burner, in Nm³/h.
MAX_FLOW = np.array([38_000.0, 6_000.0, 9_500.0])
MIN_FLOW = 0.3 * MAX_FLOW
CALORIFIC = np.array([800.0, 4400.0, 2000.0])
_HEIGHT, _SIDE = np.repeat([1.0, 0, -1], 3), np.tile([-1.0, 0, 1], 3)
_NEIGHBOURS = np.abs(_HEIGHT - _HEIGHT[:, None]) + np.abs(_SIDE - _SIDE[:, None]) == 1


@dataclass(frozen=True)
class SteelMillBoiler:
    """One simulated boiler, determined by `seed`."""

    seed: int = 0
    #: How much the pattern matters; at 0 it makes no difference.
    strength: float = 1.0
    #: How much the operators' choices differ; near 0 they all light the burners in one order.
    variety: float = 1.0

    def compute_loss(self, output: Array, heat_fractions: Array, lit: Array) -> Array:
        """Return the heat rate in kcal/kWh that the patterns `lit` [row, gas, burner] add.

        `output` is in MW, and `heat_fractions` [row, gas] is each gas's fraction of the heat.
        """
        rng = np.random.default_rng([self.seed, 1])
        wear, interactions = rng.normal(0, 110, (3, 9)), rng.normal(0, 4, (9, 9)) * _NEIGHBOURS
        load, count = (output - 60) / 40, np.maximum(lit.sum(axis=2), 1)
        heat = lit * (heat_fractions / count)[:, :, None]
        burner_heat, bfg = heat.sum(axis=1), lit[:, 0].astype(float)
        speed = heat_fractions * output[:, None] * 2250e3 / CALORIFIC / count / MAX_FLOW
        rich = lit[:, 1:].any(axis=1)
        support = np.minimum(rich + 0.4 * (rich @ _NEIGHBOURS.astype(float)), 1)
        return self.strength * (
            (heat * wear).sum(axis=(1, 2))
            + ((bfg @ interactions) * bfg).sum(axis=1) / 2
            # Steam temperature requires a high flame at low load, and a low one at full load.
            + 170 * (burner_heat @ _HEIGHT - rng.uniform(0.1, 0.3) + 0.45 * load) ** 2
            + 110 * np.hypot(burner_heat @ _SIDE - rng.normal(0, 0.08), 0.08)
            + 110 * (heat_fractions * np.log(np.maximum(speed, 0.05) / 0.62) ** 2).sum(axis=1)
            + 70 * (heat[:, 0] * (1 - support)).sum(axis=1)  # Lean gas burns badly alone.
            + 130
            * np.maximum(burner_heat * output[:, None] / 80 - 0.19, 0).sum(axis=1)  # Short of air.
            + 3 * (burner_heat == 0).sum(axis=1)  # Cooling air through idle burners.
            - 60
        )

    def simulate_history(self, rows: int = 172_800, minutes: float = 1.0) -> History:
        """Simulate `rows` records, `minutes` apart: 120 days by default."""
        rng, rows_per_day = np.random.default_rng([self.seed, 0]), 1440 / minutes

        def simulate_drift(days: float) -> Array:
            return apply_first_order_lag(simulate_ar1(rng, rows, days * rows_per_day), 30 / minutes)

        load = simulate_load(rng, rows, minutes)
        output, sea = 60 + 40 * load, 11 + 3 * simulate_drift(30)
        cog_off = _simulate_outages(rng, rows, 6 * rows_per_day, 0.4 * rows_per_day) > 0
        ldg_off = (
            _simulate_outages(rng, rows, 3 * rows_per_day, 0.4 * rows_per_day) > 0
        ) & ~cog_off
        cog = (0.14 + 0.03 * simulate_drift(0.7)).clip(0.09, 0.19) * ~cog_off
        ldg = (0.23 + 0.06 * simulate_drift(0.5)).clip(0.12, 0.34) * ~ldg_off
        heat_fractions = np.column_stack([1 - cog - ldg, cog, ldg])
        calorific = CALORIFIC * (1 + 0.025 * np.column_stack([simulate_drift(0.5) for _ in GASES]))
        outage_ids = _simulate_outages(rng, rows, 8 * rows_per_day, rows_per_day)
        locked = np.where(outage_ids > 0, rng.integers(0, 9, outage_ids.max() + 1)[outage_ids], -1)
        fouling = 18 * simulate_ar1(rng, rows, 10 * rows_per_day) + 7 * simulate_ar1(
            rng, rows, 0.4 * rows_per_day
        )
        base_heat_rate = (
            2215 + 130 * (1 - load) ** 2 + 170 * (heat_fractions[:, 0] - 0.63) + 3.5 * (sea - 11)
            - 0.35 * (calorific[:, 0] - 800) + fouling
        )  # fmt: skip
        flow_per_heat_rate = heat_fractions * output[:, None] * 1000 / calorific
        lit = _simulate_operators(
            rng, flow_per_heat_rate * base_heat_rate[:, None], locked, rows_per_day, self.variety
        )
        loss = self.compute_loss(output, heat_fractions, lit)
        flows = flow_per_heat_rate * (base_heat_rate + loss)[:, None]
        tags = {
            "Output": output,
            "Auxiliary power": 2900 + 20 * output,
            "Seawater flow": 150 + 0.6 * output + 2 * (sea - 11),
            "Seawater temperature": sea,
            "Ambient temperature": sea - 4 + 4 * simulate_drift(1),
            **{
                f"O2 {n}": 1.75 - 0.4 * load + 0.006 * loss + 0.2 * simulate_drift(0.2)
                for n in (1, 2, 3)
            },
            "NOx": 38 + 14 * load + 60 * cog + 3 * simulate_drift(1),
        }
        for index, gas in enumerate(GASES):
            speed = flows[:, index] / np.maximum(lit[:, index].sum(axis=1), 1) / MAX_FLOW[index]
            tags[f"{gas} flow"], tags[f"{gas} calorific value"] = (
                flows[:, index],
                calorific[:, index],
            )
            tags[f"{gas} pressure"] = 1.5 + 6 * speed**2
        noise = {name: 0.004 * values.mean() for name, values in tags.items()}
        for index, name in enumerate(BURNERS):
            tags |= {
                f"{GASES[gas]} {name}": lit[:, gas, index]
                for gas in np.flatnonzero(PIPED[:, index])
            }
            tags |= {f"Pilot {name}": locked != index, f"{name} out of service": locked == index}
        history = simulate_measurements(
            rng,
            pd.DataFrame(tags, make_timestamps(rows, minutes), dtype=float),
            fouling,
            noise=noise,
            lag_rows={"NOx": round(3 / minutes)},
            spiking_tags=("BFG flow", "COG pressure", "Output"),
            freezing_tags=("BFG calorific value", "O2 2"),
        )
        for name, flow in zip(GASES, flows.T, strict=True):
            history.measured[f"{name} flow"] = history.measured[f"{name} flow"].round() * (flow > 0)
        return history


def simulate_history() -> History:
    """Simulate the history of the default boiler."""
    return SteelMillBoiler().simulate_history()


def extract_loss_inputs(true: pd.DataFrame) -> tuple[Array, Array, Array]:
    """Return the arguments of `SteelMillBoiler.compute_loss` for the rows of `true`."""
    heat = np.column_stack([true[f"{g} flow"] * true[f"{g} calorific value"] for g in GASES])
    valves = true.reindex(columns=[f"{g} {name}" for g in GASES for name in BURNERS], fill_value=0)
    lit = valves.to_numpy(bool).reshape(-1, 3, 9)
    return true["Output"].to_numpy(), heat / heat.sum(axis=1, keepdims=True), lit


def _simulate_outages(
    rng: RandomGenerator, row_count: int, mean_interval: float, mean_duration: float
) -> Array:
    """Label the rows of random outages from 1, with 0 between them."""
    outage_ids = np.zeros(row_count, int)
    for outage_id, start in enumerate(
        rng.integers(0, row_count, round(row_count / mean_interval)), 1
    ):
        outage_ids[start : start + round(mean_duration * rng.uniform(0.4, 1.6))] = outage_id
    return outage_ids


def _simulate_operators(
    rng: RandomGenerator, flows: Array, locked: Array, rows_per_day: float, variety: float
) -> Array:
    """Return patterns [row, gas, burner], changed when infeasible and at random times."""
    row_count = len(flows)
    usable = PIPED & (locked[:, None] != np.arange(9))[:, None]
    min_burners = np.minimum(np.ceil(1.08 * flows / MAX_FLOW), usable.sum(axis=2)).astype(int)
    max_burners = np.clip(0.94 * flows // MIN_FLOW, min_burners, usable.sum(axis=2)).astype(int)
    is_discretionary = rng.random((row_count, 3)) < np.array([2.0, 0.7, 1.2]) / rows_per_day
    limits_changed = np.diff(
        np.column_stack([min_burners, max_burners, locked]), axis=0, prepend=-2
    ).any(axis=1)
    events = np.flatnonzero(limits_changed | is_discretionary.any(axis=1))
    crew_preferences, period_preferences = (
        rng.normal(0, 0.7, (4, 3, 9)),
        rng.normal(0, 0.8, (row_count // round(12 * rows_per_day) + 1, 3, 9)),
    )
    fixed_preferences = rng.normal(0, 1 - variety, (3, 9))
    lit, states = np.zeros((3, 9), bool), []
    for index in events:
        preferences = (
            crew_preferences[int(3 * index / rows_per_day) % 4]
            + period_preferences[index // round(12 * rows_per_day)]
        )
        for gas, (low, high) in enumerate(zip(min_burners[index], max_burners[index], strict=True)):
            is_feasible = (
                low <= lit[gas].sum() <= high and not (lit[gas] & ~usable[index, gas]).any()
            )
            if is_discretionary[index, gas] or not is_feasible:
                scores = fixed_preferences[gas] + variety * (
                    preferences[gas] + rng.normal(0, 0.6, 9)
                )
                scores[~usable[index, gas]] = -np.inf
                count = min(low + rng.choice(4, p=[0.25, 0.4, 0.25, 0.1]), high)
                lit[gas] = np.isin(np.arange(9), np.argsort(-scores)[:count])
        states.append(lit.copy())
    return np.repeat(states, np.diff(events, append=row_count), axis=0)
