"""A splitter that shows one pane at a time when it is too short for all of them."""

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QButtonGroup, QLayout, QWidget

from workbench.gui.widgets.controls import make_flat_button
from workbench.gui.widgets.layouts import make_column, make_row, make_splitter, set_column_layout

#: All panes are shown from this height in pixels, if each gets `PANE_MARGIN` over its minimum.
MIN_SPLIT_HEIGHT, PANE_MARGIN = 400, 20
#: The events after which a pane may have another visibility or minimum size.
LAYOUT_EVENTS = (QEvent.Type.ShowToParent, QEvent.Type.HideToParent, QEvent.Type.LayoutRequest)


class AdaptiveSplitter(QWidget):
    """Panes in a column or, where they do not fit, one pane under a row of selector buttons."""

    def __init__(self, *panes: tuple[str, QWidget, int], initial_index: int = 0) -> None:
        """Each of `panes` is a name, a widget and a stretch factor (0 for a fixed height)."""
        super().__init__()
        self._panes = [pane for _, pane, _ in panes]
        # A pane's owner sets the pane's visibility, so the selector sets its container's.
        self._containers = [
            make_column(pane) if stretch else make_column(pane, None) for _, pane, stretch in panes
        ]
        self._selected_index = initial_index
        self.buttons = [
            make_flat_button(name, "pane_button", checkable=True) for name, _, _ in panes
        ]
        group = QButtonGroup(self)
        for index, selector in enumerate(self.buttons):
            selector.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            group.addButton(selector, index)
        group.idClicked.connect(self.select_pane)
        self._selector_bar = make_row(*self.buttons, None)
        stretched = [
            (container, pane[2]) for container, pane in zip(self._containers, panes, strict=True)
        ]
        draggable = all(stretch for _, stretch in stretched)
        body = (
            make_splitter(*stretched, collapsible=False) if draggable else make_column(*stretched)
        )
        layout = set_column_layout(self, self._selector_bar, (body, 1), spacing=3)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        for pane in self._panes:
            pane.installEventFilter(self)

    def select_pane(self, index: int) -> None:
        """Show the pane at `index` whenever only one fits."""
        self._selected_index = index
        self._update_layout()

    def hasHeightForWidth(self) -> bool:
        return False

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()

    def minimumSizeHint(self) -> QSize:
        """Return the size of one pane, so that the selector appears before a scroll bar."""
        if not (available := self._get_available_indices()):
            return QSize(0, 0)
        pane_size = self._panes[self._get_current_index(available)].minimumSizeHint()
        return pane_size + QSize(0, self._selector_bar.sizeHint().height() + 3)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_layout()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in LAYOUT_EVENTS:
            self._update_layout()
        return False

    def _get_available_indices(self) -> list[int]:
        """Return the indices of the panes that their owners have not hidden."""
        explicit_flag = Qt.WidgetAttribute.WA_WState_ExplicitShowHide
        hidden = [pane.isHidden() and pane.testAttribute(explicit_flag) for pane in self._panes]
        return [index for index, is_hidden in enumerate(hidden) if not is_hidden]

    def _get_current_index(self, available: list[int]) -> int:
        return self._selected_index if self._selected_index in available else available[0]

    def _update_layout(self) -> None:
        available = self._get_available_indices()
        required_height = sum(
            self._panes[index].minimumSizeHint().height() + PANE_MARGIN for index in available
        )
        shows_one_pane = len(available) > 1 and self.height() < max(
            required_height, MIN_SPLIT_HEIGHT
        )
        shown = [self._get_current_index(available)] if shows_one_pane else available
        for index in sorted(range(len(self._panes)), key=shown.__contains__):  # Hide, then show.
            self._containers[index].setVisible(index in shown)
            self.buttons[index].setVisible(index in available)
        if shows_one_pane:
            self.buttons[shown[0]].setChecked(True)
        self._selector_bar.setVisible(shows_one_pane)
        self.updateGeometry()
