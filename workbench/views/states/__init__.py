"""The report section on process states."""

from collections.abc import Iterator

from workbench.core.errors import format_suggestion
from workbench.project.snapshot import Snapshot
from workbench.project.steps.states import STATES
from workbench.states.feature_weights import compute_correlations
from workbench.views.blocks import Block, ChartGrid, Heading, Table, Text
from workbench.views.states import best_operation, charts, planes, tables
from workbench.views.states.view_model import MapView, StatesView

#: With the states, hits and U-matrix planes, these fill two rows.
MAX_PLANES = 11


def build_blocks(snapshot: Snapshot) -> Iterator[Block]:
    """Yield the section's blocks, or nothing if `snapshot` has no states."""
    if not snapshot.has_result(STATES):
        return
    view = StatesView(snapshot)
    yield Heading("Process states")
    yield Text(tables.format_headline(view))
    yield tables.build_states_table(view)
    yield tables.build_distinguishing_tags_table(view)
    yield tables.build_means_table(view)
    yield charts.build_timeline_chart(view)
    yield ChartGrid(charts.build_state_count_charts(view))
    if pca := view.states.pca:
        loadings = pca.components.loadings[: pca.component_count].T.tolist()
        header = ["Tag", *(f"Component {index + 1}" for index in range(pca.component_count))]
        rows = [[tag, *row] for tag, row in zip(pca.codebook.tags, loadings, strict=True)]
        yield Table("Loadings", header, rows, workbook_only=True)
    for map_view in view.map_views:
        yield Heading(f"Map: {map_view.title[0].lower()}{map_view.title[1:]}", level=2)
        shown_tags = _select_plane_tags(view, map_view)
        yield Text(
            f"{tables.describe_map_quality(map_view)}. A neuron is a group of similar rows, "
            "and has the same position on every plane. "
            f"{len(shown_tags)} of {map_view.map.planes.shape[1]} tags are shown."
            + (" White lines separate the states." if map_view.state is None else "")
            + (_describe_period(view) if view.settings.period else "")
        )
        yield planes.build_drawing(planes.build_plane_figure(view, map_view, shown_tags))
        yield tables.build_neurons_table(view, map_view)
    yield from _build_scatter_blocks(view)
    if view.details.best_operations:
        yield best_operation.build_summary_table(view, include_setpoints=True)
        yield best_operation.build_all_differences_table(view)


def _describe_period(view: StatesView) -> str:
    start, end = view.settings.period or ("", "")
    return f" The pink path runs from {start} to {end}, and ends at the dot."


def _select_plane_tags(view: StatesView, map_view: MapView) -> list[str]:
    """Return the load, the outputs, the plotted tags, then the first output's correlates."""
    values = map_view.map.planes
    primary_tags = [view.states.load_tag, *view.tags.outputs[:4]]
    plotted = [tag for plot in view.scatter_plots for _, tag in plot.iter_tag_references()]
    correlated_tags = (
        compute_correlations(values)[primary_tags[:2][-1]].abs().sort_values(ascending=False).index
    )
    ranked_tags = [
        tag for tag in dict.fromkeys([*primary_tags, *plotted, *correlated_tags]) if tag in values
    ]
    return [
        tag for tag in values if tag in ranked_tags[: MAX_PLANES + (map_view.state is not None)]
    ]


def _build_scatter_blocks(view: StatesView) -> Iterator[Block]:
    used, scatter_charts = view.tags.used, []
    for plot in view.scatter_plots:
        if unknown := [tag for _, tag in plot.iter_tag_references() if tag not in used]:
            hint = format_suggestion(unknown[0], used) or " Give it a role."
            yield Text(f'A scatter plot is left out: "{unknown[0]}" is not in use.{hint}', True)
        else:
            scatter_charts += [
                charts.build_scatter_chart(view, map_view, plot) for map_view in view.map_views
            ]
    if scatter_charts:
        yield Heading("Neuron scatter plots", level=2)
        yield ChartGrid(scatter_charts)
