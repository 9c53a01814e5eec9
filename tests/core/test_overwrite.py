"""No command, `Study` method or export replaces an input file, a project or an edited output."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from PySide6.QtCore import QLocale

from workbench.core.errors import WorkbenchError
from workbench.core.overwrite import check_output_path
from workbench.gui.tables import save_table
from workbench.gui.widgets.file_dialogs import ask_open_paths
from workbench.study import Study
from workbench.views.blocks import Table


@pytest.fixture
def plant_directory(study_file, finished_snapshot, tmp_path, monkeypatch):
    """The working directory, with a study file, every kind of input, and two projects."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(study_file.with_name("history.csv"), tmp_path)
    text = study_file.read_text().replace("[data]", '[data]\ntag_list = "tags.csv"')
    Path("study.toml").write_text(text + 'logo = "logo.png"\n')
    Path("tags.csv").write_text("Tag,Description\nLoad,Gross output\n")
    Image.new("RGB", (4, 4)).save("logo.png")
    finished_snapshot.data.values.head().to_csv("rows.csv")
    Study.open("study.toml").save("unit.cwb")
    shutil.copy("unit.cwb", "other.cwb")
    shutil.copy("unit.cwb", "renamed.bak")
    Path("hard link.csv").hardlink_to("history.csv")
    Path("linked").symlink_to(tmp_path)
    return tmp_path


@pytest.fixture
def fast_reports(monkeypatch):
    """Replaces the report writers, which take seconds, and the steps."""

    def write_reports(snapshot, paths, progress):
        for path in paths:
            path.write_text(f"seed {snapshot.recipe.seed}")

    monkeypatch.setattr("workbench.study.write_reports", write_reports)
    monkeypatch.setattr(Study, "run", lambda *_: None)


def read_files(directory):
    return {path: path.read_bytes() for path in directory.iterdir() if path.is_file()}


@pytest.mark.parametrize("command", ["predict", "advise"])
@pytest.mark.parametrize("source", ["study.toml", "unit.cwb"])
def test_commands_refuse_to_replace_inputs_and_projects(run_cli, plant_directory, command, source):
    expected = read_files(plant_directory)
    names = ["history.csv", "tags.csv", "rows.csv", "study.toml", "unit.cwb", "other.cwb"]
    names += ["renamed.bak", "hard link.csv", "linked/history.csv", "absent/../history.csv"]
    for name in names + ["logo.png"] * (source == "study.toml"):
        status, output = run_cli(command, source, "rows.csv", "--out", name)
        assert (status, "would overwrite" in output) == (1, True), name
    assert read_files(plant_directory) == expected


def test_other_commands_refuse_to_replace_a_project(run_cli, plant_directory):
    shutil.copy("unit.cwb", "model.json")
    for arguments in (
        ["inspect", "history.csv", "--csv", "other.cwb"],
        ["flame", "features", "flame.mp4", "--out", "other.cwb"],
        ["flame", "predict", "unit.cwb", "flame.mp4", "--out", "history.csv"],
        ["train", ".", "--target", "NOx", "--out", "model.json"],
    ):
        assert "would overwrite" in run_cli(*arguments)[1]


def test_an_input_directory_protects_its_pictures_and_parquet_files_only(tmp_path):
    (tmp_path / "2026").mkdir()
    for name in ("0001.PNG", "2026/0.parquet", "features.csv"):
        (tmp_path / name).touch()
    check_output_path(tmp_path / "features.csv", [tmp_path])
    for name in ("0001.PNG", "2026/0.parquet"):
        with pytest.raises(WorkbenchError, match="an input file"):
            check_output_path(tmp_path / name, [tmp_path])


def test_study_methods_replace_a_document_only_with_its_own_type(plant_directory):
    study = Study.open("study.toml")
    study.load_rows("rows.csv", ["Load"])
    study.edit(data={})
    for write in (study.save, study.write_study_file, study.write_report):
        for name in ("history.csv", "rows.csv", "logo.png"):
            with pytest.raises(WorkbenchError, match="an input file"):
                write(name)
    for write, name in ((study.save, "study.toml"), (study.write_study_file, "other.cwb")):
        with pytest.raises(WorkbenchError, match="would overwrite"):
            write(name)
    study.save("other.cwb")
    study.write_study_file("study.toml")
    assert not Study.open("other.cwb").recipe.data.files
    assert "history.csv" not in Path("study.toml").read_text()


@pytest.mark.parametrize("name", ["project.cwb", "report.docx"])
def test_run_replaces_only_its_unmodified_output(run_cli, plant_directory, fast_reports, name):
    command = ["run", "study.toml", "--out", "out"]
    assert run_cli(*command)[0] == run_cli(*command)[0] == 0
    Path("out", name).write_text("edited")
    expected = read_files(Path("out"))
    status, output = run_cli(*command)
    assert (status, read_files(Path("out"))) == (1, expected)
    assert name in output and "--overwrite" in output
    assert run_cli(*command, "--overwrite")[0] == run_cli(*command)[0] == 0
    assert Path("out", name).read_bytes() != b"edited"


def test_overwrite_does_not_apply_to_inputs(plant_directory, fast_reports):
    Path("tables.xlsx").write_text("plant data")
    study = Study.open("study.toml")
    study.edit(data={"files": ["tables.xlsx"]})
    with pytest.raises(WorkbenchError, match="an input file"):
        study.export(".", overwrite=True)


def test_a_failed_export_can_be_repeated(plant_directory, fast_reports, monkeypatch):
    study = Study.open("study.toml")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("workbench.study.write_reports", lambda *_: 1 / 0)
        study.export("out")
    assert all(path.exists() for path in study.export("out"))


def test_window_exports_apply_the_rule_and_the_decimal_mark(
    window, wait_for_jobs, choose_files, plant_directory, monkeypatch
):
    session, messages = window.session, []
    session.set_study(Study.open("study.toml"))
    session.message_posted.connect(lambda text, _: messages.append(text))
    monkeypatch.setattr("workbench.gui.tables.QLocale", lambda: QLocale("de_DE"))
    choose_files("rows.csv")
    ask_open_paths(window, "Predict a file", "")
    expected = read_files(plant_directory)
    for name in ("history.csv", "rows.csv", "table.csv"):
        choose_files(name)
        save_table(window, session, "Save", "table", lambda: Table("", ["A", "B"], [[1.5, 2.5]]))
        wait_for_jobs()
    assert sum("would overwrite" in message for message in messages) == 2
    assert expected.items() <= read_files(plant_directory).items()
    assert pd.read_csv("table.csv", sep=";", decimal=",").values.tolist() == [[1.5, 2.5]]
