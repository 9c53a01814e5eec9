"""The Report panel: the sections, the engineer's text, previews of the pages, and file export."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QLocale, Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QGridLayout, QScrollArea, QWidget

from workbench.core.progress import Progress
from workbench.export.reports import (
    write_operator_card,
    write_parameters,
    write_reports,
    write_tune_up_record,
)
from workbench.gui.forms.settings_form import SettingsForm
from workbench.gui.panels.base import Panel
from workbench.gui.services.jobs import Job
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.file_dialogs import ask_open_paths, ask_save_path
from workbench.gui.widgets.layouts import LazyTabs, make_column, make_row, make_scroll_area
from workbench.gui.widgets.page_preview import PagePreview
from workbench.gui.widgets.text_box import TextBox
from workbench.project.handover.settings import TuneUpSettings
from workbench.project.logo import encode_logo
from workbench.project.report_settings import SECTION_LABELS, ReportSettings
from workbench.project.snapshot import Snapshot
from workbench.project.steps import STEPS
from workbench.project.steps.optimise import OPTIMISE
from workbench.study import Study
from workbench.views import card, tune_up
from workbench.views.blocks import SinglePage, Text
from workbench.views.report import summary

#: In pixels: the room beside a section for its status, and the tune-up form's least width.
STATUS_WIDTH, RECORD_FORM_WIDTH = 85, 250


class ReportPanel(Panel):
    title = "Report"
    main_button_text = "Write PDF report…"
    settings_section = "report"

    def build_centre(self) -> QWidget:
        self.checkboxes = {name: QCheckBox(label) for name, label in SECTION_LABELS.items()}
        self.status_labels = {name: make_label(style="hint", wrap=False) for name in SECTION_LABELS}
        sections = QWidget()
        grid = QGridLayout(sections)
        grid.setContentsMargins(0, 0, 0, 0)
        for index, (name, checkbox) in enumerate(self.checkboxes.items()):
            checkbox.clicked.connect(self._on_sections_changed)
            grid.addWidget(checkbox, index, 0)
            grid.addWidget(self.status_labels[name], index, 1)
        self.preview = PagePreview("Page one")
        self._preview_key: object = None
        section_list = make_scroll_area(make_column(sections, None))
        section_list.setSizeAdjustPolicy(QScrollArea.SizeAdjustPolicy.AdjustToContents)
        section_list.setMinimumWidth(sections.sizeHint().width() + STATUS_WIDTH)
        self.text_boxes: dict[str, TextBox] = {}
        self.tabs = LazyTabs()
        self.tabs.add_page(
            "Page one", make_row(section_list, (self.preview, 1)), self._draw_summary
        )
        self.tabs.add_page(
            "Conclusions and notes",
            make_column(*((self._build_text_box(name), 1) for name in ("conclusions", "notes"))),
        )
        self.tabs.add_page(card.TITLE, self._build_card_page(), self._draw_card)
        self.tabs.add_page(tune_up.TITLE, self._build_record_page(), self._draw_record)
        return self.tabs

    def _build_text_box(self, name: str) -> QWidget:
        """Return a labelled editor for the setting `name`, of the report or of its tune-up."""
        metadata = (ReportSettings.get_metadata() | TuneUpSettings.get_metadata())[name]
        box = self.text_boxes[name] = TextBox(metadata.label, metadata.help)
        box.edited.connect(lambda text: self._store_text(name, text))
        return make_column(make_label(metadata.label, "heading"), (box, 1))

    def _build_card_page(self) -> QWidget:
        self.card_preview = PagePreview(card.TITLE)
        self.card_button = make_button(
            "Write operator card…", lambda: self._write_document("card.pdf", write_operator_card)
        )
        controls = make_column(self.card_button, (self._build_text_box("operator_notes"), 1))
        return make_row((controls, 1), (self.card_preview, 3))

    def _build_record_page(self) -> QWidget:
        self.record_preview = PagePreview(tune_up.TITLE)
        self.record_button = make_button(
            "Write tune-up record…",
            lambda: self._write_document("tune-up.pdf", write_tune_up_record),
        )
        self.tune_up_form = SettingsForm(TuneUpSettings, self.get_tags_with_roles)
        self.tune_up_form.edited.connect(lambda settings: self._edit_settings(tune_up=settings))
        entries = make_scroll_area(make_column(self.tune_up_form, self._build_text_box("actions")))
        entries.setMinimumWidth(RECORD_FORM_WIDTH)
        return make_row(
            (make_column(self.record_button, (entries, 1)), 1), (self.record_preview, 2)
        )

    def build_sidebar(self) -> list[QWidget]:
        self._written_path: Path | None = None
        self.word_button = make_button(
            "Write Word report…", lambda: self._write_report("report.docx", "Word (*.docx)")
        )
        self.workbook_button = make_button(
            "Write Excel workbook…", lambda: self._write_report("tables.xlsx", "Excel (*.xlsx)")
        )
        self.csv_button = make_button("Write parameter table as CSV…", self._write_parameters)
        self.open_button = make_button("Open the file just written", self._open_written)
        self.open_button.setEnabled(False)
        self.logo_button = make_button("", self._choose_logo)
        self.remove_logo_button = make_button("Remove logo", lambda: self._edit_settings(logo=""))
        writers = [self.word_button, self.workbook_button, self.csv_button, self.open_button]
        return [
            *writers,
            *super().build_sidebar(),
            make_row(self.logo_button, self.remove_logo_button),
        ]

    def run_main_action(self) -> None:
        self._write_report("report.pdf", "PDF (*.pdf)")

    def show_settings(self, snapshot: Snapshot) -> None:
        super().show_settings(snapshot)
        recipe = snapshot.recipe
        for name, checkbox in self.checkboxes.items():
            step = next((step for step in STEPS if step.section == name), None)
            is_used = not step or step.is_enabled(recipe) or snapshot.has_result(step)
            status = (
                self.session.get_status(step) if step and is_used else "" if is_used else "not used"
            )
            if step and status == "not run" and snapshot.get_skip_reason(step):
                status = "skipped"
            checkbox.setChecked(is_used and name in recipe.report.sections)
            checkbox.setEnabled(is_used)
            self.status_labels[name].setText(
                {"done": "", "running": "working…"}.get(status, status)
            )
        self.csv_button.setEnabled(OPTIMISE.is_enabled(recipe))
        self.logo_button.setText("Change logo…" if recipe.report.logo else "Add a logo…")
        self.remove_logo_button.setVisible(bool(recipe.report.logo))
        self.tune_up_form.show_settings(recipe.report.tune_up)
        texts = dict(recipe.report) | dict(recipe.report.tune_up)
        for name, box in self.text_boxes.items():
            box.show_text(texts[name])
        # Results are added to a snapshot in place, so its identity alone is not a sufficient key.
        if (preview_key := (snapshot, list(map(snapshot.has_result, STEPS)))) != self._preview_key:
            self._preview_key = preview_key
            self.tabs.redraw_pages()

    def show_result(self, snapshot: Snapshot) -> None:
        self.headline.setText(
            "Page one is for the plant manager. The advice follows, and the analysis is in the "
            "appendices. Steps that are missing or out of date run before a file is written."
        )

    def _draw_summary(self) -> None:
        self._start_preview("page one", self.preview, summary.build_summary_page)

    def _draw_card(self) -> None:
        def build_page(snapshot: Snapshot) -> SinglePage:
            blocks = [block for page in card.build_cards(snapshot) for block in page.blocks]
            return SinglePage(blocks or [Text(card.NO_CARD_MESSAGE)])

        self._start_preview("the operator card", self.card_preview, build_page)

    def _draw_record(self) -> None:
        self._start_preview(
            "the tune-up record",
            self.record_preview,
            lambda snapshot: SinglePage(tune_up.build_record(snapshot)),
        )

    def _start_preview(
        self, name: str, preview: PagePreview, build_page: Callable[[Snapshot], SinglePage]
    ) -> None:
        snapshot = self.session.snapshot
        preview.setEnabled(False)
        self.session.jobs.start_job(
            Job(
                f"Drafting {name}",
                lambda _: build_page(snapshot),
                preview.show_page,
                queue="preview",
            )
        )

    def _edit_settings(self, **values: Any) -> None:
        self.session.edit_section("report", **values)

    def _store_text(self, name: str, text: str) -> None:
        with self.session.report_input_errors():
            if name in TuneUpSettings.model_fields:
                settings = self.session.recipe.report.tune_up.changed(**{name: text})
                self._edit_settings(tune_up=settings)
            else:
                self._edit_settings(**{name: text})

    def _on_sections_changed(self) -> None:
        """Store the selection. A disabled section keeps its setting, for when the study uses it."""
        previous = self.session.recipe.report.sections
        self._edit_settings(
            sections=[
                name
                for name, checkbox in self.checkboxes.items()
                if (checkbox.isChecked() if checkbox.isEnabled() else name in previous)
            ]
        )

    def _choose_logo(self) -> None:
        if paths := ask_open_paths(
            self, "Choose a logo", "Pictures (*.png *.jpg *.jpeg *.bmp *.gif)"
        ):
            read_logo, set_logo = (
                (lambda _: encode_logo(paths[0])),
                (lambda logo: self._edit_settings(logo=logo)),
            )
            self.session.jobs.start_job(Job("Reading the logo", read_logo, set_logo, queue="file"))

    def _write_report(self, name: str, file_filter: str) -> None:
        snapshot = self.session.snapshot
        self._export_file(
            name, file_filter, lambda path, progress: write_reports(snapshot, [path], progress)
        )

    def _write_document(self, name: str, write: Callable[[Snapshot, Path, Progress], None]) -> None:
        snapshot = self.session.snapshot
        self._export_file(name, "PDF (*.pdf);;Word (*.docx)", partial(write, snapshot))

    def _write_parameters(self) -> None:
        snapshot, decimal_mark = self.session.snapshot, QLocale().decimalPoint()
        self._export_file(
            "parameters.csv",
            "CSV (*.csv)",
            lambda path, _: write_parameters(snapshot, path, decimal_mark),
        )

    def _export_file(
        self, name: str, file_filter: str, writer: Callable[[Path, Progress], None]
    ) -> None:
        snapshot = self.session.snapshot

        def start_write(path: Path) -> None:
            self.session.write_file(
                path, partial(writer, path), lambda: self._on_file_written(path, snapshot)
            )

        with self.session.report_input_errors():
            steps = Study(snapshot).steps  # Any refusal comes before a file name is asked for.
            if path := ask_save_path(self, "Write report", name, file_filter):
                self.session.run_steps(
                    *steps, on_done=lambda: start_write(path), persistent_name=f"Preparing {path}"
                )

    def _on_file_written(self, path: Path, snapshot: Snapshot) -> None:
        self._written_path = path
        name = self.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, 200)
        self.open_button.setText(f"Open {name}".replace("&", "&&"))
        self.open_button.setEnabled(True)
        outdated_note = ". It is of the study as it was before your latest changes."
        self.session.message_posted.emit(
            f"Wrote {path}{outdated_note * (snapshot is not self.session.snapshot)}", False
        )

    def _open_written(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._written_path)))
