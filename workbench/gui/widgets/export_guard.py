"""Blocks the export of out-of-date results, which a file or the clipboard would not mark."""

from typing import Any

from PySide6.QtWidgets import QWidget

#: The Qt property that a panel sets while its results are out of date.
OUTDATED_PROPERTY = "outdated"


def mark_always_current(widget: QWidget) -> None:
    """Allow export from `widget`, which shows the current study even in an outdated panel."""
    widget.setProperty(OUTDATED_PROPERTY, False)


def refuse_if_outdated(widget: QWidget, noun: str, verb: str) -> bool:
    """Return True, and tell the user, if `widget` shows an out-of-date result.

    `noun` and `verb` describe the export in the message, such as "table" and "save".
    """
    ancestor: Any = widget
    while ancestor and ancestor.property(OUTDATED_PROPERTY) is None:
        ancestor = ancestor.parentWidget()
    if not (ancestor and ancestor.property(OUTDATED_PROPERTY)):
        return False
    ancestor.session.message_posted.emit(
        f"This {noun} is out of date. Run the step, then {verb} it.", True
    )
    return True
