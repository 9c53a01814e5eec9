"""Default cleaning masks faults and keeps valid operation."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from benchmarks.faulty_plant import LOAD_PATTERNS, inject_faults, simulate_faulty_plant
from workbench.core.errors import WorkbenchError
from workbench.data.cleaning import MaskReason
from workbench.plants import coal_boiler
from workbench.plants.history import make_timestamps


def test_injected_faults_are_detected_and_valid_rows_kept(clean_table):
    detected, events = {}, []
    for seed in range(9):
        plant = simulate_faulty_plant(
            70 + seed, 5000, (1, 5, 10)[seed // 3], LOAD_PATTERNS[seed % 3]
        )
        flagged = (
            clean_table(plant.measured, plant.roles).reasons[plant.measured.columns].to_numpy() > 0
        )
        for kind, cells in plant.faults.items():
            detected.setdefault(kind, []).extend(flagged[cells.to_numpy()])
        is_valid = ~sum(plant.faults.values()).any(axis=1).to_numpy()
        assert flagged[is_valid].any(1).mean() < 0.01
        events.extend(
            flagged[is_valid & (plant.events["low load"] | plant.events["excursion"])].any(1)
        )
    assert min(map(np.mean, detected.values())) >= 0.95
    assert np.mean(events) < 0.01


def test_cleaning_recovers_true_values_of_coal_sample(clean_table):
    history = coal_boiler.simulate_history(6000, seed=5)
    kinds = ["condition"] * 5 + ["adjustable"] * 47 + ["target"] * 2 + ["response"] * 2
    cleaned = clean_table(history.measured, dict(zip(history.measured, kinds, strict=True)))
    assert cleaned.lag_rows == {"NOx": 2, "Efficiency": 0, "CO": 1, "Exhaust temperature": 0}
    assert (cleaned.reasons.to_numpy() > 0)[history.faults.to_numpy()].mean() > 0.95
    error = (cleaned.values - history.true)["NOx"].dropna()
    assert np.quantile(error.abs(), 0.95) < 10.5  # Its noise alone gives 9.8.


@pytest.mark.parametrize("spiked", [[0], [2999], [500, 501, 502], [500, 502]])
@pytest.mark.parametrize("name", ["Load", "NOx"])
def test_spikes_are_masked_at_any_position(
    clean_table, unit_history, find_masked_rows, name, spiked
):
    unit_history.iloc[spiked, unit_history.columns.get_loc(name)] -= 220
    cleaned = clean_table(unit_history)
    assert find_masked_rows(cleaned, name, MaskReason.SPIKE) == spiked
    assert cleaned.values.isna().sum().sum() == len(spiked)


def test_small_deviation_next_to_spike_is_kept(clean_table, unit_history, find_masked_rows):
    unit_history.iloc[1000:1003, 2] += [400, 30, 15]
    assert find_masked_rows(clean_table(unit_history), "NOx", MaskReason.SPIKE) == [1000]


def test_step_sized_load_spike_is_masked_only_if_correlated_tag_is_constant(
    clean_table, unit_history, find_masked_rows
):
    random = np.random.default_rng(2)
    load = random.uniform(300, 600, 3000)[np.cumsum(random.random(3000) < 0.08)]
    unit_history["Steam"] = 3 * load + random.normal(size=3000)
    constant_rows = np.flatnonzero(pd.Series(load).rolling(21, center=True).std() < 1e-3)
    spiked = constant_rows[:: len(constant_rows) // 5].tolist()
    load[spiked] += np.where(load[spiked] < 450, 120, -120)
    unit_history["Load"] = load + random.normal(size=3000)
    roles = {"Load": "condition", "O2": "adjustable", "NOx": "target"}
    assert not clean_table(unit_history, roles).losses
    assert (
        find_masked_rows(
            clean_table(unit_history, roles | {"Steam": "condition"}), "Load", MaskReason.SPIKE
        )
        == spiked
    )


def test_output_jump_is_kept_only_if_an_input_coincides(
    clean_table, unit_history, find_masked_rows
):
    unit_history["CO"] = 20 * np.exp(4 - unit_history["O2"]) + np.random.default_rng(1).normal(
        size=len(unit_history)
    )
    unit_history.iloc[1000:1002, 1] -= 1.5
    unit_history.iloc[[1000, 1001, 2000], 3] += 200
    cleaned = clean_table(unit_history, {"Load": "condition", "O2": "adjustable", "CO": "target"})
    assert find_masked_rows(cleaned, "CO", MaskReason.SPIKE) == [2000]
    assert cleaned.values.iloc[1000:1002].notna().all().all()


def test_short_runback_with_output_response_is_kept(clean_table, unit_history):
    unit_history.iloc[1000:1002] += [-250, 0, 50]
    assert not clean_table(unit_history).losses


def test_sampling_analyser_spike_is_masked_for_whole_cycle(
    clean_table, unit_history, find_masked_rows
):
    unit_history.index = make_timestamps(len(unit_history), 1)
    unit_history.iloc[1500, 2] += 300
    unit_history["NOx"] = unit_history["NOx"].to_numpy()[np.arange(len(unit_history)) // 10 * 10]
    assert find_masked_rows(clean_table(unit_history), "NOx", MaskReason.SPIKE) == list(
        range(1500, 1510)
    )


@pytest.mark.parametrize("decimals", [3, 0])
def test_a_freeze_keeps_its_first_reading(clean_table, unit_history, find_masked_rows, decimals):
    unit_history["NOx"] = unit_history["NOx"].round(decimals)
    unit_history.iloc[1000:1040, 2] = unit_history.iloc[1000, 2]
    assert find_masked_rows(clean_table(unit_history), "NOx", MaskReason.FROZEN) == list(
        range(1001, 1040)
    )


def test_normally_constant_tags_are_not_frozen(clean_table, unit_history):
    day, noise = (
        np.arange(len(unit_history)) // 288,
        np.random.default_rng(1).normal(size=(2, len(unit_history))),
    )
    inputs = {
        "Mill": np.where(day == 4, 0, 30 + noise[0]),
        "Soot blower": (np.arange(len(unit_history)) % 400 == 7).astype(float),
        "Demand": np.clip(unit_history["Load"].rolling(30, min_periods=1).mean(), 400, 500),
        "Coarse": (unit_history["Load"] / 25).round(),
    }
    outputs = {
        "Unburnt carbon": noise[1][day],
        "Floor": np.maximum(unit_history["NOx"] - 310, 0),
        "Limit": np.minimum(unit_history["NOx"], 330),
    }
    roles = dict.fromkeys(inputs, "condition") | dict.fromkeys(outputs, "response")
    table = unit_history.assign(**inputs, **outputs)
    assert not clean_table(
        table, roles | {"O2": "adjustable", "NOx": "target"}, find_lags=False
    ).losses


def test_error_codes_are_masked_unless_within_tag_range(
    clean_table, unit_history, find_masked_rows
):
    unit_history["Pressure"] = (991 + unit_history["Load"] / 50).round(1)
    assert (unit_history["Pressure"] == 999.9).any()
    unit_history.iloc[20:60, 1] = -9999
    unit_history.iloc[70:74, 2] = [32767, np.inf, 3.4e38, -1]
    unit_history.iloc[80:88, 0] = 0
    roles = {"Load": "condition", "Pressure": "condition", "O2": "adjustable", "NOx": "target"}
    (loss,) = clean_table(unit_history, roles).losses
    assert (loss.reason, loss.masked) == (MaskReason.SENTINEL, {"Load": 8, "O2": 40, "NOx": 4})


@pytest.mark.parametrize("reading", [0.0, np.nan])
def test_outage_is_masked_with_its_shutdown_ramp(
    clean_table, unit_history, find_masked_rows, reading
):
    unit_history.iloc[995:1000, 0] = [250, 200, 150, 100, 70]
    unit_history.iloc[1000:1400, [0, 2]] = [0.3, reading]
    cleaned = clean_table(unit_history)
    assert find_masked_rows(cleaned, "O2", MaskReason.UNIT_OFF) == list(range(995, 1400))
    assert sum(loss.row_count for loss in cleaned.losses) == 405


@pytest.mark.parametrize(
    ("load", "running_level", "off"), [("FT101", 3.5, 20.8), ("Load", 40, 0.5)]
)
def test_outage_is_masked_when_corrected_nox_diverges(
    clean_table, unit_history, find_masked_rows, load, running_level, off
):
    random = np.random.default_rng(1)
    unit_history = unit_history.rename(columns={"Load": load}).assign(
        Flue=running_level * random.normal(1, 0.03, 3000)
    )
    unit_history.iloc[1000:1400, [0, 2, 3]] = random.normal(
        [0.3, 420, off], [0.01, 90, 0.02], (400, 3)
    )
    roles = {load: "condition", "O2": "adjustable", "NOx": "target", "Flue": "response"}
    assert find_masked_rows(clean_table(unit_history, roles), "NOx", MaskReason.UNIT_OFF) == list(
        range(1000, 1400)
    )


def test_a_mill_that_stops_with_its_own_response_is_no_outage(
    clean_table, unit_history, find_masked_rows
):
    mill = np.random.default_rng(1).normal([50, 80], 1, (3000, 2))
    mill[1000:1400] = 0
    unit_history[["Mill A load", "Mill A current"]] = mill
    roles = {"Mill A load": "condition", "NOx": "target", "Mill A current": "response"}
    assert find_masked_rows(clean_table(unit_history, roles), "NOx", MaskReason.UNIT_OFF) == []


def test_gas_turbine_keeps_its_low_load_co(clean_table, public_data):
    files = sorted((public_data / "gas-turbine").glob("*.csv"))
    table = pd.concat(map(pd.read_csv, files), ignore_index=True)
    roles = dict.fromkeys(table, "condition") | {"CO": "target", "NOX": "target"}
    cleaned = clean_table(table, roles)
    assert cleaned.lag_rows == {"CO": 0, "NOX": 0}
    assert cleaned.values["CO"][(table["CO"] > 10) & (table["TIT"] < 1070)].notna().all()
    # The one freeze: NOX reads 60.38 for 102 hours.
    assert set(table["NOX"][cleaned.reasons["NOX"] == MaskReason.FROZEN]) == {60.38}
    assert sum(loss.row_count for loss in cleaned.losses) < 0.01 * len(table)
    low_load = table["TIT"] < 1070
    assert (cleaned.reasons["NOX"][low_load] != MaskReason.SPIKE).all()

    corrupted, faults = inject_faults(np.random.default_rng(20), table, ["CO", "NOX"])
    is_masked = clean_table(corrupted, roles).reasons > 0
    for name in ("CO", "NOX"):
        assert is_masked[name][faults["spike"][name]].mean() > 0.8
    assert not is_masked["CO"][
        low_load & (corrupted["CO"] == table["CO"]) & (table["CO"] > 10)
    ].any()


def test_coal_unit_keeps_99_percent_of_rows(clean_table, public_data):
    file = public_data / "coal-unit" / "data_small.csv"
    table = pd.read_csv(file, index_col=0, parse_dates=True).sort_index().astype(float)
    cleaned = clean_table(table, dict.fromkeys(table, "condition") | {"BG3506A": "target"})
    assert cleaned.usable_rows["BG3506A"] > 0.99 * len(table)


@given(
    arrays(
        float,
        st.tuples(st.integers(1, 90), st.just(3)),
        elements=st.sampled_from([0, 1, -9999, np.nan, np.inf]) | st.floats(-1e6, 1e6),
    ),
    st.randoms(use_true_random=False),
    st.booleans(),
)
@pytest.mark.filterwarnings("error")
def test_masks_and_loss_counts_are_consistent_for_any_table(
    clean_table, cells, random, has_timestamps
):
    table = pd.DataFrame(cells, columns=["Load", "O2", "NOx"])
    if has_timestamps:
        seconds = np.cumsum([random.choice([0, 60, 60, 61, 9000]) for _ in cells])
        table.index = pd.to_datetime(1.7e9 + seconds, unit="s")
    before = table.copy()
    try:
        cleaned = clean_table(table, find_lags=False)
    except WorkbenchError as error:
        assert "no usable rows" in str(error)
        return
    assert table.equals(before)
    assert cleaned.values.equals(table.mask(cleaned.reasons.to_numpy() > 0))
    assert sum(loss.row_count for loss in cleaned.losses) == cleaned.values.isna().any(axis=1).sum()
