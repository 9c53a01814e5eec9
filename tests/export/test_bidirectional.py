"""Hebrew and Arabic in the PDF."""

from pypdf import PdfReader

from workbench.core.progress import SILENT
from workbench.export import layout, pdf
from workbench.export.bidirectional import to_visual_order
from workbench.views.blocks import Table, Text

OXYGEN, VALVE = "חמצן", "שסתום"


def test_a_name_is_reversed_within_an_english_sentence():
    assert to_visual_order(f"{OXYGEN} falls to 3.5 %.", 99) == f"{OXYGEN[::-1]} falls to 3.5 %."


def test_arabic_letters_are_joined():
    # Meem isolated, the lam-alef ligature, and seen initial, from left to right.
    assert to_visual_order("سلام", 99) == "\ufee1\ufefc\ufeb3"


def test_a_wrapped_paragraph_starts_on_its_first_line():
    assert to_visual_order(f"{OXYGEN} {VALVE}", 4).split("\n") == [OXYGEN[::-1], VALVE[::-1]]


def test_cells_and_long_paragraphs_are_drawn_in_visual_order(tmp_path, monkeypatch):
    drawn, initialise = [], pdf.platypus.Paragraph.__init__

    def record_markup(self, text, *arguments, **options):
        drawn.append(text or "")
        initialise(self, text, *arguments, **options)

    monkeypatch.setattr(pdf.platypus.Paragraph, "__init__", record_markup)
    blocks = [Table("", ["Tag"], [[VALVE]]), Text(f"{OXYGEN} " * 1500)]
    pdf.write_pdf(layout.lay_out_blocks(blocks), tmp_path / "a.pdf", "", SILENT)
    markup = " ".join(drawn)
    assert VALVE[::-1] in markup and VALVE not in markup and OXYGEN not in markup
    pages = [page.extract_text() for page in PdfReader(tmp_path / "a.pdf").pages]
    assert len(pages) == 2 and "".join(pages).count(OXYGEN[0]) == 1500
