"""The searches against known optima, SciPy and pymoo."""

import moocore
import numpy as np
import pytest
from pymoo.algorithms.moo.nsga2 import NSGA2
from scipy.optimize import minimize

from benchmarks.search import build_pymoo_problem, build_smooth_problem, run_pymoo
from workbench.optimise.search.mmtlbo import mmtlbo
from workbench.optimise.search.problem import Problem
from workbench.optimise.search.pso import pso
from workbench.optimise.search.settings import MMTLBOSettings, PSOSettings


def search_front(problem, **settings):
    *_, generation = mmtlbo(problem, MMTLBOSettings(iterations=99, **settings), seed=0)
    assert generation.evaluations <= 20_000
    assert not generation.violation.any()
    return generation.objectives


@pytest.mark.parametrize("shifted", [False, True])
@pytest.mark.parametrize(
    ("name", "variables"), [("zdt1", 30), ("zdt2", 30), ("zdt3", 30), ("dtlz2", 12)]
)
def test_mmtlbo_matches_nsga2(name, variables, shifted):
    problem = build_pymoo_problem(name, shifted, n_var=variables)
    peer = run_pymoo(NSGA2(100), problem, 20_000, seed=0)[-1][2]
    assert moocore.hypervolume(search_front(problem), ref=1.1) > 0.98 * moocore.hypervolume(
        peer, ref=1.1
    )


def test_the_published_form_works_only_with_the_optimum_at_the_origin():
    at_origin, shifted = (
        moocore.hypervolume(
            search_front(build_pymoo_problem("zdt1", shifted), form="published"), ref=1.1
        )
        for shifted in (False, True)
    )
    assert at_origin > 0.75
    assert shifted < 0.2


def test_mmtlbo_follows_a_front_that_lies_along_a_constraint():
    outside_circle = Problem(
        np.zeros(2), np.full(2, 2.0), lambda x: (x, np.maximum(1 - np.hypot(*x.T), 0))
    )
    whole_front = 1 - np.pi / 4
    assert moocore.hypervolume(search_front(outside_circle), ref=1) > 0.95 * whole_front


def minimise_with_scipy(problem, objective=0):
    """SciPy's minimum of one objective, from the centre of the box."""
    return minimize(
        lambda x: problem.evaluate(x[None])[0][0, objective],
        (problem.low + problem.high) / 2,
        bounds=np.column_stack([problem.low, problem.high]),
    )


@pytest.mark.parametrize(("objectives", "fraction"), [(1, 0.98), (2, 0.95), (4, 0.8), (5, 0.8)])
def test_mmtlbo_reaches_towards_every_end_of_a_47_variable_front(objectives, fraction):
    problem = build_smooth_problem(objectives, seed=3)
    ends = [minimise_with_scipy(problem, objective).fun for objective in range(objectives)]
    # Every objective is 0 at the centre of the box, so this is the share of the possible gain.
    assert (search_front(problem).min(axis=0) / ends > fraction).all()


@pytest.mark.parametrize("seed", range(3))
def test_pso_finds_an_optimum_with_most_variables_at_bounds(seed):
    problem = build_smooth_problem(1, seed)
    truth = minimise_with_scipy(problem)
    assert np.mean(np.abs(truth.x) == 1) > 0.5
    history = [generation.objectives.item() for generation in pso(problem, PSOSettings(), seed)]
    assert history == sorted(history, reverse=True)
    assert history[-1] / truth.fun > 0.95


def test_pso_stops_at_a_constraint():
    problem = Problem(
        np.full(2, -2.0),
        np.full(2, 2.0),
        lambda x: (x.sum(axis=1, keepdims=True), np.maximum(np.hypot(*x.T) - 1, 0)),
    )
    *_, generation = pso(problem, PSOSettings(), seed=0)
    assert generation.violation.item() == 0
    assert generation.objectives.item() == pytest.approx(-np.sqrt(2), abs=1e-3)


def test_pso_refuses_several_objectives():
    with pytest.raises(ValueError, match="one objective"):
        next(pso(build_smooth_problem(2, 0), PSOSettings(), seed=0))
