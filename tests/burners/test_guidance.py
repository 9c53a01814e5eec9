"""Guidance against simulated plants whose true heat rate is known."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from workbench.burners.custom_pattern import evaluate_pattern
from workbench.burners.guidance import Verdict, compute_advice
from workbench.burners.samples import build_samples, compute_limits
from workbench.burners.wall import BurnerWall
from workbench.core.errors import WorkbenchError
from workbench.data.plant_data import PlantData
from workbench.plants.history import simulate_ar1, simulate_steps
from workbench.plants.steel_mill_gas import MAX_FLOW, SteelMillBoiler, extract_loss_inputs
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.burners import BURNER_MODELS, BURNERS
from workbench.study import Study
from workbench.views.burners.view_model import BurnerView


def to_burner_states(patterns):
    return patterns[:, :, None] >> np.arange(8, -1, -1) & 1 > 0


def test_true_saving_is_within_the_predicted_interval(mill_snapshot, mill_history):
    guidance = mill_snapshot[BURNERS]
    settings = mill_snapshot.recipe.burners
    plant = SteelMillBoiler(seed=7)
    test_samples = guidance.advice.samples[-len(guidance.closed_loop_patterns) :]
    saving = guidance.saving
    output, heat_fractions, recorded = extract_loss_inputs(mill_history.true[-len(test_samples) :])
    operator_loss = plant.compute_loss(output, heat_fractions, recorded)
    reductions = operator_loss - plant.compute_loss(
        output, heat_fractions, to_burner_states(guidance.closed_loop_patterns)
    )
    assert 0 < saving.reduction_low < np.average(reductions, weights=output) < saving.reduction_high
    assert saving.switch_count <= saving.operator_switch_count
    wall = BurnerWall(settings.boiler)
    subsample = np.flatnonzero(~test_samples.is_invalid)[::41]
    gap = 0
    all_patterns = np.array(
        list(product(*([n for n in range(512) if not n & ~r] for r in wall.piped_masks)))
    )
    limits = compute_limits(test_samples.readings, mill_snapshot[BURNER_MODELS].validity, settings)
    for index in subsample:
        feasible = to_burner_states(all_patterns[wall.flag_feasible(all_patterns, limits[index])])
        gap += (
            operator_loss[index]
            - plant.compute_loss(output[[index]], heat_fractions[[index]], feasible).min()
        )
    assert reductions[subsample].sum() / gap >= 0.7


@pytest.mark.parametrize("method", ["effects", "published"])
def test_advice_satisfies_every_constraint(mill_snapshot, mill_history, method):
    settings = mill_snapshot.recipe.burners.changed(
        method=method, valves_out=["BFG A2", "COG B1"], fuels_off=["LDG"]
    )
    models, rows = mill_snapshot[BURNER_MODELS], mill_history.measured[-600:]
    advice = compute_advice(build_samples(rows, models.validity, settings), models, settings)
    assert advice.is_given.mean() > 0.5
    advised = to_burner_states(advice.patterns[advice.is_given])
    true = mill_history.true[-600:][advice.is_given]
    assert not advised[:, 2].any() and not advised[:, 0, 1].any() and not advised[:, 1, 3].any()
    assert not (advised.any(axis=1) & true.filter(like="out of service").to_numpy(bool)).any()
    # The other gases must also carry the heat of the one that is off.
    flows = true[["BFG flow", "COG flow"]].to_numpy() / (1 - extract_loss_inputs(true)[1][:, [2]])
    assert (advised[:, :2].sum(axis=2) * MAX_FLOW[:2] >= 0.98 * flows).all()


def test_untried_patterns_are_one_valve_from_tried_ones(mill_snapshot):
    effects = mill_snapshot[BURNER_MODELS].effects
    distances = [
        min((mask ^ known).bit_count() for known in [0, *tried])
        for column, tried in zip(effects.candidates.T, effects.tried_masks, strict=True)
        for mask in set(column.tolist())
    ]
    assert max(distances) == 1


@pytest.mark.parametrize(
    ("verdict", "baseline"), [(Verdict.SWITCH, "present"), (Verdict.MUST_SWITCH, "recommended")]
)
def test_custom_pattern_is_compared_with_a_feasible_baseline(mill_snapshot, verdict, baseline):
    settings = mill_snapshot.recipe.burners.changed(valves_out=["BFG A2"])
    view = BurnerView(mill_snapshot, mill_snapshot[BURNER_MODELS], settings)
    advice = compute_advice(mill_snapshot[BURNERS].advice.samples[-600:], view.models, settings)
    index = np.flatnonzero(advice.verdicts == verdict)[0]
    context = advice, index, view.get_limits(advice, index), view.wall, view.models.effects
    evaluation = evaluate_pattern(advice.get_patterns(index)[1], *context)
    assert (evaluation.status, evaluation.baseline) == ("estimated", baseline)
    assert np.sign(evaluation.reduction[0]) == (baseline == "present")
    assert evaluate_pattern((0, 0, 0), *context).status == "infeasible"


def test_forests_cover_each_fuel_and_allowed_pair_in_every_case(mill_snapshot):
    models, wall = mill_snapshot[BURNER_MODELS], BurnerWall(mill_snapshot.recipe.burners.boiler)
    assert [score.fuels for score in models.forest_scores] == [(0,), (1,), (2,), (0, 1), (0, 2)]
    assert len(models.cluster_summary.clusters) == 8
    assert all(best_rate < mean_rate for _, mean_rate, best_rate in models.cluster_summary.clusters)
    assert any(forest.gas_off is not None for forest in models.forests)
    valve_off = [forest for forest in models.forests if forest.valve_off is not None]
    assert len({forest.valve_off for forest in valve_off}) == 18
    for forest in valve_off:
        fuel, burner = wall.valves[forest.valve_off]
        assert not (forest.patterns[:, forest.fuels.index(fuel)] & wall.get_bit(burner)).any()


def simulate_oil_and_gas_boiler(effect, rows=2500):
    """Simulate a boiler in kJ, with no timestamps, fixed calorific values and a valveless fuel.

    Gas at burner 1 adds `effect` to the heat rate. Its use is confounded with fouling.
    """
    rng = np.random.default_rng(3)
    fouling = np.linspace(-1, 1, rows)
    gas_at_first = simulate_steps(rng, rows, 25) < 1.2 * fouling
    output = 50 + 5 * simulate_ar1(rng, rows, 60)
    gas_fraction = 0.5 + 0.05 * simulate_ar1(rng, rows, 90)
    rate = 10_000 + 150 * fouling + effect * gas_at_first + rng.normal(0, 30, rows)
    heat = rate * output * 1000
    table = {
        "MW": output,
        "Oil": 0.9 * (1 - gas_fraction) * heat / 42e6,
        "Gas": 0.9 * gas_fraction * heat / 36e3,
    }
    table |= {
        "Bark": 0.1 * heat / 9e3,
        "Gas1": gas_at_first,
        "Gas2": ~gas_at_first,
        "Oil1": ~gas_at_first,
        "Oil2": gas_at_first,
    }
    fuels = [
        {"name": "Oil", "flow": "Oil", "calorific_value": 42e3, "flow_factor": 1000},
        {"name": "Gas", "flow": "Gas", "calorific_value": 36e3},
    ]
    for fuel in fuels:
        fuel["valves"] = [{"burner": burner, "tag": fuel["name"] + burner} for burner in "12"]
        fuel |= {"most_flow": 1e6, "least_flow": 0}
    boiler = {
        "wall": [["1"], ["2"]],
        "fuels": [*fuels, {"name": "Bark", "flow": "Bark", "calorific_value": 9e3}],
        "never_together": [["Oil", "Gas"]],
        "output": "MW",
        "heat_unit": "kJ",
    }
    recipe = Recipe.parse({"burners": {"boiler": boiler, "training": {"trees": 5, "depths": [3]}}})
    return Snapshot(recipe, PlantData(values=pd.DataFrame(table, dtype=float)))


def test_drift_is_not_mistaken_for_a_pattern_effect():
    snapshot = simulate_oil_and_gas_boiler(effect=0)
    guidance, models = snapshot.run(BURNERS), snapshot[BURNER_MODELS]
    first = snapshot.data.values["Gas1"].to_numpy(bool)[models.minutes.astype(int)]
    naive_effect = models.heat_rate[first].mean() - models.heat_rate[~first].mean()
    assert naive_effect > snapshot.recipe.burners.effective_deadband
    assert (guidance.advice.verdicts == Verdict.KEEP).all()
    assert guidance.saving.reduction == guidance.saving.reduction_high == 0


def test_another_boiler_is_guided_saved_and_reported(tmp_path):
    snapshot = simulate_oil_and_gas_boiler(effect=-150)
    study, used = Study(snapshot), snapshot.data.values["Gas1"]
    guidance = snapshot.run(BURNERS)
    assert (guidance.closed_loop_patterns[10:] == [0b01, 0b10, 0]).all()
    unused = 1 - used[-5 * len(guidance.closed_loop_patterns) :].mean()
    assert guidance.saving.reduction == pytest.approx(150 * unused, rel=0.2)
    study.save(tmp_path / "a.cwb")
    opened = Study.open(tmp_path / "a.cwb")
    assert opened.now[BURNERS].saving == guidance.saving
    opened.write_report(tmp_path / "a.pdf")
    assert (tmp_path / "a.pdf").stat().st_size > 20_000


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda values: values.assign(MW=1000 * values.MW), "output is in MW"),
        (lambda values: values.assign(Gas=np.nan), '"No reading" in "Gas"'),
        (lambda values: values.assign(Gas1=-9999.0), '"Gas1" has the fewest good readings'),
        (lambda values: values.assign(Gas1=0.0, Gas2=0.0), "none of its valves reads open"),
        (lambda values: values[:400], "bring a longer history"),
        (lambda values: values.drop(columns="Oil2"), 'no tag "Oil2"'),
    ],
)
def test_unusable_training_data_raises_a_clear_error(corrupt, message):
    valid = simulate_oil_and_gas_boiler(effect=0)
    with pytest.raises(WorkbenchError, match=message):
        Snapshot(valid.recipe, PlantData(values=corrupt(valid.data.values))).run(BURNERS)
