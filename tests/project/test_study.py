import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from tests.helpers import copy_study
from workbench.core.errors import WorkbenchError
from workbench.project.snapshot import Snapshot
from workbench.project.steps import STEPS
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.models import MODELS
from workbench.project.steps.optimise import EFFECTS, OPTIMISE
from workbench.project.study_file import read_recipe
from workbench.study import Study, samples


@pytest.fixture
def finished_study(finished_snapshot):
    return copy_study(finished_snapshot)


@pytest.fixture(scope="module")
def project_path(finished_snapshot, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "机组 3.cwb"
    Study(finished_snapshot).save(path)
    return path


def rewrite_archive(source, target, replace):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, replace(name) or old.read(name))
    return target


def test_an_edit_invalidates_only_dependent_steps_and_undo_restores_them(finished_study):
    result = finished_study.now[OPTIMISE]
    finished_study.edit(
        tags=finished_study.recipe.tags.changed("NOx", unit="ppm", description="Stack")
    )
    assert finished_study.get_status(OPTIMISE) == "done"
    finished_study.edit(tags=finished_study.recipe.tags.changed("NOx", weight=0.1))
    statuses = [finished_study.get_status(step) for step in (CLEAN, MODELS, EFFECTS, OPTIMISE)]
    assert statuses == ["done", "done", "done", "out of date"]
    finished_study.undo()
    assert finished_study.now[OPTIMISE] is result
    finished_study.redo()
    assert finished_study.recipe.tags["NOx"].weight == 0.1


def test_a_study_with_no_target_says_what_to_do(finished_study):
    tags = finished_study.recipe.tags.changed(*finished_study.recipe.tags.outputs, role="unused")
    finished_study.edit(tags=tags, trial={}, whatif={})
    with pytest.raises(WorkbenchError, match="nothing to model yet"):
        finished_study.run()


def test_new_data_outdates_everything(finished_study):
    data = type(finished_study.now.data)(values=finished_study.now.data.values + 1e-9)
    finished_study.edit(data)
    assert not any(map(finished_study.now.has_result, STEPS))


def test_a_late_result_is_cached_under_the_old_settings(study):
    before = study.now
    study.edit(tags=study.recipe.tags.changed("NOx", valid_max=400))
    before.run(CLEAN)
    assert study.get_status(CLEAN) == "out of date"
    assert study.now.run(CLEAN).values["NOx"].max() <= 400 < before[CLEAN].values["NOx"].max()


def test_a_reopened_project_is_whole_and_predicts_and_advises_exactly_as_before(
    finished_study, project_path
):
    reopened, rows = Study.open(project_path), finished_study.now.data.values.iloc[::150]
    assert reopened.recipe == finished_study.recipe
    assert not reopened.now.list_pending_steps(*reopened.steps)
    for method in (Study.predict, Study.advise):
        pd.testing.assert_frame_equal(
            method(reopened, rows), method(finished_study, rows), check_exact=True
        )


def test_the_same_seed_gives_the_same_study(study_file, project_path):
    repeated = Study.open(study_file)
    repeated.run()
    repeated.save(second_path := project_path.with_name("again.cwb"))
    with zipfile.ZipFile(project_path) as first, zipfile.ZipFile(second_path) as second:
        assert first.namelist() == second.namelist()
        assert [name for name in first.namelist() if first.read(name) != second.read(name)] == []


def test_a_project_holds_nothing_that_can_run(project_path):
    with zipfile.ZipFile(project_path) as archive:
        assert {name.rsplit(".")[-1] for name in archive.namelist()} == {"json", "parquet", "npy"}


def test_a_pickled_array_is_refused(project_path, tmp_path):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}], object), allow_pickle=True)
    path = rewrite_archive(
        project_path, tmp_path / "odd.cwb", lambda name: "npy" in name and pickled.getvalue()
    )
    with pytest.raises(WorkbenchError, match=r"odd\.cwb: it is damaged"):
        Study.open(path)


@pytest.mark.parametrize("fraction", [0, 0.01, 0.5, 0.999])
def test_a_truncated_project_is_refused(project_path, tmp_path, fraction):
    content = project_path.read_bytes()
    (tmp_path / "cut.cwb").write_bytes(content[: int(len(content) * fraction)])
    with pytest.raises(WorkbenchError, match=r"cut\.cwb: it is damaged"):
        Study.open(tmp_path / "cut.cwb")


def test_a_newer_project_asks_for_the_newer_program(project_path, tmp_path):
    newer = json.dumps({"format": 99, "version": "9.0"})
    path = rewrite_archive(
        project_path, tmp_path / "new.cwb", lambda name: name == "format.json" and newer
    )
    with pytest.raises(WorkbenchError, match=r"saved by version 9\.0.*Install the newer"):
        Study.open(path)


def test_an_exported_study_file_reads_back_the_same(finished_snapshot, tmp_path):
    for study_recipe in [finished_snapshot.recipe, *map(read_recipe, samples().values())]:
        Study(Snapshot(study_recipe, finished_snapshot.data)).write_study_file(
            tmp_path / "out" / "a.toml"
        )
        assert read_recipe(tmp_path / "out" / "a.toml").model_dump() == study_recipe.model_dump()
