"""Factories for labels, buttons and filter boxes."""

from collections.abc import Callable
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLabel, QLineEdit, QPushButton, QToolButton

#: The object name by which Ctrl+F finds a filter.
FILTER_OBJECT_NAME = "filter"


class Label(QLabel):
    """A label that can hide itself while it has no text."""

    def show_lines(self, *lines: str) -> None:
        """Show the non-empty `lines`, or hide the label if there are none."""
        self.setText("\n".join(filter(None, lines)))
        self.setVisible(any(lines))


class _Button(QPushButton):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Click on Enter, as on Windows. Qt does that only for a dialog's default button."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)


def make_label(text: str = "", style: str = "", wrap: bool = True) -> Label:
    """Return a selectable label in the theme's `style`.

    It is always plain text: Qt would otherwise parse a tag named <b> as markup.
    """
    widget = Label(
        text,
        textFormat=Qt.TextFormat.PlainText,
        wordWrap=wrap,
        textInteractionFlags=Qt.TextInteractionFlag.TextSelectableByMouse,
    )
    widget.setObjectName(style)
    return widget


def format_tooltip(text: str) -> str:
    """Escape plain `text` as a word-wrapped tooltip."""
    return f"<p>{escape(text)}</p>" if text else ""


def make_button(text: str, on_click: Callable[[], object], style: str = "") -> QPushButton:
    """Return a push button in the theme's `style` that calls `on_click` with no arguments."""
    widget = _Button(text, autoDefault=False)  # Else Enter in any dialog field clicks it.
    widget.setObjectName(style)
    widget.clicked.connect(lambda: on_click())
    return widget


def make_flat_button(
    text: str,
    style: str = "",
    on_click: Callable[[], object] = lambda: None,
    checkable: bool = False,
) -> QToolButton:
    """Return a borderless tool button in the theme's `style` that calls `on_click`."""
    widget = QToolButton(autoRaise=True)
    widget.setText(text)
    widget.setObjectName(style)
    widget.setCheckable(checkable)
    widget.clicked.connect(lambda: on_click())
    return widget


def make_filter_box(placeholder: str = "Filter") -> QLineEdit:
    """Return a line edit that Ctrl+F focuses, showing `placeholder` while empty."""
    line_edit = QLineEdit(placeholderText=placeholder, clearButtonEnabled=True)
    line_edit.setObjectName(FILTER_OBJECT_NAME)
    line_edit.setMinimumWidth(90)
    line_edit.setAccessibleName("Filter")
    return line_edit
