"""The speed table names its cases as text, so that it imports only the one that it measures."""

from pathlib import Path

from benchmarks import timing


def test_every_row_names_an_existing_function():
    for row in timing.ROWS:
        module, function = row.case.split(".")
        source = Path(timing.__file__).with_name(f"{module}.py").read_text("utf-8")
        assert f"\ndef {function}(" in source, row.case
