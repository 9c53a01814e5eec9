"""Results of an earlier step version stay readable, and are never taken for current ones."""

from unittest.mock import patch

import pytest

from workbench import __version__
from workbench.project.provenance import OutdatedResultWarning
from workbench.project.recovery import RecoveryStore
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.models import MODELS
from workbench.project.steps.optimise import EFFECTS, OPTIMISE, POINT
from workbench.project.steps.whatif import WHATIF
from workbench.study import Study


@pytest.fixture(scope="module")
def project_path(finished_snapshot, tmp_path_factory):
    """The finished study, as a release 0.2.9 with today's step versions saved it."""
    path = tmp_path_factory.mktemp("versions") / "unit.cwb"
    with patch("workbench.project.snapshot.__version__", "0.2.9"):
        Study(finished_snapshot).save(path)
    return path


@pytest.fixture
def change_step(monkeypatch):
    """Changes the declaration of a step, as a later release would."""

    def set_fields(step, **fields):
        for name, value in fields.items():
            monkeypatch.setitem(vars(step), name, value)

    return set_fields


def test_a_new_step_version_outdates_its_result_and_its_dependents(project_path, change_step):
    change_step(POINT, version=POINT.version + 1)
    study = Study.open(project_path)
    statuses = [study.get_status(step) for step in (CLEAN, EFFECTS, POINT, OPTIMISE)]
    assert statuses == ["done", "done", "out of date", "out of date"]
    assert study.now.get_release(CLEAN) == study.now.get_outdated_release(OPTIMISE) == "0.2.9"
    with pytest.warns(OutdatedResultWarning, match=r"version 0\.2\.9"):
        outdated = study.now[WHATIF]
    assert study.find_latest_snapshot(WHATIF)[WHATIF] is outdated
    assert study.now.run(WHATIF) is not outdated
    assert (study.get_status(POINT), study.now.get_release(POINT)) == ("done", __version__)


def test_an_outdated_result_is_saved_with_the_results_that_it_was_computed_from(
    project_path, change_step, tmp_path
):
    change_step(POINT, version=POINT.version + 1)
    study = Study.open(project_path)
    study.now.run(POINT)
    study.save(tmp_path / "unit.cwb")
    (store := RecoveryStore(tmp_path / "autosave")).save_snapshot(study.now)
    for loaded in Study.open(tmp_path / "unit.cwb").now, store.load_snapshot(store.read_manifest()):
        assert loaded.has_result(POINT) and not loaded.has_result(OPTIMISE)
        assert loaded.outdated_view[POINT] is not loaded[POINT]
        assert loaded.outdated_view.get_outdated_release(OPTIMISE) == "0.2.9"


def test_results_survive_a_change_of_a_steps_arguments(project_path, change_step):
    get_arguments = CLEAN.get_arguments
    change_step(CLEAN, get_arguments=lambda recipe: get_arguments(recipe) | {"new_setting": 1})
    assert Study.open(project_path).get_status(OPTIMISE) == "done"


def test_an_edit_and_its_undo_keep_an_outdated_result(project_path, change_step):
    change_step(POINT, version=POINT.version + 1)
    study = Study.open(project_path)
    study.edit(seed=5)
    with pytest.raises(KeyError):
        study.now[OPTIMISE]
    study.undo()
    assert study.now.get_outdated_release(OPTIMISE) == "0.2.9"


def test_an_unreadable_internal_fit_is_dropped_and_its_dependents_stay_readable(
    project_path, change_step
):
    version = EFFECTS.version + 1
    change_step(EFFECTS, version=version, min_readable_version=version, result_type=None)
    study = Study.open(project_path)
    assert [study.get_status(step) for step in (EFFECTS, MODELS)] == ["not run", "done"]
    assert study.find_latest_snapshot(OPTIMISE)[OPTIMISE].options


def test_a_report_recomputes_outdated_results(project_path, change_step, tmp_path):
    change_step(WHATIF, version=WHATIF.version + 1)
    study = Study.open(project_path)
    study.write_report(tmp_path / "tables.xlsx")
    assert (study.get_status(WHATIF), study.now.get_release(WHATIF)) == ("done", __version__)
