"""A saved project holds no absolute path or user name, and still finds its input files."""

import json
import shutil
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest

from workbench.data.plant_data import PlantData
from workbench.project.file_references import ReferenceEncoder, ReferenceResolver, list_paths
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.flame import FLAME, FLAME_FEATURES
from workbench.study import Study

FLAME_PROJECT = Path(__file__).with_name("formats") / "0.1.0" / "flame.cwb"


@pytest.fixture(autouse=True)
def user_account(tmp_path, monkeypatch):
    monkeypatch.setattr("getpass.getuser", lambda: "jkowalski")
    monkeypatch.setenv("WORKBENCH_HOME", str(tmp_path / "first computer"))


def save_study(project_path, *input_paths):
    for path in input_paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    recipe = Recipe.parse({"data": {"files": input_paths}})
    Study(Snapshot(recipe, PlantData(values=pd.DataFrame({"A": [1.0]})))).save(project_path)


def read_json_members(path):
    with ZipFile(path) as archive:
        return "".join(archive.read(n).decode() for n in archive.namelist() if n.endswith(".json"))


@pytest.mark.parametrize("directory", ["data", "JKowalski_2026", "Users/anna/Desktop"])
def test_files_are_found_after_the_directory_moves_to_another_computer(
    tmp_path, monkeypatch, directory
):
    old, new = tmp_path / "old", tmp_path / "new"
    save_study(old / "out" / "unit.cwb", old / directory / "may.csv")
    text = read_json_members(old / "out" / "unit.cwb").lower()
    assert not [word for word in (tmp_path.name.lower(), "jkowalski", "anna") if word in text]
    shutil.move(old, new)
    monkeypatch.setenv("WORKBENCH_HOME", str(tmp_path / "second computer"))
    assert Study.open(new / "out" / "unit.cwb").recipe.data.files == (new / directory / "may.csv",)


def test_files_are_found_when_the_project_alone_moves_or_returns_by_mail(tmp_path, monkeypatch):
    paths = tuple(tmp_path / "plant" / year / "export.csv" for year in ("2025", "2026"))
    save_study(tmp_path / "plant" / "unit.cwb", *paths)
    (tmp_path / "export.csv").touch()
    project_path = shutil.move(tmp_path / "plant" / "unit.cwb", tmp_path / "unit.cwb")
    assert Study.open(project_path).recipe.data.files == paths
    with monkeypatch.context() as patch:
        patch.setenv("WORKBENCH_HOME", str(tmp_path / "second computer"))
        study = Study.open(project_path)
        assert not any(path.exists() for path in study.recipe.data.files)
        study.save(project_path)
    assert Study.open(project_path).recipe.data.files == paths


@pytest.mark.parametrize("path", ["/mnt/historian/may.csv", r"Z:\historian\may.csv"])
def test_a_file_with_no_common_directory_is_stored_by_name(tmp_path, path):
    reference = ReferenceEncoder(tmp_path / "unit.cwb").encode_path(Path(path))
    assert reference.name == "may.csv"
    assert "historian" not in str(reference) and not reference.is_absolute()


def test_format_1_paths_from_windows_are_resolved(tmp_path):
    (video := tmp_path / "video" / "a.mp4").parent.mkdir()
    video.touch()
    resolver = ReferenceResolver(tmp_path / "unit.cwb", {}, [])
    assert resolver.resolve_absolute_path(r"D:\Unit", Path(r"D:\Unit\video\a.mp4")) == video


def test_resaving_a_format_1_project_removes_its_absolute_paths(tmp_path):
    with ZipFile(FLAME_PROJECT) as source, ZipFile(tmp_path / "old.cwb", "w") as target:
        for name in source.namelist():
            content = source.read(name).replace(b'"flame.mp4"', b'"C:/Users/anna/flame.mp4"')
            if name == "format.json":
                content = json.dumps({"format": 1, "version": "0.2.0", "folder": "C:/Plant"})
            target.writestr(name, content)
    Study.open(tmp_path / "old.cwb").save(tmp_path / "new.cwb")
    text = read_json_members(tmp_path / "new.cwb")
    assert "anna" not in text and "C:" not in text and tmp_path.name not in text
    snapshot = Study.open(tmp_path / "new.cwb").now
    assert snapshot.has_result(FLAME_FEATURES) and snapshot.get_outdated_release(FLAME)
    # Features are reused without the video only while these paths agree.
    assert list_paths(snapshot[FLAME_FEATURES]) == list_paths(snapshot.recipe)
    assert list_paths(snapshot.checkpoints) == list_paths(snapshot.recipe)
