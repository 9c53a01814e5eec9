"""Small simulated studies that between them use every step."""

from pathlib import Path

from workbench.data.plant_data import PlantData
from workbench.plants import flame_camera
from workbench.plants.random_plant import PlantParameters, RandomPlant
from workbench.plants.steel_mill_gas import SteelMillBoiler
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.study_file import read_recipe
from workbench.study import Study, samples

STUDY_TEXT = """\
[data]
files = ["history.csv"]

[derived]
"Load swing" = { formula = "rolling_deviation([Load], 30 min)" }

[tags]
"Load" = { role = "condition", unit = "MW" }
"Ambient temperature" = { role = "condition" }
"Fuel quality" = { role = "condition" }
"Damper 1" = { role = "adjustable", min = 20, max = 80, max_move = 10, step = 1 }
"Damper 2" = { role = "adjustable", min = 20, max = 80, max_move = 10 }
"Damper 3" = { role = "adjustable", min = 20, max = 80, max_move = 10 }
"CO" = { role = "response", max = 300 }
"NOx" = { role = "target", weight = 0.7 }
"Efficiency" = { role = "target", goal = "maximise", weight = 0.3 }

[models]
hidden_nodes = [25, 50]
trees = 10
rounds = 20

[whatif.scenarios.Open]
values = { "Damper 1" = 55 }

[trial]
before = [{ start = "2026-01-06", end = "2026-01-07" }]
after = [{ start = "2026-01-09", end = "2026-01-10" }]

[monitor]
start = 2026-01-10

[report]
plant = "A simulated plant"
"""


def write_example(directory: Path) -> Path:
    """Write a week of a simulated plant into `directory` as CSV, and return its study file."""
    plant = RandomPlant(PlantParameters(setpoint_count=3, rows=2016), 0)
    plant.simulate_history().measured.to_csv(directory / "history.csv")
    (directory / "study.toml").write_text(STUDY_TEXT, "utf-8")
    return directory / "study.toml"


def create_burner_study() -> Study:
    """Return a small study of the simulated steel mill's burners."""
    recipe = read_recipe(samples()["steel-mill-gas"])
    fast_settings = {"training": {"trees": 5, "depths": [4]}, "agreeing": 2, "bridge_minutes": 45}
    data = PlantData(
        values=SteelMillBoiler().simulate_history(rows=2000, minutes=20).measured, simulated=True
    )
    return Study(Snapshot(recipe.changed(burners=recipe.burners.changed(**fast_settings)), data))


def create_flame_study(directory: Path) -> Study:
    """Return a small study of simulated flame video, which is written into `directory`."""
    history, video = flame_camera.simulate_history(rows=150), directory / "flame.mp4"
    flame_camera.write_video(history.true, video)
    flame = {
        "clips": [{"file": video, "start": flame_camera.START}],
        "epochs": 5,
        "components_as_tags": 1,
    }
    recipe = Recipe.parse({"tags": {"O2": {"role": "target"}}, "flame": flame})
    return Study(Snapshot(recipe, PlantData(values=history.measured, simulated=True)))
