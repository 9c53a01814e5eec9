"""Table and text layout in PDF, Word and Excel files."""

import docx
import pandas as pd
import pypdf
import pytest
from python_calamine import CalamineWorkbook

from tests.helpers import write_blocks_as_pdf
from workbench.core.progress import SILENT
from workbench.export import fonts, word
from workbench.export.layout import CELL_FONT_SIZE, CELL_PADDING, TEXT_WIDTH, lay_out_blocks
from workbench.export.spreadsheets import write_workbook
from workbench.views.blocks import CustomFigure, Heading, Table, Text
from workbench.views.typesetting import typeset_prose


def test_page_omits_empty_columns_but_keeps_zeros_and_form_fields(tmp_path):
    moves = Table("Moves", ["Setting", "Unit", "Change"], [["Damper", "", 0], ["Tilt", None, 0]])
    form = Table("Sign-off", ["Role", "Signature"], [["Checked", ""]], is_form=True)
    write_blocks_as_pdf([moves, form], tmp_path / "report.pdf", "")
    text = pypdf.PdfReader(tmp_path / "report.pdf").pages[0].extract_text()
    assert "Change" in text and "Signature" in text and "Unit" not in text


def test_sheet_names_stay_readable(tmp_path):
    titles = ["CART's rules: CO", "'Quoted'"]
    write_workbook([Table(title, ["Tag"], [["CO"]]) for title in titles], tmp_path / "all.xlsx")
    assert list(pd.read_excel(tmp_path / "all.xlsx", None, engine="openpyxl")) == [
        "CART's rules CO",
        "Quoted",
    ]


@pytest.mark.parametrize("name", ["a\x00b\x1b\x0b", "<r>x</r>", "&[Picture] &P", "_x0041_"])
def test_no_name_breaks_a_file(name, tmp_path):
    table = Table(name, [name], [[name]], name)
    expected = (
        name.replace("\x00", "[U+0000]").replace("\x1b", "[U+001B]").replace("\x0b", "[U+000B]")
    )
    blocks = [Heading(name), Text(name), table]
    write_blocks_as_pdf(blocks, tmp_path / "a.pdf", name)
    assert pypdf.PdfReader(tmp_path / "a.pdf").pages[0].extract_text().count(expected) == 7
    word.write_docx(lay_out_blocks(blocks), tmp_path / "a.docx", name, SILENT)
    assert docx.Document(tmp_path / "a.docx").tables[0].cell(1, 0).text == expected
    write_workbook([table], tmp_path / "a.xlsx", footer=name)
    with CalamineWorkbook.from_path(tmp_path / "a.xlsx") as workbook:
        assert workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()[1][0] == name


def test_a_unit_stays_with_its_number():
    text = "Damper 1 takes 90 % of 4 t/h, 12 mg/Nm³, 3 kPa and 120 °C"
    assert typeset_prose(text).replace("\xa0", "~") == (
        "Damper 1 takes 90~% of 4~t/h, 12~mg/Nm³, 3~kPa and 120~°C"
    )


def test_word_keeps_a_minus_sign_with_its_number(tmp_path):
    word.write_docx(lay_out_blocks([Text("Mill A-1 by -2.5")]), tmp_path / "a.docx", "", SILENT)
    [line] = docx.Document(tmp_path / "a.docx").paragraphs
    assert line.text == "Mill A-1 by -2.5" and len(line._p.xpath(".//w:noBreakHyphen")) == 1


def test_wide_table_is_split_without_losing_columns():
    header = ["Tag", *(f"Column {index}" for index in range(30))]
    tables = lay_out_blocks([Table("Wide", header, [["NOx", *range(100_000, 100_030)]])])
    assert len(tables) > 1 and all(table.rows[1][0] == "NOx" for table in tables)
    assert [title for table in tables for title in table.rows[0][1:]] == header[1:]
    assert all(sum(c.width for c in table.columns) == pytest.approx(TEXT_WIDTH) for table in tables)


@pytest.mark.parametrize("ranges", range(3, 9))
def test_a_crowded_table_breaks_no_word(ranges):
    header = ["Load", *["Efficiency", "Interval"] * ranges]
    for table in lay_out_blocks(
        [Table("Gain", header, [[330, *[0.5, "-0.10 to -0.02"] * ranges]])]
    ):
        for title, column in zip(table.rows[0], table.columns, strict=True):
            assert (
                fonts.measure_width(title, True) * CELL_FONT_SIZE
                < column.width - column.indent - 2 * CELL_PADDING
            )


@pytest.mark.parametrize("cell", ["words " * 100, "line\n" * 150])
def test_a_long_table_has_its_header_once_on_each_page_and_loses_nothing(cell, tmp_path):
    write_blocks_as_pdf(
        [Table("Long", ["Step", "Settings"], [["Clean", cell]] * 20)], tmp_path / "a.pdf", ""
    )
    pages = [page.extract_text() for page in pypdf.PdfReader(tmp_path / "a.pdf").pages]
    assert "".join(pages).count(cell.split()[0]) == 20 * len(cell.split())
    if "words" in cell:
        assert [page.count("Settings") for page in pages] == [1] * len(pages)


def test_heading_stays_on_the_page_of_its_figure(tmp_path):
    picture = CustomFigure(lambda figure: None, 0.45)
    blocks = [Text("line\n" * 37), Heading("What-if"), Text("Each curve moves."), picture]
    write_blocks_as_pdf(blocks, tmp_path / "a.pdf", "")
    _, last = pypdf.PdfReader(tmp_path / "a.pdf").pages
    assert "What-if" in last.extract_text() and len(last.images) == 1
