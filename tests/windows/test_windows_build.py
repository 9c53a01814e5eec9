"""Checks of the Windows build that do not need to run it."""

import re
import tomllib
from importlib import import_module
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]


@pytest.fixture
def import_script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "packaging")
    return import_module


def test_no_imported_module_is_excluded(import_script):
    source = "\n".join(path.read_text("utf-8") for path in ROOT.glob("workbench/**/*.py"))
    imported = set(re.findall(r"^ *(?:from|import) ([\w.]+)", source, re.MULTILINE))
    for package, names in re.findall(r"^ *from ([\w.]+) import (.+)", source, re.MULTILINE):
        imported |= {f"{package}.{name}" for name in re.findall(r"\w+", names)}
    unused = tuple(f"{name}." for name in import_script("contents").UNUSED_MODULES)
    assert "pyarrow.csv" in imported
    assert [name for name in imported if f"{name}.".startswith(unused)] == []


def test_the_manual_samples_and_resources_are_included(import_script):
    files = [
        path.relative_to(ROOT).as_posix()
        for directory in ("docs", "projects", "resources")
        for path in (ROOT / directory).rglob("*.*")
    ]
    assert [name for name in files if not import_script("contents").is_used(name)] == []
    assert not import_script("contents").is_used(r"reportlab\fonts\DarkGardenMK.pfb")


@pytest.mark.parametrize("path", ["icuuc.dll", r"PySide6\icuuc.dll", "mscms.dll"])
def test_stubs_for_wine_are_excluded(import_script, path):
    assert not import_script("contents").is_used(path)


@pytest.mark.parametrize(
    ("version", "expected"),
    [("0.2.1", (0, 2, 1, 0)), ("0.3.0.dev0", (0, 3, 0, 0)), ("1.10rc2", (1, 10, 0, 0))],
)
def test_a_version_resource_has_four_numbers(import_script, version, expected):
    assert import_script("windows").to_windows_version(version) == expected


def test_each_dependency_is_pinned_once(import_script):
    environment = import_script("environment")
    shared, windows_only = (
        environment.parse_pinned_names(path.read_text("utf-8"))
        for path in environment.CONSTRAINT_FILES
    )
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    required = project["dependencies"] + project["optional-dependencies"]["cluster"]
    assert {
        Requirement(requirement).name.lower() for requirement in required
    } <= shared | windows_only
    assert shared & windows_only == set()


def test_the_uninstaller_deletes_each_file_before_its_directory(import_script, tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "a/b/$1.dll").touch()
    assert import_script("build").build_removal_script(tmp_path).splitlines() == [
        r'Delete "$INSTDIR\a\b\$$1.dll"',
        r'RMDir "$INSTDIR\a\b"',
        r'RMDir "$INSTDIR\a"',
    ]
