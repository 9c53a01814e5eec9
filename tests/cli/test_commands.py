import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pypdf
import pytest

from workbench.core.log import get_log_path
from workbench.study import Study

pytestmark = pytest.mark.usefixtures("cached_charts")


@pytest.fixture(scope="module")
def output_directory(finished_snapshot, tmp_path_factory):
    directory = tmp_path_factory.mktemp("out")
    Study(finished_snapshot).export(directory)
    return directory


@pytest.fixture
def rows(finished_snapshot):
    return finished_snapshot.data.values.iloc[[900, 20, 20, 1500]].reset_index()


def test_the_report_and_the_workbook_hold_the_parameter_table(output_directory):
    text = pypdf.PdfReader(output_directory / "report.pdf").pages[0].extract_text()
    sheet = pd.read_excel(
        output_directory / "tables.xlsx", "Parameter table", engine="openpyxl"
    ).dropna(subset="Present")
    assert sorted(sheet.iloc[:, 0]) == ["Damper 1", "Damper 2", "Damper 3"]
    assert sheet.iloc[0, 0] in text
    assert np.allclose(sheet["Recommended"] - sheet["Present"], sheet["Change"])


def test_predict_keeps_the_order_of_the_rows(
    run_cli, output_directory, finished_snapshot, rows, tmp_path
):
    rows.drop(columns=["NOx", "CO"]).to_csv(tmp_path / "rows.csv", index=False)
    status, _ = run_cli(
        "predict",
        output_directory / "project.cwb",
        tmp_path / "rows.csv",
        "--out",
        tmp_path / "p.csv",
    )
    predicted = pd.read_csv(tmp_path / "p.csv")
    assert status == 0
    assert list(predicted) == ["NOx", "Efficiency", "CO"]
    assert np.allclose(predicted, Study(finished_snapshot).predict(rows.set_index("Time")))


def test_advise_writes_settings_and_intervals_and_names_rows_it_skips(
    run_cli, output_directory, rows, tmp_path
):
    rows.loc[3, "Load"] = 1500
    rows.to_csv(tmp_path / "rows.csv", index=False, sep=";", decimal=",")
    status, output = run_cli(
        "advise",
        output_directory / "project.cwb",
        tmp_path / "rows.csv",
        "--out",
        tmp_path / "a.xlsx",
    )
    advice, dampers = (
        pd.read_excel(tmp_path / "a.xlsx", engine="openpyxl"),
        ["Damper 1", "Damper 2", "Damper 3"],
    )
    changes = [
        f"{tag} change{end}" for tag in ("NOx", "Efficiency") for end in ("", " low", " high")
    ]
    assert status == 0
    assert list(advice) == [*dampers, *changes, "Status", "Reason"]
    assert (advice["NOx change low"] < advice["NOx change"])[:3].all()
    assert list(advice.iloc[3, :-1]) == [*rows.loc[3, dampers], *[0] * 6, "No advice"]
    assert "Row 4: no advice: the history has nothing near this value of Load" in output


def test_rows_without_an_input_are_refused_by_name(run_cli, output_directory, rows, tmp_path):
    rows.rename(columns={"Damper 2": "Damper_2"}).to_csv(tmp_path / "rows.csv", index=False)
    status, output = run_cli(
        "advise",
        output_directory / "project.cwb",
        tmp_path / "rows.csv",
        "--out",
        tmp_path / "a.csv",
    )
    assert status == 1
    assert "rows.csv has no column for Damper 2" in output
    assert not (tmp_path / "a.csv").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("max_move", "maxmove", 'Unknown key "tags.Damper 1.maxmove". Did you mean "max_move"?'),
        ("[models]", "[modles]", 'Did you mean "models"?'),
        ('"NOx" =', '"NOX" =', 'the data has no tag "NOX". Did you mean "NOx"?'),
        ('role = "response"', 'role = "output"', "\"tags.CO.role\" is 'output', but should be"),
        ("min = 20", "min = 90", "min (90) is above max (80)"),
        ("weight = 0.7", "weight = 0,7", "not valid TOML"),
        ("history.csv", "absent.csv", "absent.csv"),
        (
            "[models]",
            '[optimise]\nkeep_total = [["Damper 1", "Load"]]\n[models]',
            'Kept totals: the role of "Load" is condition',
        ),
    ],
)
def test_an_error_in_a_study_file_is_named(run_cli, study_file, tmp_path, old, new, message):
    text = study_file.read_text("utf-8").replace(old, new, 1)
    (tmp_path / "study.toml").write_text(
        text.replace("history.csv", (study_file.parent / "history.csv").as_posix()), "utf-8"
    )
    status, output = run_cli("run", tmp_path / "study.toml", "--out", tmp_path / "out")
    assert status == 1
    assert message in output


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda rows: rows.assign(NOx=250.0), "constant"),
        (lambda rows: rows.assign(NOx=rows["NOx"].head(12)), "few"),
    ],
)
def test_data_that_cannot_be_modelled_is_named(run_cli, study_file, tmp_path, corrupt, message):
    corrupt(pd.read_csv(study_file.parent / "history.csv")).to_csv(
        tmp_path / "history.csv", index=False
    )
    (tmp_path / "study.toml").write_bytes(study_file.read_bytes())
    status, output = run_cli("run", tmp_path / "study.toml", "--out", tmp_path / "out")
    assert status == 1
    assert message in output.lower()


@pytest.mark.usefixtures("omitted_charts")  # test_reports.py renders charts with these names.
def test_users_text_stays_text_in_every_output(run_cli, study_file, tmp_path):
    names = {"Damper 1": "=1+1", "Damper 2": "<b>A&B $x$", "NOx": "SO₂", "Load": "机组负荷"}
    history = pd.read_csv(study_file.parent / "history.csv").rename(columns=names)
    history.to_csv(tmp_path / "history.csv", index=False)
    text = study_file.read_text("utf-8")
    for old, new in names.items():
        text = text.replace(f'"{old}"', f'"{new}"').replace(f"[{old}]", f"[{new}]")
    text = text.replace(
        "[models]", '[optimise]\nsweep = [0.9]\n[models]\nkinds = ["linear", "cart"]'
    )
    (tmp_path / "study.toml").write_text(text, "utf-8-sig")
    assert run_cli("run", tmp_path / "study.toml", "--out", tmp_path)[0] == 0
    pages = " ".join(page.extract_text() for page in pypdf.PdfReader(tmp_path / "report.pdf").pages)
    cells = [
        cell
        for sheet in openpyxl.load_workbook(tmp_path / "tables.xlsx")
        for row in sheet
        for cell in row
    ]
    assert all(name in pages for name in list(names.values())[:3])
    assert set(names.values()) <= {cell.value for cell in cells}
    assert not [cell for cell in cells if cell.data_type == "f"]


@pytest.mark.parametrize("command", ["predict", "advise"])
def test_the_rows_are_never_written_over(run_cli, output_directory, rows, tmp_path, command):
    rows.to_csv(path := tmp_path / "rows.csv")
    content = path.read_bytes()
    status, output = run_cli(command, output_directory / "project.cwb", path, "--out", path)
    assert (status, path.read_bytes()) == (1, content)
    assert "would overwrite" in output


def test_a_study_may_name_a_tag_by_its_whole_heading(tmp_path):
    (tmp_path / "a.csv").write_text("Load (MW),NOx (ppm)\n1,2\n3,4\n")
    (tmp_path / "a.toml").write_text('data.files = ["a.csv"]\ntags."Load (MW)".role = "condition"')
    assert list(Study.open(tmp_path / "a.toml").now.data.values) == ["Load (MW)", "NOx"]


def test_self_test_passes(run_cli, cached_steps):
    status, output = run_cli("self-test")
    assert (status, output.splitlines()[-1]) == (0, "Self-test passed, on simulated data.")


def test_with_no_display_the_window_names_run(run_cli, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    status, output = run_cli("unit3.cwb")
    assert status == 1
    assert "no display" in output and "workbench run" in output


def test_an_unexpected_error_prints_one_line_and_is_logged(run_cli, monkeypatch, tmp_path):
    monkeypatch.setattr(Study, "open", lambda *_: {}["an internal error"])
    status, output = run_cli("run", "study.toml", "--out", tmp_path)
    assert (status, len(output.splitlines())) == (1, 1)
    assert "Something went wrong" in output and str(get_log_path()) in output
    assert "KeyError: 'an internal error'" in get_log_path().read_text("utf-8")


LARGE_LIBRARIES = {
    "dask",
    "distributed",
    "matplotlib",
    "pint",
    "numba",
    "reportlab",
    "docx",
    "av",
    "scipy",
    "sklearn",
}


def list_imported_modules(*arguments):
    process = subprocess.run(
        [sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True
    )
    return {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}


def test_the_window_starts_with_nothing_heavy():
    assert not LARGE_LIBRARIES & list_imported_modules(
        "-c", "import workbench.gui.shell.main_window"
    )


def test_help_loads_only_the_commands():
    loaded = list_imported_modules("-m", "workbench", "--help")
    assert "workbench.cli" in loaded
    assert (
        not {*LARGE_LIBRARIES, "numpy", "pydantic", "pyarrow", "rich", "PySide6", "workbench.data"}
        & loaded
    )


def test_inspect_loads_only_the_reader(study_file):
    loaded = list_imported_modules(
        "-m", "workbench", "inspect", study_file.with_name("history.csv")
    )
    assert "workbench.importing.pipeline" in loaded
    others = {f"workbench.{name}" for name in ("study", "models", "plants", "data.cleaning")}
    assert (
        not {*LARGE_LIBRARIES, *others, "PySide6", "rich", "python_calamine", "pyarrow.parquet"}
        & loaded
    )
