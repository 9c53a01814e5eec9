"""An editor widget for each scalar or list type of setting."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import NaiveDatetime
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QLineEdit,
)

from workbench.core.settings import SettingMetadata
from workbench.core.text import format_label, parse_number
from workbench.gui.widgets.controls import format_tooltip, make_label
from workbench.gui.widgets.layouts import make_column
from workbench.gui.widgets.selectors import CheckList, ComboBox

#: Returns the tags with one of the given roles, or all tags if no role is given.
TagSource = Callable[[tuple[str, ...]], list[str]]


class Editor(ABC):
    """Base class of a setting's editor. It calls `on_edit` when the user changes the value."""

    widget: Any
    #: Whether it needs the form's whole width, under its label.
    is_full_width = False
    #: Values that a drop-down list omits, unless one is the current value.
    hidden_choices: Sequence[Any] = ()

    def __init__(
        self,
        value_type: Any,
        declaration: SettingMetadata,
        tag_source: TagSource,
        is_optional: bool,
        on_edit: Callable[[], object],
    ) -> None:
        self.value_type, self.declaration, self.tag_source, self.is_optional = (
            value_type,
            declaration,
            tag_source,
            is_optional,
        )
        self.on_edit = on_edit
        self.build_widget()
        self.widget.setToolTip(format_tooltip(declaration.help))
        self.widget.setAccessibleName(declaration.label)

    @abstractmethod
    def build_widget(self) -> None:
        """Create `widget` and connect it to `on_edit`."""

    @abstractmethod
    def set_value(self, value: Any) -> None:
        """Display `value` without calling `on_edit`."""

    @abstractmethod
    def get_value(self) -> Any:
        """Return the displayed value. Raises `WorkbenchError` if it cannot be parsed."""

    def add_to_layout(self, layout: QFormLayout) -> None:
        """Append the widget and its label to `layout`."""
        name_label = make_label(format_label(self.declaration.label, self.declaration.unit))
        name_label.setToolTip(self.widget.toolTip())
        if self.is_full_width:
            self.widget = make_column(name_label, self.widget)
            layout.addRow(self.widget)
        else:
            name_label.setMinimumWidth(110)
            layout.addRow(name_label, self.widget)

    def get_options(self, value_type: Any, current_values: Sequence[Any]) -> dict[str, Any]:
        """Return the selectable values by display text, including any of `current_values`."""
        if self.declaration.tags is None:
            return {self.declaration.format_choice(value): value for value in get_args(value_type)}
        return {
            name: name
            for name in [*self.tag_source(self.declaration.tags), *current_values]
            if name
        }


class SelfLabelledEditor(Editor):
    """An editor whose widget displays the setting's label."""

    def add_to_layout(self, layout: QFormLayout) -> None:
        layout.addRow(self.widget)


class BooleanEditor(SelfLabelledEditor):
    """A check box."""

    def build_widget(self) -> None:
        self.widget = QCheckBox(self.declaration.label)
        self.widget.clicked.connect(lambda: self.on_edit())

    def set_value(self, value: Any) -> None:
        self.widget.setChecked(bool(value))

    def get_value(self) -> Any:
        return self.widget.isChecked()


class TextEditor(Editor):
    """A line edit for text, a time, a number, or a list of those."""

    def build_widget(self) -> None:
        example = "such as 2026-03-14 09:30" * (self.value_type is NaiveDatetime)
        self.widget = QLineEdit(placeholderText=self.declaration.blank or example)
        self.widget.editingFinished.connect(lambda: self.on_edit())

    def set_value(self, value: Any) -> None:
        items = value if isinstance(value, tuple) else [] if value is None else [value]
        self.widget.setText(
            "; ".join(f"{item:.12g}" if isinstance(item, float) else str(item) for item in items)
        )
        self.widget.setCursorPosition(0)

    def get_value(self) -> Any:
        text = self.widget.text().strip()
        if not text and self.is_optional:
            return None
        if get_origin(self.value_type) is tuple:
            if unwrap_annotation(get_args(self.value_type)[0])[0] not in (int, float):
                return tuple(filter(None, map(str.strip, text.split(";"))))
            return tuple(map(parse_number, text.replace(";", " ").replace(", ", " ").split()))
        return parse_number(text) if self.value_type in (int, float) else text


class SingleChoiceEditor(Editor):
    """A combo box of literal values or tag names."""

    def build_widget(self) -> None:
        self.widget = ComboBox(on_pick=self.on_edit)

    def set_value(self, value: Any) -> None:
        blank = {self.declaration.blank or "None": None} if self.is_optional else {}
        self._options = blank | {
            text: option
            for text, option in self.get_options(self.value_type, [value]).items()
            if option == value or option not in self.hidden_choices
        }
        self.widget.set_options(list(self._options))
        values = list(self._options.values())
        self.widget.setCurrentIndex(values.index(value) if value in values else 0)

    def get_value(self) -> Any:
        return self._options.get(self.widget.currentText())


class MultipleChoiceEditor(Editor):
    """A check list of literal values or tag names."""

    is_full_width = True

    def build_widget(self) -> None:
        self._list, self._empty_hint = CheckList(on_pick=self.on_edit), make_label(style="hint")
        self.widget = make_column(self._list, self._empty_hint)

    def set_value(self, value: Any) -> None:
        current_values = value or ()
        self._options = self.get_options(get_args(self.value_type)[0], current_values)
        self._list.set_options(
            list(self._options), [k for k, v in self._options.items() if v in current_values]
        )
        self._empty_hint.show_lines(
            f"With none ticked: {blank}."
            if (blank := self.declaration.blank) and not current_values
            else ""
        )

    def get_value(self) -> Any:
        return tuple(self._options[name] for name in self._list.checked)


def unwrap_annotation(annotation: Any) -> tuple[Any, bool]:
    """Return `annotation` without `Annotated` and unions, and whether it allows None."""
    if get_origin(annotation) is Annotated:
        return unwrap_annotation(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return unwrap_annotation(get_args(annotation)[0])[0], NoneType in get_args(annotation)
    return annotation, False
