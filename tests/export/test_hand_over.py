"""The report's order and text, the operator card and the tune-up record."""

import docx
import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from pytest import approx

from workbench.core.errors import WorkbenchError
from workbench.data.plant_data import PlantData
from workbench.optimise.verdict import Status
from workbench.project.handover.advice import AdvisedSet, select_hand_over
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.curves import CURVES
from workbench.project.steps.optimise import OPTIMISE
from workbench.project.study_file import read_recipe
from workbench.study import Study
from workbench.views import card, data, tune_up
from workbench.views.blocks import Heading, Table, Text
from workbench.views.report.sections import build_report_blocks
from workbench.views.report.summary import build_summary_sheet


def read_pdf_pages(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def join_text(blocks):
    return " ".join(block.text for block in blocks if isinstance(block, Text))


def find_rows(blocks, first_header):
    table = next(b for b in blocks if isinstance(b, Table) and b.header[0] == first_header)
    return {row[0]: list(row[1:]) for row in table.rows}


def list_headings(blocks):
    return [block.text for block in blocks if isinstance(block, Heading) and block.level == 1]


def test_results_lead_and_analysis_is_in_appendices(special_names_study, tmp_path):
    text = {"conclusions": "Adopt <b>it</b>.", "notes": "One.\n\nTwo."}
    special_names_study.edit(report={"sections": ["data", "curves", "optimise"], **text})
    blocks = build_report_blocks(special_names_study.now)
    expected = ["Recommendation", "Set-point curves", "Notes", "Appendix A: Data"]
    assert list_headings(blocks)[:4] == expected
    assert Text("Adopt <b>it</b>.") in blocks[0].blocks and Text("Two.") in blocks
    special_names_study.write_study_file(tmp_path / "study.toml")
    assert read_recipe(tmp_path / "study.toml").report == special_names_study.recipe.report


def test_long_conclusions_are_the_first_section_and_in_the_workbook(special_names_study):
    conclusions = "A long sentence. " * 200
    special_names_study.edit(report={"sections": ["optimise"], "conclusions": conclusions})
    blocks = build_report_blocks(special_names_study.now)
    assert list_headings(blocks) == ["Conclusions", "Recommendation"]
    assert "A long sentence" not in join_text(blocks[0].blocks)
    sheet = build_summary_sheet(special_names_study.now, blocks[0])
    assert [row[1] for row in sheet.rows if row[0] == "Conclusions"] == [conclusions.strip()]


def test_card_shows_the_issued_values_whatever_the_study_does_later(tuned_study, tmp_path):
    revision = tuned_study.recipe.get_revision()
    target = revision.targets[0]
    tuned_study.edit(
        tags=tuned_study.recipe.tags.changed(target, max=123456),
        report={"operator_notes": "Call 214."},
    )
    assert not tuned_study.now.has_result(CURVES)
    tuned_study.write_operator_card(tmp_path / "card.pdf")
    [text] = read_pdf_pages(tmp_path / "card.pdf")
    for expected in (revision.name, f"{target} goes above 123,456", "Call 214."):
        assert expected in text
    assert "Draft" not in text
    [issued_set], [page] = revision.sets, card.build_cards(tuned_study.now)
    rows = find_rows(page.blocks, "Set-point")
    for index in np.flatnonzero((issued_set.values != issued_set.previous_values).any(0)):
        cells = [
            cell.split() for cell in rows[revision.tags.format_label(revision.setpoints[index])]
        ]
        new, old = ([float(cell[end].strip("()")) for cell in cells] for end in (0, -1))
        assert new == approx(issued_set.values[:, index], abs=0.006)
        assert old == approx(issued_set.previous_values[:, index], abs=0.006)


def test_card_falls_back_to_curves_then_advice_then_refuses(special_names_study, tmp_path):
    snapshot = special_names_study.now
    [page] = card.build_cards(snapshot)
    assert "Draft. These curves" in join_text(page.blocks)
    del snapshot.results[snapshot.compute_key(CURVES)]
    special_names_study.write_operator_card(tmp_path / "card.docx")
    cells = [cell.text for cell in docx.Document(tmp_path / "card.docx").tables[1].columns[2].cells]
    advised = snapshot[OPTIMISE].options[0].setpoints
    assert cells[0] == "Set to" and len(cells) > 1
    assert all(np.abs(advised - float(cell)).min() < 0.01 for cell in cells[1:])
    result = snapshot[OPTIMISE]
    unproven = result.options[0].model_copy(update={"status": Status.UNPROVEN})
    snapshot.results[snapshot.compute_key(OPTIMISE)] = result.model_copy(
        update={"options": [unproven]}
    )
    with pytest.raises(WorkbenchError, match="no operator card"):
        special_names_study.write_operator_card(tmp_path / "none.pdf")


def test_an_issued_recommendation_keeps_its_values_and_stages(special_names_study):
    special_names_study.issue("Spring", kind="recommendation")
    snapshot = special_names_study.now
    advised, hand_over = snapshot[OPTIMISE].options[0].setpoints, select_hand_over(snapshot)
    assert hand_over.revision.name == "Spring" and hand_over.stage_values[-1] == approx(advised)
    del snapshot.results[snapshot.compute_key(OPTIMISE)]
    assert select_hand_over(snapshot).sets[0].values[0] == approx(advised)
    assert "Only for running near" in join_text(card.build_cards(snapshot)[0].blocks)


def test_curves_that_overflow_a_card_continue_on_another(special_names_snapshot, monkeypatch):
    names = tuple(f"Damper {number}" for number in range(70))
    hand_over = select_hand_over(special_names_snapshot)
    values, ones = np.full((2, 70), 50.0), np.ones(70)
    sets = [AdvisedSet("All mills on", np.array([300, 600]), values, values - 5, ones, ones > 0)]
    large = type(hand_over)(hand_over.tags, hand_over.load_tag, names, sets, hand_over.promises)
    monkeypatch.setattr(card, "select_hand_over", lambda snapshot: large)
    pages = card.build_cards(special_names_snapshot)
    assert [page.blocks[0].text for page in pages] == [f"Operator card {n} of 2" for n in (1, 2)]
    assert tuple(name for page in pages for name in find_rows(page.blocks, "Set-point")) == names
    assert all(Heading("When to go back", 2) in page.blocks for page in pages)


@pytest.fixture
def tuned_up_study():
    """Simulated: O2 falls from 4 to 3 % after row 200, with one error code and one CO burst."""
    rng = np.random.default_rng(0)
    is_after = np.arange(400) >= 200
    values = pd.DataFrame(
        {
            "Load": rng.normal(500, 2, 400),
            "O2 setpoint": 4.0 - is_after,
            "Stack O2": 4.2 - is_after + rng.normal(0, 0.02, 400),
            "CO": rng.normal(20, 1, 400),
            "NOx": 410.5 - 102.625 * is_after + rng.normal(0, 1, 400),
        },
        pd.date_range("2026-03-01", periods=400, freq="min", name="Time"),
    )
    values.iloc[50, 4], values.iloc[300, 3] = -9999, 2020
    tags = {
        "Load": {"role": "condition", "unit": "MW"},
        "O2 setpoint": {"role": "adjustable", "unit": "%"},
        "CO": {"role": "response", "unit": "ppm"},
        "NOx": {"role": "target", "unit": "mg/Nm³"},
    }
    periods = [
        [{"start": values.index[start], "end": values.index[start + 199]}] for start in (0, 200)
    ]
    recipe = Recipe.parse({"tags": tags, "trial": {"before": periods[0], "after": periods[1]}})
    study = Study(Snapshot(recipe, PlantData(values=values, simulated=True)))
    study.now.run(CLEAN)
    return study


def test_record_averages_in_ppmv_without_faults_but_with_excursions(tuned_up_study, tmp_path):
    blocks = tune_up.build_record(tuned_up_study.now)
    readings = find_rows(blocks, "Reading")
    assert readings["NOx"][:3] == ["ppmv", approx(200, abs=0.2), approx(150, abs=0.2)]
    assert readings["CO"][1:3] == approx([20, 30], abs=0.3)
    assert readings["O₂"][1:] == [approx(4.2, abs=0.01), approx(3.2, abs=0.01), "Stack O2"]
    assert find_rows(blocks, "Set-point")["O2 setpoint"][1:4] == approx([4, 3, -1])
    tuned_up_study.write_tune_up_record(tmp_path / "record.pdf")
    text = " ".join(read_pdf_pages(tmp_path / "record.pdf"))
    assert "not a statement of compliance" in text and text.count("complian") == 1
    assert "Signature" in text and "simulated" in text


def test_record_takes_entered_readings_and_invents_none(tuned_up_study):
    fuels = [{"name": "Oil", "amount": 120, "unit": "t"}]
    entries = {"as_found": {"co": 35, "load": "High fire"}, "actions": "New tips.", "fuels": fuels}
    tuned_up_study.edit(report={"tune_up": entries | {"basis": "dry"}})
    blocks = list(tune_up.build_blocks(tuned_up_study.now))
    readings = find_rows(blocks, "Reading")
    assert readings["CO"][1:3] == [35, tune_up.BLANK] and readings["Load"][1] == "High fire"
    assert find_rows(blocks, "Set-point")["O2 setpoint"][1:3] == [tune_up.BLANK] * 2
    assert find_rows(blocks, "Fuel") == {"Oil": [120, "t"]} and Text("New tips.") in blocks
    assert find_rows(blocks, "Item")["Basis"] == ["Dry"]


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ({"as_left": {"periods": [{"start": "2027-01-01", "end": "2027-01-02"}]}}, "no running"),
        ({"as_left": {"periods": [{"start": 1, "end": 9}]}}, "no running in rows 1 to 9"),
        ({"as_left": {"periods": [{"start": "2026-03-01", "end": "2026-03-01"}]}}, "overlaps"),
        ({"co_tag": "C0"}, 'no tag "C0"'),
        ({"co_tag": "Load"}, "no unit that converts to ppmv"),
    ],
)
def test_record_names_what_is_wrong_with_its_entries(tuned_up_study, entries, expected):
    as_found = {"periods": tuned_up_study.recipe.trial.before}
    tuned_up_study.edit(report={"tune_up": {"as_found": as_found, **entries}})
    assert expected in join_text(tune_up.build_record(tuned_up_study.now))


def test_record_of_a_study_with_no_data_is_a_blank_form(tmp_path):
    tags = {"O2": {"role": "adjustable"}, "NOx": {"role": "target"}}
    Study.from_recipe(Recipe.parse({"tags": tags})).write_tune_up_record(tmp_path / "a.pdf")
    assert f"NOx ppmv {tune_up.BLANK} {tune_up.BLANK}" in read_pdf_pages(tmp_path / "a.pdf")[0]


def test_a_derived_tag_has_statistics(tuned_up_study):
    tuned_up_study.edit(
        derived={"Double": {"formula": "2 * [Load]"}},
        tags=tuned_up_study.recipe.tags.changed("Double", role="condition"),
    )
    rows = find_rows(data.build_blocks(tuned_up_study.now), "Tag")
    assert rows["Double"][2:6] == approx([2 * value for value in rows["Load"][2:6]])
