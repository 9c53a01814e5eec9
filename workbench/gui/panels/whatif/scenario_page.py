"""The page that compares saved scenarios, and reads and writes their spreadsheet."""

from functools import partial

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QInputDialog, QWidget

from workbench.core.text import format_count, format_list
from workbench.gui.plots import ChartGrid
from workbench.gui.services.jobs import Job
from workbench.gui.services.session import Session
from workbench.gui.tables import TableView, save_table
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.file_dialogs import ask_open_paths
from workbench.gui.widgets.layouts import make_row, set_column_layout
from workbench.gui.widgets.selectors import ComboBox
from workbench.project.snapshot import Snapshot
from workbench.project.steps.whatif import build_baseline
from workbench.views.whatif.comparison import ScenarioComparison
from workbench.whatif.settings import Scenario, normalise_name

#: More bars than this would be too thin to name.
MAX_BARS = 8
EMPTY_MESSAGE = (
    "No scenario is saved yet. Move the sliders, name the case and press Save scenario. Or write "
    "a sheet, add a column for each scenario in Excel, and read it back."
)


class ScenarioPage(QWidget):
    #: A scenario's name and its case, to be put on the sliders.
    opened = Signal(str, object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._shown_snapshot: Snapshot | None = None
        self.comparison: ScenarioComparison | None = None
        self.scenario_choice = ComboBox()
        self.scenario_choice.picked.connect(self._show_warnings)
        self.open_button = make_button("Put on the sliders", self._open_scenario)
        self.rename_button, self.delete_button = (
            make_button("Rename…", self._rename_scenario),
            make_button("Delete", self._delete_scenario),
        )
        self.read_button, self.write_button = (
            make_button("Read a sheet…", self._read_sheet),
            make_button("Write a sheet…", self._write_sheet),
        )
        self.table, self.charts = TableView(session), ChartGrid(2)
        self.table.view.clicked.connect(self._on_cell_clicked)
        self.warnings, self.hint = make_label(style="notice"), make_label(EMPTY_MESSAGE, "hint")
        tools = make_row(
            (self.scenario_choice, 1), self.open_button, self.rename_button, self.delete_button
        )
        sheets = make_row(self.read_button, self.write_button, None)
        set_column_layout(
            self, tools, self.hint, self.warnings, (self.table, 7), (self.charts, 3), sheets
        )
        self.warnings.hide()

    def populate_choices(self, snapshot: Snapshot) -> None:
        """List the recipe's scenarios, so that even one that cannot be evaluated can be deleted."""
        names = list(snapshot.recipe.whatif.scenarios)
        self.scenario_choice.set_options(names)
        for tool in (
            self.scenario_choice,
            self.open_button,
            self.rename_button,
            self.delete_button,
        ):
            tool.setEnabled(bool(names))
        self.hint.setVisible(not names)

    def compare_scenarios(self, snapshot: Snapshot) -> None:
        """Compare the current scenarios on the model in `snapshot`, even if that is out of date."""
        saved = self._session.recipe.whatif
        if snapshot.recipe.whatif != saved:
            snapshot = Snapshot(
                snapshot.recipe.changed(whatif=saved), snapshot.data, snapshot.results
            )
        if (
            self._shown_snapshot
            and self._shown_snapshot.recipe == snapshot.recipe
            and self._shown_snapshot.data is snapshot.data
        ):
            return
        self._shown_snapshot, self.comparison = snapshot, None
        job = Job(
            "Comparing",
            lambda _: ScenarioComparison.from_snapshot(snapshot),
            self._show_comparison,
            queue="preview",
        )
        self._session.jobs.start_job(job)

    def _show_comparison(self, comparison: ScenarioComparison) -> None:
        self.comparison, names = comparison, list(comparison.cases)
        self.table.show_table(comparison.build_summary_table())
        self.charts.setVisible(bool(names))
        self.charts.show_charts(
            comparison.select_scenarios(names[:MAX_BARS]).build_charts()[:2] if names else []
        )
        self._show_warnings()

    def _show_warnings(self) -> None:
        name = self.scenario_choice.currentText()
        outcome = self.comparison.outcomes.get(name) if self.comparison else None
        self.warnings.show_lines(
            f"{name}: {outcome.warning_summary}" if outcome and outcome.warnings else ""
        )

    def _on_cell_clicked(self, index: QModelIndex) -> None:
        self.scenario_choice.setCurrentText(self.table.model.table.header[index.column()])
        self._show_warnings()

    def _open_scenario(self) -> None:
        name = self.scenario_choice.currentText()
        if self.comparison and name in self.comparison.cases:
            self.opened.emit(name, self.comparison.cases[name])

    def _rename_scenario(self) -> None:
        old_name, saved = self.scenario_choice.currentText(), self._session.recipe.whatif
        text, accepted = QInputDialog.getText(self, "Rename", "New name", text=old_name)
        new_name = " ".join(text.split())
        if not accepted or new_name == old_name:
            return
        if new_name in saved.scenarios:
            self._session.message_posted.emit(
                f'The name "{new_name}" is taken. Choose another.', True
            )
            return
        self._set_scenarios(
            {
                new_name if name == old_name else name: scenario
                for name, scenario in saved.scenarios.items()
            }
        )
        self.scenario_choice.setCurrentText(new_name)

    def _delete_scenario(self) -> None:
        deleted_name, saved = self.scenario_choice.currentText(), self._session.recipe.whatif
        self._set_scenarios(
            {name: scenario for name, scenario in saved.scenarios.items() if name != deleted_name}
        )

    def _set_scenarios(self, scenarios: dict[str, Scenario]) -> None:
        with self._session.report_input_errors():
            self._session.edit_study(
                whatif=self._session.recipe.whatif.changed(scenarios=scenarios)
            )

    def _read_sheet(self) -> None:
        from workbench.whatif.sheet_reader import read_scenarios

        assert self._shown_snapshot
        present = build_baseline(self._shown_snapshot)
        file_filter = "Spreadsheets (*.xlsx *.xls *.ods *.csv *.txt);;All files (*)"
        for path in ask_open_paths(self, "Read scenarios", file_filter):
            notes: list[str] = []
            work = partial(read_scenarios, path, present, on_converted=notes.extend)
            self._session.jobs.start_job(
                Job(f"Reading {path}", work, partial(self._add_scenarios, notes), queue="preview")
            )

    def _add_scenarios(self, notes: list[str], scenarios: dict[str, Scenario]) -> None:
        saved = self._session.recipe.whatif
        replaced = [
            name
            for name in scenarios
            if normalise_name(name) in map(normalise_name, saved.scenarios)
        ]
        with self._session.report_input_errors():
            self._session.edit_study(whatif=saved.add_scenarios(scenarios))
            replaced_clause = (
                f" Replaced {format_list(replaced)}; Undo brings them back." if replaced else ""
            )
            self._session.message_posted.emit(
                f"Read {format_count(len(scenarios), 'scenario')}: {format_list(scenarios)}."
                f"{replaced_clause} {' '.join(notes)}".strip(),
                False,
            )

    def _write_sheet(self) -> None:
        if snapshot := self._shown_snapshot:
            title = "Write scenarios"
            save_table(
                self,
                self._session,
                title,
                "scenarios",
                lambda: ScenarioComparison.from_snapshot(snapshot).build_full_table(),
            )
