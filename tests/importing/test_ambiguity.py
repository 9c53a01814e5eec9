"""Ambiguous date orders, decimal marks and quality codes."""

import pandas as pd
import pytest

from workbench.importing.errors import AmbiguousFormatError
from workbench.importing.sources import delimited_text


@pytest.mark.parametrize(
    ("text", "option", "answer", "first"),
    [
        ("Time,X|01/02/2026,5|02/02/2026,6", "dates", "month-first", ("2026-01-02", 5)),
        ("Time,X|25/03/26 10:00,5", "dates", "year-first", ("2025-03-26 10:00", 5)),
        ("Time;X|2026-03-01;1,234|2026-03-02;987", "decimal", "comma", ("2026-03-01", 1.234)),
        ("Time;X|2026-03-01;1.234|2026-03-02;987", "decimal", "comma", ("2026-03-01", 1234)),
        ('Time,X|2026-03-01,"1,234"', "decimal", "point", ("2026-03-01", 1234)),
        ("Time,X,Quality|2026-03-01,5,3|2026-03-02,6,7", "good_quality", ["3"], ("2026-03-01", 5)),
    ],
)
def test_an_ambiguous_format_raises(read_exports, text, option, answer, first):
    with pytest.raises(AmbiguousFormatError) as raised:
        read_exports(text)
    assert raised.value.option == option
    assert f"--{option.replace('_', '-')}" in str(raised.value)
    assert next(read_exports(text, **{option: answer}).values["X"].items()) == (
        pd.Timestamp(first[0]),
        first[1],
    )


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("Time,X|01.02.2026,5", "2026-02-01"),
        ("Time,X|02/02/2026,5|03/03/2026,5", "2026-02-02"),
        ("Time,X|26/03/11,5|26/03/12,5", "2026-03-11"),
        ("Time,X|12/03/26,5|13/03/26,5", "2026-03-12"),
        ("Time,X,Epoch|01/02/2026 00:00,5,1769904000", "2026-02-01"),
    ],
)
def test_an_unambiguous_date_order_is_inferred(read_exports, text, first):
    assert read_exports(text).values.index[0] == pd.Timestamp(first)


def test_format_evidence_in_the_last_row_is_used(read_exports, monkeypatch):
    monkeypatch.setattr(delimited_text, "BLOCK_BYTES", 5000)
    times = pd.date_range("2026-03-01", "2026-03-13", freq="10min")
    rows = [f"{timestamp:%d/%m/%Y %H:%M};1,250;" for timestamp in times]
    values = read_exports("|".join(["Time;X;Late", *rows]) + "2,5").values
    assert values.index.equals(times)
    assert (values["X"].max(), values["Late"].count()) == (1.25, 1)
