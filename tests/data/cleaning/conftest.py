import numpy as np
import pandas as pd
import pytest

from workbench.data.cleaning import clean_data
from workbench.data.cleaning.settings import CleanSettings
from workbench.data.plant_data import PlantData
from workbench.data.quantities import resolve_tags
from workbench.data.tags import Tag, Tags
from workbench.plants.history import make_timestamps, simulate_load, simulate_steps

DEFAULT_ROLES = {"Load": "condition", "O2": "adjustable", "NOx": "target"}


@pytest.fixture(scope="session")
def clean_table():
    """A function that cleans a table. Each tag is given as a role, or as the fields of a `Tag`."""

    def clean_table(values, tags=None, derived=None, **settings):
        fields = {
            n: {"role": t} if isinstance(t, str) else t for n, t in (tags or DEFAULT_ROLES).items()
        }
        data = PlantData(values=values)
        resolved = resolve_tags(Tags({name: Tag(**tag) for name, tag in fields.items()}), data)
        return clean_data(data, resolved, derived or {}, CleanSettings.parse(settings))

    return clean_table


@pytest.fixture
def unit_history():
    """A fault-free simulated unit with no lag: 3,000 five-minute rows from midnight."""
    random, row_count = np.random.default_rng(0), 3000
    load, air = simulate_load(random, row_count, 5), simulate_steps(random, row_count, 40)
    columns = {
        "Load": 300 + 300 * load + random.normal(size=row_count),
        "O2": 4 + 0.3 * air,
        "NOx": 350 - 60 * load + 15 * air + 2 * random.normal(size=row_count),
    }
    return pd.DataFrame(columns, make_timestamps(row_count, 5))


@pytest.fixture(scope="session")
def find_masked_rows():
    """A function that returns the rows of a tag that have a given reason code."""
    return lambda cleaned, name, reason: np.flatnonzero(cleaned.reasons[name] == reason).tolist()
