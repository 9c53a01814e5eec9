"""The Optimise step: searches at one operating point and returns the options."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, compress

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.mapreduce import limit_blas_threads
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array, Record
from workbench.data.cleaning import CleanedData
from workbench.data.tags import Tags
from workbench.effects import Effects
from workbench.models.trained import Models
from workbench.optimise.evidence import find_similar_rows
from workbench.optimise.extrapolation import list_rejection_reasons
from workbench.optimise.local_search import find_local_optimum, select_best_candidate
from workbench.optimise.operating_point import OperatingPoint
from workbench.optimise.options import Option, build_option
from workbench.optimise.oxygen_sweep import OxygenSweeps, sweep_oxygen
from workbench.optimise.problem import OptimisationProblem, build_problem
from workbench.optimise.readings import Reading, anchor_effects, select_readings
from workbench.optimise.recommendation import judge_candidates, recommend_setpoints
from workbench.optimise.search.mmtlbo import mmtlbo
from workbench.optimise.search.problem import Generation
from workbench.optimise.search.pso import pso
from workbench.optimise.settings import OptimiseSettings
from workbench.optimise.simplification import simplify_moves
from workbench.optimise.slips import check_setpoint_limits
from workbench.optimise.stages import Stage, plan_stages
from workbench.optimise.trained_model import build_trained_problem
from workbench.optimise.verdict import Verdict

#: The cost of an exact hypervolume grows exponentially with the number of objectives.
MAX_HYPERVOLUME_OBJECTIVES = 5


class Convergence(Record):
    """One search's progress: PSO's best objective, or the hypervolume of MMTLBO's front."""

    weights: Array
    evaluations: Array
    #: NaN while nothing feasible has been found.
    values: Array
    #: Each output's expected change at the best point, or its best on the front, as
    #: [iteration, output]. NaN while nothing feasible has been found; None in earlier releases.
    changes: Array | None = None


class Optimisation(Record):
    """The result of the Optimise step."""

    #: The first is the recommendation, for the targets' own weights. The rest are PSO's sweep
    #: or MMTLBO's front.
    options: tuple[Option, ...]
    #: Per output, predicted at the present set-points.
    present_levels: Array
    #: Per set-point, the bounds of the search.
    low: Array
    high: Array
    convergence: tuple[Convergence, ...]
    #: Indices of the cleaned rows that are most similar to the recommendation.
    similar_rows: Array
    #: The readings that set the limited outputs' levels.
    readings: tuple[Reading, ...] = ()
    #: The outputs that are so near a limit that no move may take them closer.
    near_outputs: tuple[str, ...] = ()
    #: The recommendation in stages; none unless it is actionable.
    stages: tuple[Stage, ...] = ()
    #: CO against O2, if the recommendation lowers O2.
    oxygen: OxygenSweeps | None = None


@dataclass(frozen=True)
class SearchProgress:
    """The partial result that the window draws while the search runs."""

    convergence: tuple[Convergence, ...]
    #: A row per best point so far, and a column per output.
    changes: Array


@limit_blas_threads()
def optimise_setpoints(
    cleaned: CleanedData,
    effects: Effects,
    point: OperatingPoint,
    tags: Tags,
    settings: OptimiseSettings,
    seed: int,
    trained: Models | None = None,
    progress: Progress = SILENT,
) -> Optimisation:
    """Optimise the set-points at `point`, by a PSO sweep of weights or an MMTLBO front.

    The search runs on `trained` if it is given. Every option is checked on `effects`.
    """
    inputs = np.array([point.values[name] for name in effects.inputs])
    check_setpoint_limits(effects, tags)
    if reason := list_rejection_reasons(effects, inputs[None])[0]:
        raise WorkbenchError(f"Operating point: {reason}. Pick or type another point.")
    readings = select_readings(effects, point.readings, tags)
    effects = anchor_effects(effects, readings)
    problem = build_problem(inputs, effects, tags, settings).relax_margins()
    trained_problem = build_trained_problem(problem, trained, tags, settings) if trained else None
    search = _Search(problem, trained_problem, settings, seed)
    options = (
        search.run_weight_sweep(progress)
        if settings.method == "pso"
        else search.search_pareto_front(progress)
    )
    best = options[0]
    recommended = problem.prepend_conditions(best.setpoints)
    return Optimisation(
        options=tuple(options),
        present_levels=problem.predict(problem.region.present[None]).level[0],
        low=search.search_problem.region.low,
        high=search.search_problem.region.high,
        convergence=search.convergence,
        similar_rows=find_similar_rows(cleaned.values, effects, recommended),
        readings=tuple(readings),
        near_outputs=tuple(compress(effects.outputs, problem.flag_near_outputs())),
        stages=plan_stages(problem, best.setpoints) if best.status.is_actionable else (),
        oxygen=sweep_oxygen(cleaned.values, effects, tags, inputs, recommended),
    )


class _Search:
    """Runs the searches on `trained` or else `problem`, and records their convergence."""

    def __init__(
        self,
        problem: OptimisationProblem,
        trained: OptimisationProblem | None,
        settings: OptimiseSettings,
        seed: int,
    ) -> None:
        self.problem, self.trained, self.settings, self.seed = problem, trained, settings, seed
        self.search_problem = trained or problem
        self.convergence: tuple[Convergence, ...] = ()
        self._target_indices = np.flatnonzero(problem.objective_scales)

    def run_weight_sweep(self, progress: Progress) -> list[Option]:
        """Run PSO for the targets' own weights, then for each weight of the sweep."""
        options: list[Option] = []
        for weights, subprogress in progress.track_items(self._list_weightings()):
            problem = replace(self.search_problem, weights=weights)
            generations = pso(
                problem.to_search_problem(), self.settings.pso, self.seed, subprogress
            )
            best = self._run_search(
                problem, generations, self.settings.pso.iterations, options, subprogress
            )
            options.append(self._select_option(problem, best.x))
        return options

    def search_pareto_front(self, progress: Progress) -> list[Option]:
        """Run MMTLBO, and return the recommendation, then the feasible points of the front."""
        if len(self._target_indices) < 2:
            raise WorkbenchError(
                "Search: a trade-off needs two or more targets. Add one, or search by weights."
            )
        problem, max_moves = self.search_problem, self.settings.most_moves
        starts = [] if self.trained else list(self._find_front_seeds())
        generations = mmtlbo(
            problem.to_search_problem(starts, False, max_moves), self.settings.mmtlbo, self.seed
        )
        front = self._run_search(
            problem, generations, self.settings.mmtlbo.iterations, [], progress.subprogress(0, 0.8)
        )
        verdicts, x = judge_candidates(
            problem, front.x[np.argsort(front.objectives[:, 0])], max_moves
        )
        options = {}
        for index, _ in progress.subprogress(0.8, 1).track_items(range(len(x))):
            if verdicts[index] != "infeasible" and (x[index] != problem.region.present).any():
                options[x[index].tobytes()] = self._build_option(problem, verdicts[index], x[index])
        ranked_options = [self._select_option(problem, front.x), *options.values()]
        if self.settings.aim:
            aim = np.array(
                [self.settings.aim.get(name, np.nan) for name in problem.effects.outputs]
            )
            distances = [
                np.nansum(((candidate.change - aim) * problem.objective_scales) ** 2)
                for candidate in ranked_options
            ]
            ranked_options.insert(0, ranked_options.pop(int(np.argmin(distances))))
        return ranked_options

    def _find_front_seeds(self) -> Array:
        """Return each target's own optimum, which is an end of the front, and each pair's."""
        problem = self.problem
        single = np.eye(len(problem.weights))[self._target_indices]
        weights = np.array([*single, *(sum(pair) / 2 for pair in combinations(single, 2))])
        problem = replace(problem, weights=weights)
        x = find_local_optimum(problem, np.tile(problem.region.present, (len(weights), 1)))
        max_moves = self.settings.most_moves
        return simplify_moves(problem, x, max_moves) if max_moves else x

    def _list_weightings(self) -> list[Array]:
        """List the targets' own weights, then each sweep weight on the first target."""
        defaults, (first, *others) = self.problem.weights, self._target_indices
        weightings = [defaults]
        for weight in dict.fromkeys(self.settings.sweep) if others else ():
            ratios = defaults[others] if defaults[others].any() else np.ones(len(others))
            weights = np.zeros(len(defaults))
            weights[first], weights[others] = weight, (1 - weight) * ratios / ratios.sum()
            if not np.allclose(weights, defaults):
                weightings.append(weights)
        return weightings

    def _select_option(self, problem: OptimisationProblem, candidates: Array) -> Option:
        max_moves = self.settings.most_moves
        if not self.trained:
            return self._build_option(problem, *recommend_setpoints(problem, max_moves, candidates))
        best = select_best_candidate(problem, candidates)
        (verdict,), (x,) = judge_candidates(problem, best[None], max_moves)
        return self._build_option(problem, verdict, x)

    def _build_option(self, problem: OptimisationProblem, verdict: Verdict, x: Array) -> Option:
        weighted = replace(self.problem, weights=problem.weights)
        return build_option(weighted, verdict, x, self.trained)

    def _run_search(
        self,
        problem: OptimisationProblem,
        generations: Iterator[Generation],
        iteration_count: int,
        finished_options: list[Option],
        progress: Progress,
    ) -> Generation:
        """Run `generations` to the end, reporting each to `progress`, and return the last."""
        from moocore import hypervolume

        earlier_runs, evaluations, values, reference = self.convergence, [], [], None
        change_history = []
        for iteration, best in enumerate(generations):
            value = np.nan if best.violation[0] else best.objectives[0, 0]
            if best.objectives.shape[1] > 1 and not best.violation[0]:
                if reference is None:  # A little worse than the present and the first front.
                    reference = best.objectives.max(0).clip(0) + 0.05
                columns = slice(MAX_HYPERVOLUME_OBJECTIVES)
                value = hypervolume(best.objectives[:, columns], ref=reference[columns])
            evaluations.append(best.evaluations)
            values.append(value)
            best_changes = self.problem.predict(best.x).change
            best_rows = (best_changes * problem.objective_scales).argmin(0)
            change_history.append(
                np.where(best.violation[0], np.nan, best_changes[best_rows, range(len(best_rows))])
            )
            run = Convergence(
                weights=problem.weights,
                evaluations=np.array(evaluations),
                values=np.array(values),
                changes=np.array(change_history),
            )
            self.convergence = (*earlier_runs, run)
            changes = [*(candidate.change for candidate in finished_options), *best_changes]
            progress.publish_partial(SearchProgress(self.convergence, np.array(changes)))
            progress.update(iteration / iteration_count)
        return best
