"""The files that the manual's examples name, all of small simulated plants."""

import re

import numpy as np
import pandas as pd
from PIL import Image

from workbench.plants import coal_boiler, flame_camera

VARIED_SETPOINTS = ["O2 setpoint", "Mill A coal", "Mill B coal"]
#: Shorter searches than the defaults, for every study here.
FAST_SETTINGS = {
    "models": {"kinds": ["linear", "idelm"], "hidden_nodes": [25], "regularisation": [64]},
    "optimise": {"sweep": [], "pso": {"particles": 10, "iterations": 5}},
    "states": {"shape": [6, 4]},
}
OUTPUTS = {"CO": 1.0, "NOx": 2.0, "Efficiency": 0.02}


def apply_fast_settings(recipe):
    """With `QUICK`, and without the coal sample's dozens of air settings."""
    excluded_pattern = re.compile(r"air \w \w+$|primary air|classifier|outlet")
    return recipe.changed(
        tags={
            name: tag for name, tag in recipe.tags.root.items() if not excluded_pattern.search(name)
        },
        **{name: getattr(recipe, name).changed(**keys) for name, keys in FAST_SETTINGS.items()},
    )


def simulate_unit(rows=450):
    """The coal boiler in half hours from 1 March, with all but three settings on schedule."""
    true, random = coal_boiler.simulate_history(rows).true, np.random.default_rng(0)
    for names, low, rise, _ in coal_boiler.SCHEDULES:
        for name in set(names) - set(VARIED_SETPOINTS):
            true[name] = low + rise * (true["Load"] / 330 - 1)
    true = true.assign(**true.filter(regex="^(Coal|Ambient)").mean())
    outputs = coal_boiler.compute_response(true)[list(OUTPUTS)]
    table = true[["Load", *VARIED_SETPOINTS]].join(
        outputs + random.normal(0, [*OUTPUTS.values()], (rows, 3))
    )
    table.columns = table.columns.str.removesuffix(" coal")
    return table.set_axis(pd.date_range("2026-03-01", periods=rows, freq="30min", name="Time"))


def simulate_extra_tags(table):
    """Tags that only some examples give a use."""
    random, load = np.random.default_rng(1), table["Load"]

    def draw_noise(std):
        return random.normal(0, std, len(table))

    second = (np.arange(len(table)) // 3 % 2).astype(float)
    heat = load * (2300 - 40 * second + draw_noise(5)) * 1000 / 20
    return {
        "O2 left": table["O2 setpoint"] + draw_noise(0.05),
        "O2 right": table["O2 setpoint"] + draw_noise(0.05),
        "Unit load": load + draw_noise(0.5),
        "Mill E coal": table["Mill A"] * (load > 420),
        "Mill F coal": load / 15 + draw_noise(0.5),
        "Generator MW": load / 20,
        "Gas CV": 8500 + draw_noise(20),
        "Gas flow": 0.7 * heat / 8500,
        "Oil flow": 0.3 * heat / 9800,
        "XV101": 1.0,
        "XV102": second,
        "XV102 fault": 0.0,
        "XV202": 1 - second,
        "XV203": 1.0,
    }


def write_exports(directory):
    table = simulate_unit().round(3)
    table.to_csv(directory / "unit3.csv")
    table.assign(**simulate_extra_tags(table)).to_csv(directory / "more tags.csv")
    table.iloc[::200].to_csv(directory / "rows.csv")
    for name, days in (("march", 0), ("april", 31), ("may", 61)):
        table.head(100).shift(days, "D").to_csv(directory / f"{name}.csv")
    days = pd.date_range("2026-03-01", "2026-04-02")
    coal = pd.DataFrame({"Date": days.strftime("%d/%m/%Y"), "Ash": 20 + days.day / 10})
    coal.to_excel(directory / "coal.xlsx", index=False)
    (directory / "tags.csv").write_text("Tag,Unit\nLoad,MW\nNOx,mg/Nm3\nCO,ppm\n")
    (directory / "history").mkdir()
    table.to_parquet(directory / "history" / "march.parquet")
    Image.new("RGB", (60, 20), "navy").save(directory / "logo.png")


def write_camera(directory):
    history = flame_camera.simulate_history(rows=80)
    history.measured.shift(8, "h").shift(2, "s").to_csv(directory / "camera.csv")
    (stills := directory / "video" / "stills").mkdir(parents=True)
    flame_camera.write_video(
        history.true.head(60), directory / "video" / "cam4_20260105_080000.mp4"
    )
    flame_camera.write_video(history.true.head(4), directory / "tuesday.mp4")
    for index in range(2):
        Image.new("RGB", (flame_camera.WIDTH, flame_camera.HEIGHT)).save(stills / f"{index}.png")
