"""Parsing and evaluation of formulas."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.core.errors import WorkbenchError
from workbench.data.derived import check_formulas, compute_columns, find_source_tags
from workbench.data.derived.settings import DerivedTag
from workbench.data.derived.tokenizer import quote_tag_name

NAN = np.nan
ROWS = pd.DataFrame({"A": [1.0, 4.0, NAN], "B": [2.0, 0.0, 3.0], "FT-101": 7.0, "机组负荷": 5.0})


def parse_derived_tags(**formulas):
    return {name: DerivedTag.parse({"formula": text}) for name, text in formulas.items()}


def evaluate_formula(formula, rows=ROWS):
    return compute_columns(rows, parse_derived_tags(X=formula), ["X"])["X"].to_numpy()


def build_time_index(*offsets):
    return pd.Timestamp("2026-03-01") + pd.to_timedelta(list(offsets), unit="min")


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("A + B * 2", [5, 4, NAN]),
        ("=(A + B) × 2", [6, 8, NAN]),
        ("-2^2 + 2^3^2 - 2**-1", 507.5),
        ("10 - 4 - 3 + 12 / 3 / 2", 5),
        ("[FT-101] - 机组负荷 + \"B\" - 'B'", 2),
        ("A / B", [0.5, NAN, NAN]),
        ("1 / (1 / B)", [2, NAN, 3]),
        ("1 / 0", NAN),
        ("sqrt(-B)", [NAN, 0, NAN]),
        ("A ^ 0", [1, 1, NAN]),
        ("A > 2", [0, 1, NAN]),
        ("not A > 2 and B <> 0", [1, 0, NAN]),
        ("IF(B = 0; 9; A / B)", [0.5, 9, NAN]),
        ("if(B > 0, B, missing())", [2, NAN, 3]),
        ("mean(A, B, 3)", [2, 7 / 3, NAN]),
        ("max(A, B) + min(A, B) - sum(A, B)", [0, 0, NAN]),
        ("first_valid(A, missing(), B, 8)", [1, 4, 3]),
        ("clip(B,1,2.5) + round(-2.5)", [-1, -2, -0.5]),
        ("ln(exp(2)) + log10(1e3) + abs(-.5)", 5.5),
    ],
)
def test_formulas_give_expected_values(formula, expected):
    np.testing.assert_allclose(evaluate_formula(formula), np.broadcast_to(expected, 3))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (" ", "empty"),
        ("A +", "missing at the end"),
        ("(A + B", "not closed"),
        ("max(A, B", "not closed"),
        ("A + B)", "check the brackets"),
        ("[A + B", "not closed"),
        ("Mill A + 1", "square brackets"),
        ("FT-101 * 2", r"as \[FT-101\]"),
        ("a + 1", 'Did you mean "A"'),
        ("sqr(A)", 'Did you mean "sqrt"'),
        ("A * 1,5", "decimals with a point"),
        ("mean(A * 0,5, B)", "decimals with a point"),
        ("sqrt(A * 1,5)", "decimals with a point"),
        ("clip(A, 1)", 'lacks "high"'),
        ("1 < A < 3", "two values at a time"),
        ("1e999", "too large"),
        ("shift(A, -5 min)", "cannot use future rows"),
        ("shift(A, 5", "such as 30 min"),
        ("rolling_mean(A, 5)", "such as 30 min"),
        ("rolling_mean(A, 0 rows)", "longer than zero"),
        ("rolling_mean(A, 5 min)", "no timestamps"),
        ("__import__('os')", "no function"),
        ("A.__class__", "no tag"),
        ("lambda: 1", "no meaning"),
        ("(" * 60 + "A" + ")" * 60, "nests more than 50"),
        ("-" * 5000 + "A", "nests more than 50"),
        ("A+" * 5000 + "A", "limit of 10,000"),
        ("max(" + "A, " * 100 + "A)", "at most 100"),
    ],
    ids=lambda text: text[:24],
)
def test_invalid_formulas_raise_descriptive_errors(formula, message):
    with pytest.raises(WorkbenchError, match=message):
        evaluate_formula(formula)


def test_long_sums_and_chains_need_no_deep_stack():
    assert evaluate_formula("B+" * 4000 + "B")[0] == 8002
    chain = parse_derived_tags(T0="B", **{f"T{n + 1}": f"T{n} + 1" for n in range(1500)})
    assert compute_columns(ROWS, chain, ["T1500"]).iloc[0, 0] == 1502


@given(st.text(min_size=1))
def test_any_tag_name_can_be_quoted(name):
    rows = pd.DataFrame({name: [3.0]})
    assert compute_columns(
        rows, {name + "2": DerivedTag(formula=f"2 * {quote_tag_name(name)}")}, [name + "2"]
    ).iloc[0, 0] == pytest.approx(6)


FRAGMENTS = [
    "A",
    "B",
    "1",
    "0",
    "max(",
    "shift(",
    "2 rows",
    "if(",
    "not ",
    "[",
    "]",
    *"()+-*/^,=< ",
]


@given(st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=7), min_size=20, max_size=20))
def test_any_text_gives_numbers_or_a_message(texts):
    for fragments in texts:
        try:
            assert not np.isinf(evaluate_formula("".join(fragments))).any()
        except WorkbenchError as error:
            assert str(error).endswith((".", "?"))


def test_dependencies_resolve_in_any_declaration_order():
    derived = parse_derived_tags(Z="Y + B", Y="2 * A", Idle="Nowhere")
    assert sorted(find_source_tags(derived, ["Z", "FT-101"])) == ["A", "B", "FT-101"]
    result = compute_columns(ROWS, derived, ["Z", "B"])
    assert list(result) == ["Z", "B"]
    np.testing.assert_array_equal(result["Z"], [4, 8, NAN])


def test_cycles_and_name_collisions_are_reported():
    with pytest.raises(WorkbenchError, match=r'"X" is calculated from itself.*"Y".*"Z".*"X"'):
        find_source_tags(parse_derived_tags(X="Y", Y="Z + A", Z="X"), ["X"])
    with pytest.raises(WorkbenchError, match='"A": The data has a tag of that name'):
        check_formulas(parse_derived_tags(A="B * 2"), ROWS.columns, ["A"])


def test_rolling_agrees_with_pandas_without_gaps():
    values = np.random.default_rng(0).normal(500, 3, 300)
    values[::7] = NAN
    rows = pd.DataFrame({"A": values}, build_time_index(*range(300)))
    window = rows["A"].rolling("30min")
    np.testing.assert_allclose(evaluate_formula("rolling_mean(A, 0.5 h)", rows), window.mean())
    np.testing.assert_allclose(evaluate_formula("rolling_deviation(A, 30 min)", rows), window.std())
    np.testing.assert_array_equal(evaluate_formula("shift(A, 180 s)", rows), rows["A"].shift(3))
    untimed = rows.reset_index(drop=True)
    np.testing.assert_allclose(evaluate_formula("rolling_mean(A, 30 rows)", untimed), window.mean())
    np.testing.assert_array_equal(evaluate_formula("shift(A, 3 rows)", untimed), rows["A"].shift(3))


def test_nothing_crosses_a_gap():
    rows = pd.DataFrame({"A": [1.0, 2, 3, 10, 20, 30]}, build_time_index(0, 1, 2, 6, 7, 8))
    assert list(evaluate_formula("rolling_mean(A, 1 h)", rows)) == [1, 1.5, 2, 10, 15, 20]
    np.testing.assert_array_equal(
        evaluate_formula("shift(A, 1 row)", rows), [NAN, 1, 2, NAN, 10, 20]
    )
    assert np.isnan(evaluate_formula("shift(A, 5 min)", rows)).all()


def test_shift_is_by_time_and_tolerates_jitter():
    rows = pd.DataFrame({"A": [1.0, 2, 3, 4]}, build_time_index(0, 0.98, 2.01, 2.99))
    np.testing.assert_array_equal(evaluate_formula("shift(A, 1 min)", rows), [NAN, 1, 2, 3])


def test_huge_sentinel_does_not_affect_later_windows():
    values = np.random.default_rng(0).normal(500, 3, 60)
    clean = pd.DataFrame({"A": values})
    corrupted = clean.copy()
    corrupted.iloc[10] = 3.4e38
    for formula in ("rolling_mean(A, 5 rows)", "rolling_deviation(A, 5 rows)"):
        np.testing.assert_allclose(
            evaluate_formula(formula, corrupted)[15:], evaluate_formula(formula, clean)[15:]
        )


WINDOWED_FORMULAS = ["rolling_mean(A, 4 min)", "rolling_deviation(A, 3 rows)", "shift(A, 2 min)"]


@given(st.permutations(range(12)), st.sampled_from(WINDOWED_FORMULAS), st.integers(1, 11))
def test_windows_are_causal_and_independent_of_row_order(order, formula, cut):
    rows = pd.DataFrame({"A": np.arange(12.0) ** 2}, build_time_index(*range(7), *range(20, 25)))
    expected = evaluate_formula(formula, rows)
    np.testing.assert_allclose(evaluate_formula(formula, rows.iloc[order]), expected[order])
    rows.iloc[cut:] = -1.0
    np.testing.assert_allclose(evaluate_formula(formula, rows)[:cut], expected[:cut])


def test_repeated_and_missing_timestamps():
    rows = pd.DataFrame({"A": [5.0, 9, 1, 3]}, build_time_index(1, NAN, 0, 0))
    result = compute_columns(rows, parse_derived_tags(X="rolling_mean(A, 5 min)"), ["A", "X"])
    assert result.index.equals(rows.index)
    assert list(result["X"]) == [3, 9, 1, 2]
    for formula in WINDOWED_FORMULAS:
        assert len(evaluate_formula(formula, rows.iloc[:0])) == 0
        assert len(evaluate_formula(formula, rows.iloc[1:2])) == 1
