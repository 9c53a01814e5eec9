"""Atomic writes that fail, overlap, or meet a locked file."""

import errno
from contextlib import nullcontext
from pathlib import Path

import pytest

from workbench.core import files
from workbench.core.errors import WorkbenchError
from workbench.core.files import atomic_write


def test_a_failed_write_leaves_the_old_file_and_no_temporary_file(tmp_path):
    path = tmp_path / "unit3.cwb"
    path.write_bytes(b"old")
    with pytest.raises(WorkbenchError, match=r"unit3\.cwb: No space"), atomic_write(path) as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert [entry.read_bytes() for entry in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("refusals", [2, 99], ids=["a virus scanner", "open in Excel"])
def test_a_target_that_windows_holds_is_retried_and_the_new_version_kept(
    tmp_path, monkeypatch, refusals
):
    (path := tmp_path / "tables.xlsx").write_bytes(b"old")
    tries, replace = iter(range(100)), Path.replace

    def replace_after_refusals(draft, target):
        if next(tries) < refusals:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(draft, target)

    monkeypatch.setattr(Path, "replace", replace_after_refusals)
    monkeypatch.setattr(files, "REPLACE_RETRY_DELAYS", (0, 0, 0))
    expected = pytest.raises(WorkbenchError, match="Close it in") if refusals > 3 else nullcontext()
    with expected, atomic_write(path) as file:
        file.write(b"new")
    kept = {"tables.xlsx": b"old", "tables (2).xlsx": b"new"}
    contents = {entry.name: entry.read_bytes() for entry in tmp_path.iterdir()}
    assert contents == (kept if refusals > 3 else {"tables.xlsx": b"new"})


def test_a_write_leaves_a_locked_temporary_file_alone(tmp_path):
    with atomic_write(tmp_path / "a") as slow:
        slow.write(b"slow")
        with atomic_write(tmp_path / "a") as quick:
            quick.write(b"quick")
    assert [entry.read_bytes() for entry in tmp_path.iterdir()] == [b"slow"]
