"""Tables of tests as whole studies, against their known responses."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from workbench.project.steps.campaign_fit import TEST_LOG
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.curves import CURVES
from workbench.project.steps.optimise import OPTIMISE
from workbench.project.steps.tests import CAMPAIGN_ANALYSIS
from workbench.study import Study

CASES = Path(__file__).with_name("cases")


def test_a_factorial_of_27_tests_gives_its_slopes_and_no_interaction():
    study = Study.open(CASES / "twenty-seven-tests" / "study.toml")
    (nox,) = study.now.run(CAMPAIGN_ANALYSIS).outputs
    slopes = {effect.setpoint: effect.slope for effect in nox.main_effects}
    assert -1.65 < slopes["Overfire"].low < -1.5 < slopes["Overfire"].high < -1.35
    assert 27 < slopes["O2"].low < 30 < slopes["O2"].high < 33
    assert not nox.interactions[0].change.is_significant
    assert np.mean((nox.predicted[1] < nox.measured) & (nox.measured < nox.predicted[2])) > 0.8
    row = pd.DataFrame({"Load": [450], "Overfire": 45, "O2": 3.5})
    advice = study.advise(row).iloc[0]
    truth = -1.5 * (advice["Overfire"] - 45) + 30 * (advice["O2"] - 3.5)
    assert advice["NOx change low"] < truth < advice["NOx change high"] < -55
    assert study.predict(row)["NOx"].iloc[0] == pytest.approx(235, abs=3)


def test_sorted_sweeps_have_no_lag_and_their_advice_holds():
    study = Study.open(CASES / "sweeps-false-lag" / "study.toml")
    rows = study.now.data.values[::2]
    advice = study.advise(rows[["Overfire", "O2"]])
    before, after = (
        60 + (340 - each["Overfire"]) * np.exp(-(((each["O2"] - 4) / 1.6) ** 2))
        for each in (rows, advice)
    )
    assert study.now[CLEAN].lag_rows == {"NOx": 0}
    change = (after - before)[advice["NOx change"] != 0]
    assert len(change) >= 18
    assert (change < 0).all()
    assert (
        change.between(
            *advice.loc[change.index, ["NOx change low", "NOx change high"]].T.to_numpy()
        ).mean()
        >= 0.8
    )


def test_rows_entered_twice_count_once():
    study = Study.open(CASES / "repeated-rows" / "study.toml")
    study.edit(optimise=study.recipe.optimise.changed(sweep=[]))
    option = study.now.run(OPTIMISE).options[0]
    assert len(study.now[TEST_LOG].used_tests) == 25
    assert option.high[0] < -40
    assert -0.4 < option.low[1] < option.high[1] < 0.4
    assert study.now[OPTIMISE].present_levels[2] + option.high[2] < 200
    (curves,) = study.now.run(CURVES).sets
    assert curves.loads.tolist() == pytest.approx([180, 240, 300], abs=1.5)
    assert curves.outcomes == ("gain",) * 3


def test_run_writes_its_files_and_says_what_it_skipped(run_cli, tmp_path):
    status, output = run_cli("run", CASES / "twenty-seven-tests" / "study.toml", "--out", tmp_path)
    assert status == 0
    assert "Process states need" in output and "Prediction models need" in output
    reopened = Study.open(tmp_path / "project.cwb")
    assert not reopened.now.list_pending_steps(*reopened.steps)
    assert reopened.now[OPTIMISE].options[0].high[0] < 0


def test_too_few_tests_are_counted_and_planned(run_cli, tmp_path):
    source = CASES / "twenty-seven-tests"
    pd.read_csv(source / "history.csv").head(3).to_csv(tmp_path / "history.csv", index=False)
    study_file = (source / "study.toml").copy_into(tmp_path)
    status, output = run_cli(
        "advise", study_file, source / "history.csv", "--out", tmp_path / "a.csv"
    )
    assert status == 1
    assert "Run 2 more tests" in output
    status, output = run_cli("plan", study_file, "--count", 2, "--out", tmp_path / "plan.csv")
    plan = pd.read_csv(tmp_path / "plan.csv")
    assert list(plan) == ["Test", "Kind", "Load", "Overfire", "O2"]
    assert plan["Test"].tolist() == [4, 5]
