"""Converting numeric columns to floats while tokenising changes nothing but the speed."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench.core.errors import WorkbenchError
from workbench.importing import read_data
from workbench.importing.layouts.plan import ReadPlan
from workbench.importing.settings import DataSettings, FileFormat
from workbench.importing.sources import delimited_text
from workbench.importing.sources.format_detection import open_grids

IRREGULAR_CELLS = [
    *("", " ", "-", ".", "-.", "+5", " 7", "7 ", "--3", "1.2.3", "1-2", "1e5", "1E-3", "1e999"),
    *("5.", ".5", "-0", "-0.0", "007", "1,234", "1.234", "1 234.5", "1,5", "0x1F", "1_000"),
    *("nan", "NaN", "nan(1)", "inf", "-Infinity", "NULL", "N/A", "Bad Input", "ON", "坏值"),
    *("−3.5", "１２", "3\0", "9007199254740993", "0.30000000000000004", "1e", "1d5", "1f"),
    *('"3.5"', '"3"5', ' "3"', '"-', '""', '"1,5"', '"a\nb"', '4"', "1\r2", "\n", "1;2,3\t4"),
]


def read_outcome(path, convert_floats):
    """Return everything that the import of `path` gives, or its error message."""
    get_block_loaders = ReadPlan.get_block_loaders
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited_text, "BLOCK_BYTES", 600)
        if not convert_floats:
            patch.setattr(
                ReadPlan,
                "get_block_loaders",
                lambda plan, grid, _marks: get_block_loaders(plan, grid, {}),
            )
        try:
            data = read_data(DataSettings(files=[path]))
        except WorkbenchError as error:
            return str(error)
    bits = data.values.to_numpy().tobytes()
    return bits, list(data.values), list(data.values.index), data.sources, data.notes


@settings(max_examples=30)
@given(
    st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=8),
    st.sampled_from([("point", "."), ("comma", ",")]),
)
def test_regular_blocks_load_as_exact_floats(tmp_path_factory, numbers, decimal):
    mark, symbol = decimal
    path = tmp_path_factory.mktemp("floats") / "export.csv"
    path.write_text("".join(f"x;{number!r}\n".replace(".", symbol) for number in numbers))
    (grid,) = open_grids(path, FileFormat(separator="semicolon"))
    (load,) = grid.get_block_loaders(0, 2, {1: mark})
    assert load().numeric[1].tobytes() == np.array(numbers).tobytes()


@pytest.mark.parametrize(("separator", "symbol"), [(",", "."), (";", ",")])
def test_irregular_cells_read_the_same_with_and_without_conversion(write_export, separator, symbol):
    rng = random.Random(0)
    for cell in IRREGULAR_CELLS:
        rows = [[f"2026-03-20 10:0{minute}", f"4{symbol}5", f"3{symbol}25"] for minute in range(5)]
        rows[rng.randrange(1, 5)][rng.randrange(1, 3)] = cell
        path = write_export("|".join(map(separator.join, [["Time", "Load", "O2"], *rows])))
        assert read_outcome(path, True) == read_outcome(path, False), repr(cell)


def test_sample_exports_read_the_same_with_and_without_conversion(exports_directory):
    for path in sorted(exports_directory.glob("*.csv")):
        assert read_outcome(path, True) == read_outcome(path, False), path.name
