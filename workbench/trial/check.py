"""Runs the trial check on cleaned data."""

from workbench.core.errors import WorkbenchError
from workbench.core.mapreduce import limit_blas_threads
from workbench.core.progress import SILENT, Progress
from workbench.core.text import format_count
from workbench.data.cleaning import CleanedData
from workbench.data.tags import Tags
from workbench.trial.change import MIN_ROWS, estimate_change
from workbench.trial.differences import compare_condition, compare_setpoints
from workbench.trial.periods import label_sides
from workbench.trial.result import AFTER, BEFORE, OUTSIDE, Trial
from workbench.trial.settings import TrialSettings


@limit_blas_threads()
def check_trial(
    cleaned: CleanedData, tags: Tags, settings: TrialSettings, progress: Progress = SILENT
) -> Trial:
    """Estimate each output's change between `settings.before` and `settings.after`.

    Raises `WorkbenchError` if a side has fewer than `MIN_ROWS` usable rows in `cleaned`.
    """
    if not tags.outputs:
        raise WorkbenchError('A trial needs an output to compare. Give one the role "target".')
    values = cleaned.values
    sides = label_sides(values.index, settings)
    conditions = values[list(dict.fromkeys([*tags.conditions, *settings.also_equal]))]
    has_condition = conditions.notna()
    usable = (
        has_condition.all(axis=1).to_numpy() & values[tags.outputs].notna().any(axis=1).to_numpy()
    )
    for side, name in ((BEFORE, "before"), (AFTER, "after")):
        if (row_count := int(usable[sides == side].sum())) < MIN_ROWS:
            reading_counts = values.loc[sides == side, [*conditions, *tags.outputs]].count()
            hint = "Make them longer."
            if (sides == side).sum() >= MIN_ROWS:
                sparsest_tag = reading_counts.idxmin()
                hint = f'"{sparsest_tag}" has the fewest readings there: see it under Clean.'
            raise WorkbenchError(
                f'The trial\'s "{name}" periods hold {format_count(row_count, "usable row")}, '
                f"but need at least {MIN_ROWS}. {hint}"
            )
    setpoints = values[[name for name in tags.adjustables if name not in conditions]]
    return Trial(
        changes={
            name: estimate_change(values[name], conditions, sides, settings.confidence, subprogress)
            for name, subprogress in progress.subprogress(0, 0.9).track_items(tags.outputs)
        },
        conditions={
            name: compare_condition(conditions[name], sides)
            for name, _ in progress.subprogress(0.9, 0.95).track_items(list(conditions))
        },
        setpoint_changes=compare_setpoints(
            setpoints, conditions, sides, progress.subprogress(0.95, 1)
        ),
        history_ratio=usable[sides == OUTSIDE].sum() / usable[sides != OUTSIDE].sum(),
    )
