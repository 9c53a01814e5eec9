"""Solution quality of MMTLBO and PSO against pymoo's NSGA-II and PSO, on synthetic problems."""

import time
from collections.abc import Iterable, Iterator

import moocore
import numpy as np
import pymoo.core.problem
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.core.algorithm import Algorithm
from pymoo.problems import get_problem
from threadpoolctl import threadpool_limits

from workbench.core.records import Array
from workbench.optimise.search.mmtlbo import mmtlbo
from workbench.optimise.search.problem import Generation, Problem
from workbench.optimise.search.pso import pso
from workbench.optimise.search.settings import MMTLBOSettings, PSOSettings

SEEDS = range(100, 105)
BUDGETS = (10_000, 20_000, 25_000)

#: Evaluations spent, seconds taken and feasible objectives, after each generation.
Trace = list[tuple[int, float, Array]]


def build_pymoo_problem(name: str, shifted: bool = False, **options: int) -> Problem:
    """Wrap pymoo's problem `name`. If `shifted`, each distance variable has a random optimum."""
    source = get_problem(name, **options)
    first = source.n_obj - 1
    optimum = np.random.default_rng(7).uniform(0.15, 0.85, source.n_var - first)

    def evaluate(x: Array) -> tuple[Array, Array]:
        if shifted:
            offset = x[:, first:] - optimum
            x = np.hstack(
                [x[:, :first], np.abs(offset) if name.startswith("zdt") else offset + 0.5]
            )
        objectives, excess = source.evaluate(x, return_values_of=["F", "G"])
        return objectives, np.maximum(excess, 0).sum(axis=1)

    return Problem(source.xl.astype(float), source.xu.astype(float), evaluate)


def build_smooth_problem(objectives: int, seed: int, constrained: bool = False) -> Problem:
    """Build 47 variables with mostly linear effects, so that most optima are at a bound."""
    rng = np.random.default_rng(seed)
    slopes = rng.normal(size=(47, objectives + 1)) * rng.lognormal(-1, 0.7, (47, 1))
    curvatures = rng.uniform(0, 0.15, slopes.shape)
    inner, outer = rng.normal(0, 0.15, (47, 60)), rng.normal(0, 0.3, (60, objectives + 1))

    def evaluate(x: Array) -> tuple[Array, Array]:
        y = x @ slopes + x**2 @ curvatures + np.tanh(x @ inner) @ outer
        return y[:, :-1], np.maximum(y[:, -1] + 1, 0) * constrained

    return Problem(-np.ones(47), np.ones(47), evaluate)


class PymooAdapter(pymoo.core.problem.Problem):
    """A `Problem` for pymoo, without constraint handling if it has no constraint."""

    def __init__(self, problem: Problem) -> None:
        _, sample = problem.initialise_population(1000, np.random.default_rng(0))
        super().__init__(
            n_var=len(problem.low),
            n_obj=sample.objectives.shape[1],
            n_ieq_constr=int(sample.violation.any()),
            xl=problem.low,
            xu=problem.high,
        )
        self.problem = problem

    def _evaluate(self, x: Array, out: dict[str, Array], *_: object, **__: object) -> None:
        out["F"], violation = self.problem.evaluate(x)
        if self.n_ieq_constr:
            out["G"] = violation


def run_pymoo(algorithm: Algorithm, problem: Problem, budget: int, seed: int) -> Trace:
    """Run pymoo's `algorithm` on `problem` for `budget` evaluations."""
    algorithm.setup(PymooAdapter(problem), termination=("n_eval", budget), seed=seed)

    def iterate_generations() -> Iterator[Generation]:
        while algorithm.has_next():
            algorithm.next()
            x, objectives, violation = algorithm.opt.get("X", "F", "CV")
            yield Generation(algorithm.evaluator.n_eval, x, objectives, violation.ravel())

    return record_trace(iterate_generations())


def record_trace(generations: Iterable[Generation]) -> Trace:
    """Run `generations` to the end, timing each."""
    start_time = time.perf_counter()
    return [
        (
            generation.evaluations,
            time.perf_counter() - start_time,
            generation.objectives[generation.violation == 0],
        )
        for generation in generations
    ]


def get_front_at_budget(trace: Trace, budget: int) -> Array:
    """Return the last front in `trace` that used at most `budget` evaluations."""
    return [front for evaluations, _, front in trace if evaluations <= budget][-1]


def compare_fronts(name: str, problem: Problem, reference: float | None = None) -> None:
    """Print hypervolume ratios. The default `reference` is a tenth beyond NSGA-II's last fronts."""
    settings = MMTLBOSettings(iterations=BUDGETS[-1] // 200)
    ours = [record_trace(mmtlbo(problem, settings, seed)) for seed in SEEDS]
    theirs = [run_pymoo(NSGA2(100), problem, BUDGETS[-1], seed) for seed in SEEDS]
    as_published = MMTLBOSettings(iterations=99, form="published")
    published = [record_trace(mmtlbo(problem, as_published, seed)) for seed in SEEDS]
    fronts = np.vstack([trace[-1][2] for trace in theirs])
    reference_point = reference or fronts.max(axis=0) + 0.1 * np.ptp(fronts, axis=0)

    def compute_hypervolumes(traces: list[Trace], budget: int) -> Array:
        return np.array(
            [
                moocore.hypervolume(get_front_at_budget(t, budget), ref=reference_point)
                for t in traces
            ]
        )

    ratios = np.array(
        [compute_hypervolumes(ours, b) / compute_hypervolumes(theirs, b).mean() for b in BUDGETS]
    )
    peer = compute_hypervolumes(theirs, 20_000).mean()
    figures = [
        peer,
        *ratios.mean(axis=1),
        ratios.min(),
        compute_hypervolumes(published, 20_000).mean() / peer,
    ]
    print(f"{name:34}" + "".join(f"{figure:10.3f}" for figure in figures))


def compare_swarms(name: str, problem: Problem) -> None:
    """Print the mean minimum that each PSO finds on `problem`."""
    ours = [record_trace(pso(problem, PSOSettings(), seed)) for seed in SEEDS]
    theirs = [run_pymoo(PSO(100), problem, 5100, seed) for seed in SEEDS]
    minima = [np.mean([t[-1][2].min(initial=np.inf) for t in side]) for side in (ours, theirs)]
    print(f"{name:34}" + "".join(f"{figure:10.3f}" for figure in minima))


def main() -> None:
    print("Hypervolume: NSGA-II's at 20,000 evaluations, then MMTLBO's as a ratio to NSGA-II's")
    headings = ["NSGA-II", *BUDGETS, "worst run", "published"]
    print(" " * 34 + "".join(f"{heading:>10}" for heading in headings))
    for name, variables in {"zdt1": 30, "zdt2": 30, "zdt3": 30, "dtlz2": 12}.items():
        compare_fronts(name.upper(), build_pymoo_problem(name, n_var=variables), 1.1)
        compare_fronts(
            f"{name.upper()}, shifted", build_pymoo_problem(name, True, n_var=variables), 1.1
        )
    compare_fronts("ZDT6", build_pymoo_problem("zdt6"), 1.1)
    compare_fronts("DTLZ7", build_pymoo_problem("dtlz7", n_var=22))
    compare_fronts("OSY, constrained", build_pymoo_problem("osy"))
    compare_fronts("TNK, constrained", build_pymoo_problem("tnk"))
    compare_fronts(
        "Smooth, 2 objectives, constrained", build_smooth_problem(2, 11, constrained=True)
    )
    compare_fronts("Smooth, 4 objectives", build_smooth_problem(4, 12))
    compare_fronts("Smooth, 5 objectives", build_smooth_problem(5, 13))

    print("\nPSO: the mean minimum found in 5,100 evaluations")
    print(" " * 34 + "".join(f"{heading:>10}" for heading in ["ours", "pymoo"]))
    compare_swarms("Smooth", build_smooth_problem(1, 14))
    compare_swarms("Smooth, constrained", build_smooth_problem(1, 15, constrained=True))
    for name in ("sphere", "rosenbrock", "ackley", "rastrigin"):
        compare_swarms(f"{name.title()}, 10 variables", build_pymoo_problem(name, n_var=10))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
