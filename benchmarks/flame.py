"""The flame sensor's accuracy on simulated recordings."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from workbench.data.plant_data import PlantData
from workbench.plants import flame_camera
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.flame import FLAME

SEEDS = (11, 12, 13)


def report_accuracy(directory):
    errors = {}
    for seed in SEEDS:
        history = flame_camera.simulate_history(1000, seed)
        flame_camera.write_video(history.true, video := directory / f"{seed}.mp4", seed)
        recipe = {
            "tags": {"O2": {"role": "target"}, "NOx": {"role": "target"}},
            "flame": {"clips": [{"file": video, "start": flame_camera.START}]},
        }
        snapshot = Snapshot(Recipe.parse(recipe), PlantData(values=history.measured))
        sensor = snapshot.run(FLAME)
        lags = {name: tag.lag.minutes for name, tag in sensor.tags.items()}
        print(f"Seed {seed}: lags {lags}")
        for name, tag in sensor.tags.items():
            for method, score in tag.scores.items():
                errors.setdefault((name, method), []).append(score.mape)
    for (name, method), mapes in errors.items():
        print(f"MAPE of {name}, {method}: {np.mean(mapes):.1f} % {np.round(mapes, 1)}")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        report_accuracy(Path(name))
