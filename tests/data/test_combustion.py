"""Built-in combustion calculations against published values."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from workbench.core.errors import WorkbenchError
from workbench.data.combustion.balance import compute_enthalpy_change
from workbench.data.combustion.emissions import MOLAR_MASSES
from workbench.data.combustion.fuels import GASES, LATENT_HEAT
from workbench.data.derived.calculation_call import CalculationCall
from workbench.data.derived.emission_functions import F_FACTORS
from workbench.data.derived.preview import preview_formula
from workbench.data.derived.registry import CALCULATIONS


def preview_on_columns(formula, **columns):
    return preview_formula(pd.DataFrame(columns or {"A": [0.0]}), {}, formula)


def evaluate_scalar(formula):
    return preview_on_columns(formula).values[0]


NATURAL_GAS = "ch4 = 95, c2h6 = 3, c3h8 = 1, n2 = 1"
COAL = "carbon = 78.57, hydrogen = 5.6, oxygen = 7.02, nitrogen = 1.11, sulphur = 1.18"
STACK = "flue = 140, air = 25, o2 = 4"


def test_published_stack_test():
    fd = "f_factor(85.2, 12.8, 1.84, 0.01, 0.12, from_btu_per_lb(19595))"
    assert evaluate_scalar(fd) == approx(8991, abs=0.5)
    assert evaluate_scalar("at_reference_o2(43.2, 4.2, 15, 20.9)") == approx(15.3, abs=0.05)
    assert evaluate_scalar("at_reference_o2(55, 4.2, 15, 20.9)") == approx(19.4, abs=0.05)
    assert evaluate_scalar(f"lb_per_mmbtu(43.2, 46.0055, 4.2, {fd})") == approx(0.0580, abs=5e-5)
    assert evaluate_scalar(f"lb_per_mmbtu(55, 28.01, 4.2, {fd})") == approx(0.045, abs=5e-4)


def test_wet_ppm_to_the_permits_basis():
    in_steps = "at_reference_o2(mg_per_nm3(dry(180, 10), 46.0055), dry(3.6, 10), 6)"
    assert evaluate_scalar(in_steps) == approx(362.21, abs=0.005)
    assert evaluate_scalar("corrected_mg_per_nm3(180, 46.0055, 3.6, 6, 10, 10)") == approx(
        362.21, abs=0.005
    )
    presets = CALCULATIONS[0].parameters[1].presets
    for gas, factor in {"NOx as NO₂": 2.0525, "SO₂": 2.8582, "CO": 1.2497}.items():
        assert evaluate_scalar(f"mg_per_nm3(1, {presets[gas]})") == approx(factor, abs=5e-5)


def test_siegert_loss_and_efficiency():
    assert evaluate_scalar("siegert_loss_lhv(180, 20, 4.5, 0.66, 0.009)") == approx(7.840)
    assert evaluate_scalar("siegert_efficiency_lhv(180, 20, 4.5, 0.66, 0.009)") == approx(92.160)


def test_blast_furnace_gas():
    gas = "co = 23.3, co2 = 14.4, h2 = 2.4, ch4 = 0.1, h2o = 3.4, n2 = 56.4"
    assert evaluate_scalar(f"gas_excess_air(3, {gas})") == approx(38.4, abs=0.05)
    result = preview_on_columns(f"gas_efficiency_lhv({STACK}, flue_co = 1000, {gas})")
    # A kmol of it holds 72.5 MJ and makes 1.78 kmol of dry gas at this O2.
    assert result.losses["Carbon monoxide"] == approx(100 * 1.78e-3 * 283 / 72.5, rel=0.02)


@pytest.mark.parametrize(
    ("o2", "excess", "efficiency"), [(2, 9.5, 83.1), (5, 28.1, 82.1), (10, 81.6, 79.3)]
)
def test_us_doe_table_for_natural_gas(o2, excess, efficiency):
    assert evaluate_scalar(f"gas_excess_air({o2}, {NATURAL_GAS})") == approx(excess, abs=0.2)
    call = f"gas_efficiency_hhv(from_fahrenheit(370), from_fahrenheit(70), {o2}, {NATURAL_GAS})"
    assert evaluate_scalar(call) == approx(efficiency, abs=0.7)


def test_babcock_and_wilcox_heat_balance():
    # The book works on dry coal, and weighs 10 % of refuse of which 82.1 % is ash.
    fired = 1 - 0.0183
    losses = preview_on_columns(
        f"efficiency_hhv(from_fahrenheit(480), from_fahrenheit(81), 4.54, flue_co = 1100, {COAL},"
        f" carbon_in_ash = 17.9, ash = {8.21 * fired}, moisture = 1.83,"
        f" hhv = from_btu_per_lb({14225 * fired * (100 - 8.21) / (100 - 6.52)}))"
    ).losses
    published = {
        "Moisture in fuel": (0.15, 0.02),
        "Water from hydrogen": (4.34, 0.03),
        "Carbon monoxide": (0.43, 0.015),  # The book counts the unburnt carbon in this too.
        "Unburnt carbon": (1.83, 0.04),
        "Dry flue gas": (9.30, 0.1),  # The book takes one heat capacity, 0.24, for all the gas.
    }
    for name, (expected, tolerance) in published.items():
        assert losses[name] == approx(expected, abs=tolerance), name


@pytest.mark.parametrize(
    ("gas", "mass", "capacity"),
    [("N2", 28.013, 1.041), ("O2", 31.999, 0.928), ("CO2", 44.01, 0.895)],
)
def test_heat_capacities_at_350_kelvin(gas, mass, capacity):
    assert 1000 * compute_enthalpy_change(gas, 76.35, 77.35) / mass == approx(capacity, rel=0.003)


def test_enthalpies_against_the_nasa_polynomials():
    # Cantera 3.2's nasa_gas.yaml, in MJ/kmol from 25 °C to -40, 140, 350 and 900 °C.
    published = {
        "N2": [-1.8924, 3.3576, 9.5959, 27.198],
        "O2": [-1.9008, 3.4238, 9.9901, 28.7992],
        "CO2": [-2.3154, 4.5459, 14.0066, 42.9436],
        "H2O": [-2.1751, 3.9038, 11.3445, 33.3563],
        "SO2": [-2.5087, 4.8253, 14.6837, 43.9526],
    }
    for gas, heats in published.items():
        assert compute_enthalpy_change(gas, 25, np.array([-40, 140, 350, 900])) == approx(
            heats, rel=0.005
        )
        assert compute_enthalpy_change(gas, 25, np.array([140, 350])) == approx(
            heats[1:3], rel=0.002
        )


def test_heating_values_and_masses_against_the_chemicals_library():
    # Version 1.5.2, from the heats of formation of the Active Thermochemical Tables (H2S: CRC).
    published = {
        "CH4": 890.59, "C2H6": 1560.64, "C3H8": 2219.33, "C4H10": 2877.17, "C2H4": 1411.16,
        "H2": 285.82, "CO": 282.95, "H2S": 562.02,
    }  # fmt: skip
    assert {gas: row[-1] for gas, row in GASES.items() if row[-1]} == approx(published, rel=2e-4)
    assert approx(44.003, rel=1e-4) == LATENT_HEAT
    masses = [46.0055, 64.0638, 28.0101, 17.03052, 36.46094]
    assert list(MOLAR_MASSES.values()) == approx(masses, rel=5e-5)


def test_f_factors_against_40_cfr_60_45():
    # Its factors are not Method 19's, but each is a little over 0.3 % higher.
    published = {"Natural gas": 8740, "Oil": 9220, "Bituminous coal": 9820, "Lignite": 9900}
    for fuel, factor in F_FACTORS.items():
        assert 1.003 < published[fuel] / factor < 1.005


@given(st.floats(0, 150), st.floats(0, 0.03))
def test_excess_air_matches_methane_stoichiometry(excess, humidity):
    air = 2 / 0.21 * (1 + excess / 100)
    excess_o2, dry, water = 2 * excess / 100, air - 1, 2 + air * humidity * 28.96 / 18.015
    for wet, o2 in enumerate([excess_o2 / dry, excess_o2 / (dry + water)]):
        call = f"gas_excess_air({100 * o2}, {wet}, {humidity}, ch4 = 100)"
        assert evaluate_scalar(call) == approx(excess, abs=1e-6)


def test_the_two_heating_values_and_the_two_analyses_agree():
    higher, lower = (
        evaluate_scalar(f"gas_efficiency_{b}({STACK}, ch4 = 100)") for b in ("hhv", "lhv")
    )
    assert higher / lower == approx(50.03 / 55.51, abs=2e-4)
    methane = "carbon=74.87, hydrogen=25.13, oxygen=0, nitrogen=0, sulphur=0, ash=0, moisture=0"
    assert evaluate_scalar(f"efficiency_hhv({STACK}, hhv = 55.51, {methane})") == approx(
        higher, abs=0.01
    )
    assert evaluate_scalar(f"efficiency_lhv({STACK}, lhv = 50.03, {methane})") == approx(
        lower, abs=0.01
    )


def test_heat_rate_in_metric_and_us_units():
    assert evaluate_scalar("heat_rate_lhv(240, 22, 600)") == approx(8800)
    coal = "heat_rate_hhv(from_klb_per_h(500), from_btu_per_lb(12000), 600)"
    assert evaluate_scalar(f"to_btu_per_kwh({coal})") == approx(10_000)
    gas = "gas_heat_rate_hhv(from_kscf_per_h(1000), from_btu_per_scf(1020), from_kw(1e5))"
    assert evaluate_scalar(f"to_btu_per_kwh({gas})") == approx(10_200)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (f"efficiency_hhv({STACK}, hhv = 14225, {COAL}, ash = 6, moisture = 2)", "and its unit"),
        (f"efficiency_hhv({STACK}, hhv = 33, {COAL}, ash = 20, moisture = 20)", "as fired"),
        ("excess_air(3, 0, 0, .78, .05, .07, .01, .01, .06, .02)", "per cent by mass"),
        ("gas_excess_air(3, co = 23)", "add up to 100"),
        ("gas_excess_air(3, wet_o2 = 10, ch4 = 100)", r"0 \(Dry\) or 1"),
        ("gas_efficiency_lhv(25, 110, 3, ch4 = 100)", "Swap"),
        ("dry(wet = 1, water = 2)", 'no input "water"'),
        ("dry(1, wet = 2)", "twice"),
        ("dry(h2o = 1, 2)", "Name every input"),
    ],
)
def test_impossible_constants_are_refused(formula, message):
    with pytest.raises(WorkbenchError, match=message):
        evaluate_scalar(formula)


def test_impossible_rows_get_no_value_and_a_reason():
    result = preview_on_columns(
        "at_reference_o2(N / D, O, 6)", N=100.0, D=[1, 1, 0, 1], O=[6, 20.9, 6, np.nan]
    )
    np.testing.assert_array_equal(result.values, [100, np.nan, np.nan, np.nan])
    for phrase in ("3 of 4 rows", "no reading (1)", "divides by zero (1)", "0 to 20.50 % (1)"):
        assert phrase in result.format_summary("ppm")


def test_parameter_names_are_unique():
    for function in CALCULATIONS:
        assert len({parameter.name for parameter in function.parameters}) == len(
            function.parameters
        )


def test_calculation_call_round_trips():
    formula = "to_btu_per_kwh(heat_rate_hhv(fuel = from_klb_per_h([A] + [B]), hhv = 25, power = P))"
    call = CalculationCall.from_formula(formula)
    assert (call.arguments["fuel"], call.unit, call.formula) == (
        ("[A] + [B]", "klb/h"),
        "Btu/kWh",
        formula,
    )
    assert CalculationCall.from_formula("1 + dry(A, 5)") is None


def test_inconsistent_rows_report_the_reason():
    result = preview_on_columns("gas_efficiency_lhv(T, 40, 3, ch4 = 100)", T=[140.0, 30, 25])
    assert result.format_summary("%").endswith("the flue gas is colder than the air (2).")
