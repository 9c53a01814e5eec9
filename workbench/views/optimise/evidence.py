"""Tables and messages of the evidence for a recommendation."""

from collections.abc import Iterator, Mapping

from workbench.core.text import format_count, format_list, format_number
from workbench.data.timeline import format_timestamp, has_timestamps
from workbench.optimise.verdict import describe_near_output
from workbench.project.steps.clean import CLEAN
from workbench.views.blocks import Cell, Table
from workbench.views.optimise.curve_agreement import describe_curve_agreement
from workbench.views.optimise.recommendation import RecommendationView


def describe_extrapolation_risk(view: RecommendationView) -> str:
    """Return the warning for a recommendation outside the recorded data, or ""."""
    warning = view.option.extrapolation_warning
    if not warning:
        return ""
    if not view.moved_setpoints:
        return f"This operating point is unlike anything recorded. {warning}"
    names = list(view.monitored_outputs)
    return (
        f"Go slowly: the plant has not been run like this. {warning} Make a third of every "
        f"move, wait for steady readings, and go on only if {format_list(names)} "
        f"{'responds' if len(names) == 1 else 'respond'} as expected."
    )


def build_validation_table(view: RecommendationView) -> Table:
    """Build a row for each check that supports or weakens the recommendation."""
    rows = [["Evidence", line] for line in _describe_evidence(view)]
    if view.moved_setpoints and not view.option.extrapolation_warning:
        text = "Each value is at or near one that has been run at similar conditions."
        if len(view.moved_setpoints) > 1:
            text += " Their combination may be new: its effect is inferred from the separate moves."
        rows.append(["Precedent", text])
    if readings := _describe_readings(view):
        rows.append(["Measured", readings])
    rows += [["Near a limit", line] for line in _describe_limit_risks(view)]
    if agreement := describe_curve_agreement(view.snapshot):
        rows.append(["Curves", agreement])
    sources = "The tests so far" if view.effects.test_count else "The history"
    if names := dict.fromkeys(name for effect in view.unidentifiable for name in effect.setpoints):
        rows.append(["Untested", f"{sources} cannot isolate the effect of {format_list(names)}."])
    if view.moved_setpoints:
        text = "The figures hold near this operating point, with all the moves made together. " + (
            "They come from short tests: a trial shows whether they last."
            if view.effects.test_count
            else "They come from history, not from a test: confirm them with a trial on the plant."
        )
        rows.append(["Scope", text])
    return Table("How far to trust it", ["Check", "Finding"], rows)


def _describe_evidence(view: RecommendationView) -> Iterator[str]:
    probabilities = [
        f"{name} {'over 99' if probability > 0.99 else f'{100 * probability:.0f}'} %"
        for name, probability in view.effect_probabilities.items()
    ]
    source = "operators' steps" if view.effects.is_time_series else "rows, each taken as one test"
    if test_count := view.effects.test_count:
        has_history = view.snapshot.recipe.has_history
        source = "history and " * has_history + format_count(test_count, "plant test")
    yield (
        f"From the {source}, the probability that the set-points act at all is: "
        f"{format_list(probabilities, 8)}. An effect that is not shown is still allowed for."
    )


def _describe_readings(view: RecommendationView) -> str:
    readings = [
        f"{reading.output} {format_number(reading.value, view.tags[reading.output].unit)} "
        f"({reading.row_label or 'typed'})"
        for reading in view.result.readings
    ]
    return f"The limits are kept from the readings: {format_list(readings)}." * bool(readings)


def _describe_limit_risks(view: RecommendationView) -> Iterator[str]:
    for name in view.result.near_outputs:
        yield f"{describe_near_output(name)}."
    for index in view.endangered_outputs:
        name = view.effects.outputs[index]
        yield f"The 90 % interval of {name} reaches past its limit: watch it closely."


def build_similar_rows_table(view: RecommendationView) -> Table:
    """Tabulate the recommendation above the recorded rows that are most similar to it."""
    effects, option, values = view.effects, view.option, view.snapshot[CLEAN].values
    # As many columns as fit a page.
    outputs = dict(list(view.monitored_outputs.items())[:4])
    conditions = effects.conditions[: 2 if len(outputs) < 3 else 1]
    setpoints = {effects.setpoints[index]: index for index in view.ranked_setpoints[:3]}

    def format_row(label: str, row: Mapping[str, float]) -> list[Cell]:
        return [
            label,
            *(view.format_output(index, row[name]) for name, index in outputs.items()),
            *(row[name] for name in conditions),
            *(view.format_setpoint(index, row[name]) for name, index in setpoints.items()),
        ]

    predicted = view.point.values | dict(zip(effects.setpoints, option.setpoints, strict=True))
    predicted |= zip(effects.outputs, view.result.present_levels + option.change, strict=True)
    rows = [format_row("Predicted", predicted)] + [
        format_row(format_timestamp(values.index, row_index), values.iloc[row_index])
        for row_index in view.result.similar_rows
    ]
    note = (
        "The first line is the recommendation; the rest are measured, nearest first. They include "
        "drift, so they are context and not proof."
    )
    if other_count := len(effects.setpoints) - len(setpoints):
        note += f" They also differ in the other {format_count(other_count, 'set-point')}."
    heading, noun = ("Time", "hours") if has_timestamps(values.index) else ("Row", "rows")
    header = [heading, *map(view.tags.format_label, [*outputs, *conditions, *setpoints])]
    return Table(f"Most similar recorded {noun}", header, rows, note)


def build_untested_table(view: RecommendationView) -> Table:
    """Tabulate the unidentifiable set-points, each with its reason and a suggested test."""
    rows = [
        [format_list(effect.setpoints, 12), effect.reason, effect.suggested_test]
        for effect in view.unidentifiable
    ]
    return Table("Untested set-points", ["Set-point", "Reason", "Suggested test"], rows)
