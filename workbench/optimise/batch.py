"""Recommendations for many operating points at once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.core.cluster import get_cluster
from workbench.core.mapreduce import map_blocks, split_rows
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.data.tags import Tags
from workbench.effects import Effects
from workbench.models.input_range import RowNotes
from workbench.models.trained import Models, extract_numeric_columns
from workbench.optimise.extrapolation import list_rejection_reasons
from workbench.optimise.options import CheckedAdvice, check_advice
from workbench.optimise.problem import OptimisationProblem, build_problem
from workbench.optimise.readings import (
    find_reading_rows,
    flag_usable_readings,
    list_limited_outputs,
)
from workbench.optimise.recommendation import judge_candidates, recommend_at_points
from workbench.optimise.search.pso import pso
from workbench.optimise.settings import OptimiseSettings
from workbench.optimise.slips import check_setpoint_limits
from workbench.optimise.trained_model import build_trained_problem
from workbench.optimise.verdict import Status, Verdict, explain_status

#: Random candidates, in case local search from the present set-points misses a better optimum.
RANDOM_START_COUNT = 12
#: A block has about this many set-points over all its rows, and at most `MAX_BLOCK_ROWS` rows.
#: Its size does not depend on the executor, so neither does the result.
BLOCK_SETPOINT_COUNT, MAX_BLOCK_ROWS = 800, 200
#: A swarm on a trained model takes one row at a time.
SWARM_BLOCK_ROWS = 4

#: Inputs [point, input], and by output index the readings and the inputs that they were taken at.
Block = tuple[Array, dict[int, tuple[Array, Array]]]


def advise_rows(
    rows: pd.DataFrame,
    effects: Effects,
    tags: Tags,
    settings: OptimiseSettings,
    seed: int,
    trained: Models | None = None,
    progress: Progress = SILENT,
) -> pd.DataFrame:
    """Return each row's set-points, each target's change and interval, its status and the reason.

    Columns of `rows` that hold limited outputs set their levels. A row without advice keeps its
    set-points, with zero change. `attrs["notes"]` has, by row index, the reason for each row that
    is not a plain gain. The same attribute of `rows` may say why a row's inputs are blank.
    """
    check_setpoint_limits(effects, tags)
    inputs = extract_numeric_columns(rows, effects.inputs)
    progress.update(0, "Advising")
    known_causes = rows.attrs.get("notes", {})
    rejections = [
        reason and known_causes.get(row_index, reason)
        for row_index, reason in enumerate(list_rejection_reasons(effects, inputs))
    ]
    is_accepted, limited = (
        np.array([not reason for reason in rejections], bool),
        list_limited_outputs(tags),
    )
    effects = effects.select_outputs(np.isin(effects.outputs, [*tags.targets, *limited]))
    readings = {}
    for name in filter(rows.__contains__, limited):
        values = extract_numeric_columns(rows, [name])[:, 0]
        sources = find_reading_rows(
            rows.index, flag_usable_readings(values, tags[name]) & is_accepted
        )
        readings[effects.outputs.index(name)] = (
            np.where(sources < 0, np.nan, values[sources]),
            (np.where(sources < 0, np.arange(len(rows)), sources)),
        )
    block_size = min(BLOCK_SETPOINT_COUNT // len(effects.setpoints) + 1, MAX_BLOCK_ROWS)
    accepted = np.flatnonzero(is_accepted)
    block_rows = [
        accepted[block]
        for block in split_rows(len(accepted), SWARM_BLOCK_ROWS if trained else block_size)
    ]
    blocks: list[Block] = [
        (
            inputs[indices],
            {
                output: (values[indices], inputs[sources[indices]])
                for output, (values, sources) in readings.items()
            },
        )
        for indices in block_rows
    ]
    adviser = _Adviser(effects, tags, settings, seed, trained, progress)
    setpoints = inputs[:, len(effects.conditions) :].copy()
    changes = np.zeros((len(rows), len(tags.targets), 3))
    statuses = [Status.NO_ADVICE] * len(rows)
    reasons = [f"{reason[:1].upper()}{reason[1:]}." for reason in rejections]
    results = map_blocks(adviser, blocks, progress, get_cluster(progress))
    for indices, advice in zip(block_rows, results, strict=True):
        setpoints[indices], changes[indices] = (
            advice.setpoints,
            advice.changes[:, : len(tags.targets)],
        )
        for index, status, violations, is_near in zip(
            indices, advice.statuses, advice.violations, advice.is_near_limit, strict=True
        ):
            near_outputs = [
                name for name, flag in zip(effects.outputs, is_near, strict=True) if flag
            ]
            statuses[index] = status
            reasons[index] = explain_status(status, violations, near_outputs, tags)
    return _build_table(rows.index, effects, tags, setpoints, changes, statuses, reasons)


def _build_table(
    index: pd.Index,
    effects: Effects,
    tags: Tags,
    setpoints: Array,
    changes: Array,
    statuses: list[Status],
    reasons: list[str],
) -> pd.DataFrame:
    columns = [
        f"{name} change{suffix}" for name in tags.targets for suffix in ("", " low", " high")
    ]
    values = np.hstack([setpoints, changes.reshape(len(index), len(columns))])
    table = pd.DataFrame(values, index, [*effects.setpoints, *columns])
    for name, texts in (("Status", [status.value for status in statuses]), ("Reason", reasons)):
        table.insert(table.shape[1], name, pd.array(texts, dtype="str"), allow_duplicates=True)
    table.attrs["notes"] = RowNotes(
        (row_index, f"{status.value.lower()}: {reason[0].lower()}{reason[1:-1]}")
        for row_index, (status, reason) in enumerate(zip(statuses, reasons, strict=True))
        if status is not Status.GAIN
    )
    return table


@dataclass(frozen=True)
class _Adviser:
    effects: Effects
    tags: Tags
    settings: OptimiseSettings
    seed: int
    trained: Models | None
    progress: Progress

    def __call__(self, block: Block) -> CheckedAdvice:
        self.progress.raise_if_cancelled()
        (inputs, readings), effects = block, self.effects
        for output, (values, positions) in readings.items():
            is_output = np.arange(len(effects.outputs)) == output
            effects = effects.anchor_to_readings(
                positions, np.where(is_output, values[:, None], np.nan)
            )
        problem = build_problem(inputs, effects, self.tags, self.settings)
        if self.trained:
            verdicts, x = self._search_trained_model(problem, self.trained)
        else:
            region, rng = problem.region, np.random.default_rng(self.seed)
            unit_x = rng.random((RANDOM_START_COUNT, 1, len(effects.setpoints)))
            candidates = region.repair(region.low + unit_x * (region.high - region.low))
            verdicts, x = recommend_at_points(problem, self.settings.most_moves, candidates)
        return check_advice(problem, verdicts, x, bool(self.trained))

    def _search_trained_model(
        self, problem: OptimisationProblem, trained: Models
    ) -> tuple[list[Verdict], Array]:
        settings, optima = self.settings, []
        problem = build_trained_problem(problem, trained, self.tags, settings)
        for index in range(len(problem.inputs)):
            self.progress.raise_if_cancelled()
            search_problem = problem.select_points(index).to_search_problem()
            *_, best = pso(search_problem, settings.pso, self.seed, self.progress)
            optima.append(best.x[0])
        return judge_candidates(problem, np.array(optima), settings.most_moves)
