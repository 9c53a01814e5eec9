"""Fixtures that all test directories share."""

import logging
import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

#: Modules of tests/fixtures/, for the fixtures that several directories share.
pytest_plugins = [
    f"tests.fixtures.{path.stem}"
    for path in sorted(Path(__file__).parent.glob("fixtures/[!_]*.py"))
]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _isolated_user_directory(tmp_path_factory):
    """Point WORKBENCH_HOME at a temporary directory, for child processes too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORKBENCH_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def public_data():
    """The directory of public plant data, which is not part of the project."""
    directory = Path(__file__).parents[2] / "shared" / "data"
    if not directory.is_dir():
        pytest.skip("the public plant data is not in ../shared/data")
    return directory


@pytest.fixture(scope="session")
def coal_data():
    """Two weeks of the simulated coal boiler."""
    from workbench.data.plant_data import PlantData
    from workbench.plants import coal_boiler

    return PlantData(values=coal_boiler.simulate_history(rows=4000).measured, simulated=True)


@pytest.fixture(scope="session")
def study_file(tmp_path_factory):
    """A small simulated plant's history, and a study of it."""
    from workbench.cli.examples import write_example

    return write_example(tmp_path_factory.mktemp("plant"))


@pytest.fixture
def study(coal_data):
    """The coal sample's recipe on the short history, with nothing run."""
    from workbench.project.snapshot import Snapshot
    from workbench.project.study_file import read_recipe
    from workbench.study import Study, samples

    return Study(Snapshot(read_recipe(samples()["coal-boiler"]), coal_data))


@pytest.fixture(scope="session")
def loopback_cluster(tmp_path_factory):
    """A real scheduler and two worker processes, with their own working directory."""
    from benchmarks.loopback import LoopbackCluster

    with LoopbackCluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


@pytest.fixture
def run_cli(monkeypatch, capsys):
    """Run the command in this process, and return its exit status and combined output."""
    from workbench.cli import main

    def run_command(*arguments):
        monkeypatch.setattr("sys.argv", ["workbench", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        code, output = exit_info.value.code, "".join(capsys.readouterr())
        return (1, output + code) if isinstance(code, str) else (code or 0, output)

    return run_command


@pytest.fixture
def window(qtbot, tmp_path, tmp_path_factory, monkeypatch, caplog):
    """The main window at laptop size. It fails the test on an unexpected error or a live thread."""
    from PySide6.QtCore import QCoreApplication, QEvent, QSettings, QThread
    from PySide6.QtWidgets import QMessageBox

    from workbench.gui.shell.main_window import MainWindow

    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path))
    monkeypatch.setenv("WORKBENCH_HOME", str(tmp_path_factory.mktemp("home")))
    window = MainWindow()
    window.resize(1366, 728)
    window.show()
    yield window
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Discard)
    window.close()
    assert not any(thread.isRunning() for thread in window.findChildren(QThread))
    window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not [r.exc_info for r in caplog.get_records("call") if r.levelno >= logging.ERROR]


@pytest.fixture
def wait_for_jobs(qtbot, window, pytestconfig):
    """Wait until the window has no running or queued job.

    It times out before pytest's `faulthandler_timeout`, which would abort the whole test run.
    """
    jobs = window.session.jobs
    timeout_ms = round(0.8 * 1000 * float(pytestconfig.getini("faulthandler_timeout")))

    def assert_idle():
        assert not jobs.is_busy, f"unfinished jobs: {[job.name for job in jobs.jobs]}"

    return lambda: qtbot.waitUntil(assert_idle, timeout=timeout_ms)


@pytest.fixture
def choose_files(monkeypatch):
    """Make the next file dialogs return the given paths."""
    from PySide6.QtWidgets import QFileDialog

    def set_paths(*paths):
        names = [str(path) for path in paths]
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (names, ""))
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (names[0], ""))

    return set_paths
