"""A simulated year of one-minute data with 300 tags, as an export and a study of all of them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.timing.case import ensure_file
from workbench.plants.history import simulate_steps
from workbench.plants.random_plant import CONDITIONS, PlantParameters, RandomPlant
from workbench.project.recipe import Recipe
from workbench.project.study_file import write_recipe

ROW_COUNT, TAG_COUNT, SETPOINT_COUNT = 525_600, 300, 47
OUTPUTS = {
    "NOx": {"role": "target", "goal": "minimise", "weight": 0.7},
    "Efficiency": {"role": "target", "goal": "maximise", "weight": 0.3},
    "CO": {"role": "response", "max": 200},
}
#: Sensors correlated with the load, with spikes and error codes, that affect no output.
SENSORS = [
    f"Sensor {n + 1}" for n in range(TAG_COUNT - SETPOINT_COUNT - len(CONDITIONS) - len(OUTPUTS))
]
DERIVED = {"Load swing": {"formula": "rolling_deviation(Load, 1 h)"}}
START = pd.Timestamp("2026-01-01")


def _write_export(path: Path, row_count: int) -> None:
    random, plant = (
        np.random.default_rng(0),
        RandomPlant(PlantParameters(SETPOINT_COUNT, row_count), 0),
    )
    columns = {"Time": pd.date_range(START, periods=row_count, freq="min").to_numpy("M8[s]")}
    columns |= {
        name: column.to_numpy() for name, column in plant.simulate_history().measured.items()
    }
    for name in SENSORS:
        values = (
            50
            + 6 * simulate_steps(random, row_count, 360)
            + random.uniform(0, 0.2) * columns["Load"]
        )
        values += random.normal(0, 0.5, row_count)
        values[random.integers(row_count, size=row_count // 5000)] += 200
        values[random.integers(row_count, size=row_count // 20_000)] = -9999
        columns[name] = values.round(3)
    csv.write_csv(pa.table(columns), path)


def write_year_study(fraction: float, directory: Path) -> Path:
    """Write the export and study file for `fraction` of a year to `directory`; return the study."""
    row_count, path = round(fraction * ROW_COUNT), directory / f"year-{fraction:g}.toml"
    directory.mkdir(parents=True, exist_ok=True)
    tags = {name: {"role": "condition"} for name in [*CONDITIONS, *SENSORS, *DERIVED]}
    tags |= {f"Damper {n + 1}": {"role": "adjustable"} for n in range(SETPOINT_COUNT)}
    first, middle, last = (
        str(START + pd.Timedelta(minutes=row_count * n // 10)) for n in (8, 9, 10)
    )
    recipe = {
        "data": {"files": [ensure_file(path.with_suffix(".csv"), _write_export, row_count)]},
        "tags": tags | OUTPUTS,
        "derived": DERIVED,
        "trial": {
            "before": [{"start": first, "end": middle}],
            "after": [{"start": str(pd.Timestamp(middle) + pd.Timedelta(hours=1)), "end": last}],
        },
    }
    write_recipe(Recipe.parse(recipe), path)
    return path
