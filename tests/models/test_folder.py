import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow.parquet import write_table

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.progress import Progress
from workbench.models import IDELM, IDELMCV
from workbench.models.folder import FolderModel, train_folder
from workbench.models.folder.files import FileMetadata, partition_files
from workbench.models.networks.grid_search import compute_fold_edges

TARGETS = ["NOx", "Efficiency"]
SINGLE_CELL_GRID = {"hidden_nodes": 40, "regularisation": 256}


@pytest.mark.parametrize(("published", "group"), [(False, 700), (True, 10**6)])
def test_the_grid_equals_the_one_in_memory(
    known_response_rows, write_parquet_files, published, group
):
    grid = {"hidden_nodes": [10, 200], "regularisation": [1, 4096], "published": published}
    model = train_folder(write_parquet_files(known_response_rows, group=group), TARGETS, **grid)
    inputs = known_response_rows.drop(columns=TARGETS)
    in_memory = IDELMCV(**grid).fit(inputs, known_response_rows[TARGETS])
    assert (model.inputs, model.rows, model.notes) == (list(inputs), len(known_response_rows), [])
    assert np.allclose(model.cv_rmse, in_memory.cv_rmse_, rtol=1e-6, atol=0)
    assert np.allclose(
        model.predict(known_response_rows), in_memory.predict(inputs), rtol=1e-8, atol=0
    )
    assert published or model.targets["NOx"].rmse == pytest.approx(0.1, rel=0.1)


def test_one_fit_equals_the_estimator(known_response_rows, write_parquet_files):
    inputs = known_response_rows.drop(columns=TARGETS)
    in_memory = IDELM(**SINGLE_CELL_GRID).fit(inputs, known_response_rows["NOx"]).predict(inputs)
    model = train_folder(
        write_parquet_files(known_response_rows), "NOx", ignore=["Efficiency"], **SINGLE_CELL_GRID
    )
    assert np.allclose(model.predict(known_response_rows)["NOx"], in_memory, rtol=1e-5, atol=0)


@given(
    st.lists(st.lists(st.integers(0, 40), min_size=1, max_size=4), min_size=1, max_size=4),
    st.integers(2, 5),
    st.integers(1, 60),
)
def test_partitions_hold_every_row_once_and_in_its_fold(groups, folds, size):
    files = [
        FileMetadata(Path(str(index)), 0, tuple(each), {}, ()) for index, each in enumerate(groups)
    ]
    edges, seen = compute_fold_edges(sum(map(sum, groups)), folds), []
    for partition in partition_files(files, edges, size):
        for file_slice in partition.slices:
            index = int(file_slice.path.name)
            first = sum(map(sum, groups[:index])) + sum(
                groups[index][: file_slice.row_groups.start]
            )
            seen += (rows := [first + row for row in file_slice.rows])
            assert file_slice.rows.stop <= sum(
                groups[index][group] for group in file_slice.row_groups
            )
            assert edges[partition.fold] <= rows[0] <= rows[-1] < edges[partition.fold + 1]
    assert seen == list(range(edges[-1]))


def test_gaps_and_error_codes_are_left_out_and_counted(known_response_rows, write_parquet_files):
    rows = known_response_rows.copy()
    rows.iloc[:9000, 0] = -9999  # More than a whole fold.
    rows.iloc[10_000:10_010, 1] = np.nan
    rows.iloc[11_000:11_003, 3] = [np.inf, 3.4e38, np.nan]
    model = train_folder(write_parquet_files(rows), TARGETS, hidden_nodes=200, regularisation=4096)
    assert model.rows == len(rows) - 9013
    assert "9,013 rows" in model.notes[0] and "Load (MW) (9,000), O2.PV (10)" in model.notes[0]
    assert (model.predict(known_response_rows)["NOx"] - known_response_rows["NOx"]).std() < 0.15
    assert list(model.predict(rows.iloc[[0, 9000, 10_000]])["NOx"].isna()) == [True, False, True]


def test_rows_are_converted_or_left_unpredicted(known_response_rows, write_parquet_files):
    model = train_folder(write_parquet_files(known_response_rows), TARGETS, **SINGLE_CELL_GRID)
    rows = known_response_rows.head(3)
    scaled = rows.assign(**{"Load (MW)": rows["Load (MW)"] * 1000})
    converted = model.predict(scaled.rename(columns={"Load (MW)": "load [kW]"}))
    assert np.allclose(converted, model.predict(rows))
    assert converted.attrs["conversions"] == ['Converted "Load (MW)" from kW to MW.']
    assert (unconverted := model.predict(scaled)).isna().all(axis=None)
    assert "far outside the history of Load (MW)" in unconverted.attrs["notes"][0]


def test_a_code_that_a_tag_can_truly_read_is_kept(known_response_rows, write_parquet_files):
    rng = np.random.default_rng(1)
    rows = known_response_rows.assign(
        Air=rng.integers(980, 1020, len(known_response_rows)),
        Tilt=rng.choice([-1, 1], len(known_response_rows)),
    )
    model = train_folder(write_parquet_files(rows), TARGETS, **SINGLE_CELL_GRID)
    assert model.rows == len(rows)
    assert np.allclose(model.network.layer.gain, 1 / rows[model.inputs].std(ddof=0))


def test_files_as_other_programs_leave_them_give_the_clean_result(
    known_response_rows, write_parquet_files
):
    clean = train_folder(write_parquet_files(known_response_rows), TARGETS, **SINGLE_CELL_GRID)
    directory = write_parquet_files(
        known_response_rows.assign(Shift="night").set_axis(
            np.arange(len(known_response_rows)) ** 2
        ),
        "untidy",
    )
    (directory / "_temporary").mkdir()
    for name in ("_SUCCESS", ".part-0.parquet.crc", "_temporary/part-0.parquet", "notes.txt"):
        (directory / name).write_text("x")
    known_response_rows.head(0).iloc[:, :1].to_parquet(directory / "empty.parquet")
    last = pd.read_parquet(directory / "part-11.parquet")
    (directory / "part-11.parquet").unlink()
    (directory / "year=2027").mkdir()
    last.iloc[:, ::-1].to_parquet(directory / "year=2027" / "0.PARQUET", compression="zstd")
    model = train_folder(directory, TARGETS, **SINGLE_CELL_GRID)
    assert np.allclose(model.cv_rmse, clean.cv_rmse)
    assert model.inputs == clean.inputs
    assert model.notes == ["Not Parquet, and so not read: notes.txt."]


def corrupt_pages(path, rows):
    content = path.read_bytes()
    path.write_bytes(content[:4] + bytes(2000) + content[2004:])


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda path, rows: rows.drop(columns="O2.PV").to_parquet(path), "no column for O2.PV"),
        (lambda path, rows: rows.astype({"NOx": str}).to_parquet(path), "NOx is stored as text"),
        (lambda path, rows: path.write_bytes(path.read_bytes()[:-9]), "is damaged"),
        (lambda path, rows: path.write_bytes(b""), "is damaged"),
        (corrupt_pages, "is damaged"),
        (lambda path, _: write_table(pa.table([[1], [2]], ["a", "a"]), path), "two columns"),
    ],
)
def test_a_bad_file_is_named(known_response_rows, write_parquet_files, corrupt, message):
    corrupt(
        (directory := write_parquet_files(known_response_rows.head(3000))) / "part-7.parquet",
        known_response_rows.head(),
    )
    with pytest.raises(WorkbenchError, match=rf"part-7\.parquet.*{message}"):
        train_folder(directory, TARGETS, **SINGLE_CELL_GRID)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, ["--target", "NOX"], 'no column "NOX". Did you mean "NOx"?'),
        ({}, ["--input", "NOx"], "both a target and an input"),
        ({}, ["-L", "0"], "Hidden nodes: give"),
        ({}, ["-A", "nan"], "Regularisation: give"),
        ({}, ["--folds", "1"], "Folds: give"),
        ({"NOx": 3.0}, [], '"NOx" is constant'),
        ({"CO": np.nan}, [], "no readings of CO"),
        ({"CO": [1.0, *[np.nan] * 299]}, [], "Most gaps are in CO (299)"),
    ],
)
def test_bad_choices_are_explained(
    run_cli, known_response_rows, write_parquet_files, tmp_path, change, options, message
):
    directory, out = (
        write_parquet_files(known_response_rows.head(300).assign(**change)),
        tmp_path / "m.json",
    )
    status, output = run_cli("train", directory, "--target", "NOx", "-L", 5, *options, "--out", out)
    assert (status, out.exists()) == (1, False)
    assert message in output


def test_a_bad_directory_is_named(tmp_path):
    with pytest.raises(WorkbenchError, match=r"Cannot read .*absent"):
        train_folder(tmp_path / "absent", "NOx")
    (tmp_path / "a.csv").write_text("NOx\n1\n")
    with pytest.raises(WorkbenchError, match="has no Parquet files"):
        train_folder(tmp_path, "NOx")


def test_the_command_saves_a_model_that_predicts_from_an_export(
    run_cli, known_response_rows, write_parquet_files, tmp_path
):
    model, rows, out = tmp_path / "m.json", tmp_path / "rows.csv", tmp_path / "out.csv"
    targets = ("--target", "NOx", "--target", "Efficiency")
    status, output = run_cli(
        "train",
        write_parquet_files(known_response_rows),
        *targets,
        "-L",
        5,
        "-L",
        60,
        "--out",
        model,
    )
    assert status == 0 and "30,011 rows of 3 inputs" in output and "NOx: L 60" in output
    (new := known_response_rows.iloc[[50, 7, 7, 900]]).iloc[:, 2::-1].to_csv(
        rows, sep=";", decimal=","
    )
    assert run_cli("predict", model, rows, "--out", out)[0] == 0
    assert np.allclose(pd.read_csv(out), new[TARGETS], atol=0.4)
    with pytest.raises(WorkbenchError, match=r"no column for O2\.PV"):
        FolderModel.open(model).predict(new.drop(columns="O2.PV"))

    saved = json.loads(model.read_text())
    for text, message in [
        (json.dumps(saved | {"format": 2}), "newer version"),
        (json.dumps(saved | {"arrays": dict.fromkeys(saved["arrays"], (1.0,))}), "damaged"),
        (json.dumps(saved)[:-50], "damaged"),
        ("[" * 100_000, "damaged"),
    ]:
        model.write_text(text)
        status, output = run_cli("predict", model, rows, "--out", out)
        assert status == 1 and message in output


def test_memory_does_not_grow_with_rows_even_in_one_row_group(tmp_path, monkeypatch):
    monkeypatch.setattr("workbench.models.folder.files.BATCH_CELLS", 2**14)
    monkeypatch.setattr("workbench.core.mapreduce.THREAD_COUNT", 2)
    values = np.random.default_rng(0).uniform(size=(8, 500_000))  # 32 MB.
    table = pa.table(list(values), list("abcdefgh"))
    write_table(table, tmp_path / "all.parquet", use_dictionary=False, data_page_size=2**16)
    allocations, before = [], pa.total_allocated_bytes()
    progress = Progress(cancel_event=type("Watch", (), {"is_set": lambda _: record_memory()})())

    def record_memory():
        allocations.append(pa.total_allocated_bytes() - before + tracemalloc.get_traced_memory()[0])

    tracemalloc.start()
    try:
        model = train_folder(tmp_path, "a", hidden_nodes=5, regularisation=1, progress=progress)
    finally:
        tracemalloc.stop()
    assert model.rows == 500_000
    assert max(allocations) < values.nbytes / 4


def test_training_shows_progress_and_can_be_cancelled(known_response_rows, write_parquet_files):
    fractions, directory = [], write_parquet_files(known_response_rows)
    train_folder(
        directory,
        TARGETS,
        progress=Progress(lambda fraction, _: fractions.append(fraction)),
        **SINGLE_CELL_GRID,
    )
    assert np.diff(fractions).min() > -1e-9 and fractions[-1] == pytest.approx(1)
    progress = Progress(lambda fraction, _: fraction > 0.3 and progress.cancel_event.set())
    with pytest.raises(Cancelled):
        train_folder(directory, TARGETS, progress=progress, **SINGLE_CELL_GRID)
