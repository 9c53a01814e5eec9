"""Every CSV writer keeps formula-like text as text, and the importer reads it back as typed."""

import csv

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.core.formula_escaping import escape_formula, resembles_formula, unescape_formula
from workbench.export.data_csv import write_data_csv
from workbench.export.spreadsheets import write_rows, write_table
from workbench.views.blocks import Table

NAMES = ["=1+1", "+SUM(A1)", "-Flow", "@cmd", "'=typed", "'quoted", "=10LAB10+A1"]
WRITERS = [
    write_data_csv,
    write_rows,
    lambda rows, path: write_table(Table("", NAMES, rows.to_numpy().tolist()), path),
]


@given(st.text("'=+-@ \ta1"))
def test_escaping_round_trips(text):
    assert not resembles_formula(escape_formula(text))
    assert unescape_formula(escape_formula(text)) == text


@pytest.mark.parametrize("write", WRITERS)
def test_names_stay_text_and_read_back(write, read_exports, tmp_path):
    rows = pd.DataFrame([[-1.5] * len(NAMES), [2.5] * len(NAMES)], columns=NAMES)
    write(rows, path := tmp_path / "out.csv")
    header = next(csv.reader(path.read_text("utf-8-sig").splitlines()))
    assert not any(map(resembles_formula, header))
    pd.testing.assert_frame_equal(read_exports(path).values, rows)


def test_text_cells_are_escaped_and_numbers_are_not(tmp_path):
    write_rows(pd.DataFrame({"Note": ["=1+1", None], "X": [-1.5, 2]}), path := tmp_path / "out.csv")
    assert path.read_text() == "Note,X\n'=1+1,-1.5\n,2.0\n"


def test_an_imported_formula_name(read_case, read_exports, tmp_path):
    write_data_csv(values := read_case("formula-name.csv").values, path := tmp_path / "out.csv")
    assert path.read_text().startswith("Time,'=1+1,B\n")
    pd.testing.assert_frame_equal(read_exports(path).values, values)
