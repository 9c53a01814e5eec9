"""The Curves panel."""

from functools import partial

from PySide6.QtWidgets import QHeaderView, QWidget

from workbench.curves.grouping import has_switching_input
from workbench.curves.result import CurveSet
from workbench.gui.panels.base import Panel
from workbench.gui.panels.issue_dialog import show_issue_dialog
from workbench.gui.plots import ChartView
from workbench.gui.tables import TableView, save_table
from workbench.gui.widgets.adaptive_splitter import AdaptiveSplitter
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.layouts import LazyTabs, make_column, make_row
from workbench.gui.widgets.selectors import ComboBox
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.curves import CURVES
from workbench.views.curves import charts, messages, tables
from workbench.views.optimise.curve_agreement import describe_curve_agreement


def _may_have_mills(snapshot: Snapshot) -> bool:
    """Return True if an input of `snapshot` is sometimes shut off while the unit runs."""
    values = snapshot[CLEAN].values if snapshot.has_result(CLEAN) else snapshot.data.values
    return bool(snapshot.recipe.curves.mills) or has_switching_input(values, snapshot.recipe.tags)


class CurvesPanel(Panel):
    title = "Curves"
    main_button_text = "Make the curves"
    placeholder_text = (
        "Press Make the curves. Each set-point gets a smooth curve against load, within "
        "your limits, beside the one that the operators run now. The curves export as a parameter "
        "table for the control system."
    )
    prerequisite_text = (
        "Curves need a target, an adjustable tag, and load as a condition. Give roles under Data."
    )
    step = CURVES
    settings_section = "curves"

    def build_centre(self) -> QWidget:
        session, self._selected_setpoint = self.session, ""
        self.tabs, self.set_choice = LazyTabs(), ComboBox(min_characters=30)
        self.set_choice.picked.connect(self.tabs.redraw_pages)
        self._set_row = make_row("Set", self.set_choice)
        self.tabs.setCornerWidget(self._set_row)
        self.violations_label, self.coverage_label = (
            make_label(style="notice"),
            make_label(style="hint"),
        )

        self.setpoints_table = TableView(session, searchable=True)
        self.setpoints_table.view.horizontalHeader().setSectionResizeMode(
            QHeaderView.ResizeMode.Stretch
        )
        self.setpoints_table.picked.connect(self._on_setpoint_selected)
        self.chart, self.points_table = ChartView(), TableView(session)
        curve = AdaptiveSplitter(("Curve", self.chart, 1), ("Breakpoints", self.points_table, 0))
        self.tabs.add_page(
            "Curves", make_row((self.setpoints_table, 1), (curve, 2)), self._draw_curves
        )

        self.gain_chart, self.annual_table = ChartView(), TableView(session)
        self.annual_table.picked.connect(self._draw_output)
        gain = AdaptiveSplitter(("Table", self.annual_table, 0), ("Chart", self.gain_chart, 1))
        self.tabs.add_page("The year's gain", gain, self._draw_gain)
        self.load_table, self.parameter_table = (
            TableView(session),
            TableView(session, searchable=True),
        )
        self.tabs.add_page("By load", self.load_table, self._draw_loads)
        self.tabs.add_page("Parameter table", self.parameter_table, self._draw_parameters)
        return make_column(self.violations_label, (self.tabs, 1), self.coverage_label)

    def build_sidebar(self) -> list[QWidget]:
        self.export_button = make_button("Export parameter table…", self._export_parameters)
        self.issue_button = make_button(
            "Issue the curves…", lambda: show_issue_dialog(self, self.session)
        )
        return [self.issue_button, self.export_button, *super().build_sidebar()]

    def show_settings(self, snapshot: Snapshot) -> None:
        assert self.form
        self.form.editors["per"].hidden_choices = () if _may_have_mills(snapshot) else ["mills"]
        super().show_settings(snapshot)
        self.form.set_fields_visible(["mills"], snapshot.recipe.curves.per == "mills")
        # Curves made under other limits must not reach the control system.
        self.export_button.setEnabled(snapshot.has_result(CURVES) and bool(snapshot[CURVES].sets))
        self.issue_button.setEnabled(self.export_button.isEnabled())

    def show_result(self, snapshot: Snapshot) -> None:
        sets = snapshot[CURVES].sets
        self.headline.setText(messages.summarise_curves(snapshot))
        self.violations_label.show_lines(messages.describe_violations(snapshot))
        self.coverage_label.show_lines(
            messages.describe_coverage(snapshot), describe_curve_agreement(snapshot)
        )
        self.set_choice.set_options(
            [messages.format_set_name(snapshot, curve_set) for curve_set in sets]
        )
        self._set_row.setVisible(snapshot.recipe.curves.per != "plant")
        self.tabs.setVisible(bool(sets))
        if sets:
            self.tabs.redraw_pages()

    def _get_selection(self) -> tuple[Snapshot, CurveSet]:
        assert self.shown_snapshot
        return self.shown_snapshot, self.shown_snapshot[CURVES].sets[self.set_choice.currentIndex()]

    def _draw_curves(self) -> None:
        table = tables.build_setpoints_table(*self._get_selection())
        names = [cells[0] for cells in table.rows]
        index = names.index(self._selected_setpoint) if self._selected_setpoint in names else 0
        self.setpoints_table.show_table(table)
        self.setpoints_table.view.horizontalHeader().setSectionResizeMode(
            1, QHeaderView.ResizeMode.Fixed
        )
        self.setpoints_table.view.resizeColumnToContents(1)
        self.setpoints_table.select_row(index)
        self._on_setpoint_selected(index)

    def _on_setpoint_selected(self, row_index: int) -> None:
        snapshot, curve_set = self._get_selection()
        index = charts.rank_setpoints(curve_set)[row_index]
        self._selected_setpoint = snapshot[CURVES].setpoints[index]
        self.chart.show_chart(charts.build_curve_chart(snapshot, curve_set, index))
        self.points_table.show_table(tables.build_points_table(snapshot, curve_set, index))
        self.points_table.fit_height(7)

    def _draw_gain(self) -> None:
        self.annual_table.show_table(tables.build_annual_table(self._get_selection()[0]))
        self.annual_table.fit_height(6)
        self._draw_output([*self.annual_table.get_selected_rows(), 0][0])

    def _draw_output(self, index: int) -> None:
        snapshot, curve_set = self._get_selection()
        self.gain_chart.show_chart(
            charts.build_gain_chart(snapshot, curve_set, snapshot[CURVES].outputs[index])
        )

    def _draw_loads(self) -> None:
        self.load_table.show_table(tables.build_load_table(self._get_selection()[0]))

    def _draw_parameters(self) -> None:
        self.parameter_table.show_table(tables.build_parameter_table(*self._get_selection()))

    def _export_parameters(self) -> None:
        table = partial(tables.build_parameter_table, self.session.snapshot)
        save_table(self, self.session, "Export parameter table", "curves", table)
