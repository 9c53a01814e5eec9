"""The Trial panel."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from workbench.core.errors import WorkbenchError
from workbench.gui.panels.base import Panel
from workbench.gui.plots import ChartView
from workbench.gui.tables import TableView
from workbench.gui.widgets.adaptive_splitter import AdaptiveSplitter
from workbench.gui.widgets.controls import make_label
from workbench.gui.widgets.export_guard import mark_always_current
from workbench.gui.widgets.layouts import LazyTabs, make_column, make_row
from workbench.gui.widgets.selectors import ComboBox
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.trial import TRIAL
from workbench.trial.periods import build_periods, find_period_rows
from workbench.views import trial as section
from workbench.views.charts import build_index_axis


class TrialPanel(Panel):
    title = "Trial"
    main_button_text = "Check the trial"
    placeholder_text = (
        "Did new set-points work? Mark when the plant ran on the old ones and on the new, then "
        "press Check the trial."
    )
    step = TRIAL
    settings_section = "trial"
    always_shows_centre = True

    def build_centre(self) -> QWidget:
        self._trend_key: tuple[object, ...] = ()
        self.tag_choice, self.side_choice = (
            ComboBox(min_characters=22),
            ComboBox(["Before", "After"], min_characters=6),
        )
        self.tag_choice.picked.connect(self._on_tag_selected)
        self.trend_chart, self.adjusted_chart = ChartView(), ChartView()
        mark_always_current(self.trend_chart)
        self.trend_chart.dragged.connect(self._add_period)
        self.warnings_label = make_label(style="notice")
        self.changes_table, self.conditions_table = TableView(self.session), TableView(self.session)
        self.setpoints_table = TableView(self.session, searchable=True)
        self.changes_table.picked.connect(self._show_output)
        hint = make_label("Shift and drag on the trend to mark a period as", "hint")
        hint.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.tabs = LazyTabs()
        periods = make_column(
            make_row(self.tag_choice, (hint, 1), self.side_choice), (self.trend_chart, 1)
        )
        self.tabs.add_page("Periods", periods)
        result = AdaptiveSplitter(
            ("Table", self.changes_table, 0), ("Chart", self.adjusted_chart, 1)
        )
        self.tabs.add_page("Result", result, lambda: self._show_output(0))
        self.tabs.add_page("Set-points", self.setpoints_table)
        self.tabs.add_page("Conditions", self.conditions_table)
        return make_column(self.warnings_label, (self.tabs, 1))

    def refresh_from_session(self) -> None:
        """The trend is there before any result is, because the periods are marked on it."""
        super().refresh_from_session()
        for index in range(1, self.tabs.count()):
            self.tabs.setTabEnabled(index, self.shown_snapshot is not None)
        if self.shown_snapshot is None:
            self.warnings_label.hide()

    def run_main_action(self) -> None:
        self.session.run_steps(TRIAL, on_done=self._show_result_tab)

    def show_settings(self, snapshot: Snapshot) -> None:
        super().show_settings(snapshot)
        tags, is_cleaned = snapshot.recipe.tags, snapshot.has_result(CLEAN)
        values = snapshot[CLEAN].values if is_cleaned else snapshot.data.values
        self.tag_choice.set_options(
            [name for name in tags.outputs + tags.inputs if name in values] or list(values)
        )
        name = self.tag_choice.currentText()
        trend_key = (
            snapshot.data.fingerprint,
            name,
            snapshot.compute_key(CLEAN),
            is_cleaned,
            snapshot.recipe.trial,
        )
        if name and trend_key != self._trend_key:
            chart = section.build_periods_chart(
                values[name], tags.format_label(name), snapshot.recipe.trial
            )
            self.trend_chart.show_chart(chart, keep_view=trend_key[:2] == self._trend_key[:2])
            self._trend_key = trend_key

    def show_result(self, snapshot: Snapshot) -> None:
        self.headline.setText(section.summarise_trial(snapshot))
        self.warnings_label.show_lines(*section.list_warnings(snapshot))
        self.changes_table.show_table(section.build_changes_table(snapshot))
        self.changes_table.fit_height(5)
        self.setpoints_table.show_table(section.build_setpoints_table(snapshot))
        self.conditions_table.show_table(section.build_conditions_table(snapshot))
        self.tabs.redraw_pages()

    def _show_result_tab(self) -> None:
        self.tabs.setTabEnabled(1, True)
        self.tabs.setCurrentIndex(1)

    def _on_tag_selected(self) -> None:
        self.show_settings(self.session.snapshot)

    def _show_output(self, index: int) -> None:
        if self.shown_snapshot:
            name = list(self.shown_snapshot[TRIAL].changes)[index]
            self.adjusted_chart.show_chart(section.build_adjusted_chart(self.shown_snapshot, name))

    def _add_period(self, left: float, right: float) -> None:
        index, settings = self.session.snapshot.data.values.index, self.session.recipe.trial
        side, x = self.side_choice.currentText().lower(), build_index_axis(index)[1]
        unmarked = (x >= left) & (x <= right)
        with self.session.report_input_errors():
            # A drag may overshoot, so exclude the rows of existing periods.
            for period in (*settings.before, *settings.after):
                unmarked[find_period_rows(index, period)] = False
            if not unmarked.any():
                raise WorkbenchError("That range holds no unmarked rows. Drag over another.")
            added = build_periods(index, unmarked)
            changed = settings.changed(**{side: (*getattr(settings, side), *added)})
            self.session.edit_study(trial=changed)
            if not changed.after:
                self.side_choice.setCurrentText("After")
