"""Small simulated histories that mislead an ordinary regression, against their true response."""

import lzma
import shutil
from pathlib import Path

import numpy as np
import pytest

from workbench import Study
from workbench.project.steps.optimise import EFFECTS

SETPOINTS = ["O2 SP", "OFA", "Tilt", "Damper"]


def compute_nox(rows):
    return (
        40 * rows["O2 SP"]
        - 1.2 * rows["OFA"]
        + 0.3 * (rows["Tilt"] - 3) ** 2
        + 0.2 * rows["Damper"]
    )


def compute_co(rows):
    exponent = -1.2 * (rows["O2 SP"] - 3.5) + 0.02 * (rows["OFA"] - 50)
    return 60 * np.exp(exponent + 0.0015 * (rows["Load"] - 450))


@pytest.fixture
def advise_case(tmp_path):
    """Returns a case's study, some of its rows, the same rows as advised, and the advice."""

    def run_case(name, first_row=0):
        directory = Path(__file__).with_name("cases") / name
        history = lzma.decompress((directory / "history.csv.xz").read_bytes())
        (tmp_path / "history.csv").write_bytes(history)
        study = Study.open(shutil.copy(directory / "study.toml", tmp_path))
        rows = study.now.data.values[first_row:]
        rows = rows[:: len(rows) // 24]
        advice = study.advise(rows[study.recipe.tags.inputs])
        return study, rows, rows.assign(**advice[SETPOINTS]), advice

    return run_case


def test_shuffled_rows_promise_the_true_gain(advise_case):
    study, rows, advised, advice = advise_case("shuffled")
    delivered = compute_nox(advised) - compute_nox(rows)
    assert not study.now[EFFECTS].is_time_series
    assert delivered.mean() < -20
    assert 0.8 <= delivered.sum() / advice["NOx change"].sum() <= 1.25
    assert delivered.between(advice["NOx change low"], advice["NOx change high"]).mean() >= 0.85


def test_sorted_rows_of_a_plant_with_no_effects_promise_nothing(advise_case):
    *_, advice = advise_case("sorted-null")
    assert not advice["NOx change"].any()


def test_advice_follows_the_plant_since_its_overhaul(advise_case):
    _, rows, advised, _ = advise_case("overhaul", first_row=2700)
    assert (advised["OFA"] <= rows["OFA"]).all()
    assert (advised["OFA"] < rows["OFA"]).mean() > 0.5


def test_co_that_mostly_reads_zero_is_kept_inside_its_limit(advise_case):
    *_, advised, advice = advise_case("zero-co")
    assert advice["NOx change"].any()
    assert compute_co(advised).max() < 200
