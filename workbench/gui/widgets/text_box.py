"""An editor for several paragraphs of plain text."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QPlainTextEdit

#: Typing is committed after a pause this long, so that saving never misses it.
COMMIT_DELAY_MS = 400


class TextBox(QPlainTextEdit):
    """Emits `edited` with its text when typing pauses, and when it loses focus."""

    edited = Signal(str)

    def __init__(self, accessible_name: str, placeholder: str) -> None:
        super().__init__(placeholderText=placeholder, tabChangesFocus=True)
        self.setAccessibleName(accessible_name)
        self._stored_text = ""
        self._timer = QTimer(self, singleShot=True, interval=COMMIT_DELAY_MS)
        self._timer.timeout.connect(self.commit_text)
        self.textChanged.connect(self._timer.start)

    def show_text(self, text: str) -> None:
        """Display the stored `text`. What is being typed stays, unless `text` itself is new."""
        if text != self._stored_text:
            self._stored_text = text
            if text != self.toPlainText():
                self.setPlainText(text)
                self._timer.stop()

    def commit_text(self) -> None:
        """Emit `edited` now, if there is typing that has not been stored."""
        self._timer.stop()
        if self.document().isModified() and self.toPlainText() != self._stored_text:
            self.edited.emit(self.toPlainText())

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.commit_text()
