"""The page on which results are typed, pasted and imported, and tests are rejected."""

import re
from collections.abc import Sequence
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QLineEdit, QWidget

from workbench.core.errors import WorkbenchError
from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.progress import Progress
from workbench.core.text import format_list, parse_number
from workbench.experiments.entries import merge_entries
from workbench.experiments.log import CampaignLog
from workbench.experiments.results import remove_tests, update_tests
from workbench.experiments.settings import LogEntry
from workbench.gui.importing.actions import extend_study_data
from workbench.gui.services.jobs import Job
from workbench.gui.services.session import Session
from workbench.gui.tables.editable import CellEdit, EditableTable
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.dialogs import show_input_dialog
from workbench.gui.widgets.file_dialogs import DATA_FILE_FILTER, ask_open_paths
from workbench.gui.widgets.layouts import make_column, make_row, set_column_layout
from workbench.project.campaign_edits import import_results
from workbench.project.snapshot import Snapshot
from workbench.project.steps.campaign_fit import CAMPAIGN_FIT, select_typed_inputs
from workbench.views.tests.log import LEADING_HEADINGS, Column, build_log_table, list_log_columns
from workbench.views.tests.summary import describe_merge

Sheets = Sequence[Sequence[Sequence[str]]]
TIME_FORMAT = "%Y-%m-%d %H:%M"
HINT = "Type or paste averages in the tinted cells. A value that is left empty can follow later."
HISTORY_HINT = "Type each test's Start and End, and the historian's data is averaged once settled."


class LogTable(EditableTable):
    """The tests of the open study."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._columns: dict[int, Column] = {}
        self.freeze_first_column()

    @property
    def numbers(self) -> list[int]:
        return [int(str(row[0])) for row in self.entries.rows]

    @property
    def selected_numbers(self) -> list[int]:
        rows = self.get_selected_rows()
        return [number for index, number in enumerate(self.numbers) if index in rows]

    def show_log(self, snapshot: Snapshot, log: CampaignLog | None) -> None:
        """Show the tests of `snapshot`, with the statuses and averages of `log`."""
        self._columns = dict(enumerate(list_log_columns(snapshot), len(LEADING_HEADINGS)))
        self.show_entries(build_log_table(snapshot, log), list(self._columns))

    def apply_edits(self, edits: Sequence[CellEdit]) -> None:
        recipe, numbers = self._session.recipe, self.numbers
        tests, changes = merge_entries(recipe.tests.entries), dict[int, dict[str, Any]]()
        starts = {number: test.start for number, test in tests.items() if test.start}
        for row, column, text in sorted(edits):
            is_new = row >= len(numbers)
            number = max(numbers, default=0) + 1 + row - len(numbers) if is_new else numbers[row]
            # A new test starts at the baseline, unless the historian can supply its inputs.
            defaults = select_typed_inputs(recipe) if is_new and not recipe.has_history else {}
            fields = changes.setdefault(number, {"values": defaults})
            field, name = self._columns[column]
            try:
                if name:
                    self._check_not_in_data_file(row, column, tests.get(number), name)
                    fields["values"][name] = parse_number(text) if text else None
                elif field in ("start", "end"):
                    fields[field] = _parse_time(text, field, number, starts) if text else None
                    starts |= {number: fields[field]} if field == "start" and text else {}
                else:
                    fields[field] = text
            except WorkbenchError as error:
                heading = self.entries.header[column]
                raise WorkbenchError(f"Test {number}, {heading}: {error}") from None
        self._session.edit_study(tests=update_tests(recipe.tests, changes))

    def paste_table(self, lines: list[list[str]]) -> bool:
        """A table has headings if its first row or column starts with a word."""
        first = next(cell.strip() for line in lines for cell in line if cell.strip())
        is_text_cell = self._columns.get(self.view.currentIndex().column(), ("",))[0] in (
            "rejected",
            "note",
        )
        if not (first[0].isalpha() or first == "#") or (is_text_cell and len(lines[0]) == 1):
            return False
        self.enter_tables([("The pasted table", [lines])])
        return True

    def enter_tables(self, tables: Sequence[tuple[str, Sheets]]) -> None:
        """Enter the results in `tables`, each a name and its sheets, as one undo step."""
        session, notes = self._session, []
        recipe, next_number = session.recipe, max(self.numbers, default=0) + 1
        for source, sheets in tables:
            tags, results = import_results(
                recipe, session.snapshot.data, sheets, source, next_number
            )
            recipe = recipe.changed(tags=tags, tests=results.settings)
            next_number = max([next_number - 1, *results.added]) + 1
            notes.append(f"{source}: {describe_merge(results)}")
        previous = session.snapshot
        session.edit_study(tags=recipe.tags, tests=recipe.tests)
        if session.snapshot is not previous or recipe.tests == previous.recipe.tests:
            session.post_notes(notes)

    def _check_not_in_data_file(
        self, row: int, column: int, test: LogEntry | None, name: str
    ) -> None:
        snapshot, rows = self._session.snapshot, self.entries.rows
        has_data_rows = not snapshot.recipe.has_history and not snapshot.data.is_from_tests
        is_typed = test and name in test.planned | test.values
        if has_data_rows and not is_typed and row < len(rows) and rows[row][column] is not None:
            raise WorkbenchError("it comes from a data file. Correct the file, or reject the test.")


def _parse_time(text: str, field: str, number: int, starts: dict[int, datetime]) -> datetime:
    """A time of day takes its date from the test's start, or else from the test before it."""
    match = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", text)
    if match and (earlier := [other for other in starts if other <= number]):
        start = starts[max(earlier)]
        value = datetime.combine(start, time(int(match[1]), int(match[2])))
        return value + timedelta(days=field == "end" and value < start)
    try:
        return datetime.strptime(text, "%Y-%m-%d %H:%M:%S" if text.count(":") > 1 else TIME_FORMAT)
    except ValueError:
        raise WorkbenchError(
            f'"{text}" is not a time. Type one such as 2026-03-14 09:30.'
        ) from None


class LogPage(QWidget):
    """The log's table, its actions, and the flags of the selected test."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.table = session, LogTable(session)
        self.import_button = make_button("Import results…", self.import_files)
        self.export_button = make_button(
            "Add the next export…", lambda: extend_study_data(self, session, [CAMPAIGN_FIT])
        )
        self.reject_button = make_button("Reject…", self._reject_or_restore)
        self.remove_button = make_button("Remove", self._remove_selected)
        self.flags_label = make_label(style="hint")
        buttons = make_row(
            self.import_button,
            make_button("Paste", self.table.paste_cells),
            self.export_button,
            self.reject_button,
            self.remove_button,
            None,
            make_button("Save table", self.table.save_to_file),
        )
        set_column_layout(self, buttons, (self.table, 1), self.flags_label)
        self.table.view.selectionModel().selectionChanged.connect(self._show_selection)

    def show_log(self, snapshot: Snapshot, log: CampaignLog | None) -> None:
        """As `LogTable.show_log`."""
        self.table.show_log(snapshot, log)
        self.export_button.setVisible(snapshot.recipe.has_history and not snapshot.data.simulated)
        self._show_selection()

    def import_files(self) -> None:
        """Ask for filled-in sheets or other tables of tests, and enter their results."""
        paths = ask_open_paths(self, "Import results", DATA_FILE_FILTER)
        options = self._session.recipe.data.per_file

        def read_file(path: Path, progress: Progress) -> tuple[str, Sheets]:
            with IMPORT_LOCK:
                from workbench.experiments.log_reader import read_sheets
            return path.name, read_sheets(path, options.get(path.name))

        def enter_tables(tables: list[tuple[str, Sheets]]) -> None:
            with self._session.report_input_errors():
                self.table.enter_tables(tables)

        if paths:
            self._session.jobs.start_job(
                Job(
                    "Reading the results",
                    lambda progress: [read_file(*item) for item in progress.track_items(paths)],
                    enter_tables,
                )
            )

    def _list_rejected(self, numbers: list[int]) -> list[int]:
        tests = merge_entries(self._session.recipe.tests.entries)
        return [number for number in numbers if number in tests and tests[number].rejected]

    def _show_selection(self) -> None:
        numbers = self.table.selected_numbers
        self.reject_button.setEnabled(bool(numbers))
        self.remove_button.setEnabled(bool(numbers))
        is_rejected = numbers and self._list_rejected(numbers) == numbers
        self.reject_button.setText("Restore" if is_rejected else "Reject…")
        flagged = [row for row in self.table.entries.rows if row[-1]]
        if selected := [row for row in flagged if row[0] in numbers] or flagged:
            others = [str(row[0]) for row in flagged if row is not selected[-1]]
            more = f" Also flagged: {format_list(others)}." * bool(others)
            self.flags_label.setText(f"Test {selected[-1][0]}: {selected[-1][-1]}{more}")
        else:
            self.flags_label.setText(HISTORY_HINT if self._session.recipe.has_history else HINT)

    def _reject_or_restore(self) -> None:
        numbers, session = self.table.selected_numbers, self._session

        def set_reason(reason: str) -> None:
            edits = {number: {"rejected": reason} for number in numbers}
            session.edit_study(tests=update_tests(session.recipe.tests, edits))

        def reject_tests() -> None:
            if not (reason := reason_edit.text().strip()):
                raise WorkbenchError("Type the reason. It is printed in the report.")
            set_reason(reason)

        if self._list_rejected(numbers) == numbers:
            set_reason("")
            return
        reason_edit = QLineEdit(placeholderText="such as: a mill tripped")
        question = make_label(f"Why is test {format_list(map(str, numbers))} left out?")
        show_input_dialog(self, "Reject", make_column(question, reason_edit, None), reject_tests)
        reason_edit.setFocus()

    def _remove_selected(self) -> None:
        session, numbers = self._session, self.table.selected_numbers
        with session.report_input_errors():
            if in_files := set(numbers) - merge_entries(session.recipe.tests.entries).keys():
                raise WorkbenchError(
                    f"Test {min(in_files)} comes from a data file, so it cannot be removed. "
                    "Reject it."
                )
            session.edit_study(tests=remove_tests(session.recipe.tests, numbers))
            session.post_notes(
                [f"Removed test {format_list(map(str, numbers))}. Ctrl+Z undoes it."]
            )
