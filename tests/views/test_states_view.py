"""The report section on process states."""

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from tests.helpers import copy_study, write_blocks_as_pdf
from workbench.project.steps.states import STATE_DETAILS
from workbench.project.study_file import read_recipe
from workbench.study import Study
from workbench.views.blocks import Text
from workbench.views.states import build_blocks


def test_names_drill_downs_and_a_period_reach_the_study_file_and_the_report(
    cfb_states_snapshot, tmp_path
):
    study = copy_study(cfb_states_snapshot)
    scatters = [cfb_states_snapshot.recipe.states.scatters[0], {"tag": "NOX", "against": "CO"}]
    period = ["2026-01-10T00:00", "2026-01-12T06:00"]
    edits = {"names": {3: "<Full> $load$"}, "period": period, "scatters": scatters}
    study.edit(states=cfb_states_snapshot.recipe.states.changed(**edits))
    study.write_study_file(tmp_path / "study.toml")
    assert read_recipe(tmp_path / "study.toml").states == study.recipe.states
    study.save(tmp_path / "a.cwb")
    write_blocks_as_pdf(
        list(build_blocks(Study.open(tmp_path / "a.cwb").now)), tmp_path / "a.pdf", ""
    )
    pages = PdfReader(tmp_path / "a.pdf").pages
    text = " ".join(" ".join(page.extract_text() for page in pages).split())
    for expected in ("inside 3: <Full> $load$", "Bed temperature -", "2026-01-12", 'mean "NOx"?'):
        assert expected in text
    assert len(pages) <= 4


@pytest.mark.parametrize(
    ("columns", "method"),
    [
        ({"NOx": [1.0, 2.0]}, "pca"),
        ({"Load": [5.0] * 150, "Air": [1.0] * 150, "NOx": [0.0] * 150}, "som"),
        ({"Load": np.arange(300.0), "Air": [3.0] * 300, "NOx": np.arange(300.0) % 7}, "som"),
    ],
)
def test_degenerate_data_gives_a_report(make_states_snapshot, columns, method, tmp_path):
    snapshot = make_states_snapshot(pd.DataFrame(columns), method=method, period=(1, 20))
    snapshot.run(STATE_DETAILS)
    report_blocks = list(build_blocks(snapshot))
    write_blocks_as_pdf(report_blocks, tmp_path / "a.pdf", "")
    assert not any(
        "nan" in block.text.split() for block in report_blocks if isinstance(block, Text)
    )
    assert "Process states" in PdfReader(tmp_path / "a.pdf").pages[0].extract_text()
