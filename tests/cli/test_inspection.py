"""The `inspect` command."""

import subprocess
import sys

import pandas as pd

from workbench.importing.settings import FileFormat


def test_inspect_reports_and_writes_the_table(run_cli, exports_directory, tmp_path):
    code, printed = run_cli(
        "inspect", exports_directory / "long-aveva.txt", "--csv", tmp_path / "out.csv"
    )
    assert code == 0
    assert "48 rows of 4 tags, from 2026-03-11 18:00" in printed
    assert "Good quality: 192" in printed
    assert "2 x bad quality" in printed
    expected = pd.read_csv(exports_directory / "expected.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out.csv"), expected)


def test_inspect_has_every_option(run_cli, write_export, tmp_path):
    path = write_export("Time,X|01/02/2026 10:00:00.5,5|01/02/2026 10:30,7")
    code, printed = run_cli("inspect", path)
    assert (code, "--dates month-first" in printed) == (1, True)
    out = tmp_path / "out.csv"
    run_cli("inspect", path, "--dates", "month-first", "--step", 60, "--csv", out)
    assert out.read_text() == "Time,X\n2026-01-02 10:00:00,6\n"
    assert "would overwrite" in run_cli("inspect", path, "--csv", path)[1]
    usage = run_cli("inspect", "--help")[1]
    assert all(f"--{name.replace('_', '-')}" in usage for name in FileFormat.model_fields)


def test_inspect_avoids_heavy_imports_and_prints_on_any_console(exports_directory, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp437")
    script = (
        "import sys, atexit; from workbench.cli import main;"
        "atexit.register(lambda: print(*sys.modules)); main()"
    )
    command = [sys.executable, "-c", script, "inspect", exports_directory / "chinese-gbk.csv"]
    printed = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    assert "48 rows" in printed
    assert not {"PySide6", "sklearn", "scipy", "workbench.study"} & set(printed.split())


def test_a_redirected_error_keeps_the_file_name(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp437")
    command = [sys.executable, "-m", "workbench", "inspect", tmp_path / "三号机组.csv"]
    assert "三号机组.csv" in subprocess.run(command, capture_output=True, encoding="utf-8").stderr
