"""Suggested tag roles."""

import numpy as np
import pandas as pd

from workbench.data.plant_data import PlantData
from workbench.data.roles import suggest_roles
from workbench.data.tags import Tags


def test_roles_from_names_units_and_behaviour():
    noise = np.random.default_rng(0).normal(size=400)
    roles = {
        **dict.fromkeys(
            ["GrossLoad", "AMBIENT_TEMP", "Coal moisture", "机组负荷", "P1"], "condition"
        ),
        **dict.fromkeys(["O2 setpoint", "SOFA_2", "Burner tilt", "二次风门开度"], "adjustable"),
        **dict.fromkeys(["CO", "O2_dry", "Stack temperature"], "response"),
        **dict.fromkeys(["NOx_ppm", "Boiler efficiency", "氮氧化物浓度"], "target"),
    }
    columns = dict.fromkeys([*roles, "CO2", "Condenser vacuum", "Spare"], noise)
    moved = np.cumsum(np.random.default_rng(1).random(400) < 0.05)
    columns |= {"X1": noise[moved], "X4": noise[::24].repeat(24)[:400]}
    columns |= {"X2": (noise > 0) * 1.0, "X3": np.ones(400)}
    analyses = ["Fuel quality", "Coal HGI"]  # Held and stepped too, but by the laboratory.
    columns |= dict.fromkeys(analyses, columns["X1"])
    roles |= dict.fromkeys(analyses, "condition")
    suggestions = suggest_roles(PlantData(values=pd.DataFrame(columns), units={"P1": "MW"}), Tags())
    roles |= {"X1": "adjustable", "X2": "condition", "X3": "unused", "X4": "condition"}
    assert {name: suggestion.role for name, suggestion in suggestions.items()} == roles


def test_the_quantity_overrules_behaviour():
    random = np.random.default_rng(0)
    stepped = 100 + random.normal(size=400)[np.cumsum(random.random(400) < 0.05)]
    columns = dict.fromkeys(["Main steam flow", "Drum pressure", "Total coal flow"], stepped)
    columns["Urea flow"] = stepped[::24].repeat(24)[:400]
    suggestions = suggest_roles(PlantData(values=pd.DataFrame(columns)), Tags())
    assert {name: suggestion.role for name, suggestion in suggestions.items()} == {
        "Main steam flow": "condition",
        "Total coal flow": "response",
        "Urea flow": "adjustable",
    }


def test_fuel_flow_is_the_load_where_nothing_else_is():
    data = PlantData(values=pd.DataFrame({"Gas flow": np.linspace(200, 900, 50)}))
    assert suggest_roles(data, Tags())["Gas flow"].role == "condition"
