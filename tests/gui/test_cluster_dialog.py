"""The cluster dialog, and the window's jobs on a loopback cluster."""

import json
from zipfile import ZipFile

import pytest
from PySide6.QtCore import QSettings
from PySide6.QtGui import QAction

from workbench.core.errors import WorkbenchError
from workbench.gui.shell.cluster_dialog import ClusterDialog
from workbench.project.steps.optimise import OPTIMISE
from workbench.study import Study


@pytest.fixture
def dialog(window):
    next(
        action for action in window.findChildren(QAction) if action.text() == "&Cluster…"
    ).trigger()
    return window.findChild(ClusterDialog)


def test_an_invalid_address_is_reported_and_not_stored(
    window, dialog, wait_for_jobs, closed_address
):
    assert not dialog.test_button.isEnabled()
    dialog.address.setText("http://server")
    dialog.accept()
    assert dialog.isVisible() and "not a cluster's address" in dialog.result_label.text()
    dialog.address.setText(closed_address)
    dialog.test_button.click()
    wait_for_jobs()
    assert "Cannot reach the cluster" in dialog.result_label.text()
    dialog.test_button.click()
    dialog.reject()
    wait_for_jobs()
    assert not window.session.jobs.cluster_address and not QSettings().value("cluster")


def test_jobs_use_the_address_and_projects_do_not_store_it(
    window, dialog, wait_for_jobs, loopback_cluster, get_task_counts, study_file, tmp_path
):
    dialog.address.setText(loopback_cluster.address)
    dialog.test_button.click()
    wait_for_jobs()
    assert "2 workers with 2 threads" in dialog.result_label.text()
    dialog.accept()
    assert QSettings().value("cluster") == loopback_cluster.address

    window.open_files([study_file])
    wait_for_jobs()
    window.session.edit_study(
        optimise={"sweep": [], "pso": {"iterations": 3, "block_particles": 60}}
    )
    window.session.run_steps(OPTIMISE)
    wait_for_jobs()
    assert window.session.snapshot.has_result(OPTIMISE) and sum(get_task_counts()) >= 8

    window.session.save_study(tmp_path / "a.cwb")
    wait_for_jobs()
    with ZipFile(tmp_path / "a.cwb") as saved, ZipFile(tmp_path / "b.cwb", "w") as edited:
        for name in saved.namelist():
            content = saved.read(name)
            assert b"127.0.0.1" not in content
            if name == "recipe.json":
                content = json.dumps(json.loads(content) | {"cluster": loopback_cluster.address})
            edited.writestr(name, content)
    with pytest.raises(WorkbenchError, match="Cannot open"):
        Study.open(tmp_path / "b.cwb")
