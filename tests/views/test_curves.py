"""The curves' tables, in the report and the workbook."""

import pandas as pd
import pytest

from tests.fixtures.curves import assert_same_curves
from workbench.project.steps.curves import CURVES
from workbench.project.study_file import read_recipe
from workbench.study import Study
from workbench.views.curves.tables import build_annual_table, build_load_table


def test_saved_curves_reach_the_workbook(curves_study, tmp_path):
    curves_study.edit(curves={"breakpoints": [150, 212.5, 300], "load": "Load"})
    curves = curves_study.now.run(CURVES)
    curves_study.save(tmp_path / "unit.cwb")
    Study.open(tmp_path / "unit.cwb").write_report(tmp_path / "tables.xlsx")
    sheet = pd.read_excel(tmp_path / "tables.xlsx", "Curve parameters", engine="openpyxl")
    assert_same_curves(sheet, curves)
    curves_study.write_study_file(tmp_path / "study.toml")
    assert read_recipe(tmp_path / "study.toml").curves == curves_study.recipe.curves


def test_running_hours_scale_the_year_and_outdate_nothing(curves_study):
    curves = curves_study.now.run(CURVES)
    curves_study.edit(curves={"hours_per_year": 5000})
    *_, total, unit = build_annual_table(curves_study.now).rows[0]
    assert (total, unit) == (pytest.approx(5000 * curves.gain.change[0]), "kg")
    loads = build_load_table(curves_study.now).rows
    assert sum(row[3] for row in loads) == pytest.approx(5000, rel=0.01)
    assert sum(row[3] * row[4] for row in loads) == pytest.approx(total)
