"""The layout that all panels share, in a wide and in a narrow window."""

from itertools import chain
from typing import Any, ClassVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLineEdit, QTabBar, QWidget

from workbench.gui.widgets.controls import (
    FILTER_OBJECT_NAME,
    make_button,
    make_flat_button,
    make_label,
)
from workbench.gui.widgets.layouts import (
    HORIZONTAL,
    PageStack,
    find_tab_stops,
    make_column,
    make_row,
    make_scroll_area,
    set_box_layout,
    wrap_with_minimum_size,
)

#: The sidebar's fraction of the panel's width, and its limits in pixels.
SIDEBAR_FRACTION, SIDEBAR_WIDTH_RANGE = 0.24, (280, 340)
#: In pixels. A centre that would be narrower takes the sidebar's space, and a shorter one scrolls.
PREFERRED_CENTRE_WIDTH, MIN_CENTRE_HEIGHT = 700, 240


def find_parent_panel(widget: QWidget) -> PanelLayout | None:
    """Return the panel that contains `widget`, or None."""
    parent = widget.parentWidget()
    return (
        parent if parent is None or isinstance(parent, PanelLayout) else find_parent_panel(parent)
    )


class PanelLayout(QWidget):
    """A headline over the central widget, and a main button over a collapsible sidebar."""

    #: Whether the sidebar is essential to the task, and so stays open in a narrow window.
    keeps_sidebar: ClassVar[bool] = False

    def __init__(self) -> None:
        super().__init__()
        self.headline, self.stale_notice = make_label(style="headline"), make_label(style="notice")
        self.main_button = make_button("", self.run_main_action, "main")
        #: Replaces the central widget while there is nothing to show.
        self.placeholder_label = make_label(style="empty")
        self.placeholder_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.placeholder_label.setMargin(40)
        self.sidebar_toggle = make_flat_button("", checkable=True)
        self.sidebar_toggle.setToolTip("Hide or show the settings (F9)")
        self.sidebar_toggle.toggled.connect(self._set_sidebar_collapsed)
        self._is_narrow = self._needs_wide_centre = False

    def build_layout(self, centre: QWidget, sidebar_widgets: list[QWidget]) -> None:
        """Place `centre` under the headline, and `sidebar_widgets` under the main button."""
        self._centre_stack = PageStack(
            self.placeholder_label, wrap_with_minimum_size(QSize(0, MIN_CENTRE_HEIGHT), centre)
        )
        self._button_row = make_row((self.main_button, 1), self.sidebar_toggle)
        self._headline_row = make_row((self.headline, 1))
        self._sidebar = make_column(
            self._button_row, make_scroll_area(make_column(*sidebar_widgets, None))
        )
        centre_area = make_scroll_area(make_column(self._centre_stack))
        body = make_column(self._headline_row, self.stale_notice, (centre_area, 1))
        set_box_layout(self, HORIZONTAL, [(body, 1), self._sidebar], (12, 8, 10, 2), spacing=12)
        self._set_sidebar_collapsed(False)

    def run_main_action(self) -> None:
        """Handle a click on the main button."""
        raise NotImplementedError

    def set_centre_visible(self, visible: bool) -> None:
        """Show the central widget if `visible`, and otherwise the placeholder text."""
        self._centre_stack.setCurrentIndex(int(visible))

    def request_wide_centre(self, wide: bool) -> None:
        """If `wide`, collapse the sidebar in a narrow window even where `keeps_sidebar` is set."""
        changed, self._needs_wide_centre = wide != self._needs_wide_centre, wide
        if changed and self._is_narrow:
            self._collapse_sidebar_if_narrow()

    def get_tab_stops(self) -> list[QWidget]:
        """Return the Tab order: the main button, the central widget, then the sidebar."""
        stops = chain(*map(find_tab_stops, (self._button_row, self._centre_stack, self._sidebar)))
        return list(dict.fromkeys(stops))

    def click_main_button(self) -> None:
        """Commit any value that is being typed, then click the main button."""
        self.setFocus()  # Commits a value that is still being typed.
        self.main_button.click()

    def focus_filter(self) -> None:
        """Focus the first visible filter box."""
        boxes = (box for box in self.findChildren(QLineEdit, FILTER_OBJECT_NAME) if box.isVisible())
        if box := next(boxes, None):
            box.setFocus()
            box.selectAll()

    def cycle_tab(self, offset: int) -> None:
        """Move `offset` enabled tabs along the first visible tab bar, wrapping at its ends."""
        if bar := next((bar for bar in self.findChildren(QTabBar) if bar.isVisible()), None):
            enabled_indices = [index for index in range(bar.count()) if bar.isTabEnabled(index)]
            bar.setCurrentIndex(
                enabled_indices[
                    (enabled_indices.index(bar.currentIndex()) + offset) % len(enabled_indices)
                ]
            )

    def resizeEvent(self, event: QResizeEvent) -> None:
        min_width, max_width = SIDEBAR_WIDTH_RANGE
        self._sidebar.setFixedWidth(
            min(max(round(SIDEBAR_FRACTION * self.width()), min_width), max_width)
        )
        if (is_narrow := self.width() < PREFERRED_CENTRE_WIDTH + min_width + 48) != self._is_narrow:
            self._is_narrow = is_narrow
            self._collapse_sidebar_if_narrow()
            self.headline.setStyleSheet("font-size: 9.5pt" * is_narrow)
            # Also set in a wide window: removing the rule would not restore the tables' font.
            points = self.font().pointSizeF() - is_narrow
            self._centre_stack.setStyleSheet(
                f"QTableView, QHeaderView {{ font-size: {points:g}pt; }}"
            )

    def _collapse_sidebar_if_narrow(self) -> None:
        self.sidebar_toggle.setChecked(
            self._is_narrow and (self._needs_wide_centre or not self.keeps_sidebar)
        )

    def _set_sidebar_collapsed(self, collapsed: bool) -> None:
        """Hide or show the sidebar. While it is hidden, the main button is beside the headline."""
        self.sidebar_toggle.setText("« Settings" if collapsed else "»")
        button_layout: Any = (self._headline_row if collapsed else self._sidebar).layout()
        button_layout.insertWidget(int(collapsed), self._button_row, 0, Qt.AlignmentFlag.AlignTop)
        self._sidebar.setVisible(not collapsed)
