"""Non-blocking message boxes and input dialogs."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QMessageBox, QWidget

from workbench.core.errors import WorkbenchError
from workbench.gui.widgets.controls import make_label
from workbench.gui.widgets.layouts import make_scroll_area, set_column_layout

DIALOG_WIDTH = 460


def show_message_box(
    parent: QWidget,
    title: str,
    text: str,
    callbacks: Mapping[str, Callable[[], object]],
    icon: QMessageBox.Icon = QMessageBox.Icon.Warning,
    default_index: int = 0,
) -> QMessageBox:
    """Open a message box with a button for each entry of `callbacks`. Escape selects the last."""
    message_box = QMessageBox(
        icon, title, text, parent=parent.window(), textFormat=Qt.TextFormat.PlainText
    )
    message_box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    actions = {
        message_box.addButton(name, QMessageBox.ButtonRole.ActionRole): action
        for name, action in callbacks.items()
    }
    message_box.setDefaultButton(list(actions)[default_index])
    message_box.setEscapeButton(next(reversed(actions)))
    message_box.finished.connect(lambda: actions.get(message_box.clickedButton(), lambda: None)())  # type: ignore[call-overload]
    message_box.open()
    return message_box


def show_input_dialog(
    parent: QWidget, title: str, body: QWidget, on_accept: Callable[[], object]
) -> QDialog:
    """Open a dialog around `body`. It stays open, showing the error, while `on_accept` raises."""
    dialog = QDialog(parent.window())
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    error_label = make_label(style="problem")

    def try_accept() -> None:
        try:
            on_accept()
        except WorkbenchError as error:
            error_label.show_lines(str(error))
        else:
            dialog.accept()

    buttons = make_dialog_buttons(dialog, try_accept)
    set_column_layout(
        dialog, (make_scroll_area(body), 1), error_label, buttons, margins=(12, 12, 12, 12)
    )
    error_label.hide()
    body.ensurePolished()
    height = max(body.heightForWidth(DIALOG_WIDTH - 24), body.minimumSizeHint().height()) + 72
    dialog.resize(DIALOG_WIDTH, min(height, dialog.screen().availableSize().height() - 40))
    dialog.open()
    return dialog


def make_dialog_buttons(dialog: QDialog, on_accept: Callable[[], object]) -> QDialogButtonBox:
    """Return an OK button that calls `on_accept`, and a Cancel button that rejects `dialog`."""
    buttons = QDialogButtonBox(
        QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
    )
    buttons.accepted.connect(on_accept)
    buttons.rejected.connect(dialog.reject)
    return buttons
