"""The heat rate and efficiency, against published and worked values."""

import numpy as np
import pandas as pd
import pytest

from workbench.burners import heat_rate


def test_the_published_efficiencies():
    assert round(heat_rate.compute_efficiency(2441.0), 2) == 35.23
    assert round(heat_rate.compute_efficiency(2382.7), 2) == 36.09


def test_heat_rate_components(mill_recipe):
    row = {
        "Output": 100, "BFG flow": 200_000, "BFG calorific value": 800, "COG flow": 10_000,
        "COG calorific value": 4400, "LDG flow": 0, "LDG calorific value": np.nan,
        "Auxiliary power": 5000, "Seawater flow": 200,
    }  # fmt: skip
    probes = {"O2 1": [1.5, 2.4, np.nan, np.nan], "O2 2": [1.7, 2.0, 1.0, np.nan], "O2 3": np.nan}
    rows, boiler = pd.DataFrame(row | probes), mill_recipe.burners.boiler
    actual = heat_rate.compute_performance(rows, boiler)
    assert actual.components == pytest.approx((2040, 111.5, 42))
    assert actual.oxygen_in_band == pytest.approx(2 / 3)
    custom_boiler = boiler.changed(auxiliary_heat=2000, cooling_heat=0)
    assert heat_rate.compute_components(rows, custom_boiler)[0] == pytest.approx([2040, 100, 0])
