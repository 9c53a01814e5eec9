"""Applies the theme's style sheet to the parts of the main window."""

from PySide6.QtCore import QChildEvent, QEvent, QObject
from PySide6.QtWidgets import QMainWindow, QWidget
from shiboken6 import isValid

from workbench.gui.widgets import theme


class ThemeSwitcher(QObject):
    """Restyles the visible parts of a window at once, and each hidden part when it is next shown.

    A style sheet on the window itself would repolish the thousands of widgets of hidden panels.
    The window's menu bar and dialogs are found automatically; other parts need `add_widget`.
    """

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._window, self._style_sheet = window, ""
        self._widgets: list[QWidget] = []
        window.installEventFilter(self)

    def add_widget(self, widget: QWidget) -> None:
        """Style `widget` and its descendants in the current theme, now and after each switch."""
        self._widgets = [*filter(isValid, self._widgets), widget]
        widget.installEventFilter(self)
        self._restyle_widget(widget)

    def set_dark(self, is_dark: bool) -> None:
        """Switch to the dark theme if `is_dark`, and otherwise to the light one."""
        selected_theme = theme.DARK if is_dark else theme.LIGHT
        theme.apply_palette(selected_theme)
        self._style_sheet = theme.build_style_sheet(selected_theme)
        for widget in filter(isValid, self._widgets):
            if widget.isVisible():
                self._restyle_widget(widget)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is not self._window:
            if event.type() == QEvent.Type.Show and isinstance(watched, QWidget):
                self._restyle_widget(watched)
        elif isinstance(event, QChildEvent) and event.polished():
            child = event.child()
            if isinstance(child, QWidget) and child is not self._window.centralWidget():
                self.add_widget(child)
        return False

    def _restyle_widget(self, widget: QWidget) -> None:
        if widget.styleSheet() != self._style_sheet:
            widget.setStyleSheet(self._style_sheet)
