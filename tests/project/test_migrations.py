"""Projects of simulated plants, as each release saved them. Never save these files again."""

import json
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from workbench.core.records import Record
from workbench.project.migrations import get_record_name
from workbench.project.migrations.format_1_converters import CONVERTERS
from workbench.project.migrations.format_1_fields import RENAMED_FIELDS
from workbench.project.recovery import RecoveryStore
from workbench.project.steps import STEPS
from workbench.project.steps.models import MODELS
from workbench.project.steps.optimise import OPTIMISE
from workbench.study import Study
from workbench.views.report.sections import build_report_blocks

RELEASES = Path(__file__).with_name("formats")


def read_member(path, name):
    with ZipFile(path) as archive:
        return json.loads(archive.read(name))


def list_record_types(base=Record):
    return [base, *(found for child in base.__subclasses__() for found in list_record_types(child))]


@pytest.mark.parametrize(
    "path", sorted(RELEASES.glob("*/*.cwb")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_a_released_project_keeps_every_result_through_loading_and_saving(path, tmp_path):
    with ZipFile(path) as archive:
        saved = {Path(name).stem for name in archive.namelist() if name.startswith("results/")}
    Study.open(path).save(tmp_path / "copy.cwb")
    assert read_member(tmp_path / "copy.cwb", "format.json")["format"] == 2
    snapshot = Study.open(tmp_path / "copy.cwb").now
    readable = [step for step in STEPS if snapshot.outdated_view.has_result(step)]
    assert {step.name for step in readable} == saved
    assert {snapshot.get_release(step) for step in readable} == {path.parent.name}
    assert len(build_report_blocks(snapshot.outdated_view)) > 10


@pytest.mark.parametrize("directory", sorted(RELEASES.iterdir()), ids=lambda path: path.name)
def test_migrated_results_keep_their_values(directory):
    path = directory / "advice.cwb"
    snapshot = Study.open(path).now.outdated_view
    predicted = snapshot[MODELS].predict(snapshot.data.values.iloc[::250])
    assert np.allclose(predicted, pd.read_csv(directory / "predicted.csv"), rtol=1e-5)
    options = read_member(path, "results/optimise.json")["options"]
    with ZipFile(path) as archive, archive.open(options[0]["settings"]) as file:
        assert np.array_equal(snapshot[OPTIMISE].options[0].setpoints, np.load(file))


def test_results_of_a_step_that_has_changed_are_outdated(tmp_path):
    assert (
        Study.open(RELEASES / "0.2.0" / "advice.cwb").now.get_outdated_release(OPTIMISE) == "0.2.0"
    )
    assert Study.open(RELEASES / "0.1.0" / "advice.cwb").get_status(OPTIMISE) == "out of date"
    # 0.2.0 saved such a project again with its results unchanged.
    with ZipFile(RELEASES / "0.1.0" / "advice.cwb") as old, ZipFile(tmp_path / "a.cwb", "w") as new:
        new.writestr("format.json", '{"format": 1, "version": "0.2.0"}')
        for name in set(old.namelist()) - {"format.json"}:
            new.writestr(name, old.read(name))
    assert Study.open(tmp_path / "a.cwb").now.get_outdated_release(OPTIMISE) == "0.1.0 or 0.2.0"


def test_the_data_and_recipe_of_a_format_1_autosave_are_recovered(tmp_path):
    path = RELEASES / "0.2.0" / "advice.cwb"
    data, recipe = read_member(path, "data.json"), read_member(path, "recipe.json")
    data_path = tmp_path / f"data-{data['fingerprint']}.zip"
    with ZipFile(path) as project, ZipFile(data_path, "w") as archive:
        archive.writestr("record.json", project.read("data.json"))
        archive.writestr(data["values"], project.read(data["values"]))
    manifest = {"name": "a", "time": "2026-01-01T00:00", "project": None, "stamp": "digest"}
    manifest |= {"recipe": json.dumps(recipe), "fingerprint": data["fingerprint"]}
    (tmp_path / "study.json").write_text(json.dumps(manifest))
    store = RecoveryStore(tmp_path)
    assert store.read_manifest().digest == "digest"
    store.save_snapshot(store.load_snapshot(store.read_manifest()))
    recovered, expected = store.load_snapshot(store.read_manifest()), Study.open(path).now
    assert recovered.recipe.tags == expected.recipe.tags
    assert recovered.data.statistics == expected.data.statistics


def test_the_migration_table_names_existing_records_and_fields():
    fields = {get_record_name(each): set(each.model_fields) for each in list_record_types()}
    assert {*RENAMED_FIELDS, *CONVERTERS} <= set(fields)
    for name in set(RENAMED_FIELDS) - set(CONVERTERS):
        assert set(RENAMED_FIELDS[name].values()) - {None} <= fields[name], name
