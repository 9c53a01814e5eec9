"""State detection and the assignment of new rows."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from workbench.core.errors import WorkbenchError
from workbench.data.cleaning import CleanedData
from workbench.data.plant_data import PlantData
from workbench.data.quantities import resolve_tags
from workbench.data.tags import Tag, Tags
from workbench.plants import coal_boiler
from workbench.plants.history import simulate_steps
from workbench.project.steps.states import STATES
from workbench.states.detection import find_states
from workbench.states.profiles import find_distinguishing_tags, suggest_scatter_plots
from workbench.states.settings import StatesSettings
from workbench.study import Study


def detect_states(values, conditions=("Load",), **settings):
    roles = {name: "condition" if name in conditions else "adjustable" for name in values}
    tags = Tags({name: Tag(role=role) for name, role in roles.items()})
    tags = resolve_tags(tags, PlantData(values=values))
    return find_states(CleanedData(values=values), tags, StatesSettings(**settings), 0)


def make_planted_states(levels, load_coupling=1.0, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, len(levels), 100).repeat(20)
    load = np.array(levels)[truth] + rng.normal(0, 10, len(truth))
    trims = load_coupling * np.outer(load / 100, rng.normal(size=15))
    trims += rng.normal(0, 0.5, trims.shape)
    return pd.DataFrame(trims).add_prefix("Damper ").assign(Load=load), truth + 1


@pytest.mark.parametrize(
    ("levels", "load_coupling", "method"),
    [
        ([300, 600], 1, "som"),
        ([300, 450, 600], 0, "som"),
        ([200, 510, 620], 1, "som"),
        ([300, 400, 500, 600], 1, "som"),
        ([300, 450, 600], 1, "pca"),
    ],
)
def test_planted_load_states_are_recovered_in_order_of_load(levels, load_coupling, method):
    values, truth = make_planted_states(levels, load_coupling)
    values = values.mask(np.random.default_rng(1).random(values.shape) < 0.01)
    states = detect_states(values, method=method)
    assert adjusted_rand_score(truth, states.row_states) >= 0.9
    assert np.mean(states.row_states == truth) > 0.95
    assert (states.names[0], states.names[-1]) == ("Low load", "High load")
    assert states.means["Load"].to_numpy() == pytest.approx(levels, abs=8)


def test_a_mill_out_of_service_makes_a_state_among_47_set_points(coal_data):
    values = coal_data.values.iloc[:, :52].copy()
    off = (values["Load"] < 480) & (
        simulate_steps(np.random.default_rng(0), len(values), 100) > -0.2
    )
    values.loc[off, ["Mill F coal", "Mill F primary air", "Mill F classifier"]] = 0
    states = detect_states(values, conditions=values.columns[:5])
    named_off = [n for n, name in enumerate(states.names, 1) if "Mill F coal off" in name]
    assert np.mean(states.get_row_mask(*named_off) == off) > 0.99


def test_real_states_follow_load_and_mills_in_service(public_data):
    path = public_data / "coal-unit" / "data_small.csv"
    values = pd.read_csv(path, index_col=0, parse_dates=True).sort_index()
    states = detect_states(values, conditions=values.columns)
    assert states.load_tag == "1LDC-GROSS-MW"
    mills = pd.crosstab(states.row_states, values["num_mills"].round().to_numpy())
    assert mills.max(axis=1).sum() / len(values) > 0.97
    load = values[states.load_tag]
    assert load.groupby(states.row_states).transform("mean").var() / load.var() > 0.75


@pytest.mark.parametrize("method", ["som", "pca"])
def test_new_rows_are_assigned_from_partial_tags_and_novel_rows_are_flagged(method):
    values, truth = make_planted_states([300, 450, 600])
    states = detect_states(values[:1500], method=method)
    new = values[1500:].drop(columns=["Damper 0", "Damper 1"]).reset_index(drop=True)
    new.loc[0, "Load"], new.loc[1] = 900, np.nan
    # Every reading of this row is in range, but not at this load.
    new.loc[2] = values[truth == 1].iloc[0]
    new.loc[2, "Load"] = 600
    assigned = states.assign(new)
    assert (assigned.states[3:] == truth[1503:]).mean() > 0.98
    assert assigned.unlike[:3].all()
    assert assigned.unlike[3:].mean() < 0.01
    assert (assigned.because[0], assigned.states[1]) == ("Load", -1)
    assert len(states.assign(new[:0]).states) == 0
    with pytest.raises(WorkbenchError, match="none of the tags"):
        states.assign(pd.DataFrame({"Other": [1.0]}))


def test_later_weeks_of_the_same_plant_are_not_flagged():
    values = coal_boiler.simulate_history(rows=16_000).measured.iloc[:, :52]
    states = detect_states(values[:12_000], conditions=values.columns[:5])
    assert states.assign(values[12_000:]).unlike.mean() < 0.03


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["som", "pca"])
@pytest.mark.parametrize(
    "columns",
    [
        {"Load": [1.0]},
        {"Load": [1.0, 2.0, 4.0]},
        {"Load": [0.1] * 30, "Air": [7.0] * 30},
        {"Load": [np.nan] * 30, "Air": np.arange(30.0)},
        {"Load": [np.nan] * 30},
        {"Load": [1.0, 2.0] * 15},
    ],
)
def test_degenerate_data_gives_states(columns, method):
    values = pd.DataFrame(columns)
    states = detect_states(values, method=method, count=3)
    assert len(set(states.names)) == len(states.names) == len(states.means) >= 1
    assert ((states.row_states > 0) == values.notna().any(axis=1)).all()
    assert (states.assign(values).states == states.row_states).all()


def test_uniform_data_gives_few_states():
    values = pd.DataFrame(np.random.default_rng(0).random((600, 3)), columns=["Load", "A", "B"])
    assert 3 <= len(detect_states(values).names) <= 6


def test_constant_and_missing_values_give_valid_planes():
    values, _ = make_planted_states([300, 600])
    values = values.assign(Stuck=0.1, Dead=np.nan)
    values.loc[100:500, "Damper 3"] = np.nan
    planes = detect_states(values).map.planes
    assert (planes["Stuck"] == 0.1).all()
    assert planes.drop(columns="Dead").notna().all(axis=None)
    assert planes["Load"].min() < 310 < 590 < planes["Load"].max()


def test_distinguishing_tags_are_those_that_differ_between_states():
    values, truth = make_planted_states([300, 600], load_coupling=0)
    values["Damper 4"] -= 3 * (truth == 2)
    low_load, high_load = find_distinguishing_tags(detect_states(values))
    assert list(low_load) == list(high_load) == ["Damper 4"]
    z_scores = (values["Damper 4"] - values["Damper 4"].mean()) / values["Damper 4"].std(ddof=0)
    assert high_load["Damper 4"] == pytest.approx(z_scores[truth == 2].mean(), abs=0.02)


def test_suggested_plot_pairs_a_target_with_its_setpoint_and_not_a_load_follower(
    make_states_snapshot,
):
    load, air, noise = np.random.default_rng(0).random((3, 2000))
    values = pd.DataFrame({"Load": load, "Coal": load + 0.05 * noise, "Air": air})
    snapshot = make_states_snapshot(values.assign(NOx=5 * load + air))
    (plot,) = suggest_scatter_plots(snapshot.run(STATES), snapshot.recipe.tags)
    assert (plot.tag, plot.against, plot.colour) == ("NOx", "Air", "Load")


@pytest.mark.parametrize("names", [["NOx"], ["O2", "NOx"]])
def test_suggested_plot_never_pairs_a_target_with_itself(names):
    values = pd.DataFrame(np.random.default_rng(0).random((300, len(names))), columns=names)
    tags = Tags({name: Tag(role="target" if name == "NOx" else "response") for name in names})
    states = find_states(CleanedData(values=values), tags, StatesSettings(load_tag="NOx"), 0)
    pairs = [(plot.tag, plot.against) for plot in suggest_scatter_plots(states, tags)]
    assert pairs == [("NOx", name) for name in names[:-1]]


def test_similar_planes_are_adjacent():
    one, other = np.random.default_rng(0).random((2, 1000))
    values = pd.DataFrame({"a1": one, "b1": other, "a2": -one, "b2": other**2, "a3": one**2})
    order = "".join(name[0] for name in detect_states(values).map.planes)
    assert order in ("aaabb", "bbaaa")


def test_renaming_invalidates_nothing_and_states_survive_saving(study, tmp_path):
    states = study.now.run(STATES)
    study.edit(states=study.recipe.states.changed(names={2: "Day"}))
    assert study.now[STATES] is states
    study.save(tmp_path / "a.cwb")
    opened = Study.open(tmp_path / "a.cwb")
    assert opened.now[STATES].named(opened.recipe.states.names)[:2] == ["Low load", "Day"]
    rows = study.now.data.values[:200]
    assert (opened.now[STATES].assign(rows).states == states.assign(rows).states).all()
    with pytest.raises(WorkbenchError, match=r"no state 9: the study has 1 \(Low load\)"):
        states.get_row_mask(9)


def test_the_step_imports_without_heavy_libraries():
    code = (
        "import sys, workbench.project.steps.states;"
        "sys.exit(bool({'sklearn', 'scipy', 'minisom'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
