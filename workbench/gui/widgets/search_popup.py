"""A searchable popup that replaces the list of a long combo box."""

from PySide6.QtCore import QModelIndex, QSortFilterProxyModel, QStringListModel, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit, QListView

from workbench.gui.services.tag_descriptions import describe_tag
from workbench.gui.widgets.layouts import set_column_layout

#: In pixels.
MAX_POPUP_WIDTH = 520


class SearchPopup(QFrame):
    """A combo box's items, filtered by the typed text. Enter picks the highlighted item."""

    #: The item's index in the combo box.
    picked = Signal(int)

    def __init__(self, combo_box: QComboBox) -> None:
        super().__init__(combo_box, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setObjectName("search_popup")
        options = [describe_tag(combo_box.itemText(index)) for index in range(combo_box.count())]
        self._matches = QSortFilterProxyModel(
            self, filterCaseSensitivity=Qt.CaseSensitivity.CaseInsensitive
        )
        self._matches.setSourceModel(QStringListModel(options, self))
        self.search = QLineEdit(placeholderText="Type to filter")
        self.search.textChanged.connect(self._apply_filter)
        self.list = QListView()
        self.list.setModel(self._matches)
        self.list.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.clicked.connect(self._pick_item)
        set_column_layout(self, self.search, self.list, margins=(2, 2, 2, 2), spacing=2)
        self._set_geometry_below(combo_box)
        self.show()
        self.list.setCurrentIndex(self._matches.index(combo_box.currentIndex(), 0))
        self.search.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Handle the keys that the filter box ignores."""
        key = Qt.Key
        if event.key() in (key.Key_Return, key.Key_Enter):
            self._pick_item(self.list.currentIndex())
        elif event.key() in (key.Key_Up, key.Key_Down, key.Key_PageUp, key.Key_PageDown):
            self.list.keyPressEvent(event)
            event.accept()
        else:
            super().keyPressEvent(event)

    def _set_geometry_below(self, combo_box: QComboBox) -> None:
        """Position the popup under `combo_box`, within the screen."""
        screen = combo_box.screen().availableGeometry()
        self.resize(
            max(combo_box.width(), min(self.list.sizeHintForColumn(0) + 40, MAX_POPUP_WIDTH)), 360
        )
        corner = combo_box.mapToGlobal(combo_box.rect().bottomLeft())
        self.move(
            min(corner.x(), screen.right() - self.width()),
            min(corner.y(), screen.bottom() - self.height()),
        )

    def _apply_filter(self, text: str) -> None:
        self._matches.setFilterFixedString(text)
        self.list.setCurrentIndex(self._matches.index(0, 0))

    def _pick_item(self, index: QModelIndex) -> None:
        if index.isValid():
            source_row = self._matches.mapToSource(index).row()
            self.close()
            self.picked.emit(source_row)
