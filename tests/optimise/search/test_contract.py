"""Invariants of both searches, on any problem."""

import copy
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench.core.errors import WorkbenchError
from workbench.optimise.search.mmtlbo import mmtlbo
from workbench.optimise.search.problem import Problem
from workbench.optimise.search.pso import pso
from workbench.optimise.search.settings import MMTLBOSettings, PSOSettings

quick_examples = settings(max_examples=25, deadline=None, derandomize=True)
seeds = st.integers(0, 2**32 - 1)
default_forms = pytest.mark.parametrize(
    ("method", "objectives"), [("pso", 1), ("default", 1), ("default", 2), ("default", 5)]
)
all_forms = pytest.mark.parametrize(
    ("method", "objectives"), [("pso", 1), ("default", 1), ("default", 4), ("published", 2)]
)


def run_search(method, problem, seed=0, iterations=8, size=20):
    if method == "pso":
        return pso(problem, PSOSettings(particles=size, iterations=iterations), seed)
    configuration = MMTLBOSettings(
        population=size, iterations=iterations, archive_size=12, form=method
    )
    return mmtlbo(problem, configuration, seed)


def run_default_search(method, problem):
    if method == "pso":
        return pso(problem, PSOSettings(), seed=0)
    return mmtlbo(problem, MMTLBOSettings(), seed=0)


def build_quadratic_problem(objectives, violation=lambda x: np.zeros(len(x)), variables=6):
    centres = np.random.default_rng(1).random((objectives, variables))
    return Problem(
        np.zeros(variables),
        np.ones(variables),
        lambda x: (((x[:, None] - centres) ** 2).sum(axis=2), violation(x)),
    )


@all_forms
def test_whole_populations_are_evaluated_and_counted(method, objectives):
    problem, sizes = build_quadratic_problem(objectives), []

    def evaluate(x):
        sizes.append(len(x))
        return problem.evaluate(x)

    steps = run_search(method, replace(problem, evaluate=evaluate))
    assert not sizes
    counts = [(generation.evaluations, sum(sizes)) for generation in steps]
    assert len(counts) == 9
    assert all(claimed == actual for claimed, actual in counts)
    assert set(sizes) == {20}


@all_forms
def test_a_seed_repeats_and_yielded_arrays_never_change(method, objectives):
    problem = build_quadratic_problem(objectives)
    as_yielded = [copy.deepcopy(generation) for generation in run_search(method, problem)]
    afterwards = list(run_search(method, problem))
    for copied, original in zip(as_yielded, afterwards, strict=True):
        np.testing.assert_equal(vars(copied), vars(original))
    assert not np.array_equal(list(run_search(method, problem, seed=1))[-1].x, afterwards[-1].x)


@all_forms
@quick_examples
@given(seed=seeds, locked=st.lists(st.booleans(), min_size=6, max_size=6))
def test_points_are_repaired_inside_the_box_and_carry_their_own_scores(
    method, objectives, seed, locked
):
    problem = replace(
        build_quadratic_problem(objectives, lambda x: np.maximum(x[:, 0] - x[:, 1], 0)),
        low=np.where(locked, 0.5, 0.0),
        high=np.where(locked, 0.5, 1.0),
        repair=lambda x: np.round(x * 8) / 8,
        start=np.full((1, 6), 7.0),
    )
    for generation in run_search(method, problem, seed, iterations=3):
        assert ((generation.x >= problem.low) & (generation.x <= problem.high)).all()
        np.testing.assert_array_equal(generation.x * 8 % 1, 0)
        np.testing.assert_equal(
            (generation.objectives, generation.violation), problem.evaluate(generation.x)
        )


@default_forms
@quick_examples
@given(seed=seeds)
def test_origin_and_scale_of_variables_and_objectives_do_not_matter(method, objectives, seed):
    rng = np.random.default_rng(seed)
    # Unequal weights, or equal steps up and down would tie, and rounding would pick the winner.
    weights = rng.uniform(0.5, 1.5, 6)
    plain = build_quadratic_problem(objectives, lambda x: np.maximum(x @ weights - 3, 0))
    scale, size = 10 ** rng.uniform(-4, 4, 6), 10 ** rng.uniform(-4, 4, objectives)
    origin, level = scale * rng.uniform(-50, 50, 6), size * rng.uniform(-50, 50, objectives)

    def evaluate(x):
        scores, violation = plain.evaluate((x - origin) / scale)
        return level + size * scores, 100 * violation

    *_, expected = run_search(method, plain, seed)
    *_, generation = run_search(method, Problem(origin, origin + scale, evaluate), seed)
    # Rounding can make a copy of a point differ from it, so compare the sets.
    distances = np.abs(((generation.x - origin) / scale)[:, None] - expected.x).max(axis=2)
    assert max(distances.min(axis=0).max(), distances.min(axis=1).max()) < 1e-9


@all_forms
def test_violation_never_rises_and_the_least_is_found_when_nothing_is_feasible(method, objectives):
    problem = build_quadratic_problem(objectives, lambda x: 2 - x[:, 0])
    history = list(run_search(method, problem, iterations=30))
    worst = [generation.violation.max() for generation in history]
    assert worst == sorted(worst, reverse=True)
    assert worst[-1] == pytest.approx(1)


@default_forms
def test_a_small_feasible_region_round_the_start_is_explored(method, objectives):
    def compute_violation(x):
        return np.maximum(np.linalg.norm(x - 0.9, axis=1) - 0.2, 0)

    problem = replace(
        build_quadratic_problem(objectives, compute_violation, 47), start=np.full((1, 47), 0.9)
    )
    history = list(run_default_search(method, problem))
    assert not any(generation.violation.any() for generation in history)
    # The best that the ball allows is a step of its radius straight towards a bowl's centre.
    present = problem.evaluate(problem.start)[0][0]
    possible = present - (np.sqrt(present) - 0.2) ** 2
    fraction = (present - history[-1].objectives.min(axis=0)) / possible
    # Five ends of the front share the evaluations that one or two would have.
    assert fraction.min() > (0.7 if objectives == 5 else 0.8)


@default_forms
def test_a_start_that_beats_every_random_point_does_not_trap_the_search(method, objectives):
    """A risk-averse objective has this shape: every move is penalised by its length."""
    slope = np.random.default_rng(4).normal(size=47)
    slope /= np.linalg.norm(slope)

    def evaluate(x):
        length = np.linalg.norm(x, axis=1)
        score = x @ slope + 0.7 * length + 0.1 * length**2
        return np.tile(score[:, None], objectives), np.zeros(len(x))

    problem = Problem(-np.ones(47), np.ones(47), evaluate, start=np.zeros((1, 47)))
    first, *_, last = run_default_search(method, problem)
    np.testing.assert_array_equal(first.x, problem.start)
    assert last.objectives.min() / (-(0.3**2) / 0.4) > 0.8


@all_forms
def test_the_start_is_returned_for_a_constant_objective(method, objectives):
    start = np.full((1, 3), 0.3)
    flat = Problem(
        np.zeros(3),
        np.ones(3),
        lambda x: (np.ones((len(x), objectives)), np.zeros(len(x))),
        start=start,
    )
    np.testing.assert_array_equal(list(run_search(method, flat))[-1].x, start)


@all_forms
@pytest.mark.parametrize("bad", [np.nan, -np.inf])
def test_points_that_cannot_be_scored_never_win(method, objectives, bad):
    problem = build_quadratic_problem(objectives)

    def evaluate(x):
        scores, violation = problem.evaluate(x)
        return np.where(x[:, :1] > 0.4, bad, scores), np.where(x[:, 1] > 0.8, np.nan, violation)

    *_, generation = run_search(method, replace(problem, evaluate=evaluate))
    assert (generation.x[:, :2] <= [0.4, 0.8]).all()
    assert not generation.violation.any()


def test_settings_are_bounded():
    with pytest.raises(WorkbenchError, match="particles"):
        PSOSettings.parse({"particles": 10**9})
    with pytest.raises(WorkbenchError, match="archive_size"):
        MMTLBOSettings.parse({"archive_size": 0})


def test_settings_load_without_moocore():
    code = "import sys, workbench.optimise.search.settings; sys.exit('moocore' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
