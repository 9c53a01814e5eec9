import numpy as np
import pandas as pd
import pytest

from workbench.data.plant_data import PlantData


@pytest.mark.parametrize(
    "readings", [[np.inf], [-np.inf, np.nan], [np.inf, -np.inf], [1, np.inf, 4], [-np.inf, 1, 4]]
)
def test_statistics_ignore_infinite_readings(readings):
    column = pd.Series(readings)
    statistics = PlantData(values=column.to_frame("O2")).statistics["O2"]
    expected = column[np.isfinite(column)].agg(["count", "min", "mean", "max", "std"])
    np.testing.assert_allclose(list(dict(statistics).values()), expected)
