"""The import preview dialog. Format options are editable; nothing applies until accepted."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from textwrap import shorten

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QProgressBar,
    QVBoxLayout,
    QWidget,
)

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.data.plant_data import PlantData
from workbench.gui.importing.format_options import FormatOptions
from workbench.gui.importing.import_log import ImportLog
from workbench.gui.importing.preview_tables import (
    build_head_tail_table,
    build_raw_table,
    describe_incompatibilities,
)
from workbench.gui.services.jobs import Job
from workbench.gui.services.session import Session
from workbench.gui.tables import TableView
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.layouts import LazyTabs, make_column, make_row, make_scroll_area
from workbench.importing import read_raw_rows, summary
from workbench.importing.errors import AmbiguousFormatError
from workbench.importing.plant_unit import name_plant_units
from workbench.importing.settings import DataSettings
from workbench.project.snapshot import Snapshot

__all__ = ["ImportLog", "ImportPreview", "ImportResult"]

ImportResult = tuple[PlantData, DataSettings]
#: Longer notes are cut in the summary. The import log has them in full.
MAX_NOTE_LENGTH = 200


class ImportPreview(QDialog):
    def __init__(
        self,
        parent: QWidget,
        session: Session,
        accept_label: str,
        settings: DataSettings,
        read: Callable[[DataSettings, Progress], ImportResult],
        apply: Callable[[PlantData, DataSettings], object],
        snapshot: Snapshot | None = None,
    ) -> None:
        """`read` runs as a job and `apply` on acceptance. `snapshot` is the study to change."""
        super().__init__(parent.window())
        self._session, self._read, self._apply, self._snapshot = session, read, apply, snapshot
        self.import_result: ImportResult | None = None
        self._last_read_failed = False
        self._jobs: dict[str, Job] = {}
        self.setWindowTitle("Import preview")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.headline, self.notice = make_label(style="headline"), make_label(style="notice")
        self.error_label = make_label(style="problem")
        self.choice_buttons = [
            make_button("", partial(self._apply_choice, index)) for index in range(4)
        ]
        self._progress_bar = QProgressBar(maximum=1000, textVisible=False)
        self._progress_bar.setFixedSize(220, 6)
        self.table = TableView(session)
        self.raw_table = TableView(session)
        self.import_log = ImportLog(session)
        self.tabs = LazyTabs()
        self.tabs.add_page("As read", self.table, self._show_table)
        self.tabs.add_page("As in the file", self.raw_table, self._show_raw_rows)
        self.tabs.add_page("Every row and cell", self.import_log, self._show_import_log)
        self.options = FormatOptions()
        self.options.edited.connect(self.reload_files)
        self.options.file_selected.connect(self._show_file)
        side_panel = make_scroll_area(self.options)
        side_panel.setFixedWidth(330)
        self.main_button = make_button(accept_label, self._accept_import, "main")
        layout = QVBoxLayout(self)
        messages = (
            self.headline,
            self.notice,
            self.error_label,
            make_row(*self.choice_buttons, None),
        )
        centre = make_column(*messages, (self.tabs, 1))
        layout.addWidget(make_row((centre, 1), side_panel), 1)
        layout.addWidget(
            make_row(self._progress_bar, None, make_button("Cancel", self.reject), self.main_button)
        )
        session.jobs.progress_changed.connect(self._on_progress)
        self.finished.connect(self._cancel_jobs)
        self.resize(parent.window().size() * 0.92)
        self.reload_files(settings)
        self.open()

    def reload_files(self, settings: DataSettings) -> None:
        """Read the files again with `settings`, in a background job."""
        self.options.show_settings(settings)
        self._show_outcome(None, "Reading…")
        self._progress_bar.show()
        read = self._read
        self._start_job(
            Job(
                "Reading the data",
                lambda progress: read(settings, progress),
                self._on_read_finished,
                on_failed=self._on_read_failed,
                queue="preview",
            )
        )

    def _start_job(self, job: Job) -> None:
        self._jobs[job.name] = self._session.jobs.start_job(job)

    def _cancel_jobs(self) -> None:
        for job in self._jobs.values():
            job.cancel_event.set()

    def _on_progress(self, fraction: float, text: str) -> None:
        self._progress_bar.setValue(round(fraction * 1000))

    def _show_outcome(
        self, import_result: ImportResult | None, headline: str, error_text: str = ""
    ) -> None:
        self.import_result = import_result
        self.headline.setText(headline)
        self.error_label.show_lines(error_text)
        self.main_button.setEnabled(import_result is not None)
        for widget in (self._progress_bar, self.notice, *self.choice_buttons):
            widget.hide()
        for tab in (0, 2):
            if page := self.tabs.widget(tab):
                page.setEnabled(import_result is not None)

    def _on_read_finished(self, import_result: ImportResult) -> None:
        data = import_result[0]
        self._show_outcome(
            import_result, f"{summary.describe_extent(data)} {summary.describe_missing(data)}"
        )
        notes = [
            *(describe_incompatibilities(self._snapshot, data) if self._snapshot else []),
            *data.notes,
        ]
        notes += dict.fromkeys(note for source in data.sources for note in source.notes)
        self.notice.show_lines(
            " ".join(shorten(note, MAX_NOTE_LENGTH, placeholder="…") for note in notes[:4])
        )
        units = [unit for source in data.sources for unit in source.plant_units]
        self.options.show_plant_units(list(name_plant_units(units).values()))
        if self.tabs.currentIndex() == 1 and self._last_read_failed:
            self.tabs.setCurrentIndex(0)
        self._last_read_failed = False
        self._show_file()
        self.main_button.setFocus()

    def _on_read_failed(self, error: Exception) -> None:
        if isinstance(error, AmbiguousFormatError):
            self._ambiguity = error
            self._show_outcome(None, error.description)
            for widget, (value, meaning) in zip(
                self.choice_buttons, error.choices.items(), strict=False
            ):
                label = (
                    value.replace("-", " ").capitalize()
                    if value.islower() and value[0].isalpha()
                    else value
                )
                widget.setText(f"{label}\n{meaning}".replace("&", "&&"))
                widget.show()
            if error.plant_units:
                self.options.show_plant_units(error.plant_units)
        else:
            if not isinstance(error, WorkbenchError):
                self._session.report_error(error)
            self._show_outcome(None, "The files cannot be read with these options.", str(error))
        self._last_read_failed = True
        self._show_file()
        self.tabs.setCurrentIndex(1)

    def _apply_choice(self, index: int) -> None:
        option, value = self._ambiguity.option, list(self._ambiguity.choices)[index]
        self.reload_files(
            self.options.settings.changed(
                **{option: [value] if option == "good_quality" else value}
            )
        )

    def _accept_import(self) -> None:
        if self.import_result:
            self.accept()
            self._apply(*self.import_result)

    @property
    def _selected_path(self) -> Path:
        return self.options.settings.files[self.options.file_index]

    def _show_file(self) -> None:
        sources = self.import_result[0].sources if self.import_result else ()
        self.options.show_detected(
            next(
                (source for source in sources if source.name.startswith(self._selected_path.name)),
                None,
            )
        )
        self.tabs.redraw_pages()

    def _show_table(self) -> None:
        if self.import_result:
            self.table.show_table(build_head_tail_table(self.import_result[0]))

    def _show_import_log(self) -> None:
        if self.import_result:
            self.import_log.show_data(self.import_result[0])

    def _show_raw_rows(self) -> None:
        path = self._selected_path
        options = self.options.settings.get_file_format(path)

        def show_rows(rows: list[list[str]]) -> None:
            self.raw_table.show_table(build_raw_table(path.name, rows))

        self._start_job(
            Job(
                "Reading the first rows",
                lambda progress: read_raw_rows(path, options, progress),
                show_rows,
                on_failed=lambda _: show_rows([]),
                queue="preview",
            )
        )
