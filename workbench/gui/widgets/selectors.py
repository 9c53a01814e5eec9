"""Widgets that select one name, or several, from lists of hundreds."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QListWidget, QListWidgetItem, QSizePolicy, QWidget

from workbench.gui.services.tag_descriptions import describe_tag
from workbench.gui.widgets.controls import format_tooltip, make_filter_box
from workbench.gui.widgets.layouts import set_column_layout
from workbench.gui.widgets.search_popup import MAX_POPUP_WIDTH, SearchPopup

#: A combo box with more options opens a search popup.
MAX_UNSEARCHABLE_OPTIONS = 20
#: A check list with more names shows its filter box.
MAX_UNFILTERED_NAMES = 8


class ComboBox(QComboBox):
    """A combo box that is searchable when long. `picked` is emitted only for user input."""

    picked = Signal()

    def __init__(
        self,
        options: Sequence[str] = (),
        min_characters: int = 12,
        on_pick: Callable[[], object] = lambda: None,
    ) -> None:
        super().__init__(
            sizeAdjustPolicy=self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon,
            minimumContentsLength=min_characters,
            maxVisibleItems=MAX_UNSEARCHABLE_OPTIONS,
        )
        self.setMinimumWidth(64)  # Lets it shrink in a narrow window.
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.activated.connect(self.picked)
        self.picked.connect(on_pick)
        self.set_options(options)

    def set_options(self, options: Sequence[str]) -> None:
        """Replace the items with `options`, keeping the selection if it is among them."""
        if list(options) != [self.itemText(index) for index in range(self.count())]:
            current_text = self.currentText()
            self.clear()
            self.addItems(list(options))
            for index, name in enumerate(options):
                if (description := describe_tag(name)) != name:
                    self.setItemData(
                        index, format_tooltip(description), Qt.ItemDataRole.ToolTipRole
                    )
            self.setCurrentText(current_text)

    def showPopup(self) -> None:
        if self._is_long():
            self._open_search_popup("")
        else:
            texts = map(self.itemText, range(self.count()))
            max_width = max(map(self.fontMetrics().horizontalAdvance, texts), default=0)
            self.view().setMinimumWidth(min(max_width + 36, MAX_POPUP_WIDTH))
            super().showPopup()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._is_long() and event.text().isalnum():
            self._open_search_popup(event.text())
        else:
            super().keyPressEvent(event)

    def _open_search_popup(self, text: str) -> None:
        popup = SearchPopup(self)
        popup.picked.connect(self.setCurrentIndex)
        popup.picked.connect(self.activated)
        popup.search.setText(text)

    def _is_long(self) -> bool:
        return self.count() > self.maxVisibleItems()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling past must not change a setting.


class TextList(QListWidget):
    """A list of texts in the theme's `style`, which are wrapped or elided to fit its width."""

    def __init__(self, texts: Sequence[str] = (), style: str = "", wrap: bool = False) -> None:
        super().__init__()
        self.setObjectName(style)
        self.setWordWrap(wrap)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.addItems(texts)

    @property
    def texts(self) -> list[str]:
        return [self.item(index).text() for index in range(self.count())]

    def set_texts(self, texts: list[str]) -> None:
        """Replace the items with `texts`. If they are unchanged, the selection is kept."""
        if texts != self.texts:
            self.clear()
            self.addItems(texts)

    def fit_height(self, max_rows: int) -> None:
        """Fix the height to show all rows, from one up to `max_rows`."""
        row_count = min(max(self.count(), 1), max_rows)
        self.setFixedHeight(max(self.sizeHintForRow(0), 18) * row_count + 6)


class CheckList(QWidget):
    """A filterable list of check boxes. Space toggles all selected rows."""

    picked = Signal()

    def __init__(self, max_rows: int = 8, on_pick: Callable[[], object] = lambda: None) -> None:
        super().__init__()
        self.picked.connect(on_pick)
        self._max_rows = max_rows
        self._names: list[str] = []
        self._displayed_state: object = None
        self.search = make_filter_box()
        self.search.textChanged.connect(self._apply_filter)
        self.list = TextList()
        self.list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.list.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.list.itemChanged.connect(self._on_item_changed)
        set_column_layout(self, self.search, self.list)

    @property
    def checked(self) -> list[str]:
        return [
            name for name, item in self._get_items() if item.checkState() == Qt.CheckState.Checked
        ]

    def set_options(self, names: Sequence[str], checked: Sequence[str]) -> None:
        """List `names`, and check those in `checked`, without emitting `picked`."""
        lines = list(map(describe_tag, names))
        if (state := (lines, set(checked))) == self._displayed_state:
            return
        self._names, self._displayed_state = list(names), state
        with QSignalBlocker(self.list):
            self.list.set_texts(lines)
            for name, item in self._get_items():
                item.setCheckState(
                    Qt.CheckState.Checked if name in checked else Qt.CheckState.Unchecked
                )
        self.list.fit_height(self._max_rows)
        self.search.setVisible(len(names) > MAX_UNFILTERED_NAMES)
        self._apply_filter()

    def _get_items(self) -> list[tuple[str, QListWidgetItem]]:
        return [(name, self.list.item(index)) for index, name in enumerate(self._names)]

    def _apply_filter(self) -> None:
        for _, item in self._get_items():
            item.setHidden(self.search.text().casefold() not in item.text().casefold())

    def _on_item_changed(self, item: QListWidgetItem) -> None:
        self._displayed_state = None
        if item.isSelected():
            with QSignalBlocker(self.list):
                for other in self.list.selectedItems():
                    if not other.isHidden():
                        other.setCheckState(item.checkState())
        self.picked.emit()
