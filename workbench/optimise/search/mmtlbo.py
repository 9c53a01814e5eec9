"""Multi-objective modified teaching-learning-based optimisation."""

from collections.abc import Iterator

import moocore
import numpy as np

from workbench.core.records import Array
from workbench.optimise.search.archive import normalise_objectives, select_archive, select_teachers
from workbench.optimise.search.phases import PHASES, PopulationState
from workbench.optimise.search.problem import Generation, Problem
from workbench.optimise.search.settings import MMTLBOSettings


def mmtlbo(problem: Problem, settings: MMTLBOSettings, seed: int) -> Iterator[Generation]:
    """Minimise the objectives of `problem`, yielding the Pareto archive.

    The first archive is the initial population's. Each iteration runs a teacher phase and a
    learner phase, and yields another.
    """
    rng = np.random.default_rng(seed)
    size, divisions = settings.archive_size, settings.grid_divisions
    start, students = problem.initialise_population(settings.population, rng)
    archive = select_archive(students, size, divisions)
    front = select_archive(start.concatenate(archive), size, divisions)
    yield front
    for iteration in range(1, settings.iterations + 1):
        elapsed = iteration / settings.iterations
        if elapsed > 0.5:
            archive = front
        for phase in PHASES[settings.form]:
            teachers = archive.x[select_teachers(archive, len(students), divisions, rng)]
            ranks = _rank_students(students)
            state = PopulationState(students.x, ranks, teachers, problem.low, problem.span, elapsed)
            candidates = problem.evaluate_population(phase(state, rng), students.evaluations)
            # Accepting every move that is not dominated lets students spread along the front.
            students = students.replace_rows(~students.dominates(candidates), candidates)
            archive = select_archive(archive.concatenate(candidates), size, divisions)
        front = select_archive(start.concatenate(archive), size, divisions)
        yield front


def _rank_students(students: Generation) -> Array:
    """Rank `students` from 0: by violation, then Pareto rank, then sum of normalised objectives."""
    objective_sum = normalise_objectives(students.objectives).sum(axis=1)
    pareto_rank = moocore.pareto_rank(students.objectives)
    return np.lexsort((objective_sum, pareto_rank, students.violation)).argsort()
