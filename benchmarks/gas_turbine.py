"""The default study's accuracy on the public gas-turbine data (Kaya, Tüfekci and Uzun, 2019).

Each line is a whole study with default settings, scored on years that it never saw.
Usage: python benchmarks/gas_turbine.py [FOLDER with gt_2011.csv ... gt_2013.csv]
"""

import sys
from pathlib import Path

import pandas as pd

from workbench.data.plant_data import PlantData
from workbench.data.tags import Tag, Tags
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.models import MODELS

YEARS, TARGETS = (2011, 2012, 2013), ["CO", "NOX"]
PUBLISHED = pd.Series({"CO": 0.96, "NOX": 4.57})
DELAY = 24


def compute_absolute_errors(
    directory: Path, training_years: list[int], test_years: list[int]
) -> pd.DataFrame:
    """Train on `training_years`, and return the absolute errors on the raw `test_years`."""
    history, new = (
        pd.concat([pd.read_csv(directory / f"gt_{year}.csv") for year in years], ignore_index=True)
        for years in (training_years, test_years)
    )
    tags = Tags({name: Tag(role="target" if name in TARGETS else "condition") for name in history})
    models = Snapshot(Recipe(tags=tags), PlantData(values=history)).run(MODELS)
    predicted = {"as trained": models.predict(new), "drift followed": models.predict(new, DELAY)}
    absolute_errors = pd.concat(
        {mode: (p - new[TARGETS]).abs() for mode, p in predicted.items()}, axis=1
    )
    formatted = "".join(f"{value:10.3f}" for value in absolute_errors.mean())
    print(f"{training_years!s:14}{test_years!s:14}{formatted}", flush=True)
    return absolute_errors


def main() -> None:
    default_directory = Path(__file__).parents[2] / "shared" / "data" / "gas-turbine"
    directory = Path(sys.argv[1]) if len(sys.argv) > 1 else default_directory
    print(f"Mean absolute error, mg/m3{'as trained':>22}{f'followed at {DELAY}':>20}")
    print(f"{'Trained on':14}{'Scored on':14}" + "".join(f"{name:>10}" for name in 2 * TARGETS))
    left_out = [
        compute_absolute_errors(directory, [y for y in YEARS if y != year], [year])
        for year in YEARS
    ]
    compute_absolute_errors(directory, [2011], [2012, 2013])
    pooled = pd.concat(left_out)["as trained"].mean()
    for name in TARGETS:
        print(
            f"{name}, leaving out a year at a time: {pooled[name]:.3f}, which is "
            f"{pooled[name] / PUBLISHED[name]:.2f} of the published {PUBLISHED[name]}"
        )


if __name__ == "__main__":
    main()
