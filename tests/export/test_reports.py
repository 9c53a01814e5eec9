"""Whole reports, read back with other libraries."""

import csv
import re
from pathlib import Path

import docx
import openpyxl
import pytest
from pypdf import PdfReader

from workbench import __version__
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.progress import Progress
from workbench.export.reports import FIRST_SHEETS, REPORT_FILES, write_parameters, write_reports
from workbench.optimise.verdict import Status
from workbench.project.steps.optimise import OPTIMISE
from workbench.study import Study
from workbench.views.blocks import Heading, Text
from workbench.views.optimise.messages import format_headline
from workbench.views.optimise.recommendation import RecommendationView
from workbench.views.report import summary

FORMATS = Path(__file__).parents[1] / "project" / "formats" / "0.1.0"


@pytest.fixture(scope="module")
def report_directory(special_names_snapshot, tmp_path_factory):
    directory = tmp_path_factory.mktemp("written")
    write_reports(special_names_snapshot, [directory / name for name in REPORT_FILES])
    return directory


def read_pdf_pages(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def read_word_text(path):
    return "".join(docx.Document(path).element.xpath("//w:t/text()"))


def test_names_come_out_as_typed_in_every_format(report_directory, special_names):
    book = openpyxl.load_workbook(report_directory / "tables.xlsx")
    cells = [cell for sheet in book for row in sheet for cell in row]
    printed, word = (
        " ".join(read_pdf_pages(report_directory / "report.pdf")),
        read_word_text(report_directory / "report.docx"),
    )
    for name in special_names:
        assert name in printed and name in word
        assert name in [cell.value for cell in cells]
    assert not [cell for cell in cells if cell.data_type == "f"]
    assert all(cell.quotePrefix for cell in cells if cell.value == "=1+1")


def test_the_pdf_carries_the_font_of_its_asian_text(report_directory):
    fonts = [
        font.get_object()
        for font in PdfReader(report_directory / "report.pdf")
        .pages[0]["/Resources"]["/Font"]
        .values()
    ]
    [asian] = [font for font in fonts if "WenQuanYi" in font["/BaseFont"]]
    assert "/FontFile2" in asian["/FontDescriptor"]


def test_the_contents_give_the_pages_that_the_headings_are_on(
    report_directory, special_names_snapshot
):
    reader, texts = (
        PdfReader(report_directory / "report.pdf"),
        read_pdf_pages(report_directory / "report.pdf"),
    )
    assert len(reader.outline) >= 6
    for entry in reader.outline:
        index = reader.get_destination_page_number(entry)
        assert entry.title in texts[index]
        assert re.search(rf"{entry.title} ?{index + 1}(?!\d)", texts[1])
    assert all(f"Page {n} of" in text for n, text in enumerate(texts, 1))
    for expected in (
        special_names_snapshot.data.fingerprint,
        __version__,
        "Seed 0",
        "Name Date Signature",
    ):
        assert expected in texts[1]


def test_word_has_real_headings_repeating_headers_and_page_numbers(report_directory):
    document = docx.Document(report_directory / "report.docx")
    headings = [line.text for line in document.paragraphs if line.style.name == "Heading 1"]
    assert headings == [entry.title for entry in PdfReader(report_directory / "report.pdf").outline]
    assert all(table._tbl.xpath("w:tr[1]/w:trPr/w:tblHeader") for table in document.tables[1:])
    assert " PAGE " in document.sections[0].footer._element.xpath(".//w:instrText/text()")
    body = document.element
    assert set(body.xpath("//w:hyperlink/@w:anchor")) <= set(body.xpath("//@w:name"))
    used = set(body.xpath("//w:pStyle/@w:val | //w:tblStyle/@w:val"))
    assert used <= {style.style_id for style in document.styles}
    drawn = sum(len(page.images) for page in PdfReader(report_directory / "report.pdf").pages)
    assert len(document.inline_shapes) == drawn > 5


def test_the_parameter_sheet_is_numbers_ready_to_print(report_directory, special_names_snapshot):
    book = openpyxl.load_workbook(report_directory / "tables.xlsx")
    assert book.sheetnames[0] == "Summary" and set(book.sheetnames[1:4]) == set(FIRST_SHEETS)
    assert special_names_snapshot.data.fingerprint in [cell.value for cell in book["Summary"]["B"]]
    sheet = book["Parameter table"]
    rows = {row[0].value: row for row in sheet.iter_rows(min_row=2, max_row=4)}
    setpoints = RecommendationView(special_names_snapshot).effects.setpoints
    for name, value in zip(
        setpoints, special_names_snapshot[OPTIMISE].options[0].setpoints, strict=True
    ):
        assert rows[name][3].value == pytest.approx(value)
        assert rows[name][1].value == "%"
        assert rows[name][4].number_format.startswith("+")
    assert (sheet.freeze_panes, sheet.print_title_rows) == ("B2", "$1:$1")
    assert special_names_snapshot.data.fingerprint[:12] in sheet.oddFooter.left.text


@pytest.mark.parametrize(("decimal_mark", "separator"), [(".", ","), (",", ";")])
def test_the_csv_suits_the_decimal_mark_of_the_pc(
    special_names_snapshot, tmp_path, decimal_mark, separator
):
    write_parameters(special_names_snapshot, tmp_path / "p.csv", decimal_mark)
    text = (tmp_path / "p.csv").read_text("utf-8")
    assert text.startswith("\ufeff")
    rows = {row[0]: row for row in csv.reader(text.splitlines(), delimiter=separator)}
    view = RecommendationView(special_names_snapshot)
    present = view.present_setpoints[view.effects.setpoints.index("=1+1")]
    assert float(rows["'=1+1"][2].replace(decimal_mark, ".")) == pytest.approx(present)


def test_exported_parameter_table_marks_rejected_moves(special_names_study, tmp_path):
    result = special_names_study.now[OPTIMISE]
    unproven = result.options[0].model_copy(update={"status": Status.UNPROVEN})
    special_names_study.now.results[special_names_study.now.compute_key(OPTIMISE)] = (
        result.model_copy(update={"options": [unproven]})
    )
    write_parameters(special_names_study.now, tmp_path / "p.csv")
    rows = list(csv.DictReader((tmp_path / "p.csv").read_text("utf-8-sig").splitlines()))
    assert {row["Remark"] for row in rows if float(row["Change"])} == {"Not advised"}


def test_only_the_chosen_sections_follow_page_one(special_names_study, tmp_path):
    special_names_study.edit(report={"sections": ["settings", "optimise"], "sign_off": False})
    special_names_study.write_report(tmp_path / "a.pdf")
    outline = [entry.title for entry in PdfReader(tmp_path / "a.pdf").outline]
    assert outline == ["Recommendation", "Appendix A: How the study was made"]
    assert not re.search("Sign-off|Contents", " ".join(read_pdf_pages(tmp_path / "a.pdf")))


def test_an_outdated_result_is_named_and_not_reported(special_names_study, tmp_path):
    old = format_headline(RecommendationView(special_names_study.now))
    special_names_study.edit(
        optimise={"sweep": [0.1]}, report={"sections": ["optimise", "economics"]}
    )
    special_names_study.write_report(tmp_path / "a.pdf")
    text = " ".join(read_pdf_pages(tmp_path / "a.pdf"))
    assert old not in text and "Parameter table" not in text and "less fuel" not in text
    assert "not run on the present data and settings: Recommendation" in text
    with pytest.raises(WorkbenchError, match="Run Optimise first"):
        write_parameters(special_names_study.now, tmp_path / "p.csv")


def test_page_one_stays_one_page_under_a_long_heading(special_names_study, tmp_path):
    special_names_study.edit(
        report={"title": "Long title " * 60, "plant": "电厂" * 200, "sections": []}
    )
    special_names_study.write_report(tmp_path / "a.pdf")
    first, second, *_ = read_pdf_pages(tmp_path / "a.pdf")
    assert "How far to trust it" in first and "This report" in second


@pytest.mark.parametrize(
    ("project", "expected"), [("burners", "Burner patterns. "), ("flame", "Flame soft sensor. ")]
)
def test_summary_page_starts_with_the_available_result(project, expected):
    blocks = summary.build_summary_page(
        Study.open(FORMATS / f"{project}.cwb").now.outdated_view
    ).blocks
    assert any(block.text.startswith(expected) for block in blocks if isinstance(block, Text))
    assert Heading("How far to trust it", 2) in blocks


def test_a_cancelled_or_misnamed_report_leaves_the_old_file(special_names_study, tmp_path):
    special_names_study.edit(report={"sections": ["data", "optimise", "settings"]})
    snapshot = special_names_study.now
    (tmp_path / "a.pdf").write_text("old")
    fractions = []

    def record_progress(fraction, text):
        fractions.append(fraction)
        if text.startswith("Writing"):
            progress.cancel_event.set()

    progress = Progress(record_progress)
    with pytest.raises(Cancelled):
        write_reports(snapshot, [tmp_path / "a.pdf"], progress)
    with pytest.raises(WorkbenchError, match=r"\.pdf, \.docx or \.xlsx"):
        write_reports(snapshot, [tmp_path / "a.doc"])
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.pdf", "old")]
    assert len(fractions) > 20 and fractions == pytest.approx(sorted(fractions))
