"""Projects that are damaged, oversized, newer or moved, and disks that refuse a save."""

import errno
import io
import json
import os
import random
import shutil
import sys
import zipfile
from pathlib import Path
from threading import Event

import numpy as np
import pandas as pd
import pytest

from benchmarks.killed_saves import kill_during_saves
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.files import atomic_write
from workbench.core.progress import Progress
from workbench.data.plant_data import PlantData
from workbench.project import archive
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.optimise import POINT
from workbench.study import Study

#: Raise it for a longer hunt.
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 60))
INVALID_VALUES = [
    None,
    -1,
    1e308,
    10**40,
    "",
    "arrays/1.npy",
    "tables/0.parquet",
    "../x",
    [],
    [[]],
    {},
    True,
]


@pytest.fixture(scope="module")
def small_snapshot(finished_snapshot):
    snapshot = Snapshot(
        finished_snapshot.recipe, PlantData(values=finished_snapshot.data.values.iloc[:300])
    )
    snapshot.run(POINT)
    return snapshot


@pytest.fixture
def path(small_snapshot, tmp_path):
    Study(small_snapshot).save(tmp_path / "unit.cwb")
    return tmp_path / "unit.cwb"


def read_members(path):
    with zipfile.ZipFile(path) as old:
        return {name: old.read(name) for name in old.namelist()}


def write_members(path, contents_by_name, keep_digest=True):
    """Without `keep_digest`, altered content passes the digest check and reaches the parsers."""
    if not keep_digest:
        contents_by_name = contents_by_name | {
            "format.json": '{"format": 2, "version": "0.2.9", "digest": null}'
        }
    with zipfile.ZipFile(path, "w") as new:
        for name, content in contents_by_name.items():
            new.writestr(name, content)
    return path


def corrupt_value(value, generator):
    if isinstance(value, dict | list) and value and generator.random() < 0.8:
        index = generator.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[index] = corrupt_value(value[index], generator)
        return value
    return generator.choice(INVALID_VALUES)


def encode_array(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def test_flipped_bytes_are_refused_or_change_nothing(path, small_snapshot):
    original, generator, refused_count = path.read_bytes(), random.Random(0), 0
    for _ in range(ROUNDS):
        content = bytearray(original)
        index = generator.randrange(
            generator.choice([0, len(original) - 900]), len(original)
        )  # Or the directory.
        content[index] ^= 1 << generator.randrange(8)
        path.write_bytes(content)
        try:
            loaded = Study.open(path).now
        except WorkbenchError as error:
            refused_count += "unit.cwb" in str(error)
        else:
            assert loaded.recipe == small_snapshot.recipe and loaded.has_result(POINT)
            assert loaded.data.values.equals(small_snapshot.data.values)
    assert refused_count > ROUNDS / 3


def test_corrupt_members_raise_only_workbench_errors(path):
    contents_by_name, generator, refused_count = read_members(path), random.Random(0), 0
    for _ in range(ROUNDS):
        name = generator.choice(sorted(contents_by_name))
        content = contents_by_name[name]
        if name.endswith(".json"):
            content = json.dumps(corrupt_value(json.loads(content), generator))
        else:
            index = generator.randrange(100)
            content = (
                content[:index]
                + generator.randbytes(2)
                + content[index + 2 : generator.choice([99, None])]
            )
        try:
            Study.open(
                write_members(
                    path, contents_by_name | {name: content}, keep_digest=name == "format.json"
                )
            )
        except WorkbenchError as error:
            refused_count += "unit.cwb" in str(error)
    assert refused_count > ROUNDS / 2


@pytest.mark.parametrize("name", ["format.json", "recipe.json", "data.json", "results/clean.json"])
def test_deep_nesting_is_refused(path, name):
    write_members(
        path,
        read_members(path) | {name: "[" * 200_000 + "]" * 200_000},
        keep_digest=name == "format.json",
    )
    with pytest.raises(WorkbenchError, match="it is damaged"):
        Study.open(path)


def test_an_array_of_another_shape_or_a_missing_result_is_refused(path):
    contents_by_name = read_members(path)
    arrays = [name for name in contents_by_name if name.endswith(".npy")]
    assert arrays
    cases = [contents_by_name | {name: encode_array(np.ones((2, 3)))} for name in arrays]
    cases.append(
        {name: contents_by_name[name] for name in contents_by_name if name != "results/clean.json"}
    )
    for case in cases:
        with pytest.raises(WorkbenchError, match="it is damaged"):
            Study.open(write_members(path, case))
    assert Study.open(write_members(path, contents_by_name)).now.has_result(
        POINT
    )  # Packing it again does no harm.


def test_an_array_that_claims_a_terabyte_is_refused(path):
    contents_by_name, header = read_members(path), io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (2**37,)}
    np.lib.format.write_array_header_1_0(header, claim)
    contents_by_name |= {
        name: header.getvalue() for name in contents_by_name if name.endswith(".npy")
    }
    with pytest.raises(WorkbenchError, match="it is damaged"):
        Study.open(write_members(path, contents_by_name, keep_digest=False))


@pytest.mark.parametrize("limit", ["MAX_UNPACKED_BYTES", "MAX_JSON_BYTES", "MAX_TABLE_CELLS"])
def test_an_oversized_project_is_refused(path, monkeypatch, limit):
    monkeypatch.setattr(archive, limit, 1000)
    with pytest.raises(WorkbenchError, match=r"unit\.cwb: .* the limit of"):
        Study.open(path)


def test_a_setting_of_a_later_release_asks_for_that_release(path):
    contents_by_name = read_members(path)
    contents_by_name["recipe.json"] = json.dumps(
        json.loads(contents_by_name["recipe.json"]) | {"soot": 1}
    )
    contents_by_name["format.json"] = '{"format": 2, "version": "12.0.1", "digest": null}'
    with pytest.raises(WorkbenchError, match=r"version 12\.0\.1.*Install the newer"):
        Study.open(write_members(path, contents_by_name))


@pytest.mark.parametrize(
    "index", [None, pd.date_range("2026", periods=50, freq="min", name="Time")]
)
def test_a_table_is_saved_in_pieces_and_can_be_cancelled_between_them(tmp_path, monkeypatch, index):
    monkeypatch.setattr(archive, "CHUNK_CELLS", 14)
    values = pd.DataFrame({"A": np.arange(50.0), "SO₂": np.nan}, index)
    study = Study(Snapshot(Recipe(), PlantData(values=values)))
    study.save(path := tmp_path / "a.cwb")
    pd.testing.assert_frame_equal(Study.open(path).now.data.values, values, check_freq=False)
    before, stop = path.read_bytes(), Event()
    with pytest.raises(Cancelled):
        study.save(path, Progress(lambda done, _: done > 0.3 and stop.set(), cancel_event=stop))
    assert [entry.read_bytes() for entry in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize("fraction", [0, 0.1, 0.4, 0.7, 0.99])
def test_a_disk_that_fills_at_any_point_keeps_the_old_project(
    path, small_snapshot, monkeypatch, fraction
):
    before = path.read_bytes()

    class Filling(io.FileIO):
        def write(self, content):
            if self.tell() + len(content) > fraction * len(before):
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", lambda path, mode: Filling(path, mode))
        with pytest.raises(WorkbenchError, match=r"unit\.cwb: No space.*Free some space"):
            Study(small_snapshot).save(path)
    assert [entry.read_bytes() for entry in path.parent.iterdir()] == [before]


def test_a_read_only_file_or_folder_is_explained(path, small_snapshot):
    path.chmod(0o444)
    if os.access(path, os.W_OK):
        pytest.skip("this user may write anything")
    with pytest.raises(WorkbenchError, match="it is read-only"):
        Study(small_snapshot).save(path)
    if sys.platform != "win32":
        path.parent.chmod(0o555)
        with pytest.raises(WorkbenchError, match="the folder's permissions"):
            Study(small_snapshot).save(path.with_name("other.cwb"))
        path.parent.chmod(0o755)


def test_a_killed_save_leaves_the_old_or_the_new_project_and_one_temporary_file(path):
    outcome = kill_during_saves(path, 2)
    assert outcome["old"] + outcome["new"] == 2
    assert outcome["max temporary files"] <= 1
    with atomic_write(path) as file:
        temporary_path = Path(file.name)
        file.write(path.read_bytes())
    temporary_path.write_bytes(b"half")  # As a kill leaves it.
    Study.open(path).save(path)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("flat", [False, True], ids=["moved", "mailed"])
def test_a_project_finds_the_files_that_came_with_it(small_snapshot, tmp_path, flat):
    old, new = tmp_path / "old", tmp_path / "new 机组"
    (export := old / "data" / "may.csv").parent.mkdir(parents=True)
    export.touch()
    recipe = small_snapshot.recipe.changed(data={"files": [export]})
    snapshot = Snapshot(recipe, small_snapshot.data)
    snapshot.run(CLEAN)
    Study(snapshot).save(old / "out" / "unit.cwb")
    shutil.move(old, new)
    if flat:
        shutil.move(new / "data" / "may.csv", new / "out")
    study = Study.open(new / "out" / "unit.cwb")
    assert study.recipe.data.files == (new / ("out" if flat else "data") / "may.csv",)
    assert study.get_status(CLEAN) == "done"
