"""The printable sheet of planned tests, and its return as a log."""

from datetime import datetime, time
from itertools import pairwise

import openpyxl
import pytest

from workbench.core.errors import WorkbenchError
from workbench.experiments.entries import add_entries
from workbench.export.log_sheets import write_log_sheet
from workbench.project.campaign_edits import simulate_pending_tests
from workbench.project.recipe import Recipe
from workbench.project.steps.campaign_fit import CAMPAIGN_FIT, TEST_LOG
from workbench.study import Study, samples
from workbench.views.blocks import ChangedValue
from workbench.views.tests.sheet import build_plan_table
from workbench.views.tests.summary import list_pending_warnings
from workbench.views.tests.view_model import CampaignView


def get_rows(sheet):
    return {row[0].value: row[1:] for row in sheet.rows}


def test_a_filled_in_workbook_is_the_log_whatever_the_names_and_units(tmp_path):
    tags = {
        "=Tilt & <b>": {"role": "adjustable", "unit": "notches", "min": -9, "max": 9, "step": 1},
        "Mill (A)": {"role": "adjustable", "unit": "t/h", "min": 20, "max": 40},
        "NOx": {"role": "target", "unit": "mg/Nm³"},
        "CO": {"role": "response", "unit": "ppm", "max": 200},
    }
    point = {"values": {"=Tilt & <b>": -2, "Mill (A)": 30}}
    recipe = Recipe.parse({"tags": tags, "optimise": {"point": point}})
    study, path = Study.from_recipe(recipe), tmp_path / "sheet.xlsx"
    planned = study.plan_tests(10)
    for _ in range(2):  # An empty sheet may be replaced.
        write_log_sheet(study.now, planned.attrs["plan"].tests, path)
    book = openpyxl.load_workbook(path)
    assert book.sheetnames == ["Day 1, tests 1 to 5", "Day 2, tests 6 to 10"]
    rows = get_rows(book.worksheets[1])
    assert rows["Abandon if CO (ppm) is above"][0].value <= 200
    assert rows["=Tilt & <b> [notches]"][0].data_type != "f"
    rows["Date"][0].value, rows["Start"][1].value = datetime(2026, 3, 4), time(9, 30)
    rows["NOx (mg/Nm³)"][1].value, rows["Mill (A) [t/h]"][1].value = 412.5, 39.5
    rows["Rejected because"][2].value = "Soot-blowing"
    book.save(path)

    with pytest.raises(WorkbenchError, match="holds results of tests"):
        write_log_sheet(study.now, planned.attrs["plan"].tests, path)
    study.edit(tests=study.recipe.tests.changed(logs=[path]))
    log = study.now.run(TEST_LOG)
    assert [test.kind for test in log.tests] == list(planned["Kind"])
    assert list(log.values["=Tilt & <b>"]) == list(planned["=Tilt & <b>"])
    assert [test.status for test in log.tests[5:8]] == ["planned", "used", "rejected"]
    assert list(log.values.loc[6, ["Mill (A)", "NOx"]]) == [39.5, 412.5]
    assert log.tests[6].start == datetime(2026, 3, 4, 9, 30)


@pytest.mark.parametrize(("name", "signature"), [("day.xlsx", b"PK"), ("day.pdf", b"%PDF")])
def test_the_command_writes_a_sheet(run_cli, tmp_path, name, signature):
    arguments = ("--count", 4, "--out", tmp_path / name)
    status, output = run_cli("plan", samples()["test-campaign"], *arguments)
    assert status == 0, output
    assert (tmp_path / name).read_bytes().startswith(signature)


def test_a_pending_batch_reprints_as_planned_and_warns_of_a_new_limit(tmp_path):
    study = Study.open(samples()["test-campaign"])
    first = study.plan_tests(5).attrs["plan"]
    study.edit(tests=add_entries(study.recipe.tests, first.to_entries()))
    study.edit(tests=simulate_pending_tests(study.recipe))
    plan = study.plan_tests(10).attrs["plan"]
    study.edit(tests=add_entries(study.recipe.tests, plan.to_entries()))
    study.save(tmp_path / "a.cwb")
    study = Study.open(tmp_path / "a.cwb")
    study.now.run(CAMPAIGN_FIT)
    view, tags = CampaignView(study.now), study.recipe.tags
    table = build_plan_table(view.pending_tests, tags)
    for row, expected in zip(table.rows, build_plan_table(plan.tests, tags).rows, strict=True):
        assert row == pytest.approx(expected)
    oxygen = next(row[1:6] for row in table.rows if row[0] == "O2 (%)")
    for before, after in pairwise(oxygen):
        marker = after.marker if isinstance(after, ChangedValue) else ""
        assert marker == "▲" * (after > before) + "▼" * (after < before)

    assert not list(list_pending_warnings(view))
    study.edit(tags=tags.changed("Overfire air", min=50, max=50))
    study.now.run(CAMPAIGN_FIT)
    assert "Overfire air past a limit" in next(list_pending_warnings(CampaignView(study.now)))
