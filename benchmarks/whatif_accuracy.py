"""What-if answers against the true response of simulated plants."""

import numpy as np
import pandas as pd

from workbench.data.plant_data import PlantData
from workbench.plants.random_plant import CONDITIONS, PlantParameters, RandomPlant
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.whatif import build_baseline
from workbench.whatif.case import WhatIfCase
from workbench.whatif.outcome import predict_outcome

SEEDS, CASES = range(100, 110), 60
OUTPUTS = {"NOx": "target", "Efficiency": "target", "CO": "response"}


def build_present_case(plant: RandomPlant) -> WhatIfCase:
    """Learn the effects of `plant`, and return the case at its default operating point."""
    roles = dict.fromkeys(CONDITIONS, "condition") | dict.fromkeys(plant.setpoints, "adjustable")
    recipe = Recipe.parse(
        {"tags": {name: {"role": role} for name, role in (roles | OUTPUTS).items()}}
    )
    return build_baseline(Snapshot(recipe, PlantData(values=plant.simulate_history().measured)))


def main() -> None:
    scores = []
    for seed in SEEDS:
        plant, random = RandomPlant(PlantParameters(), seed), np.random.default_rng(seed)
        present = build_present_case(plant)
        setpoints = np.arange(present.condition_count, len(present.input_names))
        for _ in range(CASES):
            moves = {
                "one set-point": random.choice(setpoints, 1),
                "three set-points": random.choice(setpoints, 3, replace=False),
                "load, set-points following": [present.input_names.index("Load")],
            }
            for kind, indices in moves.items():
                case = present.move_inputs(
                    {index: random.uniform(*present.recorded_ranges[index]) for index in indices}
                )
                outcome = predict_outcome(case)
                rows = pd.DataFrame([case.baseline, case.inputs], columns=case.input_names)
                truth = plant.compute_response(rows)[list(OUTPUTS)].diff().to_numpy()[1]
                covered = (outcome.low <= truth) & (truth <= outcome.high)
                rows_by_output = zip(
                    OUTPUTS, covered, abs(outcome.change - truth), abs(truth), strict=True
                )
                scores += [
                    (kind, *score) for score in rows_by_output if not outcome.is_extrapolation
                ]
    table = pd.DataFrame(scores, columns=["moved", "output", "covered", "error", "true change"])
    means = table.groupby(["moved", "output"], sort=False).mean()
    percentages = {
        "interval holds (%)": means["covered"],
        "error (%)": means["error"] / means["true change"],
    }
    print((100 * pd.DataFrame(percentages)).round().astype(int))


if __name__ == "__main__":
    main()
