"""The formula text box, with completion of tag and function names."""

import re
from collections.abc import Sequence

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QCompleter, QPlainTextEdit

from workbench.data.derived.registry import FUNCTIONS
from workbench.data.derived.tokenizer import quote_tag_name

#: An unclosed square bracket with the text after it, or an identifier.
_COMPLETION_PREFIX = re.compile(r"(\[[^\[\]]*|(?<![\w.])[^\W\d][\w.]*)$")
#: A span such as "30 min" or a logical operator needs no completion.
_NO_COMPLETION_SUFFIX = re.compile(r"(\d\s*[a-z]+|\b(or|and|not))$", re.IGNORECASE)
_POPUP_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab, Qt.Key.Key_Escape)


class FormulaEdit(QPlainTextEdit):
    def __init__(self) -> None:
        super().__init__(tabChangesFocus=True)
        self.setPlaceholderText(
            "For example: ([O2 left] + [O2 right]) / 2   or   rolling_mean([Load], 30 min)"
        )
        self.tags: Sequence[str] = ()
        self._completions = QStringListModel(self)
        self.completer = QCompleter(self._completions, self)
        self.completer.setWidget(self)
        self.completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.completer.activated.connect(self._insert_completion)

    def insert_text(self, text: str) -> None:
        """Insert `text` at the cursor. After a function, leave the cursor between its brackets."""
        self.insertPlainText(text)
        if text.endswith("()"):
            self.moveCursor(QTextCursor.MoveOperation.Left)
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        popup = self.completer.popup()
        assert popup
        if popup.isVisible() and event.key() in _POPUP_KEYS:
            event.ignore()  # The completer handles it.
            return
        super().keyPressEvent(event)
        prefix = self._get_completion_prefix() if event.text() else ""
        query = prefix.removeprefix("[").casefold()
        names = [name for name in self.tags if query in name.casefold()]
        names.sort(key=lambda name: not name.casefold().startswith(query))
        completions = [quote_tag_name(name) for name in names]
        if not prefix.startswith("["):
            completions += [f"{name}()" for name in FUNCTIONS if query in name]
        if prefix and completions:
            self._completions.setStringList(completions)
            popup_rect = self.cursorRect()
            popup_rect.setWidth(320)
            self.completer.complete(popup_rect)
            popup.setCurrentIndex(self.completer.completionModel().index(0, 0))
        else:
            popup.hide()

    def _get_text_before_cursor(self) -> str:
        cursor = self.textCursor()
        cursor.movePosition(QTextCursor.MoveOperation.Start, QTextCursor.MoveMode.KeepAnchor)
        return cursor.selectedText()[-200:]

    def _get_completion_prefix(self) -> str:
        text = self._get_text_before_cursor()
        match = _COMPLETION_PREFIX.search(text)
        return (
            match[0]
            if match and ("[" in match[0] or not _NO_COMPLETION_SUFFIX.search(text))
            else ""
        )

    def _insert_completion(self, completion: str) -> None:
        cursor, prefix = self.textCursor(), self._get_completion_prefix()
        for _ in prefix:
            cursor.deletePreviousChar()
        remainder = re.match(r"[^\[\]]*\]", self.toPlainText()[cursor.position() :])
        for _ in remainder[0] if remainder and prefix.startswith("[") else "":
            cursor.deleteChar()
        self.insert_text(completion)
