"""The preview's format options form, for all files or for a single one."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from workbench.data.plant_data import ImportedSource
from workbench.gui.forms.settings_form import SettingsForm
from workbench.gui.widgets.controls import make_button
from workbench.gui.widgets.file_dialogs import DATA_FILE_FILTER, ask_open_paths
from workbench.gui.widgets.layouts import make_row, set_column_layout
from workbench.gui.widgets.selectors import ComboBox
from workbench.importing import summary
from workbench.importing.settings import DataSettings, FileFormat

ALL_UNITS = "All units"


class FormatOptions(QWidget):
    edited = Signal(object)
    #: Emitted when the user selects another file.
    file_selected = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.settings = DataSettings()
        self.scope = ComboBox()
        self.scope.picked.connect(self._on_scope_changed)
        self.form, self.per_file_form = SettingsForm(DataSettings), SettingsForm(FileFormat)
        self.form.edited.connect(self.edited)
        self.per_file_form.edited.connect(self._on_per_file_edited)
        self.tag_list_button = make_button("", self._toggle_tag_list)
        self.remove_button = make_button("Remove", self._remove_file)
        self.remove_button.setToolTip("Leave the file chosen beside this out of the import.")
        self.plant_unit = ComboBox()
        self.plant_unit.picked.connect(self._on_plant_unit_picked)
        self._scope_row = make_row("File", (self.scope, 1), self.remove_button)
        self._plant_unit_row = make_row("Plant unit", (self.plant_unit, 1))
        files = make_row(make_button("Add files…", self._add_files), self.tag_list_button)
        set_column_layout(
            self, files, self._scope_row, self._plant_unit_row, self.form, self.per_file_form, None
        )
        self._plant_unit_names: Sequence[str] = ()

    @property
    def file_index(self) -> int:
        """The index of the selected file in `settings.files`."""
        return max(self.scope.currentIndex() - 1, 0)

    def show_settings(self, settings: DataSettings) -> None:
        """Display `settings` in the form for the selected scope."""
        self.settings = settings
        self.scope.set_options(["All files", *(path.name for path in settings.files)])
        self._scope_row.setVisible(len(settings.files) > 1 or bool(settings.per_file))
        is_per_file = self.scope.currentIndex() > 0
        self.remove_button.setEnabled(is_per_file and len(settings.files) > 1)
        self.form.setVisible(not is_per_file)
        self.per_file_form.setVisible(is_per_file)
        self.form.show_settings(settings)
        self.per_file_form.show_settings(
            settings.per_file.get(self.scope.currentText(), FileFormat())
        )
        self.show_plant_units(self._plant_unit_names)
        self.tag_list_button.setText("Remove tag list" if settings.tag_list else "Tag list…")

    def show_plant_units(self, names: Sequence[str]) -> None:
        """Offer `names` as the plant unit to read, if there is a choice."""
        self._plant_unit_names = names
        selected = [self.settings.plant_unit] if self.settings.plant_unit else []
        self.plant_unit.set_options([ALL_UNITS, *dict.fromkeys([*names, *selected])])
        self.plant_unit.setCurrentText(self.settings.plant_unit or ALL_UNITS)
        self._plant_unit_row.setVisible(len(names) > 1 or bool(selected))

    def show_detected(self, source: ImportedSource | None) -> None:
        """Show the values detected for `source` in place of "automatic"."""
        for form in (self.form, self.per_file_form):
            for option in FileFormat.model_fields.keys() & form.editors.keys():
                detected = summary.format_option(source, option) if source else ""
                widget = form.editors[option].widget
                text = f"{detected} (found)" if detected else "automatic"
                if isinstance(widget, QLineEdit):
                    widget.setPlaceholderText(text)
                elif isinstance(widget, QComboBox):
                    widget.setItemText(0, text)

    def _on_scope_changed(self) -> None:
        self.show_settings(self.settings)
        self.file_selected.emit()

    def _on_per_file_edited(self, file_format: FileFormat) -> None:
        per_file = self.settings.per_file | {self.scope.currentText(): file_format}
        non_default = {
            name: options for name, options in per_file.items() if options != FileFormat()
        }
        self.edited.emit(self.settings.changed(per_file=non_default))

    def _on_plant_unit_picked(self) -> None:
        name = self.plant_unit.currentText() if self.plant_unit.currentIndex() else None
        self.edited.emit(self.settings.changed(plant_unit=name))

    def _remove_file(self) -> None:
        files = list(self.settings.files)
        removed = files.pop(self.file_index)
        per_file = dict(self.settings.per_file)
        if all(path.name != removed.name for path in files):
            per_file.pop(removed.name, None)
        self.scope.setCurrentIndex(0)
        self.edited.emit(self.settings.changed(files=files, per_file=per_file))

    def _add_files(self) -> None:
        if files := ask_open_paths(self, "Add files", DATA_FILE_FILTER):
            all_files = list(dict.fromkeys([*self.settings.files, *files]))
            self.edited.emit(self.settings.changed(files=all_files))

    def _toggle_tag_list(self) -> None:
        if self.settings.tag_list:
            self.edited.emit(self.settings.changed(tag_list=None))
        elif files := ask_open_paths(self, "Tag list", DATA_FILE_FILTER):
            self.edited.emit(self.settings.changed(tag_list=files[0]))
