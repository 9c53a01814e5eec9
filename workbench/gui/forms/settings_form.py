"""Forms generated from the declarations of a `Settings` class."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, get_args, get_origin

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QFormLayout,
    QGroupBox,
    QVBoxLayout,
    QWidget,
)

from workbench.core.errors import WorkbenchError
from workbench.core.settings import SettingMetadata, Settings
from workbench.gui.forms.editors import (
    BooleanEditor,
    Editor,
    MultipleChoiceEditor,
    SelfLabelledEditor,
    SingleChoiceEditor,
    TagSource,
    TextEditor,
    unwrap_annotation,
)
from workbench.gui.widgets.controls import make_button, make_flat_button, make_label
from workbench.gui.widgets.dialogs import show_input_dialog
from workbench.gui.widgets.layouts import make_column, make_row, set_column_layout
from workbench.gui.widgets.selectors import TextList
from workbench.views.settings import format_setting_value

#: The width, in pixels, that a list is assured of in a panel's sidebar.
LIST_WIDTH = 240
#: A longer list scrolls, so that the settings below it stay in view.
MAX_LIST_LINES = 7


class SettingsForm(QWidget):
    """Edits one settings object. `edited` is emitted only with validated settings."""

    edited = Signal(object)

    def __init__(
        self, settings_class: type[Settings], tag_source: TagSource = lambda roles: []
    ) -> None:
        super().__init__()
        self.settings_class = settings_class
        self.editors: dict[str, Editor] = {}
        self._values: dict[str, Any] = {}
        self.error_label = make_label(style="problem")
        self.error_label.hide()
        basic_fields, expert_fields = QWidget(), QWidget()
        self._layouts = {
            False: _make_form_layout(basic_fields),
            True: _make_form_layout(expert_fields),
        }
        for name, declaration in settings_class.get_metadata().items():
            if declaration.in_form:
                self.editors[name] = _make_editor(
                    settings_class.model_fields[name].annotation,
                    declaration,
                    tag_source,
                    partial(self._on_field_edited, name),
                )
                self.editors[name].add_to_layout(self._layouts[declaration.expert])
        self.expert_toggle = make_flat_button("Expert settings", checkable=True)
        self.expert_toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.expert_toggle.toggled.connect(expert_fields.setVisible)
        self.expert_toggle.toggled.connect(self._update_expert_arrow)
        self._update_expert_arrow(False)
        set_column_layout(self, self.error_label, basic_fields, self.expert_toggle, expert_fields)
        expert_fields.hide()
        self.expert_toggle.setVisible(self._layouts[True].rowCount() > 0)

    def show_settings(self, settings: Settings | None) -> None:
        """Display `settings`, or the class's defaults if it is None."""
        fields = self.settings_class.model_fields.items()
        defaults = {name: info.default for name, info in fields if not info.is_required()}
        values = dict(settings) if settings else defaults
        has_changed, self._values = values != self._values, values
        if has_changed:
            self.error_label.hide()
        for name, editor in self.editors.items():
            # Keep partly typed text when an unrelated part of the study changes.
            if has_changed or not editor.widget.hasFocus():
                editor.set_value(values.get(name))

    def set_fields_visible(self, names: Sequence[str], visible: bool) -> None:
        """Show or hide the fields in `names`, which apply only to some choices."""
        for name in names:
            editor = self.editors[name]
            self._layouts[editor.declaration.expert].setRowVisible(editor.widget, visible)

    def get_settings(self) -> Settings:
        """Return the displayed settings. Raises `WorkbenchError` if they are invalid."""
        edited_values = {name: editor.get_value() for name, editor in self.editors.items()}
        return self.settings_class.parse(self._values | edited_values)

    def _on_field_edited(self, name: str) -> None:
        try:
            value = self.editors[name].get_value()
            changed = value != self._values.get(name)
            settings = self.settings_class.parse(self._values | {name: value})
        except WorkbenchError as error:
            self.error_label.setText(f"{self.editors[name].declaration.label}: {error}")
            self.error_label.setVisible(not isinstance(self.window(), QDialog))
            return
        self.error_label.hide()
        self._values = dict(settings)
        if changed:
            self.edited.emit(settings)

    def _update_expert_arrow(self, is_expanded: bool) -> None:
        self.expert_toggle.setArrowType(
            Qt.ArrowType.DownArrow if is_expanded else Qt.ArrowType.RightArrow
        )


class _NestedSettingsEditor(SelfLabelledEditor):
    def build_widget(self) -> None:
        self.form = SettingsForm(self.value_type, self.tag_source)
        self.form.edited.connect(lambda: self.on_edit())
        self.widget = QGroupBox(self.declaration.label)
        QVBoxLayout(self.widget).addWidget(self.form)

    def set_value(self, value: Any) -> None:
        self.form.show_settings(value)

    def get_value(self) -> Any:
        return self.form.get_settings()


class _ListEditor(SelfLabelledEditor):
    """A list whose entries are each edited in a dialog."""

    def build_widget(self) -> None:
        self._entries: list[Any] = []
        self._list = TextList(wrap=True)
        self._list.setToolTip("Double-click an entry to change it.")
        self._list.setAlternatingRowColors(True)
        self._list.itemActivated.connect(lambda: self._open_entry_dialog(self._list.currentRow()))
        self._remove_button = make_button("Remove", self._remove_current_entry)
        top = make_row(
            (make_label(self.declaration.label), 1),
            self._remove_button,
            make_button("Add…", self._open_entry_dialog),
        )
        self.widget = make_column(top, self._list)

    def set_value(self, value: Any) -> None:
        self._entries = list(value or ())
        texts = [format_setting_value(entry, self.declaration) for entry in self._entries]
        self._list.set_texts(texts)
        metrics = self._list.fontMetrics()
        line_count = sum(metrics.horizontalAdvance(text) // LIST_WIDTH + 1 for text in texts)
        self._list.setFixedHeight(min(line_count, MAX_LIST_LINES) * (metrics.height() + 2) + 8)
        self._list.setVisible(bool(self._entries))
        self._remove_button.setVisible(bool(self._entries))

    def get_value(self) -> Any:
        return tuple(self._entries)

    def _set_entries(self, entries: list[Any]) -> None:
        self.set_value(entries)
        self.on_edit()

    def _remove_current_entry(self) -> None:
        index = self._list.currentRow() % len(self._entries)
        self._set_entries(self._entries[:index] + self._entries[index + 1 :])

    def _open_entry_dialog(self, index: int | None = None) -> None:
        target_index = len(self._entries) if index is None else index
        editor = _make_editor(get_args(self.value_type)[0], self.declaration, self.tag_source)
        editor.set_value(None if index is None else self._entries[index])

        def store_entry() -> None:
            self._set_entries(
                [
                    *self._entries[:target_index],
                    editor.get_value(),
                    *self._entries[target_index + 1 :],
                ]
            )

        # Without its group box, whose label the dialog's title repeats.
        entry_widget = editor.form if isinstance(editor, _NestedSettingsEditor) else editor.widget
        body = make_column(make_label(self.declaration.help, "hint"), entry_widget, None)
        show_input_dialog(self._list, self.declaration.label, body, store_entry)


def _make_form_layout(owner: QWidget) -> QFormLayout:
    layout = QFormLayout(
        owner, fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow
    )
    layout.setContentsMargins(0, 0, 0, 0)
    return layout


def _make_editor(
    annotation: Any,
    declaration: SettingMetadata,
    tag_source: TagSource,
    on_edit: Callable[[], object] = lambda: None,
) -> Editor:
    value_type, is_optional = unwrap_annotation(annotation)
    is_list = get_origin(value_type) is tuple
    item_type = unwrap_annotation(get_args(value_type)[0])[0] if is_list else value_type
    editor_class: type[Editor]
    if get_origin(item_type) is tuple or (
        isinstance(item_type, type) and issubclass(item_type, Settings)
    ):
        editor_class = _ListEditor if is_list else _NestedSettingsEditor
    elif declaration.tags is not None or get_origin(item_type) is Literal:
        editor_class = MultipleChoiceEditor if is_list else SingleChoiceEditor
    else:
        editor_class = BooleanEditor if value_type is bool else TextEditor
    return editor_class(value_type, declaration, tag_source, is_optional, on_edit)
