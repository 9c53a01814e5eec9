"""Reading, merging, editing and averaging the log of tests."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.core.errors import WorkbenchError
from workbench.data.plant_data import PlantData
from workbench.experiments.entries import add_entries, edit_test, merge_entries
from workbench.experiments.settings import LogEntry
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.campaign_fit import HISTORY_FIT, TEST_LOG
from workbench.project.steps.optimise import EFFECTS
from workbench.study import Study
from workbench.views.report.sections import build_report_blocks

STUDY = """
[data]
files = []
[tags]
Load = { role = "condition", unit = "MW" }
Vane = { role = "adjustable", min = 20, max = 80 }
NOx = { role = "target" }
LOI = { role = "response" }
[tests]
logs = %s
"""
LOG = "Test,Kind,Load,Vane,NOx\n1,baseline,400,50,300.5\n2,exploration,401,60,290\n"


def open_logs(directory, *texts):
    names = [f"day{number}.csv" for number in range(len(texts))]
    for name, text in zip(names, texts, strict=True):
        (directory / name).write_text(text, "utf-8")
    (directory / "study.toml").write_text(STUDY % names, "utf-8")
    return Study.open(directory / "study.toml")


@pytest.mark.parametrize(
    "text",
    [
        LOG,
        "Unit 3;;;;\n\nTest no.;KIND;load (kW);vane;nox\n1;Baseline;400.000,0;50;300,5\n"
        ";;;;\n2;;401 000;60;290\n",
        "Test,1,2\nKind,baseline,\nLoad,400,401\nVane,50,60\nNOx,300.5,290\n",
        LOG.replace("NOx\n", "NOx\n,,MW,%,ppm\n") + "Mean,,400.5,55,295\n",
        "Test,Kind,Load,Planned Vane,Vane,Predicted NOx,NOx\n"
        "1,baseline,400,50,,1,300.5\n2,,401,58,60,1,290\n",
    ],
)
def test_logs_as_users_save_them_give_the_same_tests(tmp_path, text):
    log = open_logs(tmp_path, text).now.run(TEST_LOG)
    assert log.values[["Load", "Vane", "NOx"]].to_numpy().tolist() == [
        [400, 50, 300.5],
        [401, 60, 290],
    ]
    assert (log.tests[0].kind, log.next_number) == ("baseline", 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LOG.replace("290", "2.9.0"), 'day0.csv, test 2: NOx: "2.9.0" is not a number'),
        ("a,b\n1,2\n", "day0.csv has no headings"),
        ("Load,NOx\n400,300\n", "no test has a value of Vane"),
        (LOG.replace("Load", "Load (bar)"), "cannot be converted to MW"),
        ("Start,End\n2026-03-02 09:00,2026-03-02 08:00\n", "is not after the start"),
    ],
)
def test_a_bad_log_is_named(tmp_path, text, message):
    with pytest.raises(WorkbenchError, match=message):
        open_logs(tmp_path, text).now.run(TEST_LOG)


def test_a_late_laboratory_value_joins_its_test_and_numbering_may_restart(tmp_path):
    study = open_logs(
        tmp_path, LOG, LOG.replace("300.5", "303").replace("60", "40"), "Test,LOI\n2,4.5\n"
    )
    log = study.now.run(TEST_LOG)
    assert log.values["Vane"].tolist() == [50, 60, 50, 40]
    assert log.values["LOI"].dropna().to_dict() == {1: 4.5}
    assert study.now.run(EFFECTS).outputs == ("NOx", "LOI")


def test_edits_survive_a_study_file_and_a_project_without_its_logs(tmp_path):
    study = open_logs(tmp_path, LOG)
    tests = add_entries(
        study.recipe.tests, [LogEntry(values={"Load": 400, "Vane": 40, "NOx": 310})]
    )
    study.edit(tests=edit_test(tests, 2, rejected="Mill trip"))
    study.write_study_file(tmp_path / "edited.toml")
    reread = Study.open(tmp_path / "edited.toml")
    assert reread.recipe.tests == study.recipe.tests
    reread.edit(tests=edit_test(reread.recipe.tests, 1, {"NOx": 301}))
    reread.save(tmp_path / "project.cwb")
    (tmp_path / "day0.csv").unlink()
    log = Study.open(tmp_path / "project.cwb").now.run(TEST_LOG)
    assert [test.status for test in log.tests] == ["used", "rejected", "used"]
    assert log.used_values["NOx"].tolist() == [301, 310]


@given(st.lists(st.none() | st.integers(0, 6), max_size=12))
def test_merging_loses_no_distinct_reading(numbers):
    entries = [
        LogEntry(number=number, values={"NOx": index}) for index, number in enumerate(numbers)
    ]
    tests = merge_entries(entries)
    assert sorted(test.values["NOx"] for test in tests.values()) == list(range(len(numbers)))
    assert merge_entries(tests.values()) == tests


def test_tests_are_averaged_after_settling_and_overrule_the_history():
    """The vane's effect has reversed by the tests, which also move a manual register."""
    rng, count = np.random.default_rng(0), 12 * 24 * 6
    vane = rng.uniform(45, 55, count // 36).repeat(36)
    vanes, registers = (
        np.array([50, 35, 65, 35, 65, 50, 40, 60]),
        np.array([5, 3, 3, 7, 7, 5, 7, 3]),
    )
    values = pd.DataFrame(
        {"Load": 400 + rng.normal(0, 1, count + 96), "Vane": np.append(vane, vanes.repeat(12))},
        pd.date_range("2026-03-01", periods=count + 96, freq="5min", name="Time"),
    )
    steady = np.append(300 + (vane - 50), (300 - (vanes - 50) + 3 * (registers - 5)).repeat(12))
    values["NOx"] = pd.Series(steady).ewm(alpha=0.6).mean().to_numpy() + rng.normal(
        0, 1, count + 96
    )
    values.iloc[-3:, 0] += 60
    starts = values.index[count::12].to_pydatetime()
    entries = [
        LogEntry(start=start, planned={"Vane": 50.0 if index == 6 else vanes[index]}, values=typed)
        for index, (start, register) in enumerate(zip(starts, registers, strict=True))
        for typed in [{"Register": register} | ({"LOI": 4 + register / 5} if index % 2 else {})]
    ]
    tags = {
        "Load": {"role": "condition"},
        "Vane": {"role": "adjustable", "min": 30, "max": 70},
        "Register": {"role": "adjustable", "min": 2, "max": 8},
        "NOx": {"role": "target"},
        "LOI": {"role": "response", "max": 9},
    }
    recipe = {
        "tags": tags,
        "tests": {"entries": entries},
        "models": {"kinds": ["linear"]},
        "optimise": {"sweep": []},
    }
    study = Study(Snapshot(Recipe.parse(recipe), PlantData(values=values, simulated=True)))
    log = study.now.run(TEST_LOG)
    assert log.tests[0].start == datetime(2026, 3, 7)
    np.testing.assert_allclose(log.values["NOx"], steady[count::12], atol=2)
    assert {t.number: t.off_plan for t in log.tests if "Vane" in t.off_plan} == {7: ("Vane",)}
    assert {t.number: t.unsteady for t in log.tests if t.unsteady} == {8: ("Load",)}

    study.run()
    present = np.array([400.0, 50, 5])
    cases = present + np.array([[0, 4, 0], [0, 10, 0], [0, 0, 2]])
    assert study.now[HISTORY_FIT].effects.predict(present, cases).low[0, 0] > 2
    prediction = study.now[EFFECTS].predict(present, cases)
    low, high = prediction.low[:, 0], prediction.high[:, 0]
    assert ((low < [-4, -10, 6]) & (high > [-4, -10, 6])).all()
    assert high[1] < 0 < low[2]
    assert build_report_blocks(study.now)
