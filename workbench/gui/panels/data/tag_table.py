"""The editable table of tag roles, quantities, units and limits."""

import csv
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from io import StringIO
from typing import Any, get_args

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QKeySequence, QResizeEvent, QShowEvent, Qt
from PySide6.QtWidgets import QApplication, QComboBox, QTableView, QWidget

from workbench.core.errors import WorkbenchError, format_suggestion
from workbench.core.text import parse_number
from workbench.data.quantities import guess_unit
from workbench.data.roles import RoleSuggestion
from workbench.data.tags import Quantity, Tag, Tags
from workbench.gui.panels.layout import find_parent_panel
from workbench.gui.services.session import Session
from workbench.gui.tables import TableView
from workbench.gui.tables.editable import TypingDelegate
from workbench.gui.tables.model import Index
from workbench.project.snapshot import Snapshot
from workbench.views.blocks import Table
from workbench.views.data import (
    STATISTICS_HEADERS,
    STATISTICS_NOTE,
    build_tag_table,
    find_missing_tags,
    resolve_all_tags,
)
from workbench.views.tag_ranges import CLEANED_HEADERS, UNCLEANED_HEADERS, TagRanges

FIELDS_BY_COLUMN = dict(enumerate(Tag.get_metadata(), 1))
FIELD_CHOICES = {
    "role": ("Condition", "Adjustable", "Response", "Target", "Unused"),
    "quantity": tuple(quantity.capitalize() for quantity in get_args(Quantity)),
    "goal": ("Minimise", "Maximise"),
    "locked": ("No", "Yes"),
}
UNIT_COLUMN = list(Tag.get_metadata()).index("unit") + 1
SUGGESTION_HEADER = "Suggestion"
#: All the columns will not fit a laptop's screen, so they are shown a set at a time.
PAGE_COLUMNS = {
    "Roles": ("Tag", "Role", "Quantity", "Unit", "Recorded in", "Description", SUGGESTION_HEADER),
    "Limits": (
        *("Tag", "Role", "Unit", "Min", "Max", "Max move", "Step", "Locked", "Goal", "Weight"),
        *CLEANED_HEADERS,
        *UNCLEANED_HEADERS,
    ),
    "Statistics": ("Tag", "Role", "Unit", "Valid from", "Valid to", *STATISTICS_HEADERS),
    "Trends": ("Tag",),
}
WIDE_PAGES = ("Limits", "Statistics")
EDIT_HINT = "Type in the tinted cells. An edit fills all the selected rows. Italics are inferred."
PAGE_HINTS = {"Statistics": f"Type in the tinted cells. {STATISTICS_NOTE}", "Trends": ""}
#: In pixels: enough for the text editor or the drop-down list.
MIN_COLUMN_WIDTHS = {"Tag": 110, "Role": 96, "Quantity": 130, "Description": 120} | dict.fromkeys(
    ("Unit", "Min", "Max"), 56
)
#: The widths to which the Roles page shrinks its columns to avoid scrolling sideways. If that is
#: not enough, it hides `OPTIONAL_COLUMNS` in order, the empty ones first.
NARROW_COLUMN_WIDTHS = {
    "Tag": 110,
    "Role": 80,
    "Quantity": 90,
    "Description": 100,
    SUGGESTION_HEADER: 90,
}
OPTIONAL_COLUMNS = ("Recorded in", SUGGESTION_HEADER, "Description")
HIDDEN_COLUMNS_HINT = "Type in the tinted cells. F9 shows more columns."


class TagTable(TableView):
    selection_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session, FIELDS_BY_COLUMN, searchable=True)
        self.page = next(iter(PAGE_COLUMNS))
        self._tags = Table("", [], [])
        #: The values that await the user's confirmation, by tag and field.
        self._inferred: dict[str, dict[str, Any]] = {}
        self._ranges = TagRanges(CLEANED_HEADERS, {})
        # Deferred, so that the view has been laid out at its new width.
        self._fit_timer = QTimer(self, singleShot=True, interval=0)
        self._fit_timer.timeout.connect(self.fit_columns)
        session.changed.connect(self._update_ranges)
        self.edited.connect(self._apply_tag_edit)
        self.title.setObjectName("hint")
        self.note.hide()
        view = self.view
        view.setItemDelegate(TagDelegate(view, FIELDS_BY_COLUMN, self.is_inferred))
        triggers = QTableView.EditTrigger
        view.setEditTriggers(view.editTriggers() | triggers.SelectedClicked)
        view.selectionModel().selectionChanged.connect(self.selection_changed)
        self.model.modelReset.connect(self.selection_changed)
        for name, keys, action in (
            ("Paste", "Ctrl+V", self.paste_cells),
            ("Clear", "Del", self._clear_cells),
        ):
            added = view.addAction(name, QKeySequence(keys), action)
            added.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)

    @property
    def selected_names(self) -> list[str]:
        return self.get_row_names(self.get_selected_rows())

    def show_tags(self, snapshot: Snapshot, suggestions: dict[str, RoleSuggestion]) -> None:
        """Show every tag of `snapshot`, with its entry in `suggestions`."""
        table = build_tag_table(snapshot)
        self._inferred = {
            name: _get_inferred_values(name, tag, snapshot)
            for name, tag in resolve_all_tags(snapshot).items()
        }
        suggestion_texts = {
            name: f"{suggestion.role.capitalize()}: it {suggestion.reason}"
            for name, suggestion in suggestions.items()
        }
        suggestion_texts |= dict.fromkeys(
            find_missing_tags(snapshot), "Unused: it is not in the data"
        )
        rows = [[*row, suggestion_texts.get(str(row[0]))] for row in table.rows]
        for row in rows:
            row[UNIT_COLUMN] = self._inferred[str(row[0])].get("unit", row[UNIT_COLUMN])
        self.show_rows(Table("", [*table.header, SUGGESTION_HEADER], rows))

    def is_inferred(self, index: Index) -> bool:
        """Return True if the cell at `index` shows a value that the user has not set."""
        name = str(self.model.table.rows[self.model.order[index.row()]][0])
        return FIELDS_BY_COLUMN.get(index.column()) in self._inferred.get(name, ())

    def get_unconfirmed_values(self) -> dict[str, dict[str, Any]]:
        """Return the inferred quantity and unit of the selected tags, or else of the used ones."""
        values: dict[str, dict[str, Any]] = {
            name: {key: inferred[key] for key in ("quantity", "unit") if key in inferred}
            for name in self.selected_names or self._session.recipe.tags.used
            if (inferred := self._inferred.get(name))
        }
        return {name: fields for name, fields in values.items() if fields}

    def confirm_inferred_values(self) -> None:
        """Make `get_unconfirmed_values` the user's own, as one undo step."""
        self._session.edit_tags(partial(_apply_edits, self.get_unconfirmed_values().items()))

    def show_rows(self, tags: Table) -> None:
        """Show the tag table `tags`, with each tag's minimum and maximum appended."""
        self._tags = tags
        rows = [[*row, *self._ranges.get_cells(str(row[0]))] for row in tags.rows]
        self.show_table(Table("", [*tags.header, *self._ranges.header], rows))

    def show_table(self, table: Table) -> None:
        self.model.set_table(table, self.search.text().casefold())
        self.fit_columns()

    def fit_columns(self) -> None:
        if self.model.table.header:
            self.show_page(self.page)

    def show_page(self, page: str) -> None:
        """Show only the columns of `page`, a key of `PAGE_COLUMNS`."""
        self.page = page
        self.title.setText(PAGE_HINTS.get(page, EDIT_HINT))
        if panel := find_parent_panel(self):
            panel.request_wide_centre(page in WIDE_PAGES)
        header = self.view.horizontalHeader()
        header.setStretchLastSection(False)  # Or the last page's last column would stay wide.
        for column_index, heading in enumerate(self.model.table.header):
            self.view.setColumnHidden(column_index, heading not in PAGE_COLUMNS[page])
            if heading in PAGE_COLUMNS[page]:
                self.view.resizeColumnToContents(column_index)
                min_width = MIN_COLUMN_WIDTHS.get(heading, 0)
                self.view.setColumnWidth(
                    column_index, min(max(self.view.columnWidth(column_index), min_width), 300)
                )
        if page == "Roles":
            self._fit_to_viewport()
        header.setStretchLastSection(page in ("Roles", "Trends"))
        if page == "Trends":
            self.view.setColumnWidth(0, 1)  # So that it can stretch to a narrow list too.
        self._update_ranges()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.page == "Roles" and event.size().width() != event.oldSize().width():
            self._fit_timer.start()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._update_ranges()

    def set_field(self, names: Sequence[str], field: str, text: str) -> None:
        """Set `field` of the tags `names` to the value parsed from `text`."""
        self._session.edit_tags(
            lambda tags: tags.changed(*names, **{field: parse_field(field, text.strip())})
        )

    def paste_cells(self) -> None:
        """Paste spreadsheet cells as one undo step. If any cell is invalid, nothing changes."""
        text = QApplication.clipboard().text()
        lines = list(csv.reader(StringIO(text, newline=""), "excel-tab"))
        with self._session.report_input_errors():
            edits = []
            for name, cells in self._map_pasted_cells(lines):
                values = {field: parse_field(field, cell.strip()) for field, cell in cells.items()}
                # A copy of the table includes the inferred values, and pasting it confirms none.
                edits.append((name, dict(values.items() - self._inferred.get(name, {}).items())))
            self._session.edit_tags(partial(_apply_edits, edits))

    def _map_pasted_cells(self, lines: list[list[str]]) -> list[tuple[str, dict[str, str]]]:
        """Map `lines` to tags and fields: by their header row if any, else from the cursor."""
        header, cursor = list(self.model.table.header), self.view.currentIndex()
        if lines and lines[0][:1] == header[:1]:
            columns = [header.index(title) if title in header else 0 for title in lines[0]]
            lines = [line for line in lines[1:] if any(line)]
            names, known = [line[0] for line in lines], self._session.snapshot.tag_names
            if unknown := [name for name in names if name not in known]:
                hint = (
                    format_suggestion(unknown[0], known)
                    or " Correct the name, or leave its row out."
                )
                raise WorkbenchError(f'Nothing was pasted: there is no tag "{unknown[0]}".{hint}')
        else:
            columns = [column for column in self.get_visible_columns() if column >= cursor.column()]
            if not cursor.isValid() or columns[0] not in FIELDS_BY_COLUMN:
                raise WorkbenchError("Click the tinted cell at which to start, then paste.")
            names = self.get_row_names(self.model.order[cursor.row() :])
            lines = [line or [""] for line in lines]
            if len(lines) == 1:
                names, lines = self.selected_names, lines * len(self.selected_names)
        return [
            (
                name,
                {
                    FIELDS_BY_COLUMN[column_index]: cell
                    for column_index, cell in zip(columns, line, strict=False)
                    if column_index in FIELDS_BY_COLUMN
                },
            )
            for name, line in zip(names, lines, strict=False)
        ]

    def _fit_to_viewport(self) -> None:
        """Shrink the visible columns to the view's width, hiding optional ones if necessary."""
        view, table = self.view, self.model.table
        widths = {index: view.columnWidth(index) for index in self.get_visible_columns()}
        min_widths = {
            index: min(width, NARROW_COLUMN_WIDTHS.get(table.header[index], width))
            for index, width in widths.items()
        }
        available = view.contentsRect().width() - view.verticalScrollBar().sizeHint().width()
        optional = [table.header.index(name) for name in OPTIONAL_COLUMNS if name in table.header]
        for index in sorted(optional, key=lambda index: any(row[index] for row in table.rows)):
            if sum(min_widths.values()) > available:
                view.hideColumn(index)
                del widths[index], min_widths[index]
                self.title.setText(HIDDEN_COLUMNS_HINT)
        slack = sum(widths.values()) - sum(min_widths.values())
        fraction = min(max(available - sum(min_widths.values()), 0) / max(slack, 1), 1)
        for index, min_width in min_widths.items():
            view.setColumnWidth(index, min_width + int(fraction * (widths[index] - min_width)))

    def _update_ranges(self) -> None:
        if self.page == "Limits" and self._tags.header and self.isVisible():
            ranges = self._session.extremes.get_ranges(self._session.snapshot)
            if ranges is not self._ranges:
                self._ranges = ranges
                self.show_rows(self._tags)

    def _apply_tag_edit(self, rows: list[int], column: int, text: str) -> None:
        self.set_field(self.get_row_names(rows), FIELDS_BY_COLUMN[column], text)

    def _clear_cells(self) -> None:
        if field := FIELDS_BY_COLUMN.get(self.view.currentIndex().column()):
            self.set_field(self.selected_names, field, "")


def _apply_edits(edits: Iterable[tuple[str, dict[str, Any]]], tags: Tags) -> Tags:
    """Return `tags` after `edits`, each a tag's name and its new field values."""
    for name, values in edits:
        tags = tags.changed(name, **values)
    return tags


def _get_inferred_values(name: str, tag: Tag, snapshot: Snapshot) -> dict[str, Any]:
    values = {field: getattr(tag, field) for field in filter(tag.is_inferred, Tag.model_fields)}
    if not tag.unit and (unit := guess_unit(name, tag, snapshot.data)):
        values["unit"] = unit
    return values


def parse_field(field: str, text: str) -> Any:
    """Return the value of the `Tag` field `field` that `text` gives; its default if empty."""
    if not text:
        return "unused" if field == "role" else Tag.model_fields[field].default
    if field in FIELD_CHOICES:
        if text.capitalize() not in FIELD_CHOICES[field]:
            raise WorkbenchError(f'"{text}" is not one of {", ".join(FIELD_CHOICES[field])}.')
        return text.lower() == "yes" if field == "locked" else text.lower()
    return text if field in ("unit", "recorded_unit", "description") else parse_number(text)


class TagDelegate(TypingDelegate):
    """Italics for inferred values, and drop-down lists for the fields that have choices."""

    def __init__(
        self, view: QTableView, fields: Mapping[int, str], is_inferred: Callable[[Index], bool]
    ) -> None:
        """`fields` holds the field of `Tag` in each column that has one."""
        super().__init__(view)
        self._fields, self._is_inferred = fields, is_inferred

    def initStyleOption(self, option: Any, index: Index) -> None:
        super().initStyleOption(option, index)
        if self._is_inferred(index):
            option.font.setItalic(True)

    def createEditor(self, parent: QWidget, option: Any, index: Index) -> QWidget:
        if (field := self._fields.get(index.column(), "")) not in FIELD_CHOICES:
            return super().createEditor(parent, option, index)
        box = QComboBox(parent)
        box.addItems(FIELD_CHOICES[field])
        box.activated.connect(
            lambda: self._commit_choice(box, index.model(), index.row(), index.column())
        )
        QTimer.singleShot(0, box, box.showPopup)
        return box

    def setModelData(self, editor: QWidget, model: Any, index: Index) -> None:
        if not isinstance(editor, QComboBox):  # Closing a list without a selection changes nothing.
            super().setModelData(editor, model, index)

    def _commit_choice(self, box: QComboBox, model: Any, row: int, column: int) -> None:
        text = box.currentText()
        self.closeEditor.emit(box)
        # Not `setData`: the other selected rows may differ even where this one does not.
        model.cell_edited.emit(model.order[row], column, text)
