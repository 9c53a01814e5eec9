"""The Derived tags panel."""

from typing import get_args

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from workbench.core.errors import WorkbenchError
from workbench.core.text import format_count
from workbench.data.derived.editing import remove_derived_tag, set_derived_tag
from workbench.data.derived.preview import FormulaPreview, get_role_warning, preview_formula
from workbench.data.tags import Role
from workbench.gui.panels.base import Panel
from workbench.gui.panels.derived.calculation_form import IncompleteFormulaError
from workbench.gui.panels.derived.editor import DerivedTagEditor
from workbench.gui.plots import ChartView
from workbench.gui.services.jobs import Job
from workbench.gui.services.session import Session
from workbench.gui.tables import TableView
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.layouts import make_column, make_row
from workbench.gui.widgets.selectors import ComboBox
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.views.derived import build_heat_loss_table, build_preview_chart

PREVIEW_DELAY_MS = 250


class DerivedPanel(Panel):
    title = "Derived tags"
    main_button_text = "Add tag"
    keeps_sidebar = True

    @classmethod
    def get_status(cls, session: Session) -> str:
        return "done" if session.recipe.derived else "not used"

    def build_centre(self) -> QWidget:
        #: The name of the tag in the editor (None for a new tag), and its state when loaded.
        self.edited_tag: str | None = None
        self._loaded_state: object = None
        self._suggested_unit = ""
        self._job: Job | None = None
        self._preview_timer = QTimer(self, singleShot=True, interval=PREVIEW_DELAY_MS)
        self._preview_timer.timeout.connect(self._start_preview)
        self.editor = DerivedTagEditor()
        self.editor.edited.connect(self._on_formula_edited)
        self.summary_label, self.error_label, self.warning_label = (
            make_label(),
            make_label("", "problem"),
            make_label("", "notice"),
        )
        self.chart, self.loss_table = ChartView(), TableView(self.session)
        self._results = make_row((self.chart, 2), (self.loss_table, 1))
        for widget in (self.error_label, self.warning_label, self.chart, self.loss_table):
            widget.hide()
        return make_column(self.editor, self.error_label, self.summary_label, (self._results, 1))

    def build_sidebar(self) -> list[QWidget]:
        self.name_edit = QLineEdit(placeholderText="NOx corrected", maxLength=200)
        self.unit_edit = QLineEdit(maxLength=40)
        self.role_choice = ComboBox([role.capitalize() for role in get_args(Role)])
        for changed in (
            self.name_edit.textEdited,
            self.unit_edit.textEdited,
            self.role_choice.picked,
        ):
            changed.connect(lambda *_: self._preview_timer.start())
        self.tag_list = QListWidget()
        self.tag_list.currentTextChanged.connect(lambda name: self._load_tag(name or None))
        self.new_button = make_button("New", lambda: self._load_tag(None))
        self.remove_button = make_button("Remove", self._remove_tag)
        fields = []
        for text, field in (
            ("Name", self.name_edit),
            ("Unit", self.unit_edit),
            ("Role", self.role_choice),
        ):
            fields.append(make_row(name := make_label(text), (field, 1)))
            name.setMinimumWidth(50)
        buttons = make_row(self.new_button, self.remove_button, None)
        return [
            *fields,
            self.warning_label,
            make_label("In this study", "heading"),
            self.tag_list,
            buttons,
        ]

    def show_result(self, snapshot: Snapshot) -> None:
        derived = snapshot.recipe.derived
        self.headline.setText(
            f"This study has {format_count(len(derived), 'derived tag')}."
            if derived
            else "Calculate a new tag, such as NOx at the permit's O₂ or boiler efficiency."
        )
        self.tag_list.blockSignals(True)
        self.tag_list.clear()
        self.tag_list.addItems(list(derived))
        self.tag_list.blockSignals(False)
        if self._loaded_state != self._get_tag_state():  # Undo, or an edit on another panel.
            self._load_tag(self.edited_tag if self.edited_tag in derived else None)
        else:
            self._update_controls()
            self._preview_timer.start()

    def run_main_action(self) -> None:
        with self.session.report_input_errors():
            name = self.name_edit.text().strip()
            self._apply_recipe(self._build_draft_recipe(name), name)
            self.session.message_posted.emit(
                f'"{name}" is in the study. Press New to add another.', False
            )

    def _remove_tag(self) -> None:
        with self.session.report_input_errors():
            snapshot = self.session.snapshot
            assert self.edited_tag
            sections = remove_derived_tag(
                dict(snapshot.recipe), snapshot.data.values.columns, self.edited_tag
            )
            self._apply_recipe(snapshot.recipe.changed(**sections), None)

    def _apply_recipe(self, recipe: Recipe, name: str | None) -> None:
        self.edited_tag = name
        self.session.edit_study(**dict(recipe))
        self._load_tag(name)

    def _build_draft_recipe(self, name: str) -> Recipe:
        """Return the current recipe with the editor's tag added as `name`."""
        snapshot = self.session.snapshot
        tag = {
            "role": self.role_choice.currentText().lower(),
            "unit": self.unit_edit.text().strip(),
        }
        measured, formula = list(snapshot.data.values.columns), self.editor.get_formula()
        sections = set_derived_tag(
            dict(snapshot.recipe), measured, self.edited_tag, name, formula, **tag
        )
        return snapshot.recipe.changed(**sections)

    def _get_tag_state(self) -> object:
        recipe, name = self.session.recipe, self.edited_tag or ""
        return name, recipe.derived.get(name), recipe.tags[name]

    def _load_tag(self, name: str | None) -> None:
        self.edited_tag, self._suggested_unit = name, ""
        self._loaded_state, recipe = self._get_tag_state(), self.session.recipe
        tag = recipe.tags[name or ""]
        self._update_controls()
        self.editor.show_formula(recipe.derived[name].formula if name else "")
        self.name_edit.setText(name or "")
        self.unit_edit.setText(tag.unit)
        self.role_choice.setCurrentText(tag.role.capitalize())

    def _update_controls(self) -> None:
        snapshot, name = self.session.snapshot, self.edited_tag
        units = {
            tag: snapshot.recipe.tags[tag].unit or snapshot.data.units.get(tag, "")
            for tag in snapshot.tag_names
        }
        self.editor.set_available_tags({tag: unit for tag, unit in units.items() if tag != name})
        self.tag_list.blockSignals(True)
        self.tag_list.setCurrentRow(list(snapshot.recipe.derived).index(name) if name else -1)
        self.tag_list.blockSignals(False)
        self.main_button.setText("Save changes" if name else self.main_button_text)
        self.remove_button.setEnabled(bool(name))

    def _on_formula_edited(self) -> None:
        unit = self.editor.get_result_unit()
        if (
            unit and unit != self._suggested_unit
        ):  # A new calculation, or a new unit for its result.
            self._suggested_unit = unit
            self.unit_edit.setText(unit)
        self._preview_timer.start()

    def _start_preview(self) -> None:
        if self._job:
            self._job.cancel_event.set()
        name, values = self.name_edit.text().strip() or "New tag", self.session.snapshot.data.values
        try:
            recipe = self._build_draft_recipe(name)
        except WorkbenchError as error:
            self._show_preview_error(error)
            return
        formula = recipe.derived[name].formula

        def show_preview(tag_preview: FormulaPreview) -> None:
            self.error_label.hide()
            self.summary_label.setText(tag_preview.format_summary(recipe.tags[name].unit))
            self.warning_label.show_lines(get_role_warning(recipe.derived, recipe.tags, name))
            chart = build_preview_chart(
                "Preview, before cleaning",
                values.index,
                tag_preview,
                recipe.tags.format_label(name),
            )
            self.chart.show_chart(chart)
            self.chart.show()
            self.loss_table.setVisible(bool(tag_preview.losses))
            self.loss_table.show_table(
                build_heat_loss_table(recipe, {name: tag_preview}, show_names=False)
            )

        self._job = self.session.jobs.start_job(
            Job(
                "Previewing the formula",
                lambda progress: preview_formula(values, recipe.derived, formula, progress),
                show_preview,
                on_failed=self._show_preview_error,
                queue="preview",
            )
        )

    def _show_preview_error(self, error: Exception) -> None:
        if not isinstance(error, WorkbenchError):
            self.session.report_error(error)
        for widget in (self.chart, self.loss_table, self.warning_label):
            widget.hide()
        is_incomplete = isinstance(error, IncompleteFormulaError)
        self.summary_label.setText(str(error) if is_incomplete else "")
        self.error_label.setText(str(error))
        self.error_label.setVisible(not is_incomplete)
