"""Charts of the process states."""

import numpy as np

from workbench.core.records import Array
from workbench.data.timeline import find_line_breaks
from workbench.states.clustering import MAX_SEPARATED_OVERLAP
from workbench.states.result import PcaClustering
from workbench.states.settings import Scatter
from workbench.stats.sampling import subsample_evenly
from workbench.views import charts
from workbench.views.charts import (
    DIVERGING_COLOURS,
    GREY,
    Axis,
    Bars,
    Chart,
    Heatmap,
    Line,
    Mark,
    Points,
    ReferenceLine,
    Spans,
    build_index_axis,
)
from workbench.views.states.view_model import MapView, StatesView

MAX_TREND_ROWS = 30_000
MAX_COMPONENTS, MAX_LOADINGS = 15, 14


def build_timeline_chart(view: StatesView) -> Chart:
    """Return the load against time, coloured by state."""
    load_tag = view.states.load_tag
    axis, x, y, step = _subsample_tag(view, load_tag)
    states, lines = view.states.row_states[::step], []
    # Insert midpoints, at which one state's line meets the next.
    gaps = find_line_breaks(x)
    x, y = ((values.repeat(2)[:-1] + values.repeat(2)[1:]) / 2 for values in (x, y))
    y[2 * gaps - 1] = np.nan
    for state in view.state_numbers:
        doubled_mask = (states == state).repeat(2)
        inside = doubled_mask[:-1] | doubled_mask[1:]
        state_values = np.where(inside, y, np.nan)
        lines.append(
            Line(
                x,
                state_values,
                width=1,
                label=view.format_title(state),
                colour=view.get_colour(state),
            )
        )
    return Chart("Timeline", axis, Axis(view.tags.format_label(load_tag)), lines)


def build_trend_chart(view: StatesView, map_view: MapView, tag: str, selected: Array) -> Chart:
    """Return `tag` against time, marking the `selected` neurons' rows and the traced period."""
    axis, x, y, _ = _subsample_tag(view, tag)
    rows = np.flatnonzero(np.append(selected, False)[map_view.map.row_neurons])
    marked = view.values[tag].iloc[subsample_evenly(rows, 2000)]
    marks: list[Mark] = [
        charts.build_trend_line(x, y, colour=GREY, width=1),
        Points(build_index_axis(marked.index)[1], marked.to_numpy(float), size=4, colour=1),
    ]
    if len(period := view.values.index[view.get_period_rows()]):
        marks.append(Spans([tuple(build_index_axis(period[[0, -1]])[1])], colour=3))
    return Chart(tag, axis, Axis(view.tags[tag].unit), marks)


def _subsample_tag(view: StatesView, tag: str) -> tuple[Axis, Array, Array, int]:
    step = len(view.values) // MAX_TREND_ROWS + 1
    column = view.values[tag].iloc[::step]
    axis, x = build_index_axis(column.index)
    return axis, x, column.to_numpy(float), step


def build_scatter_chart(
    view: StatesView, map_view: MapView, plot: Scatter, selected: Array | None = None
) -> Chart:
    """Return `plot` with a point for each neuron that has hits, highlighting those `selected`."""
    planes, label = map_view.map.planes, view.tags.format_label
    x, y = (
        np.where(map_view.map.hits > 0, planes[tag], np.nan) for tag in (plot.against, plot.tag)
    )
    colour_values = (
        np.where(map_view.map.hits > 0, planes[plot.colour], np.nan) if plot.colour else None
    )
    marks = [Points(x, y, size=7, colour_values=colour_values)]
    if selected is not None:
        marks.insert(0, Points(np.where(selected, x, np.nan), y, size=14, colour=3))
    colour_axis = Axis(label(plot.colour)) if plot.colour else None
    return Chart(
        map_view.title, Axis(label(plot.against)), Axis(label(plot.tag)), marks, colour_axis
    )


def build_state_count_charts(view: StatesView) -> list[Chart]:
    """Return the charts of the criteria that suggest the number of states."""
    clustering, pca = view.states.clustering, view.states.pca
    counts = np.arange(len(clustering.inertia)) + 1.0
    axis = Axis("Number of states", ["", *(f"{count:.0f}" for count in counts)])
    suggestion = ReferenceLine(
        clustering.suggested_count, vertical=True, label="Suggested", colour=1
    )
    if pca:
        inertia_percent = 100 * clustering.inertia / (clustering.inertia[0] or 1)
        marks = [Line(counts, inertia_percent), Points(counts, inertia_percent), suggestion]
        elbow = Chart("Elbow plot", axis, Axis("Variance within states (%)"), marks)
        return [
            _build_scree_chart(pca),
            _build_loadings_chart(pca),
            elbow,
            _build_scores_chart(view, pca),
        ]
    marks = [
        Line(counts, clustering.davies_bouldin, label="Davies-Bouldin"),
        Points(counts, clustering.davies_bouldin),
        Line(counts, clustering.overlap, label="Worst overlap", colour=2),
        Points(counts, clustering.overlap, colour=2),
        ReferenceLine(MAX_SEPARATED_OVERLAP, label="Well separated", colour=2),
        suggestion,
    ]
    return [Chart("Number of states", axis, Axis("Index (lower is more distinct)"), marks)]


def _build_scree_chart(pca: PcaClustering) -> Chart:
    percentages = 100 * pca.components.variance_ratios
    indices = np.arange(min(len(percentages), max(MAX_COMPONENTS, pca.component_count + 1)))
    kept_label = f"Kept: {percentages[: pca.component_count].sum():.0f}% of the variance"
    marks = [
        Bars(indices + 1, percentages[indices], colour=GREY),
        Bars(
            indices[: pca.component_count] + 1, percentages[: pca.component_count], label=kept_label
        ),
    ]
    names = ["", *map(str, indices + 1)] if len(indices) <= MAX_COMPONENTS else []
    return Chart("Scree plot", Axis("Component", names), Axis("Variance (%)"), marks)


def _build_loadings_chart(pca: PcaClustering) -> Chart:
    """Select tags from each component in turn, so that the first does not fill the chart."""
    loadings = pca.components.loadings[: min(pca.component_count, MAX_COMPONENTS)]
    shown = list(dict.fromkeys(np.argsort(-np.abs(loadings)).T.ravel()))[:MAX_LOADINGS]
    shown.sort(key=lambda tag: np.abs(loadings[:, tag]).argmax(), reverse=True)
    return Chart(
        "Loadings",
        Axis("Component", [str(index + 1) for index in range(len(loadings))]),
        Axis("", [pca.codebook.tags[tag] for tag in shown]),
        [Heatmap(loadings[:, shown].T)],
        Axis("Correlation", limits=(-1, 1)),
        DIVERGING_COLOURS,
    )


def _build_scores_chart(view: StatesView, pca: PcaClustering) -> Chart:
    scores = np.pad(pca.scores, [(0, 0), (0, 1)])  # One tag has no second component.
    marks = [
        Points(
            state_scores[:, 0],
            state_scores[:, 1],
            size=4,
            label=str(state),
            colour=view.get_colour(state),
        )
        for state in view.state_numbers
        for state_scores in [scores[pca.score_states == state]]
    ]
    return Chart("Rows by state", Axis("Component 1"), Axis("Component 2"), marks)
