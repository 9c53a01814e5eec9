"""What a study does with its tags' quantities, on small simulated histories and public data."""

import lzma
import shutil
from pathlib import Path

import numpy as np
import pytest

from workbench import Study
from workbench.curves.grouping import select_load_axis
from workbench.data.cleaning import MaskReason
from workbench.project.recipe import Recipe
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.states import STATES
from workbench.views.data import describe_doubtful_goals


@pytest.fixture
def open_case(tmp_path):
    def open_study(name):
        directory = Path(__file__).with_name("cases") / name
        history = lzma.decompress((directory / "history.csv.xz").read_bytes())
        (tmp_path / "history.csv").write_bytes(history)
        return Study.open(shutil.copy(directory / "study.toml", tmp_path))

    return open_study


def test_heating_boiler_is_cleaned_with_the_right_reasons(open_case):
    study = open_case("heating-boiler")
    raw, cleaned = study.now.data.values, study.now.run(CLEAN)
    is_off, is_dead, is_slipped = raw["Firing rate"] == 0.3, raw["O2"] == 0, raw["O2"] > 30
    assert (is_off.sum(), is_dead.sum(), is_slipped.sum()) == (960, 400, 30)
    for name, reasons in cleaned.reasons.items():
        assert (reasons == MaskReason.UNIT_OFF).equals(is_off)
        is_analyser = name in ("O2", "CO", "NOx")
        assert (reasons == MaskReason.ANALYSER_FAULT).equals(is_dead & is_analyser)
    assert (cleaned.reasons["O2"] == MaskReason.DECIMAL_SLIP).equals(is_slipped)
    assert cleaned.values["CO"][raw["CO"] > 50].notna().all()


def test_off_hours_make_no_state_and_get_no_prediction(open_case):
    study = open_case("heating-boiler")
    raw, tags = study.now.data.values, study.recipe.tags
    is_off = (raw["Firing rate"] == 0.3).to_numpy()
    states = study.now.run(STATES)
    assert states.load_tag == select_load_axis(study.now[CLEAN].values, tags) == "Firing rate"
    assert (states.row_states[is_off] < 1).all()
    study.edit(tags=tags.changed("CO", "Efficiency", role="unused"))
    study.edit(models=study.recipe.models.changed(kinds=["linear"]))
    assert study.predict(raw[:600])["NOx"].isna().tolist() == is_off[:600].tolist()


def test_efficiency_is_maximised(open_case):
    study = open_case("efficiency")
    rows = study.now.data.values[::300]
    assert study.advise(rows)["Efficiency change"].mean() > 0
    assert not describe_doubtful_goals(study.recipe.tags)
    study.edit(tags=study.recipe.tags.changed("Efficiency", quantity="other"))
    assert study.recipe.tags["Efficiency"].goal == "minimise"
    assert "No goal is set for Efficiency" in describe_doubtful_goals(study.recipe.tags)


def test_on_off_and_whole_number_setpoints_take_only_such_values(open_case):
    study = open_case("on-off")
    history = study.now.data.values
    advice = study.advise(history[::200])
    assert advice["NOx change"].mean() < 0
    for name in ("Mill", "Guns"):
        assert np.isin(advice[name], history[name]).all()


def test_inferred_values_follow_edits_and_are_not_saved(open_case, tmp_path):
    study = open_case("heating-boiler")
    tags = study.recipe.tags.changed("NOx", quantity="opacity")
    study.edit(tags=tags.changed("Return temperature", unit="°F"))
    assert study.recipe.tags["Return temperature"].valid_max == 4500
    study.write_study_file(tmp_path / "copy.toml")
    text = (tmp_path / "copy.toml").read_text("utf-8")
    assert (text.count("quantity"), text.count("valid_")) == (1, 0)
    study.save(tmp_path / "copy.cwb")
    tags = Study.open(tmp_path / "copy.cwb").recipe.tags
    assert tags == study.recipe.tags
    assert (tags["CO"].is_inferred("quantity"), tags["NOx"].is_inferred("quantity")) == (
        True,
        False,
    )


#: Model-labelled from the descriptions in the tag list. The rest are temperatures.
COAL_UNIT_LABELS = {
    "load": "1JT66801S 1LDC-GROSS-MW",
    "steam flow": "1FWS-STMFLW-A",
    "fuel flow": "DGS3",
    "air flow": "BA1T 1FUE-TOTPA-FLOW",
    "water flow": "1FWS-FWFLW-A 5C0002FLOW CW119 CW129 CW317-COND FW463",
    "oxygen": "BG3506A BG3506B",
    "count": "num_mills",
    "pressure": """
        1TCMVACPT2 S11 BAROMETRIC-PRESS C51 FW402 FW413 FW451 FW4537-VACA FW4537-VACB FW4537-VACC
        FW468 FW611 PERFTEST-S501 PERFTEST-S633 S105 S212 S312 S412 S422 S613 S633 S640 S833 S839C
        S801 BA2051 BA2551 BA2053 BA2553 BF2001 BF2501 BA1003 BA1503 BA2003 BA2503 BG3502 BG3503
        BG3505""",
}


def test_quantities_of_the_public_coal_unit(public_data):
    directory = public_data / "coal-unit"
    files = {"files": [directory / "data_small.csv"], "tag_list": directory / "meta_data.csv"}
    study = Study.from_recipe(Recipe.parse({"data": files}))
    expected = dict.fromkeys(study.now.data.values, "temperature")
    for quantity, names in COAL_UNIT_LABELS.items():
        expected |= dict.fromkeys(names.split(), quantity)
    assert len(expected) == 99
    assert {name: study.recipe.tags[name].quantity for name in expected} == expected
