"""Layout helpers: rows, columns, splitters, stacked pages and tabs."""

from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QGridLayout,
    QLabel,
    QScrollArea,
    QSizePolicy,
    QSplitter,
    QStackedWidget,
    QTabWidget,
    QWidget,
)

HORIZONTAL, VERTICAL = QBoxLayout.Direction.LeftToRight, QBoxLayout.Direction.TopToBottom
#: In pixels. A laptop's screen at 150 % scale is shorter than this.
SHORT_WINDOW_HEIGHT = 560
#: A widget, a widget with its stretch factor, a caption, or `None` for a stretching spacer.
LayoutItem = QWidget | tuple[QWidget, int] | str | None
#: Left, top, right and bottom, in pixels.
Margins = tuple[int, int, int, int]
#: A margin or spacing that Qt takes from the style.
FROM_STYLE = -1
NO_MARGINS, STYLE_MARGINS = (0, 0, 0, 0), (FROM_STYLE, FROM_STYLE, FROM_STYLE, FROM_STYLE)


def make_row(*items: LayoutItem, spacing: int = FROM_STYLE) -> QWidget:
    """Return a widget that lays out `items` from left to right, `spacing` pixels apart."""
    container = QWidget()
    set_box_layout(container, HORIZONTAL, items, spacing=spacing)
    return container


def make_column(
    *items: LayoutItem, margins: Margins = NO_MARGINS, spacing: int = FROM_STYLE
) -> QWidget:
    """Return a widget that lays out `items` from top to bottom, as `set_box_layout` does."""
    container = QWidget()
    set_box_layout(container, VERTICAL, items, margins, spacing)
    return container


def set_column_layout(
    container: QWidget, *items: LayoutItem, margins: Margins = NO_MARGINS, spacing: int = FROM_STYLE
) -> QBoxLayout:
    """Lay out `items` from top to bottom in `container`, as `set_box_layout` does."""
    return set_box_layout(container, VERTICAL, items, margins, spacing)


def set_box_layout(
    container: QWidget,
    direction: QBoxLayout.Direction,
    items: Iterable[LayoutItem],
    margins: Margins = NO_MARGINS,
    spacing: int = FROM_STYLE,
) -> QBoxLayout:
    """Lay out `items` in `container`, and return the layout. Lengths are in pixels."""
    layout = QBoxLayout(direction, container)
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    for item in items:
        match item:
            case None:
                layout.addStretch(1)
            case str():
                layout.addWidget(QLabel(item))
            case tuple():
                layout.addWidget(*item)
            case _:
                layout.addWidget(item)
    return layout


def is_window_short(widget: QWidget) -> bool:
    """Return True if the window of `widget` is shorter than `SHORT_WINDOW_HEIGHT`."""
    return widget.window().height() < SHORT_WINDOW_HEIGHT


def get_max_category_count(widget: QWidget) -> int:
    """Return how many Y-axis categories a chart in `widget` can show without scrolling."""
    return 12 if is_window_short(widget) else 20


class _CollapsingSplitter(QSplitter):
    def setOrientation(self, orientation: Qt.Orientation) -> None:
        super().setOrientation(orientation)
        self._update_visibility()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_visibility()
        super().resizeEvent(event)

    def _update_visibility(self) -> None:
        shows_first_only = is_window_short(self) and self.orientation() == Qt.Orientation.Vertical
        for index in range(1, self.count()):
            if widget := self.widget(index):
                widget.setVisible(not shows_first_only)


def make_splitter(*items: tuple[QWidget, int], collapsible: bool = True) -> QSplitter:
    """Return a vertical splitter of `items`, each a widget and its stretch factor.

    If `collapsible`, a short window shows only the first widget.
    """
    splitter_class = _CollapsingSplitter if collapsible else QSplitter
    splitter = splitter_class(Qt.Orientation.Vertical, childrenCollapsible=False)
    for widget, _ in items:
        splitter.addWidget(widget)
    splitter.setSizes([1000 * stretch for _, stretch in items])
    return splitter


def wrap_with_minimum_size(size: QSize, content: QWidget) -> QWidget:
    """Wrap `content` in a widget of at least `size`. Unlike `setMinimumSize`, its hint can grow."""
    container = QWidget()
    grid = QGridLayout(container)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setColumnMinimumWidth(0, size.width())
    grid.setRowMinimumHeight(0, size.height())
    grid.addWidget(content)
    return container


def make_scroll_area(content: QWidget) -> QScrollArea:
    """Return a frameless area that `content` fills, with scroll bars where it does not fit."""
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def find_tab_stops(area: QWidget) -> list[QWidget]:
    """Return the descendants of `area` that the Tab key can focus, in reading order."""

    def accepts_tab_focus(widget: QWidget) -> bool:
        tab_policy = widget.focusPolicy().value & Qt.FocusPolicy.TabFocus.value
        return (
            bool(tab_policy)
            and widget.isVisible()
            and widget.isEnabled()
            and not widget.focusProxy()
        )

    def get_position(widget: QWidget) -> tuple[int, int]:
        """Return the y and x of `widget`. The widgets of one row share that row's y."""
        container = widget.parentWidget() or area
        layout = container.layout()
        in_row = isinstance(layout, QBoxLayout) and layout.direction() == HORIZONTAL
        return (container if in_row else widget).mapTo(area, QPoint()).y(), widget.mapTo(
            area, QPoint()
        ).x()

    return sorted(filter(accepts_tab_focus, area.findChildren(QWidget)), key=get_position)


class _CurrentPageSizing:
    """Sizes a stack or tab widget by its current page, or the largest would make all scroll."""

    def hasHeightForWidth(self) -> bool:
        return False  # Otherwise each layout change rewraps every hidden page's text.

    def _update_size_policies(self: Any) -> None:
        for index in range(self.count()):
            is_current = index == self.currentIndex()
            policy = QSizePolicy.Policy.Preferred if is_current else QSizePolicy.Policy.Ignored
            self.widget(index).setSizePolicy(policy, policy)


class PageStack(_CurrentPageSizing, QStackedWidget):
    """Stacked pages, of which only the current one contributes to the size hint."""

    def __init__(self, *pages: QWidget) -> None:
        super().__init__()
        self.currentChanged.connect(self._update_size_policies)
        for page in pages:
            self.addWidget(page)
        self._update_size_policies()


class LazyTabs(_CurrentPageSizing, QTabWidget):
    """Tabs that are drawn only when shown, so that a new result does not block the GUI."""

    def __init__(self) -> None:
        super().__init__(documentMode=True)
        self.tabBar().setDrawBase(False)
        self._draw_callbacks: list[Callable[[], object]] = []
        self._stale_indices: set[int] = set()
        self.currentChanged.connect(self._draw_current_page)

    def add_page(
        self, title: str, page: QWidget, draw: Callable[[], object] = lambda: None
    ) -> None:
        """Add `page` as a tab. `draw` fills it when it is shown after `redraw_pages`."""
        self._draw_callbacks.append(draw)
        self.addTab(page, title)
        self._update_size_policies()

    def redraw_pages(self) -> None:
        """Redraw the current page now, and each other page when it is next shown."""
        self._stale_indices = set(range(self.count()))
        self._draw_current_page()

    def _draw_current_page(self) -> None:
        self._update_size_policies()
        if (index := self.currentIndex()) in self._stale_indices:
            self._stale_indices.remove(index)
            self._draw_callbacks[index]()
