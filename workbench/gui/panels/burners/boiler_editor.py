"""The dialog that edits the boiler configuration."""

import re
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import (
    QCompleter,
    QLineEdit,
    QPlainTextEdit,
    QStyledItemDelegate,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from workbench.burners.boiler import MAX_BURNERS, Boiler, Fuel, Valve, guess_valve_tag
from workbench.core.errors import WorkbenchError, format_suggestion
from workbench.gui.forms.editors import TagSource
from workbench.gui.forms.settings_form import SettingsForm
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.dialogs import show_input_dialog
from workbench.gui.widgets.layouts import (
    PageStack,
    make_column,
    make_row,
    make_scroll_area,
    set_column_layout,
)

#: The `Valve` fields that the table edits, and their headings.
VALVE_FIELDS = {"tag": "valve", "out_tag": "out of service"}


class BoilerEditor(QWidget):
    """Edits a copy of a boiler: its form, its wall, and a table of valve tags."""

    def __init__(self, boiler: Boiler, tags: TagSource) -> None:
        super().__init__()
        self._tags = tags(())
        # The wall and the valves have their own editors, and `build_boiler` merges them back.
        self.form = SettingsForm(Boiler, tags)
        self._fuels = [fuel.changed(valves=()) for fuel in boiler.fuels]
        self.form.show_settings(boiler.changed(wall=(), fuels=self._fuels))
        self.form.edited.connect(self._rebuild_table)
        self.wall = QPlainTextEdit(
            "\n".join(", ".join(names) for names in boiler.wall),
            placeholderText="A1, A2, A3\nB1, B2, B3",
            tabChangesFocus=True,
        )
        self.wall.setFixedHeight(5 * self.fontMetrics().lineSpacing() + 12)
        self.wall.textChanged.connect(self._rebuild_table)
        #: Cell text, keyed by burner, fuel name and `Valve` field.
        self._cell_text = {
            (valve.burner, fuel.name, key): getattr(valve, key) or ""
            for fuel in boiler.fuels
            for valve in fuel.valves
            for key in VALVE_FIELDS
        }
        self.table = QTableWidget()
        self.table.setWordWrap(False)
        self.table.setTabKeyNavigation(False)
        self.table.setItemDelegate(_TagDelegate(self._tags, self.table))
        self.table.itemChanged.connect(self._on_item_changed)
        self.find_button = make_button("Find tags by name", self._guess_tags)
        scroll = make_scroll_area(make_column(self.form, None))
        scroll.setFixedWidth(340)
        hint = make_label(
            "The tag that shows each fuel's valve at each burner. Leave a cell empty where the "
            "fuel does not reach. An out-of-service tag is optional."
        )
        right = make_column(
            make_label("Burner wall: a line for each row, with commas between the burners' names"),
            self.wall,
            make_row((hint, 1), self.find_button),
            (self.table, 1),
        )
        set_column_layout(self, PageStack(make_row(scroll, (right, 1))))
        self._rebuild_table()

    def open_dialog(self, parent: QWidget, accept: Callable[[Boiler], object]) -> None:
        """Show the editor in a dialog over `parent`, and pass a valid result to `accept`."""
        size = (parent.window().size() * 0.92).boundedTo(QSize(1100, 620))
        show_input_dialog(
            parent, "Describe the boiler", self, lambda: accept(self.build_boiler())
        ).resize(size)
        self.wall.setFocus()

    def build_boiler(self) -> Boiler:
        """Return the edited boiler. Raises `WorkbenchError` if it is invalid."""
        fuels = [fuel.changed(valves=self._build_valves(fuel)) for fuel in self._fuels]
        return self.form.get_settings().changed(wall=self._parse_wall(), fuels=fuels)  # type: ignore[return-value]

    def _build_valves(self, fuel: Fuel) -> list[Valve]:
        valves = []
        for burner in self._burners:
            tag, out_tag = (self._cell_text.get((burner, fuel.name, key)) for key in VALVE_FIELDS)
            for name in filter(None, (tag, out_tag)):
                if name not in self._tags:
                    hint = format_suggestion(name, self._tags) or " Correct it."
                    raise WorkbenchError(
                        f'{fuel.name} at {burner}: there is no tag "{name}".{hint}'
                    )
            if tag:
                valves.append(Valve(burner=burner, tag=tag, out_tag=out_tag or None))
        return valves

    def _parse_wall(self) -> list[list[str]]:
        lines = (re.split("[,;\t]", line) for line in self.wall.toPlainText().splitlines())
        return list(filter(None, ([n.strip() for n in line if n.strip()] for line in lines)))

    def _rebuild_table(self) -> None:
        fuels = list(self.form.editors["fuels"].get_value())
        if len(fuels) == len(self._fuels):  # A fuel that is renamed keeps its valves.
            names = {old.name: new.name for old, new in zip(self._fuels, fuels, strict=True)}
            self._cell_text = {
                (b, names.get(f, f), k): tag for (b, f, k), tag in self._cell_text.items()
            }
        self._fuels = fuels
        self._burners = [name for names in self._parse_wall() for name in names][:MAX_BURNERS]
        self._columns = [(fuel.name, key) for key in VALVE_FIELDS for fuel in fuels]
        with QSignalBlocker(self.table):
            self.table.setRowCount(len(self._burners))
            self.table.setColumnCount(len(self._columns))
            self.table.setVerticalHeaderLabels(self._burners)
            self.table.setHorizontalHeaderLabels(
                [f"{name}\n{VALVE_FIELDS[key]}" for name, key in self._columns]
            )
            for row_index, burner in enumerate(self._burners):
                for column_index, heading in enumerate(self._columns):
                    text = self._cell_text.get((burner, *heading), "")
                    self.table.setItem(row_index, column_index, QTableWidgetItem(text))
        self.table.resizeColumnsToContents()

    def _on_item_changed(self, item: QTableWidgetItem) -> None:
        self._cell_text[self._burners[item.row()], *self._columns[item.column()]] = (
            item.text().strip()
        )

    def _guess_tags(self) -> None:
        for burner in self._burners:
            for fuel in self._fuels:
                key = burner, fuel.name, "tag"
                self._cell_text[key] = self._cell_text.get(key) or guess_valve_tag(
                    fuel.name, burner, self._tags
                )
        self._rebuild_table()


class _TagDelegate(QStyledItemDelegate):
    """Completes the typed text to the tags that contain it."""

    def __init__(self, tags: list[str], parent: QWidget) -> None:
        super().__init__(parent)
        self._tags = tags

    def createEditor(self, parent: QWidget, *_: Any) -> QWidget:
        editor = QLineEdit(parent)
        completer = QCompleter(
            self._tags,
            editor,
            filterMode=Qt.MatchFlag.MatchContains,
            caseSensitivity=Qt.CaseSensitivity.CaseInsensitive,
        )
        editor.setCompleter(completer)
        return editor
