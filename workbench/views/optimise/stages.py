"""A recommendation's stages: their moves, their gains and what to watch."""

from workbench.core.text import FixedPrecision, format_list, format_number
from workbench.optimise.stages import Stage
from workbench.optimise.verdict import Status
from workbench.views.blocks import Cell, Table
from workbench.views.optimise.messages import describe_approach
from workbench.views.optimise.recommendation import RecommendationView, get_change_unit


def build_stage_table(view: RecommendationView) -> Table:
    """Tabulate each stage's number of moves, its own gain and what to watch."""
    rows: list[list[Cell]] = [
        [
            number,
            len(moves),
            FixedPrecision(100 * stage.gain_fraction, 0) if view.status is Status.GAIN else None,
            f"{_describe_expectation(view, stage)} {_describe_watch(view, stage)}".strip(),
        ]
        for number, (stage, moves) in enumerate(zip(view.stages, view.stage_moves, strict=True), 1)
    ]
    note = (
        "Each stage keeps every limit by itself. Make its moves together, let the plant settle, "
        "and go on only if the changes lie within the 90 % intervals in brackets."
    )
    header = ["Stage", "Moves", "Share of gain (%)", "What to expect and to watch"]
    return Table("Stages", header, rows, note)


def build_stage_moves_table(view: RecommendationView) -> Table:
    """Tabulate the moves of every stage, in order."""
    rows: list[list[Cell]] = [
        [
            number + 1,
            name := view.effects.setpoints[index],
            view.tags[name].unit,
            view.format_setpoint(index, before := view.stage_setpoints[number, index]),
            view.format_setpoint(index, after := view.stage_setpoints[number + 1, index]),
            view.format_setpoint(index, after - before, signed=True),
        ]
        for number, moves in enumerate(view.stage_moves)
        for index in moves
    ]
    return Table("Moves by stage", ["Stage", "Set-point", "Unit", "From", "To", "Change"], rows)


def build_first_stage_table(view: RecommendationView, note: str) -> Table:
    """Tabulate the first stage's moves, untitled, with `note`."""
    rows = [row[1:] for row in build_stage_moves_table(view).rows[: len(view.stage_moves[0])]]
    return Table("", ["Set-point", "Unit", "Present", "Stage 1", "Change"], rows, note)


def describe_first_stage(view: RecommendationView) -> str:
    """State the first stage's gain, and what to watch."""
    stage = view.stages[0]
    share = f", with {100 * stage.gain_fraction:.0f} % of the gain" * (view.status is Status.GAIN)
    sentences = [
        f"Stage 1 of {len(view.stages)}{share}.",
        _describe_expectation(view, stage),
        _describe_watch(view, stage),
    ]
    return " ".join(filter(None, sentences))


def _describe_expectation(view: RecommendationView, stage: Stage) -> str:
    changes = []
    for index in view.target_indices:
        name = view.effects.outputs[index]
        change, low, high = (view.format_output(index, x, True) for x in stage.changes[index])
        amount = format_number(change, get_change_unit(view.tags[name].unit))
        changes.append(f"{name} {amount} ({format_number(low)} to {format_number(high)})")
    return f"Expect {format_list(changes)}."


def _describe_watch(view: RecommendationView, stage: Stage) -> str:
    changes = stage.changes[:, 0]
    return " ".join(
        f"Watch {view.effects.outputs[index]}, which should "
        f"{'rise' if changes[index] > 0 else 'fall'} to "
        f"{describe_approach(view, index, stage.levels[index], limit)}."
        for index, limit in view.find_approached_limits(stage.levels - changes, changes).items()
    )
