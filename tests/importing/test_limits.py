"""Input past a stated limit is refused with a message that names the limit."""

import zipfile

import openpyxl
import pytest

from workbench.core.errors import WorkbenchError
from workbench.importing import errors
from workbench.importing.layouts import tag_list
from workbench.importing.settings import DataSettings

ROWS = "".join(f"2026-03-14 00:{minute:02},1.5\n" for minute in range(60))


@pytest.mark.parametrize(("before", "after"), [(0, 0), (0, 1), (3, 0), (3, 1), (300, 1)])
@pytest.mark.parametrize("length", [1_100_000, 3_000_000])
def test_a_long_line(read_exports, before, after, length):
    content = f"Time,Load\n{ROWS * before}{'7' * length}\n{ROWS * after}"
    with pytest.raises(WorkbenchError, match="line over the limit of 1 MB"):
        read_exports(content.encode())


@pytest.mark.parametrize("title", ["Report note", "Setting,5", "", ",,"])
def test_too_many_title_rows(read_exports, title):
    with pytest.raises(WorkbenchError, match="limit of 600 rows above the readings"):
        read_exports((f"{title}\n" * 700 + f"Time,Load\n{ROWS}").encode())


def test_a_long_tag_list(read_exports, write_export, monkeypatch):
    monkeypatch.setattr(tag_list, "MAX_ROWS", 1000)
    path = write_export("Tag,Unit|Load,MW" + "|Other,K" * 1000, "tags.csv")
    for files, options in (([], {"tag_list": path}), ([path], {})):
        with pytest.raises(WorkbenchError, match="limit of 1,000 rows for a tag list"):
            read_exports(f"Time,Load\n{ROWS}".encode(), *files, **options)


def test_too_many_files():
    with pytest.raises(WorkbenchError, match="5,001 files are over the limit of 5,000"):
        DataSettings.parse({"files": [f"{number}.csv" for number in range(5001)]})


def test_a_stray_cell_is_refused_before_the_sheet_is_loaded(read_case):
    with pytest.raises(WorkbenchError, match=r"1,048,576 rows and 94 columns.*limit of 3,000,000"):
        read_case("stray-cell.xlsx")


def test_distant_formatting_and_hidden_sheets_are_not_stray_cells(read_exports, tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    sheet["A1"], sheet["A2"], sheet["CP100000"].number_format = "Load", 1, "0.0"
    hidden = book.create_sheet()
    hidden["A1"], hidden["CP1048576"], hidden.sheet_state = "x", "x", "hidden"
    book.save(path := tmp_path / "styled.xlsx")
    assert list(read_exports(path).values["Load"]) == [1]


def test_a_stray_cell_in_an_opendocument_sheet(read_exports, tmp_path):
    cell = '<table:table-cell office:value-type="float" office:value="1"/>'
    content = (
        f'<table:table table:name="Data"><table:table-row>{cell}</table:table-row>'
        '<table:table-row table:number-rows-repeated="999998"/><table:table-row>'
        f'<table:table-cell table:number-columns-repeated="89"/>{cell}</table:table-row>'
        "</table:table>"
    )
    with zipfile.ZipFile(path := tmp_path / "far.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("content.xml", content)
    with pytest.raises(WorkbenchError, match="1,000,000 rows and 90 columns"):
        read_exports(path)


def test_archive_limits(read_exports, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "large.zip", "w") as archive:
        archive.writestr("data.csv", ROWS)
        archive.getinfo("data.csv").file_size = errors.MAX_FILE_BYTES + 1
    with pytest.raises(WorkbenchError, match="limit of 4 GB, unpacked"):
        read_exports(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("data.csv", ROWS)
    for depth in range(2):
        inner, path = path, tmp_path / f"{depth}.zip"
        with zipfile.ZipFile(path, "w") as archive:
            archive.write(inner, inner.name)
    with pytest.raises(WorkbenchError, match="limit of 2 levels"):
        read_exports(path)
