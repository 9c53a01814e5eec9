"""Tables of the recommended moves, the predicted outcome and the options."""

from collections.abc import Iterator, Sequence

from workbench.core.records import Array
from workbench.core.text import FixedPrecision, format_list
from workbench.data.quantities import is_goal_assumed
from workbench.data.tags import Tag
from workbench.optimise.verdict import Status
from workbench.project.snapshot import Snapshot
from workbench.views.blocks import Cell, Table
from workbench.views.optimise.operating_point import describe_operating_point
from workbench.views.optimise.recommendation import (
    RecommendationView,
    format_change_label,
    get_change_unit,
)


def build_parameter_table(view: RecommendationView) -> Table:
    """Tabulate every set-point, by decreasing fraction of the gain."""
    option, result = view.option, view.result
    rows: list[list[Cell]] = []
    for index in view.ranked_setpoints:
        name, present = view.effects.setpoints[index], view.present_setpoints[index]
        move = option.setpoints[index] - present
        percentage = FixedPrecision(100 * option.gain_fractions[index], 1)
        rows.append(
            [
                name,
                view.tags[name].unit,
                view.format_setpoint(index, present),
                view.format_setpoint(index, option.setpoints[index]),
                view.format_setpoint(index, move, signed=True),
                view.format_setpoint(index, result.low[index]),
                view.format_setpoint(index, result.high[index]),
                percentage if move and view.status is Status.GAIN else None,
                _format_remark(view, index) if move else _explain_unmoved(view, index),
            ]
        )
    header = ["Set-point", "Unit", "Present", "Recommended", "Change", "Allowed from", "Allowed to"]
    header += ["Share of gain (%)", "Remark"]
    return Table("Parameter table", header, rows, " ".join(_build_notes(view)))


def _build_notes(view: RecommendationView) -> Iterator[str]:
    """Yield the context that a reader needs who has only the parameter table."""
    tags = view.tags
    if view.moved_setpoints and not view.is_actionable:
        yield "These moves are not advised."
    elif view.moved_setpoints and view.option.extrapolation_warning:
        yield "Go slowly: the plant has not been run like this."
    yield describe_operating_point(view.snapshot, 1)
    if view.option.claimed_change is None:
        yield "The allowed range is your limits, narrowed to what has been run at like conditions."
    if view.moved_setpoints:
        for group in view.snapshot.recipe.optimise.keep_total:
            yield f"The total of {format_list(group)} is to stay as it is."
        yield from _explain_negative_fractions(view, view.moved_setpoints)
        if any(get_change_unit(tags[name].unit) != tags[name].unit for name in tags.adjustables):
            yield "Changes in % are percentage points."


def _explain_negative_fractions(view: RecommendationView, shown: list[int]) -> Iterator[str]:
    if view.status is Status.GAIN and (view.option.gain_fractions[shown] < -0.0005).any():
        yield (
            "A move with a negative share gains nothing itself, but may keep a limit, a total or "
            "a recorded relation between set-points."
        )


def _format_remark(view: RecommendationView, index: int) -> str:
    if not view.is_actionable:  # A CSV file has no note to say so.
        return "Not advised"
    numbers = [str(n) for n, moves in enumerate(view.stage_moves, 1) if index in moves]
    stages = f"stage{'s' * (len(numbers) > 1)} {format_list(numbers)}"
    remarks = {stages: len(view.stages) > 1 and numbers, "at limit": view.is_at_bound[index]}
    return ", ".join(remark for remark, applies in remarks.items() if applies).capitalize()


def _explain_unmoved(view: RecommendationView, index: int) -> str:
    name = view.effects.setpoints[index]
    if view.tags[name].locked:
        return "Locked"
    if any(name in effect.setpoints for effect in view.unidentifiable):
        return "Effect unknown"
    return "No room" if view.result.low[index] == view.result.high[index] else ""


def build_moves_table(
    view: RecommendationView, title: str, row_count: int, note: str = ""
) -> Table:
    """Tabulate the first `row_count` moves, with only the columns that an operator needs."""
    full, columns = build_parameter_table(view), (0, 1, 2, 3, 4, 7)
    header = [full.header[index] for index in columns]
    rows = [[row[index] for index in columns] for row in full.rows[:row_count]]
    notes = [note, *_explain_negative_fractions(view, view.moved_setpoints[:row_count])]
    return Table(title, header, rows, " ".join(notes).strip())


def build_outcome_table(view: RecommendationView) -> Table:
    """Tabulate the outputs' levels and changes: targets, then limited responses, then the rest."""
    option, tags, outputs = view.option, view.tags, view.effects.outputs
    claimed = [] if option.claimed_change is None else [option.claimed_change]
    rows: list[list[Cell]] = []
    for index in dict.fromkeys([*view.monitored_outputs.values(), *range(len(outputs))]):
        tag, present = tags[outputs[index]], view.result.present_levels[index]
        changes = [option.change, option.low, option.high, *claimed]
        rows.append(
            [
                outputs[index],
                tag.unit,
                describe_goal(tag),
                view.format_output(index, view.measured_outputs[index]),
                view.format_output(index, present),
                view.format_output(index, present + option.change[index]),
                *(view.format_output(index, change[index], signed=True) for change in changes),
            ]
        )
    levels = ["Measured", "Predicted present", "Expected"]
    header = ["Output", "Unit", "Aim", *levels, "Change", "90 % from", "90 % to"]
    note = "Go by the change and its 90 % interval, which is more certain than either level."
    if any(get_change_unit(tags[name].unit) != tags[name].unit for name in outputs):
        note += " Changes in % are percentage points."
    return Table("Expected outcome", header + ["Model's claim"] * len(claimed), rows, note)


def describe_goal(tag: Tag) -> str:
    """Describe the goal, weight and limits of `tag`; "" if it has none."""
    goal = f"{tag.goal} (assumed)" if is_goal_assumed(tag) else tag.goal
    parts = [f"{goal}, weight {tag.weight:.3g}"] if tag.role == "target" else []
    limits = (("at least", tag.min), ("at most", tag.max))
    parts += [f"{relation} {limit:,.10g}" for relation, limit in limits if limit is not None]
    return "; ".join(parts).capitalize()


def build_options_table(snapshot: Snapshot) -> Table:
    """Tabulate the recommendation, then the rest of PSO's sweep or MMTLBO's front."""
    view, is_sweep = RecommendationView(snapshot), snapshot.recipe.optimise.method == "pso"
    shown = view.monitored_outputs.values()
    rows: list[list[Cell]] = [
        [
            option_index + 1,
            option.status.value,
            *[format_weights(option.weights[view.target_indices])] * is_sweep,
            *(view.format_output(index, option.change[index], signed=True) for index in shown),
            int((option.setpoints != view.present_setpoints).sum()),
        ]
        for option_index, option in enumerate(view.result.options)
    ]
    changes = [format_change_label(name, view.tags) for name in view.monitored_outputs]
    header = ["Option", "Verdict", *["Weights"] * is_sweep, *changes, "Moves"]
    return Table("Options", header, rows, "Expected changes. Option 1 is the recommendation.")


def build_side_by_side_table(snapshot: Snapshot, option_indices: Sequence[int] = ()) -> Table:
    """Tabulate the set-points of the options at `option_indices`, or of all, a column each."""
    view = RecommendationView(snapshot)
    indices = option_indices or range(len(view.result.options))
    options = [view.result.options[index] for index in indices]
    rows: list[list[Cell]] = [["Verdict", "", None, *(option.status.value for option in options)]]
    if snapshot.recipe.optimise.method == "pso" and len(view.target_indices) > 1:
        weights = (format_weights(option.weights[view.target_indices]) for option in options)
        rows.append([f"Weights, {' : '.join(view.tags.targets)}", "", None, *weights])
    for name, index in view.monitored_outputs.items():
        changes = (view.format_output(index, each.change[index], signed=True) for each in options)
        rows.append([f"{name} change", get_change_unit(view.tags[name].unit), None, *changes])
    for index, name in enumerate(view.effects.setpoints):
        values = [view.present_setpoints[index], *(option.setpoints[index] for option in options)]
        rows.append([name, view.tags[name].unit, *(view.format_setpoint(index, x) for x in values)])
    header = ["Tag", "Unit", "Present", *(f"Option {index + 1}" for index in indices)]
    return Table("Options side by side", header, rows, describe_operating_point(snapshot, 1))


def format_weights(weights: Array) -> str:
    """Format `weights` as a ratio, such as "0.7 : 0.3"."""
    return " : ".join(f"{round(weight, 2):g}" for weight in weights)
