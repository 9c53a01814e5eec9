"""The rules that depend on what a tag measures."""

import numpy as np
import pytest

from workbench.data.cleaning import MaskReason

ROLES = {"Load": "condition", "O2": "response", "NOx": "target", "CO": "response"}


@pytest.fixture
def history(unit_history):
    """`unit_history` with a measured O2 and a CO analyser."""
    random = np.random.default_rng(1)
    oxygen = unit_history["O2"] + random.normal(0, 0.03, len(unit_history))
    return unit_history.assign(O2=oxygen, CO=20 * np.exp(4 - oxygen) + random.random(len(oxygen)))


def set_rows(table, rows, **values):
    for name, value in values.items():
        table.iloc[rows, table.columns.get_loc(name)] = value


def test_impossible_readings_are_masked_and_never_clipped(history, clean_table, find_masked_rows):
    history["Damper"] = 30 + history["Load"] / 20
    set_rows(history, slice(500, 560), Damper=373)
    tags = ROLES | {"Damper": "adjustable"}
    cleaned = clean_table(history, tags, out_of_range="clip")
    assert find_masked_rows(cleaned, "Damper", MaskReason.IMPOSSIBLE) == list(range(500, 560))
    assert cleaned.values["Damper"][500:560].isna().all()
    for fields in ({"valid_max": 400}, {"quantity": "other"}):
        cleaned = clean_table(history, tags | {"Damper": {"role": "adjustable", **fields}})
        assert cleaned.values["Damper"].notna().all()


@pytest.mark.parametrize(("name", "factor"), [("O2", 0.1), ("NOx", 10), ("Load", 100), ("CO", 10)])
def test_slipped_decimal_points(history, clean_table, find_masked_rows, name, factor):
    set_rows(history, slice(700, 730), **{name: history[name][700:730] * factor})
    expected = [] if name == "CO" else list(range(700, 730))
    assert find_masked_rows(clean_table(history, ROLES), name, MaskReason.DECIMAL_SLIP) == expected


@pytest.mark.parametrize("row_count", [300, 2200])
@pytest.mark.parametrize("oxygen_role", ["response", "condition"])
def test_dead_analysers_are_not_an_outage(
    history, clean_table, find_masked_rows, row_count, oxygen_role
):
    set_rows(history, slice(400, 400 + row_count), O2=0, NOx=0.2, CO=0)
    cleaned = clean_table(history, ROLES | {"O2": oxygen_role})
    for name in ("O2", "NOx", "CO"):
        rows = find_masked_rows(cleaned, name, MaskReason.ANALYSER_FAULT)
        assert rows == list(range(400, 400 + row_count))
    assert cleaned.values["Load"].notna().all()


def test_one_analyser_fails_alone_and_co_may_be_zero_for_days(history, clean_table):
    set_rows(history, slice(400, 700), O2=20.9)
    history["CO"] = (history["CO"] - 12).clip(lower=0)
    set_rows(history, slice(1000, 2000), CO=0)
    reasons = clean_table(history, ROLES).reasons
    assert (reasons["O2"][400:700] == MaskReason.ANALYSER_FAULT).all()
    assert not reasons[["Load", "NOx", "CO"]][:2000].to_numpy().any()


@pytest.mark.parametrize("off_rows", [slice(400, 700), slice(100, 2900)])
def test_unit_is_off_though_the_analysers_read_on(history, clean_table, find_masked_rows, off_rows):
    set_rows(history, off_rows, Load=1.5)
    rows = find_masked_rows(clean_table(history, ROLES), "NOx", MaskReason.UNIT_OFF)
    assert rows == list(range(3000))[off_rows]


def test_a_spike_in_the_load_is_not_an_outage(history, clean_table, find_masked_rows):
    set_rows(history, [500, 900], Load=2)
    set_rows(history, 900, O2=20.9)
    cleaned = clean_table(history, ROLES)
    assert find_masked_rows(cleaned, "Load", MaskReason.SPIKE) == [500]
    assert find_masked_rows(cleaned, "Load", MaskReason.UNIT_OFF) == [900]


def test_a_stopped_second_fuel_or_a_low_fire_is_not_an_outage(history, clean_table):
    history["Gas flow"] = history["Load"] * 2
    set_rows(history, slice(400, 900), **{"Gas flow": 0})
    set_rows(history, slice(1400, 1900), Load=history["Load"][1400:1900] / 100 + 45)
    reasons = clean_table(history, ROLES | {"Gas flow": "condition"}).reasons
    assert not (reasons == MaskReason.UNIT_OFF).to_numpy().any()


def test_daily_calibration_gas_is_found(history, clean_table, find_masked_rows):
    slots, random = np.arange(3000) % 288, np.random.default_rng(2)
    for first_slot, level in ((72, 1), (75, 450)):
        rows = np.flatnonzero((slots >= first_slot) & (slots < first_slot + 3))
        set_rows(history, rows, NOx=level + random.normal(size=len(rows)))
    soot_blowing_rows = np.flatnonzero((slots >= 200) & (slots < 208))
    set_rows(
        history, soot_blowing_rows, CO=random.uniform(100, 400, 10).repeat(8) + random.random(80)
    )
    cleaned = clean_table(history, ROLES)
    expected = np.flatnonzero((slots >= 72) & (slots < 78)).tolist()
    assert find_masked_rows(cleaned, "NOx", MaskReason.CALIBRATION) == expected
    assert cleaned.values["CO"].notna().all()


def test_one_off_span_gas_is_told_from_a_real_excursion(history, clean_table, find_masked_rows):
    set_rows(history, slice(500, 508), O2=0.02, NOx=0.5, CO=800)
    set_rows(history, slice(900, 908), O2=0.6, CO=np.linspace(700, 900, 8))
    cleaned = clean_table(history, ROLES)
    assert find_masked_rows(cleaned, "CO", MaskReason.CALIBRATION) == list(range(500, 508))
    assert not cleaned.reasons["CO"][900:908].any()


@pytest.mark.parametrize(("row_count", "is_frozen"), [(12, False), (200, True)])
def test_co_pinned_at_full_scale_is_an_excursion(history, clean_table, row_count, is_frozen):
    set_rows(history, slice(500, 500 + row_count), CO=500)
    assert (clean_table(history, ROLES).reasons["CO"] == MaskReason.FROZEN).any() == is_frozen


@pytest.mark.parametrize("at_low_oxygen", [True, False])
def test_co_spikes_are_kept_if_they_cluster(history, clean_table, at_low_oxygen):
    candidates = np.arange(20, 2980, 12)
    if at_low_oxygen:
        candidates = candidates[np.argsort(history["O2"].to_numpy()[candidates])[:40]]
    rows = np.random.default_rng(3).choice(candidates, 12, replace=False)
    set_rows(history, rows, CO=300)
    is_masked = clean_table(history, ROLES).reasons["CO"].to_numpy()[rows] == MaskReason.SPIKE
    assert is_masked.tolist() == [not at_low_oxygen] * 12


@pytest.mark.parametrize("is_shuffled", [True, False])
def test_tests_and_shuffled_rows_are_not_judged_by_their_neighbours(
    history, clean_table, is_shuffled
):
    history["NOx"] = np.roll(history["NOx"], 3)
    table = (
        history.sample(frac=1, random_state=0, ignore_index=True) if is_shuffled else history[:100]
    )
    set_rows(table, 50, NOx=900)
    set_rows(table, slice(60, 80), CO=17)
    set_rows(table, 90, O2=34)
    cleaned = clean_table(table, ROLES)
    assert not any(cleaned.lag_rows.values())
    assert {loss.reason: loss.masked for loss in cleaned.losses} == {
        MaskReason.IMPOSSIBLE: {"O2": 1}
    }
