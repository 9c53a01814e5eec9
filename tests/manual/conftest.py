import shutil
from functools import partial

import pytest

from tests.manual.pages import DOCS, find_code_blocks
from tests.manual.plant import apply_fast_settings, write_camera, write_exports
from workbench.plants import SAMPLES, cfb_boiler, coal_boiler
from workbench.project.snapshot import Snapshot
from workbench.project.study_file import read_recipe
from workbench.study import Study


@pytest.fixture(scope="session")
def example_files(tmp_path_factory):
    directory = tmp_path_factory.mktemp("manual")
    write_exports(directory)
    write_camera(directory)
    (directory / "study.toml").write_text(
        find_code_blocks(DOCS / "study-file.md", "toml")[0], "utf-8"
    )
    return directory


@pytest.fixture(scope="session")
def result_cache():
    """Filed by their settings and data, so no step runs twice however many examples need it."""
    return {}


@pytest.fixture
def example_directory(example_files, result_cache, cached_charts, tmp_path, monkeypatch):
    """The current folder, with its own copy of the files. Samples and searches are short."""
    monkeypatch.chdir(shutil.copytree(example_files, tmp_path / "work"))
    monkeypatch.setattr("workbench.study.Snapshot", partial(Snapshot, results=result_cache))
    monkeypatch.setattr(
        "workbench.study.read_recipe", lambda *args: apply_fast_settings(read_recipe(*args))
    )
    monkeypatch.setitem(SAMPLES, "coal-boiler", partial(coal_boiler.simulate_history, rows=200))
    monkeypatch.setitem(SAMPLES, "cfb-boiler", partial(cfb_boiler.simulate_history, rows=1000))
    return tmp_path / "work"


@pytest.fixture
def example_project(example_directory):
    study = Study.open("study.toml")
    study.run()
    study.save("project.cwb")
