"""The Clean panel's tabs, apart from the trend."""

from dataclasses import replace
from typing import ClassVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from workbench.core.text import parse_number
from workbench.gui.plots import ChartView
from workbench.gui.services.session import Session
from workbench.gui.tables import TableView
from workbench.gui.widgets.adaptive_splitter import AdaptiveSplitter
from workbench.gui.widgets.controls import make_label
from workbench.gui.widgets.layouts import (
    LayoutItem,
    get_max_category_count,
    make_row,
    set_column_layout,
)
from workbench.gui.widgets.selectors import ComboBox
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.views.clean import distributions, lags, losses


class CleanPage(QWidget):
    title: ClassVar[str]
    #: Emitted with the tag that the user selected in a table.
    tag_selected = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.is_built = False

    def show_snapshot(self, snapshot: Snapshot, name: str) -> None:
        """Draw the page for tag `name`, building its widgets on first use."""
        if not self.is_built:  # Building every page at once would block the GUI thread.
            set_column_layout(self, *self.build_widgets())
            self.is_built = True
        self.draw_snapshot(snapshot, name)

    def build_widgets(self) -> list[LayoutItem]:
        """Return the page's widgets, from top to bottom."""
        raise NotImplementedError

    def draw_snapshot(self, snapshot: Snapshot, name: str) -> None:
        """Update the widgets from `snapshot`, for tag `name`."""
        raise NotImplementedError

    def connect_selection(self, table: TableView) -> None:
        """Emit `tag_selected` when a row of `table` is selected."""
        table.picked.connect(
            lambda row_index: self.tag_selected.emit(*table.get_row_names([row_index]))
        )


class RulePage(CleanPage):
    title = "Rows lost"

    def build_widgets(self) -> list[LayoutItem]:
        self.rule_table = TableView(self.session)
        self.tag_table = TableView(
            self.session, (losses.VALID_MIN_COLUMN, losses.VALID_MAX_COLUMN), searchable=True
        )
        self.tag_table.edited.connect(self._set_valid_range)
        self.connect_selection(self.tag_table)
        return [AdaptiveSplitter(("By rule", self.rule_table, 2), ("By tag", self.tag_table, 3))]

    def draw_snapshot(self, snapshot: Snapshot, name: str) -> None:
        self.rule_table.show_table(losses.build_rule_table(snapshot))
        self.show_edited_settings(snapshot)

    def show_edited_settings(self, snapshot: Snapshot) -> None:
        table = losses.build_tag_loss_table(snapshot, self.session.recipe.tags)
        self.tag_table.show_table(replace(table, note="Double-click a cell to type a valid range."))

    def _set_valid_range(self, rows: list[int], column_index: int, text: str) -> None:
        key = "valid_min" if column_index == losses.VALID_MIN_COLUMN else "valid_max"
        with self.session.report_input_errors():
            limit = {key: parse_number(text) if text.strip() else None}
            self.session.edit_study(
                tags=self.session.recipe.tags.changed(*self.tag_table.get_row_names(rows), **limit)
            )


class LagPage(CleanPage):
    title = "Lags"

    def build_widgets(self) -> list[LayoutItem]:
        self.table, self.chart = TableView(self.session, (lags.MANUAL_LAG_COLUMN,)), ChartView()
        self.table.edited.connect(self._set_lag)
        self.connect_selection(self.table)
        return [AdaptiveSplitter(("Table", self.table, 2), ("Chart", self.chart, 3))]

    def draw_snapshot(self, snapshot: Snapshot, name: str) -> None:
        tag_lags = snapshot[CLEAN].lags
        self.show_edited_settings(snapshot)
        self.chart.setVisible(bool(tag_lags))
        if tag_lags:
            self.chart.show_chart(
                lags.build_lag_chart(snapshot, name if name in tag_lags else next(iter(tag_lags)))
            )

    def show_edited_settings(self, snapshot: Snapshot) -> None:
        table = lags.build_lag_table(snapshot, self.session.recipe.clean.lags)
        hint = " To override a lag, double-click its Manual lag cell."
        self.table.show_table(replace(table, note=table.note + hint))

    def _set_lag(self, rows: list[int], _: int, text: str) -> None:
        settings, names = self.session.recipe.clean, self.table.get_row_names(rows)
        with self.session.report_input_errors():
            kept = {name: lag for name, lag in settings.lags.items() if name not in names}
            entered = dict.fromkeys(names, parse_number(text)) if text.strip() else {}
            self.session.edit_study(clean=settings.changed(lags=kept | entered))
            self.session.run_steps(CLEAN)


class DistributionPage(CleanPage):
    title = "Distribution"

    def build_widgets(self) -> list[LayoutItem]:
        self.histogram, self.box_plots, self.period_box_plots = (
            ChartView(),
            ChartView(),
            ChartView(),
        )
        all_rows = make_row((self.histogram, 2), (self.box_plots, 1))
        return [
            AdaptiveSplitter(("All rows", all_rows, 1), ("Over time", self.period_box_plots, 1))
        ]

    def draw_snapshot(self, snapshot: Snapshot, name: str) -> None:
        self.histogram.show_chart(distributions.build_histogram(snapshot, name))
        self.box_plots.show_chart(distributions.build_box_plots(snapshot, name))
        self.period_box_plots.show_chart(distributions.build_period_box_plots(snapshot, name))


class CorrelationPage(CleanPage):
    title = "Correlation"
    #: Emitted with the X and Y tags of the clicked cell.
    pair_clicked = Signal(str, str)

    def build_widgets(self) -> list[LayoutItem]:
        self.heat_map = ChartView()
        self.heat_map.clicked.connect(self._on_map_clicked)
        self._names: list[str] = []
        return [(self.heat_map, 1), make_label("Click a cell to see its scatter plot.", "hint")]

    def draw_snapshot(self, snapshot: Snapshot, name: str) -> None:
        table = distributions.compute_correlations(snapshot, name, get_max_category_count(self))
        self._names = list(table)
        self.heat_map.show_chart(distributions.build_correlation_map(table))

    def _on_map_clicked(self, x: float, y: float) -> None:
        if all(0 <= round(position) < len(self._names) for position in (x, y)):
            self.pair_clicked.emit(self._names[round(x)], self._names[-1 - round(y)])


class ScatterPage(CleanPage):
    title = "Scatter"

    def build_widgets(self) -> list[LayoutItem]:
        self.x_choice, self.colour_choice, self.plot = (
            ComboBox(min_characters=22),
            ComboBox(min_characters=22),
            ChartView(),
        )
        for choice in (self.x_choice, self.colour_choice):
            choice.picked.connect(lambda: self.draw_snapshot(*self._draw_arguments))
        return [
            make_row("X axis", self.x_choice, "Coloured by", self.colour_choice, None),
            (self.plot, 1),
        ]

    def draw_snapshot(self, snapshot: Snapshot, name: str) -> None:
        self._draw_arguments = snapshot, name
        names = snapshot.recipe.tags.inputs + snapshot.recipe.tags.outputs
        self.x_choice.set_options(names)
        self.colour_choice.set_options(["Nothing", *names])
        colour_tag = self.colour_choice.currentText() if self.colour_choice.currentIndex() else None
        self.plot.show_chart(
            distributions.build_scatter_chart(
                snapshot, self.x_choice.currentText(), name, colour_tag
            )
        )
