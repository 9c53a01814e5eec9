"""The Map tab: component planes above a trend, with a linked selection."""

from datetime import datetime, timedelta

import numpy as np
from PySide6.QtWidgets import QWidget

from workbench.core.records import Array
from workbench.core.text import format_count, format_number
from workbench.data.timeline import has_timestamps
from workbench.gui.panels.states.plane_grid import PlanesFrame
from workbench.gui.plots import ChartGrid
from workbench.gui.services.session import Session
from workbench.gui.widgets.adaptive_splitter import AdaptiveSplitter
from workbench.gui.widgets.controls import make_button, make_filter_box, make_label
from workbench.gui.widgets.layouts import make_column, make_row, set_column_layout
from workbench.gui.widgets.selectors import ComboBox
from workbench.views.states import charts, planes, tables
from workbench.views.states.view_model import MapView, StatesView

PLANE_WIDTHS = {"Small": 92, "Medium": 150, "Large": 260}
ROLES = {
    "All tags": (),
    "Outputs": ("target", "response"),
    "Conditions": ("condition",),
    "Set-points": ("adjustable",),
}
HINT = "Click or draw round neurons to mark their rows. Shift-drag on the trend to trace a period."


class MapPage(QWidget):
    """Selecting neurons marks their rows on the trend, and selecting a period marks its neurons."""

    def __init__(self, session: Session, map_selector: ComboBox) -> None:
        super().__init__()
        self._session = session
        self.view: StatesView
        self.map_view: MapView | None = None
        self.frame, self.trend = PlanesFrame(), ChartGrid()
        self.grid = self.frame.grid
        self.search = make_filter_box("Filter, such as NOx; air")
        self.roles = ComboBox(list(ROLES), on_pick=self._draw_planes)
        self.sizes = ComboBox(list(PLANE_WIDTHS), min_characters=6, on_pick=self._draw_planes)
        self.tag = ComboBox(on_pick=lambda: self._draw_trend(keep_view=False))
        self.selection_label = make_label(style="hint")
        self.clear_button = make_button("Clear", self._clear_selection)
        self.search.textChanged.connect(lambda: self._draw_planes())
        self.grid.picked.connect(self._draw_trend)
        self.grid.hovered.connect(self._update_readout)
        self.trend.dragged.connect(self._trace_period)
        trend_controls = make_row("Trend", self.tag, (self.selection_label, 1), self.clear_button)
        plane_controls = make_row(map_selector, self.roles, (self.search, 1), self.sizes)
        trend = make_column(trend_controls, (self.trend, 1))
        set_column_layout(
            self,
            plane_controls,
            (AdaptiveSplitter(("Maps", self.frame, 9), ("Trend", trend, 4)), 1),
        )

    def show_map(self, view: StatesView, map_view: MapView, selected: Array | None = None) -> None:
        """Display `map_view`. `selected` masks its neurons; None keeps or derives the selection."""
        is_same_map = self.map_view is not None and self.map_view.map is map_view.map
        is_same_data = self.map_view is not None and self.view.values is view.values
        if selected is None and not (
            is_same_map and self.view.settings.period == view.settings.period
        ):
            selected = np.isin(
                np.arange(len(map_view.map.hits)), map_view.map.row_neurons[view.get_period_rows()]
            )
        self.view, self.map_view = view, map_view
        if selected is not None:
            self.grid.selected = selected
        self.tag.set_options(
            list(dict.fromkeys([view.states.load_tag, *view.tags.outputs, *view.tags.used]))
        )
        self._draw_planes()
        self._draw_trend(keep_view=is_same_data)

    def _draw_planes(self) -> None:
        assert self.map_view
        roles, tags = ROLES[self.roles.currentText()], self.view.tags
        terms = [term.strip() for term in self.search.text().casefold().split(";") if term.strip()]
        shown_tags = [
            tag
            for tag in self.map_view.map.planes
            if (not roles or tags[tag].role in roles or tag == self.view.states.load_tag)
            and (
                not terms
                or any(term in f"{tag} {tags[tag].description}".casefold() for term in terms)
            )
        ]
        figure = planes.build_plane_figure(self.view, self.map_view, shown_tags)
        self.grid.show_figure(figure, self.grid.selected, PLANE_WIDTHS[self.sizes.currentText()])
        self._update_readout(-1, -1)

    def _draw_trend(self, keep_view: bool = True) -> None:
        assert self.map_view
        view, selected = self.view, self.grid.selected
        chart = charts.build_trend_chart(view, self.map_view, self.tag.currentText(), selected)
        self.trend.show_charts([chart], keep_view)
        duration = view.convert_to_duration(self.map_view.map.hits[selected].sum())
        summary = (
            f"Marked: {format_count(selected.sum(), 'neuron')}, {duration:,} {view.time_unit}."
        )
        self.selection_label.setText(summary if selected.any() else HINT)
        self.clear_button.setEnabled(bool(selected.any() or view.settings.period))

    def _update_readout(self, plane_index: int, neuron: int) -> None:
        if not self.map_view or not self.grid.tiles:
            return
        state_map, text = self.map_view.map, tables.describe_map_quality(self.map_view)
        if neuron >= 0:
            plane = self.grid.tiles.figure.planes[plane_index]
            map_row, map_column = divmod(neuron, state_map.shape[1])
            value = plane.values[neuron]
            reading = plane.format_value(value) if plane.names else format_number(value, plane.unit)
            text = (
                f"{plane.title}: {reading}   Neuron {map_row + 1}, {map_column + 1}: "
                f"{format_count(state_map.hits[neuron], 'row')}"
                f"   {self.view.tags[plane.title].description}"
            )
        self.frame.readout.setText(text)

    def _trace_period(self, _: int, *bounds: float) -> None:
        is_time_series = has_timestamps(self.view.values.index)
        period = [
            datetime(1970, 1, 1) + timedelta(seconds=round(bound))
            if is_time_series
            else round(bound)
            for bound in bounds
        ]
        self._session.edit_section("states", period=period)

    def _clear_selection(self) -> None:
        assert self.map_view
        self.show_map(self.view, self.map_view, np.zeros_like(self.grid.selected))
        self._session.edit_section("states", period=None)
