"""Units are converted wherever data meets a study. The files in `unit_cases` are simulated."""

from pathlib import Path

import pandas as pd
import pytest

from workbench.core.errors import WorkbenchError
from workbench.data.derived import compute_columns
from workbench.importing import read_data
from workbench.models.evaluation import evaluate_models
from workbench.project.migrations.format_1 import migrate_units
from workbench.project.recipe import Recipe
from workbench.project.steps.models import MODELS
from workbench.study import Study
from workbench.views.models.evaluation import describe_evaluation

CASES = Path(__file__).with_name("unit_cases")


@pytest.fixture(scope="module")
def trained_study():
    study = Study.open(CASES / "units/study.toml")
    study.now.run(MODELS)
    return study


@pytest.fixture
def create_study(write_export):
    def create(*contents, **sections):
        files = [write_export(text, f"{index}.csv") for index, text in enumerate(contents)]
        return Study.from_recipe(Recipe.parse({"data": {"files": files}, **sections}))

    return create


def get_readings(study, name):
    return study.now.data.values[name].tolist()


def set_fields(study, name, **fields):
    return study.edit(tags=study.recipe.tags.changed(name, **fields))


@pytest.mark.parametrize(
    ("file", "note"),
    [("kgs.csv", '"OFA" from kg/s to t/h'), ("fahrenheit.csv", '"Ambient" from °F to °C')],
)
@pytest.mark.parametrize("method", [Study.predict, Study.advise])
def test_rows_in_other_units_give_the_same_results(trained_study, method, file, note):
    expected = method(trained_study, CASES / "units/same.csv")
    table = pd.read_csv(path := CASES / "units" / file)
    # A file's result is indexed by its timestamps, and a table's result keeps the table's index.
    for rows, index in ((path, pd.DatetimeIndex(table["Time"])), (table, table.index)):
        result = method(trained_study, rows)
        pd.testing.assert_frame_equal(result, expected.set_axis(index), rtol=1e-9)
        assert result.attrs["conversions"] == [f"Converted {note}."]


def test_what_if_converts_a_labelled_change(trained_study):
    assert trained_study.what_if({"OFA (kg/s)": 15}).equals(trained_study.what_if({"OFA": 54}))


def test_rows_far_outside_the_history_get_no_prediction(trained_study):
    assert trained_study.predict(CASES / "units/unit-off.csv").isna().all(axis=None)
    rows = trained_study.now.data.values.head(3).copy()
    rows.iloc[1, rows.columns.get_loc("OFA")] *= 3.6
    for follow_drift in (None, 1):
        predicted = trained_study.predict(rows, follow_drift)
        assert predicted["NOx"].isna().tolist() == [False, True, False]
        assert "far outside the history of OFA" in predicted.attrs["notes"][1]


def test_the_evaluation_counts_rows_far_outside_the_history(trained_study):
    rows = trained_study.now.data.values.head(3).assign(OFA=[55, 500, float("nan")])
    evaluation = evaluate_models(trained_study.now[MODELS], rows, 1, {})
    assert describe_evaluation(evaluation, trained_study.recipe.tags, "NOx").startswith(
        "1 row predicted; 1 left empty for lack of an input; 1 left empty as far outside"
    )


def test_only_a_needed_column_is_refused(trained_study):
    rows = pd.read_csv(CASES / "units/same.csv").rename(columns={"NOx (mg/Nm3)": "NOx (ppm)"})
    assert trained_study.predict(rows).notna().all(axis=None)
    with pytest.raises(WorkbenchError, match=r'"OFA" is in Nm3/h .* converted to t/h'):
        trained_study.predict(rows.rename(columns={"OFA (t/h)": "OFA (Nm3/h)"}))


def test_the_command_prints_conversions_and_reasons(trained_study, run_cli, tmp_path):
    trained_study.save(project := tmp_path / "study.cwb")
    rows = pd.read_csv(CASES / "units/kgs.csv")
    rows.loc[1, "OFA (kg/s)"] = 59
    rows.to_csv(tmp_path / "rows.csv", index=False)
    _, output = run_cli("predict", project, tmp_path / "rows.csv", "--out", tmp_path / "out.csv")
    assert 'Converted "OFA" from kg/s to t/h.\nRow 2: no prediction: it is far outside' in output


def test_replaced_data_takes_the_units_of_the_study(trained_study):
    study, path = Study(trained_study.now), CASES / "units/replace.csv"
    study.edit(read_data(study.recipe.data.changed(files=[path])))
    assert (get_readings(study, "OFA")[0], get_readings(study, "CO")[0]) == (55.5, 60.711)
    assert study.recipe.tags["OFA"].unit == "t/h" and study.recipe.tags["OFA"].max == 80


def test_a_unit_in_the_study_file_converts_the_heading(trained_study):
    study = Study.open(CASES / "co-percent/study.toml")
    assert study.now.data.fingerprint == trained_study.now.data.fingerprint
    assert study.recipe.tags["CO"].max == 100
    assert study.now.data.notes[0] == 'Converted "CO" from % to ppm.'


@pytest.mark.parametrize(
    ("fields", "headings", "values"),
    [
        ({}, ["Gas (°C)", "Gas (°F)", "Gas"], [10, 50, 10]),
        ({"unit": "°C"}, ["Gas (°F)", "Gas", "gas [K]"], [50, 50, 283.15]),
        ({"unit": "°C"}, ["Gas", "Gas (°F)", "Gas"], [10, 50, 10]),
        ({"unit": "°C", "recorded_unit": "°F"}, ["Gas", "Gas (°C)", "Gas"], [50, 10, 50]),
        (
            {"unit": "°C", "recorded_unit": "°F"},
            ["Gas (°C)", "Gas (K)", "Gas (°C)"],
            [50, 283.15, 50],
        ),
    ],
)
def test_extending_equals_reading_at_once(create_study, write_export, fields, headings, values):
    files = [
        f"Time,{heading},X|2026-03-2{day},{value},1"
        for day, (heading, value) in enumerate(zip(headings, values, strict=True))
    ]
    tags = {"Gas": {"role": "condition", **fields}}
    extended = create_study(files[0], tags=tags)
    for index, text in enumerate(files[1:]):
        extended.extend(write_export(text, f"added{index}.csv"))
    at_once = create_study(*files, tags=tags)
    assert get_readings(extended, "Gas") == get_readings(at_once, "Gas") == [10, 10, 10]


def test_a_long_table_may_change_unit_between_rows(read_exports):
    text = "Time,Tag,Value,Unit" + "".join(
        f"|2026-03-20 1{hour}:00,Air,{air}|2026-03-20 1{hour}:00,Load,5,MW"
        for hour, air in enumerate(["360,t/h", "100,kg/s", "360,T/HR"])
    )
    data = read_exports(text)
    assert (data.values["Air"].tolist(), data.units["Air"]) == ([360] * 3, "t/h")
    assert 'Converted "Air" from kg/s to t/h.' in data.sources[0].notes
    with pytest.raises(WorkbenchError, match='"Air" is in bar in some rows'):
        read_exports(text.replace("kg/s", "bar"))


def test_a_further_file_is_refused_by_name(create_study, write_export):
    study = create_study("Time,Air (Nm3/h)|2026-03-20,5", tags={"Air": {"role": "condition"}})
    with pytest.raises(WorkbenchError, match=r'"Air" is in m3/h in may.csv.*actual volume'):
        study.extend(write_export("Time,Air (m3/h)|2026-03-21,9", "may.csv"))
    assert not study.can_undo


def test_gauge_and_absolute_files_share_one_reference(create_study):
    files = "Time,P (psig)|2026-03-20,0", "Time,P (kPa abs)|2026-03-21,101.325"
    study = create_study(*files, tags={"P": {"role": "condition", "unit": "bar"}})
    assert get_readings(study, "P") == [0, 0]


def test_a_tag_list_gives_the_unit_of_every_file(create_study, write_export):
    tag_list = write_export("Tag,Name,Unit|TT1,Gas,DEG F|PT1,Drum,PSIG", "tags.csv")
    history = write_export("Time,TT1,PT1|2026-03-20,212,5")
    tags = {"Gas": {"role": "condition", "unit": "°C"}}
    study = create_study(data={"files": [history], "tag_list": tag_list}, tags=tags)
    study.extend(later := write_export("Time,TT1,PT1|2026-03-21,32,5", "later.csv"))
    assert get_readings(study, "Gas") == [100, 0]
    assert study.load_rows(later, ["Gas"])["Gas"].tolist() == [0]
    assert study.load_rows(study.now.data.values, ["Gas"])["Gas"].tolist() == [100, 0]


def test_changing_a_unit_keeps_the_meaning_of_every_setting(create_study, tmp_path):
    study = create_study(
        "Time,Gas (°F)|2026-03-20,212|2026-03-21,32",
        tags={"Gas": {"role": "condition", "min": 32, "max": 212, "max_move": 9}},
        derived={"D": {"formula": "from_fahrenheit(Gas) - Gas^2"}},
        clean={"steady": [{"tag": "Gas", "band": 18}], "running_tag": "Gas", "running_above": 50},
        optimise={"point": {"values": {"Gas": 68}}},
        whatif={"scenarios": {"A": {"values": {"Gas": 86}}}},
        curves={"load": "Gas", "breakpoints": [32, 212]},
    )
    expected = compute_columns(study.now.data.values, study.recipe.derived, ["D"])["D"].tolist()
    set_fields(study, "Gas", unit="°C", max=90)
    recipe, tag = study.recipe, study.recipe.tags["Gas"]
    assert (get_readings(study, "Gas"), tag.min, tag.max, tag.max_move) == ([100, 0], 0, 90, 5)
    assert (recipe.clean.steady[0].band, recipe.clean.running_above) == (10, 10)
    assert (recipe.optimise.point.values, recipe.curves.breakpoints) == ({"Gas": 20}, (0, 100))
    assert recipe.whatif.scenarios["A"].values == {"Gas": 30}
    derived = compute_columns(study.now.data.values, recipe.derived, ["D"])["D"]
    assert derived.tolist() == pytest.approx(expected)
    study.write_study_file(tmp_path / "study.toml")
    study.save(tmp_path / "study.cwb")
    for name in ("study.toml", "study.cwb"):
        reopened = Study.open(tmp_path / name)
        assert get_readings(reopened, "Gas") == [100, 0]
        set_fields(reopened, "Gas", unit="")
        assert (get_readings(reopened, "Gas"), reopened.recipe.tags["Gas"].min) == ([212, 32], 32)


def test_a_kept_total_needs_one_unit(create_study):
    tags = {name: {"role": "adjustable"} for name in "AB"}
    study = create_study("A (t/h),B (t/h)|36,72", tags=tags, optimise={"keep_total": [["A", "B"]]})
    with pytest.raises(WorkbenchError, match="need one unit"):
        set_fields(study, "A", unit="kg/s")
    study.edit(tags=study.recipe.tags.changed("A", "B", unit="kg/s"))
    assert get_readings(study, "B") == [20]


def test_a_unit_is_a_label_until_the_recorded_one_is_known(create_study):
    study = create_study(
        "Gas,X|212,1", tags={"Gas": {"role": "condition", "unit": "K", "max": 212}}
    )
    assert "values are unchanged" in set_fields(study, "Gas", unit="°F")[0]
    set_fields(study, "Gas", recorded_unit="°F")
    set_fields(study, "Gas", unit="°C")
    assert (get_readings(study, "Gas"), study.recipe.tags["Gas"].max) == ([100], 100)


def test_a_recorded_unit_corrects_only_its_own_heading(create_study, write_export):
    study = create_study("CO [ENG],X|60,1", tags={"CO": {"role": "response", "max": 100}})
    with pytest.raises(WorkbenchError, match="Recorded in"):
        set_fields(study, "CO", unit="ppm")
    set_fields(study, "CO", recorded_unit="ppm")
    tag = study.recipe.tags["CO"]
    assert (get_readings(study, "CO"), tag.unit, tag.max) == ([60], "ppm", 100)
    study.edit(read_data(study.recipe.data.changed(files=[write_export("CO (%),X|0.007,1")])))
    assert (get_readings(study, "CO"), study.recipe.tags["CO"].recorded_unit) == ([70], "")


def test_a_unit_of_format_1_stays_a_label(create_study):
    study = create_study("CO (%),X|60,1")
    tags, data = migrate_units(study.recipe.tags.changed("CO", unit="ppm"), study.now.data)
    study.push_snapshot(study.recipe.changed(tags=tags), data)
    assert study.load_rows(study.recipe.data.files[0], ["CO"])["CO"].tolist() == [60]
    assert get_readings(Study.from_recipe(study.recipe), "CO") == [60]
