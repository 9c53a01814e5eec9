"""Protection of unsaved work: autosave, recovery, prompts, conflicts and unexpected errors."""

import shutil
import subprocess
import sys
import threading

import pytest
from PySide6.QtWidgets import QApplication, QMessageBox

from workbench.core.files import get_user_directory
from workbench.core.log import get_log_path
from workbench.gui.importing.preview_dialog import ImportPreview
from workbench.gui.services.autosave import find_recoverable_sessions
from workbench.gui.services.jobs import Job
from workbench.project.recovery import RecoveryStore
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.optimise import POINT
from workbench.study import Study

LOCK_HOLDER_SCRIPT = """
import sys
from PySide6.QtCore import QLockFile

lock = QLockFile(sys.argv[1])
print(lock.lock(), flush=True)
input()
"""


@pytest.fixture
def project(finished_snapshot, tmp_path):
    results = {
        finished_snapshot.compute_key(step): finished_snapshot[step] for step in (CLEAN, POINT)
    }
    Study(Snapshot(finished_snapshot.recipe, finished_snapshot.data, results)).save(
        tmp_path / "unit.cwb"
    )
    return tmp_path / "unit.cwb"


@pytest.fixture
def session(window, project, wait_for_jobs):
    window.open_files([project])
    wait_for_jobs()
    return window.session


@pytest.fixture
def wait_for_autosave(window, qtbot):
    """Wait for autosave, and return the inode of each of its files by name."""
    autosave = window.file_actions.autosave
    autosave.timer.setInterval(0)

    def wait_and_list_files():
        qtbot.waitUntil(
            lambda: not autosave.timer.isActive() and not autosave.jobs.is_busy, timeout=60_000
        )
        return {
            path.name: path.stat().st_ino for path in get_user_directory("autosave").glob("*/*")
        }

    return wait_and_list_files


@pytest.fixture
def answer_message_box(qtbot):
    """Click a button of the open message box, and return the box's text."""

    def click_button(text):
        qtbot.waitUntil(lambda: isinstance(QApplication.activeModalWidget(), QMessageBox))
        box = QApplication.activeModalWidget()
        message = box.text()
        next(candidate for candidate in box.buttons() if candidate.text() == text).click()
        return message

    return click_button


def simulate_crash(window):
    """Copy the window's autosave as if its process had been killed, and show the start page."""
    (directory,) = (path for path in get_user_directory("autosave").iterdir() if path.is_dir())
    orphan = shutil.copytree(directory, directory.with_name("window-dead"))
    window.start_page.show()
    return orphan


def test_autosave_is_incremental_and_is_deleted_on_save_or_close(
    window, session, wait_for_autosave, wait_for_jobs
):
    assert not wait_for_autosave()
    session.edit_study(report={"author": "A"})
    first = wait_for_autosave()
    session.edit_study(report={"author": "B"})
    second = wait_for_autosave()
    assert [name for name in second if second[name] != first[name]] == ["study.json"]
    assert len(second) == 4
    assert not find_recoverable_sessions()  # The owning process is alive.
    window.file_actions.save_project()
    wait_for_jobs()
    assert "study.json" not in wait_for_autosave()
    window.close()
    assert not list(get_user_directory("autosave").iterdir())


def test_work_is_recovered_whole_and_saves_to_its_project(
    window, session, project, wait_for_autosave, wait_for_jobs
):
    session.edit_study(report={"author": "Ünal"})
    wait_for_autosave()
    orphan, snapshot = simulate_crash(window), session.snapshot
    session.undo_edit()
    assert window.start_page.recovery_list.item(0).text().startswith("unit.cwb, as it was on")
    window.start_page.recover_button.click()
    wait_for_jobs()
    assert session.recipe == snapshot.recipe and session.snapshot.data.values.equals(
        snapshot.data.values
    )
    assert session.has_unsaved_changes and session.get_status(POINT) == "done"
    # This window now owns the autosave, which is still intact.
    assert not find_recoverable_sessions() and RecoveryStore(orphan).read_manifest()
    window.file_actions.save_project()
    wait_for_jobs()
    assert Study.open(project).recipe.report.author == "Ünal"


def test_recovery_skips_a_corrupt_result_and_discard_needs_confirmation(
    window, session, wait_for_autosave, answer_message_box
):
    session.edit_study(report={"author": "A"})
    wait_for_autosave()
    orphan = RecoveryStore(simulate_crash(window))
    next(orphan.directory.glob("*point-*")).write_bytes(b"half")
    recovered = orphan.load_snapshot(orphan.read_manifest())
    assert recovered.has_result(CLEAN) and not recovered.has_result(POINT)
    for text, is_kept in (("Keep", True), ("Discard", False)):
        window.start_page.discard_button.click()
        answer_message_box(text)
        assert orphan.directory.exists() == window.start_page.recovery_list.isVisible() == is_kept


def test_another_process_autosave_is_offered_only_after_it_exits(window, project):
    directory = get_user_directory("autosave") / "window-other"
    RecoveryStore(directory).save_snapshot(Study.open(project).now)
    command, pipe = [sys.executable, "-c", LOCK_HOLDER_SCRIPT, f"{directory}.lock"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as other:
        assert other.stdout.readline().strip() == b"True"
        assert not find_recoverable_sessions()
        other.kill()
    assert [recoverable.directory for recoverable in find_recoverable_sessions()] == [directory]


def test_autosave_failure_is_reported(window, session, wait_for_autosave):
    get_user_directory("autosave").touch()
    session.edit_study(seed=3)
    wait_for_autosave()
    assert "Autosave is not working" in window.status_bar.error_label.text()


def test_freshly_imported_data_is_unsaved_work(
    window, study_file, wait_for_jobs, monkeypatch, qtbot
):
    window.open_files([study_file.with_name("history.csv")])
    preview = window.findChild(ImportPreview)
    qtbot.waitUntil(preview.main_button.isEnabled, timeout=60_000)
    preview.main_button.click()
    wait_for_jobs()
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Cancel)
    assert window.session.has_unsaved_changes and not window.close()


def test_an_edit_while_another_study_opens_prompts_again(
    window, session, project, wait_for_jobs, monkeypatch
):
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Cancel)
    window.open_files([project])
    session.edit_study(seed=5)
    wait_for_jobs()
    assert session.recipe.seed == 5


@pytest.mark.parametrize(
    ("text", "author"),
    [("Cancel", "Them"), ("Save as…", "Them"), ("Overwrite their changes", "Us")],
)
def test_external_changes_are_not_overwritten_without_confirmation(
    window, session, project, wait_for_jobs, answer_message_box, choose_files, text, author
):
    other_study = Study.open(project)
    other_study.edit(report={"author": "Them"})
    other_study.save(project)
    session.edit_study(report={"author": "Us"})
    choose_files(project.with_name("ours.cwb"))
    window.file_actions.save_project()
    wait_for_jobs()
    assert "unit.cwb has been changed" in answer_message_box(text)
    wait_for_jobs()
    assert Study.open(project).recipe.report.author == author
    assert session.has_unsaved_changes == (text == "Cancel")


def test_repeated_saves_and_a_touched_file_are_not_conflicts(
    window, session, project, wait_for_jobs
):
    project.touch()
    for seed in (1, 2, 3):
        session.edit_study(seed=seed)
        window.file_actions.save_project()
    wait_for_jobs()
    assert Study.open(project).recipe.seed == 3 and not session.has_unsaved_changes


@pytest.mark.qt_no_exception_capture
@pytest.mark.parametrize("source", ["job", "thread", "slot"])
def test_an_unexpected_error_is_logged_and_shows_one_dialog(
    window, answer_message_box, monkeypatch, caplog, qtbot, source
):
    for owner, hook in ((sys, "excepthook"), (sys, "unraisablehook"), (threading, "excepthook")):
        monkeypatch.setattr(owner, hook, getattr(owner, hook))
    window.error_handler.install_exception_hooks()

    def raise_error(*_):
        raise ZeroDivisionError("the secret detail")

    (action := window.addAction("Fail")).triggered.connect(raise_error)
    trigger_error = {
        "job": lambda: window.session.jobs.start_job(Job("Failing", raise_error)),
        "thread": lambda: threading.Thread(target=raise_error).start(),
        "slot": action.trigger,
    }[source]
    trigger_error()
    message = answer_message_box("Carry on")
    assert str(get_log_path()) in message and "Traceback" not in message
    assert "the secret detail" in get_log_path().read_text("utf-8")
    trigger_error()
    qtbot.waitUntil(window.status_bar.error_label.isVisible)
    assert not QApplication.activeModalWidget()
    caplog.clear()
