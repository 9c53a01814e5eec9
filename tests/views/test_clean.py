"""The cleaning section of the report, and its charts."""

import numpy as np
from matplotlib.cbook import boxplot_stats
from pypdf import PdfReader

from tests.helpers import write_blocks_as_pdf
from workbench.project.steps.clean import CLEAN
from workbench.views import clean as section
from workbench.views.clean import distributions


def test_boxes_match_matplotlib(study):
    values = study.now.run(CLEAN).values["CO"].dropna()
    (expected,) = boxplot_stats(values)
    drawn = distributions.build_box_plots(study.now, "CO").marks[2].y
    levels = [expected[key] for key in ("whislo", "q1", "med", "q3", "whishi")]
    assert np.allclose(np.unique(drawn[np.isfinite(drawn)]), levels)


def test_report_section_lists_losses_and_lags(study, tmp_path):
    assert not list(section.build_blocks(study.now))
    study.now.run(CLEAN)
    write_blocks_as_pdf(list(section.build_blocks(study.now)), tmp_path / "a.pdf", "")
    pages = PdfReader(tmp_path / "a.pdf").pages
    text = " ".join(page.extract_text() for page in pages)
    assert len(pages) <= 2
    assert all(phrase in text for phrase in ("Rows lost to each rule", "Frozen", "Analyser lags"))
