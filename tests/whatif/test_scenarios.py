"""Saving scenarios, and reading them from spreadsheets."""

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader

from tests.helpers import write_blocks_as_pdf
from workbench.core.errors import WorkbenchError
from workbench.export.spreadsheets import write_table, write_workbook
from workbench.project.steps.whatif import SCENARIOS, WHATIF, build_baseline, evaluate_what_if
from workbench.project.study_file import read_recipe
from workbench.study import Study
from workbench.views.blocks import Table
from workbench.views.whatif import build_blocks
from workbench.views.whatif.comparison import ScenarioComparison
from workbench.whatif.scenarios import to_scenario
from workbench.whatif.settings import Scenario, WhatIfSettings
from workbench.whatif.sheet_reader import read_scenarios


def save_scenario(study, name, changes):
    scenario = to_scenario(build_baseline(study.now).move_named_inputs(changes))
    study.edit(whatif=study.recipe.whatif.add_scenarios({name: scenario}))


def move_operating_point(study):
    study.edit(optimise=study.recipe.optimise.changed(point={"values": {"Load": 180}}))


@pytest.fixture
def read_csv_text(whatif_case, tmp_path):
    def read_values(text, encoding="utf-8"):
        (tmp_path / "cases.csv").write_text(text, encoding)
        scenarios = read_scenarios(tmp_path / "cases.csv", whatif_case)
        return {name: scenario.values for name, scenario in scenarios.items()}

    return read_values


def test_a_scenario_means_the_same_after_the_operating_point_moves(whatif_study):
    expected = evaluate_what_if(whatif_study.now, {"Damper 1": 60, "Load": 240})
    save_scenario(whatif_study, "Open", {"Damper 1": 60, "Load": 240})
    assert whatif_study.now.has_result(WHATIF)
    move_operating_point(whatif_study)
    comparison = ScenarioComparison.from_snapshot(whatif_study.now)
    assert comparison.outcomes["Open"].level == pytest.approx(expected.predicted.to_numpy())
    assert comparison.outcomes["Open"].change == pytest.approx(expected.change.to_numpy())
    assert "another operating point" in comparison.build_summary_table().note


def test_scenarios_are_in_the_project_and_the_study_file(whatif_study, tmp_path):
    save_scenario(whatif_study, 'Trim "A" = 低', {"Damper 1": 60})
    whatif_study.now.run(SCENARIOS)
    whatif_study.save(tmp_path / "a.cwb")
    whatif_study.write_study_file(tmp_path / "a.toml")
    opened = Study.open(tmp_path / "a.cwb")
    assert (
        opened.recipe.whatif
        == read_recipe(tmp_path / "a.toml").whatif
        == whatif_study.recipe.whatif
    )
    assert opened.now.has_result(WHATIF)
    assert (
        ScenarioComparison.from_snapshot(opened.now).build_summary_table()
        == ScenarioComparison.from_snapshot(whatif_study.now).build_summary_table()
    )


def test_a_scenario_needs_only_its_changes_and_its_errors_are_named(whatif_study):
    whatif_study.edit(whatif={"scenarios": {"Night": {"values": {"Load": 190}}}})
    level = ScenarioComparison.from_snapshot(whatif_study.now).outcomes["Night"].level
    assert level == pytest.approx(
        evaluate_what_if(whatif_study.now, {"Load": 190}).predicted.to_numpy()
    )
    whatif_study.edit(whatif={"scenarios": {"Night": {"values": {"Laod": 190}}}})
    with pytest.raises(WorkbenchError, match=r'no tag "Laod"\. Did you mean "Load"'):
        whatif_study.run()
    whatif_study.edit(whatif={"scenarios": {"Wish": {"values": {"NOx": 190}}}})
    outcome = ScenarioComparison.from_snapshot(whatif_study.now).outcomes["Wish"]
    assert "leave out NOx" in outcome.warning_summary
    assert np.isnan(outcome.low).all()


@pytest.mark.parametrize("names", [["present"], ["Start of A"], [" "], ["x" * 61], ["a", "A"]])
def test_names_that_a_sheet_could_not_hold_are_refused(names):
    with pytest.raises(WorkbenchError, match="name"):
        WhatIfSettings.parse({"scenarios": dict.fromkeys(names, Scenario())})


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
def test_a_written_sheet_reads_back(whatif_study, tmp_path, suffix):
    save_scenario(whatif_study, "=1+1", {"Damper 1": 61.125, "Stuck vane": 35})
    save_scenario(whatif_study, "Nothing", {})
    move_operating_point(whatif_study)
    save_scenario(whatif_study, "+5 MW, 低", {"Load": 185})
    save_scenario(whatif_study, "2", {"Fan A": 1000})
    path = tmp_path / f"cases.{suffix}"
    write_table(ScenarioComparison.from_snapshot(whatif_study.now).build_full_table(), path)
    assert (
        read_scenarios(path, build_baseline(whatif_study.now))
        == whatif_study.recipe.whatif.scenarios
    )


def test_an_engineers_edited_workbook_reads_back(whatif_study, whatif_case, tmp_path):
    save_scenario(whatif_study, "Open", {"Damper 1": 60})
    write_table(
        ScenarioComparison.from_snapshot(whatif_study.now).build_full_table(),
        tmp_path / "cases.xlsx",
    )
    book = openpyxl.load_workbook(tmp_path / "cases.xlsx")
    sheet = book.active
    row_numbers = {row[0].value: row[0].row for row in sheet.iter_rows()}
    sheet["F1"], sheet[f"F{row_numbers['Damper 2']}"], sheet[f"F{row_numbers['Fan A']}"] = (
        "Mine",
        "41,5",
        950,
    )
    sheet["G1"], sheet["G3"] = "Notes", "ask the shift"
    sheet[f"D{row_numbers['Damper 1']}"] = 62
    sheet.insert_rows(1, 2)
    sheet["A1"] = "Unit 3 trials"
    sheet.insert_cols(1)
    book.create_sheet("Cover", 0)["A1"] = "March"
    book.save(tmp_path / "cases.xlsx")
    scenarios = read_scenarios(tmp_path / "cases.xlsx", whatif_case)
    assert {name: scenario.values for name, scenario in scenarios.items()} == {
        "Open": {"Damper 1": 62},
        "Mine": {"Damper 2": 41.5, "Fan A": 950},
    }


@pytest.mark.parametrize(
    "text",
    [
        "Tag,A\nDamper 1,41.125\nFan A,1010",
        "Tag;Unit;A\n\ndamper 1 ;%;41,125\nFAN A;RPM;1.010\n;;\n",
        'Trials\n,A\nDamper 1 (%),41.125 %\nFans\nFan A,"1,010"\nChecked by Li\n',
        "Scenario\tDamper 1\tFan A\nA\t41.125\t1010\n",
        "Damper 1,Fan A,Scenario\n41.125,1010,A\n",
        "Printed,March\nTag,A,Who\nDamper 1,41.125,Li\nFan A,1010,Li\n",
        "Tag,Description,A\nDamper 1,Burner 1,41.125\nFan A,FD fan,1010\n",
    ],
)
def test_sheets_as_people_type_them(read_csv_text, text):
    assert read_csv_text(text) == {"A": {"Damper 1": 41.125, "Fan A": 1010}}


@pytest.mark.parametrize(
    "text",
    [
        "Tag,A,Unit\nLoad,190000,kW\nDamper 1,41,percent",
        "Tag,A\nLoad (kW),190000\nDamper 1,41",
        "Tag;A\nLoad;190.000 kW\nDamper 1;41",
        "Scenario,Load [kW],Damper 1\nA,190000,41",
    ],
)
def test_scenario_values_are_converted(whatif_case, write_export, text):
    notes = []
    scenarios = read_scenarios(write_export(text), whatif_case, on_converted=notes.extend)
    assert scenarios["A"].values.items() >= {"Load": 190, "Damper 1": 41}.items()
    assert notes == ['Converted "Load" from kW to MW.']


def test_the_right_sheet_of_a_workbook_is_read(whatif_study, whatif_case, tmp_path):
    save_scenario(whatif_study, "Night", {"Load": 190})
    comparison, path = ScenarioComparison.from_snapshot(whatif_study.now), tmp_path / "tables.xlsx"
    moves = Table("Moves", ["Tag", "Change"], [["Damper 1", 4], ["Damper 2", 3]])
    write_workbook([moves, comparison.build_summary_table(2), comparison.build_full_table()], path)
    assert read_scenarios(path, whatif_case) == whatif_study.recipe.whatif.scenarios
    write_workbook([moves, moves], path)
    with pytest.raises(WorkbenchError, match="could both hold the scenarios"):
        read_scenarios(path, whatif_case)


def test_a_long_sheet_is_read_to_its_end(read_csv_text):
    assert read_csv_text("Tag,A\n" + "a note,\n" * 700 + "Damper 1,41\n") == {"A": {"Damper 1": 41}}


@given(st.floats(10, 90).map(lambda value: round(value, 3)), st.sampled_from(".,"))
def test_three_decimals_are_never_taken_for_thousands(whatif_case, tmp_path_factory, value, mark):
    path = tmp_path_factory.getbasetemp() / "decimals.csv"
    path.write_text(f"Tag;A\nDamper 1;{value:.3f}\nDamper 2;40\n".replace(".", mark))
    assert read_scenarios(path, whatif_case)["A"].values["Damper 1"] == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Tag,A\nDamper 1,40\nDamper 2,shut\n", '"Damper 2" in "A" has "shut"'),
        ("Tag,A\nDamper 1,40\nDampr 2,41\n", '"Dampr 2".*Did you mean "Damper 2"'),
        ("Tag,A\nDamper 1,40\nDampr 2,41 %\n", '"Dampr 2".*Did you mean "Damper 2"'),
        ("Tag,1\nDampr 3,40\nDamper 1,41\nDamper 2,41\n", '"Dampr 3"'),
        ("Tag,A\nDamper 1,#REF!\nDamper 2,#REF!\n", '"Damper 1" in "A" has "#REF!"'),
        ("Tag,A\nDamper 1,40\nNOx,200\n", '"NOx", which is not a condition'),
        ("Tag,A\nDamper 1,40\nDamper 2,4\nDamper 1,41\n", 'two values of "Damper 1"'),
        ("Tag,A,a\nDamper 1,40,41\nDamper 2,4,4\n", "two scenarios are named"),
        ("Tag,A\nDamper 1,40,5\nDamper 2,41\n", '5 of "Damper 1" has no scenario name'),
        ("Tag,Unit,A\nLoad,bar,200\nDamper 1,%,4\n", '"Load" is in bar.*converted to MW'),
        ("Tag;A\nFan A;5,125\nDamper 1;40\n", "could be 5.125 or 5125"),
        ("Damper 1,40\nDamper 2,41\n", "have no names"),
        ("Tag,Present\nDamper 1,40\nDamper 2,41\n", "no scenario"),
        ("Case,Load,Damper 1\n" + "".join(f"A{n},200,40\n" for n in range(51)), "at most 50"),
        ("Time,O2\n1,2\n", "names no condition or set-point"),
        ("Tag,A\n" + "Damper 1,40\n" * 200_000, "over the limit"),
    ],
    ids=lambda text: text[:40],
)
def test_bad_sheets_are_explained(read_csv_text, text, message):
    with pytest.raises(WorkbenchError, match=f"cases.csv.*{message}"):
        read_csv_text(text)


def test_the_report_compares_the_scenarios(whatif_study, tmp_path):
    save_scenario(whatif_study, "Wide <open>", {"Damper 1": 95})
    write_blocks_as_pdf(list(build_blocks(whatif_study.now)), tmp_path / "a.pdf", "")
    pages = PdfReader(tmp_path / "a.pdf").pages
    text = " ".join(" ".join(page.extract_text() for page in pages).split())
    assert f"{evaluate_what_if(whatif_study.now, {'Damper 1': 95}).predicted['NOx']:.1f}" in text
    assert "Wide <open>" in text
    assert "Damper 1 is 95 %, above its maximum of 90 %." in text
    assert len(pages) <= 3
