"""Text and tables of the process states."""

import numpy as np

from workbench.core.records import Array
from workbench.core.text import (
    FixedPrecision,
    count_decimals,
    format_count,
    format_list,
    format_number,
)
from workbench.states.profiles import find_distinguishing_tags
from workbench.views.blocks import Cell, Table
from workbench.views.states.view_model import MapView, StatesView

MAX_OUTPUTS = 4


def format_headline(view: StatesView) -> str:
    """Summarise the number of states, the commonest one, and the first target's range."""
    states = view.states
    if len(view.names) == 1:
        return "The data shows one state only."
    largest, fractions = states.row_counts.argmax(), states.row_fractions
    text = (
        f'The plant runs in {len(view.names)} states, most often "{view.names[largest]}" '
        f"({100 * fractions[largest]:.0f} % of the time)."
    )
    for tag in view.tags.targets[:1]:
        if (means := states.means[tag].dropna()).nunique() > 1:
            low, high = means.idxmin(), means.idxmax()
            text += (
                f' {tag} ranges from {format_number(means[low])} in "{view.names[low]}" to '
                f'{format_number(means[high], view.tags[tag].unit)} in "{view.names[high]}".'
            )
    return text


def build_states_table(view: StatesView) -> Table:
    """Return each state's name, duration and mean outputs."""
    states = view.states
    shown_tags = list(dict.fromkeys([states.load_tag, *view.tags.outputs[:MAX_OUTPUTS]]))
    columns = [
        view.state_numbers,
        view.names,
        [view.convert_to_duration(count) for count in states.row_counts],
        [FixedPrecision(100 * fraction, 1) for fraction in states.row_fractions],
        *(_fix_common_decimals(states.means[tag].to_numpy()) for tag in shown_tags),
    ]
    header = ["State", "Name", view.time_unit.capitalize(), "Share (%)"]
    note = ""
    if unassigned_count := int(np.sum(states.row_states < 0)):
        note = (
            f"No state for {format_count(unassigned_count, 'row')}: unit off, or too few readings. "
        )
    # A user's name stays with its number when the states change, so show the suggested one too.
    renamed = zip(view.state_numbers, states.names, view.names, strict=True)
    if suggested := [f'"{old}" for {state}' for state, old, new in renamed if old != new]:
        note += f"The suggested names were {format_list(suggested, max_count=12)}."
    rows = list(zip(*columns, strict=True))
    return Table(
        "States and their means", [*header, *map(view.tags.format_label, shown_tags)], rows, note
    )


def build_distinguishing_tags_table(view: StatesView) -> Table:
    """Return, for each state, the tags whose means deviate most from the plant's."""
    states = view.states
    rows = []
    for state, z_scores in enumerate(find_distinguishing_tags(states), 1):
        phrases = [
            f"{'high' if z_score > 0 else 'low'} {tag} "
            f"({format_number(states.means[tag][state - 1], view.tags[tag].unit, digits=3)})"
            for tag, z_score in z_scores.items()
        ]
        rows.append([view.format_title(state), ", ".join(phrases) or "all near the plant's mean"])
    return Table("Distinguishing tags", ["State", f"Besides {states.load_tag}"], rows)


def build_means_table(view: StatesView) -> Table:
    """Return every tag's mean in each state."""
    means = view.states.means
    rows: list[list[Cell]] = [
        [tag, view.tags[tag].unit, *_fix_common_decimals(column)]
        for tag, column in zip(means, means.to_numpy().T, strict=True)
    ]
    header = ["Tag", "Unit", *map(view.format_title, view.state_numbers)]
    return Table("Means by state", header, rows, workbook_only=True)


def build_neurons_table(view: StatesView, map_view: MapView) -> Table:
    """Return the state, hit count and tag values of each neuron of `map_view`."""
    state_map = map_view.map
    row, column = np.divmod(np.arange(len(state_map.hits)), state_map.shape[1])
    states = (
        view.states.neuron_states if map_view.state is None else np.full(len(row), map_view.state)
    )
    cells = np.column_stack([row + 1, column + 1, states, state_map.hits, state_map.planes])
    header = [
        "Map row",
        "Map column",
        "State",
        "Hits",
        *map(view.tags.format_label, state_map.planes),
    ]
    title = "Neurons" if map_view.state is None else f"Neurons inside state {map_view.state}"
    return Table(title, header, cells.tolist(), workbook_only=True)


def describe_map_quality(map_view: MapView) -> str:
    """Give the size, quantisation error and topographic error of `map_view`."""
    state_map = map_view.map
    return (
        f"{state_map.shape[0]} × {state_map.shape[1]} neurons, "
        f"{format_count(state_map.hits.sum(), 'row')}, "
        f"quantisation error {state_map.quantisation_error:.2f} σ, "
        f"topographic error {100 * state_map.topographic_error:.0f} %"
    )


def _fix_common_decimals(values: Array) -> list[FixedPrecision]:
    """Return `values` with a common number of decimals."""
    decimals = count_decimals(np.fmax.reduce(np.abs(values)))
    return [FixedPrecision(value, decimals) for value in values]
