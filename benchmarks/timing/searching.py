"""PSO and MMTLBO against pymoo, on an IDELM of the coal boiler, to the same quality.

The sizes scale the iterations. Each side's time is until it reaches the worse of the two sides'
last results, on average over the seeds.
"""

from collections.abc import Callable
from pathlib import Path

import moocore
import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.soo.nonconvex.pso import PSO

from benchmarks.search import Trace, record_trace, run_pymoo
from benchmarks.timing.case import Case, Peer, Timing
from workbench.core.records import Array
from workbench.models import IDELM
from workbench.optimise.search.mmtlbo import mmtlbo
from workbench.optimise.search.problem import Problem
from workbench.optimise.search.pso import pso
from workbench.optimise.search.settings import MMTLBOSettings, PSOSettings
from workbench.plants import coal_boiler
from workbench.project.study_file import read_recipe
from workbench.study import samples


def _build_boiler_problem(objective_weights: Array) -> Problem:
    """Optimise the 47 set-points within their 5th to 95th percentiles, at median conditions."""
    tags = read_recipe(samples()["coal-boiler"]).tags
    rows = coal_boiler.simulate_history(18_145).measured.dropna()
    targets = rows[["NOx", "Efficiency"]].to_numpy() * [1, -1]
    model = IDELM().fit(
        rows[tags.conditions + tags.adjustables].to_numpy(),
        (targets - targets.mean(axis=0)) / targets.std(axis=0),
    )
    conditions = rows[tags.conditions].median().to_numpy()

    def evaluate(x: Array) -> tuple[Array, Array]:
        return model.predict(
            np.hstack([np.tile(conditions, (len(x), 1)), x])
        ) @ objective_weights, np.zeros(len(x))

    return Problem(*rows[tags.adjustables].quantile([0.05, 0.95]).to_numpy(), evaluate)


def _time_to_equal_quality(
    quality: Callable[[Array, Array], float],
) -> Callable[[Timing, Timing], str]:
    def compare_sides(*sides: Timing) -> str:
        last = np.vstack([trace[-1][2] for side in sides for trace in side.result])
        reference_point = last.max(axis=0) + 0.1 * np.ptp(last, axis=0)

        def build_curve(trace: Trace) -> list[tuple[float, float, float]]:
            return [
                (evaluations, seconds, quality(objectives, reference_point))
                for evaluations, seconds, objectives in trace
            ]

        curves = [np.mean([build_curve(trace) for trace in side.result], axis=0) for side in sides]
        goal = min(side_curve[-1, 2] for side_curve in curves)
        reached = [side_curve[np.argmax(side_curve[:, 2] >= goal)] for side_curve in curves]
        for side, (_, seconds, _) in zip(sides, reached, strict=True):
            side.seconds = seconds
        return f"{reached[1][0]:,.0f} evaluations to our {reached[0][0]:,.0f}"

    return compare_sides


def _choose_seeds(size: float) -> range:
    return range(100, 103 if size <= 1 else 101)


def build_pso_case(size: float, directory: Path) -> Case:
    problem, settings = (
        _build_boiler_problem(np.array([[0.7], [0.3]])),
        PSOSettings(iterations=round(50 * size)),
    )
    budget = 100 * (settings.iterations + 1)
    return Case(
        f"PSO on a trained IDELM, 47 settings, up to {budget:,} evaluations",
        lambda: [record_trace(pso(problem, settings, seed)) for seed in _choose_seeds(size)],
        Peer(
            "pymoo's PSO, to the same minimum",
            lambda: (
                lambda: [run_pymoo(PSO(100), problem, budget, seed) for seed in _choose_seeds(size)]
            ),
            compare_results=_time_to_equal_quality(
                lambda objectives, reference_point: -objectives.min()
            ),
        ),
    )


def build_mmtlbo_case(size: float, directory: Path) -> Case:
    problem, settings = (
        _build_boiler_problem(np.eye(2)),
        MMTLBOSettings(iterations=round(100 * size)),
    )
    budget = 100 * (2 * settings.iterations + 1)
    return Case(
        f"MMTLBO on a trained IDELM, two targets, up to {budget:,} evaluations",
        lambda: [record_trace(mmtlbo(problem, settings, seed)) for seed in _choose_seeds(size)],
        Peer(
            "pymoo's NSGA-II, to the same hypervolume",
            lambda: (
                lambda: [
                    run_pymoo(NSGA2(100), problem, budget, seed) for seed in _choose_seeds(size)
                ]
            ),
            compare_results=_time_to_equal_quality(
                lambda objectives, reference_point: moocore.hypervolume(
                    objectives, ref=reference_point
                )
            ),
        ),
    )
