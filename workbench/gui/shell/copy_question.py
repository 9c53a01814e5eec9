"""Asks whether a condition that looks like a copy of an output is one."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from workbench.gui.services.session import Session
from workbench.optimise.slips import CopiedOutputError


def ask_about_copied_output(
    parent: QWidget, session: Session, error: CopiedOutputError, rerun: Callable[[], object]
) -> None:
    """Ask about the condition in `error`, save the answer in the study, and call `rerun`."""
    name = error.condition
    box = QMessageBox(QMessageBox.Icon.Question, "Condition or response?", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(
        f'{error.finding}\n\nDoes "{name}" change when the set-points move? Yes makes it a '
        "response. No keeps it a condition."
    )
    response_button = box.addButton("Yes", QMessageBox.ButtonRole.YesRole)
    condition_button = box.addButton("No", QMessageBox.ButtonRole.NoRole)
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(response_button)

    def apply_answer() -> None:
        recipe = session.recipe
        if box.clickedButton() is response_button:
            session.edit_study(tags=recipe.tags.changed(name, role="response"))
        elif box.clickedButton() is condition_button:
            names = (*recipe.optimise.independent_conditions, name)
            session.edit_study(optimise=recipe.optimise.changed(independent_conditions=names))
        else:
            return
        rerun()

    box.finished.connect(apply_answer)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
