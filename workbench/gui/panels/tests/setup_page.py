"""The page on which a campaign's tags, limits and baselines are typed."""

from collections.abc import Sequence

from workbench.core.errors import WorkbenchError
from workbench.core.text import parse_number
from workbench.gui.panels.data.tag_table import TagDelegate, parse_field
from workbench.gui.services.session import Session
from workbench.gui.tables.editable import CellEdit, EditableTable
from workbench.gui.tables.model import Index
from workbench.importing.parsing.units import split_heading_unit
from workbench.project import campaign_edits
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.views.tests.setup import (
    BASELINE_COLUMN,
    LEADING_FIELDS,
    TRAILING_FIELDS,
    build_setup_table,
)

#: In pixels, so that an empty table has room to type in.
MIN_COLUMN_WIDTHS = {"Tag": 110, "Role": 80, "Unit": 60}


class SetupPage(EditableTable):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        #: By column: the field of `Tag`; and the load of a baseline, None at the operating point.
        self._fields: dict[int, str] = {}
        self._loads: dict[int, float | None] = {}
        self.set_delegate(TagDelegate(self.view, self._fields, self._is_inferred))
        self.view.min_column_widths = dict(enumerate(MIN_COLUMN_WIDTHS.values()))

    def show_snapshot(self, snapshot: Snapshot) -> None:
        """Show the tags of `snapshot`."""
        loads = [None, *campaign_edits.get_load_baselines(snapshot.recipe)]
        self._loads = dict(enumerate(loads, BASELINE_COLUMN))
        self._fields.clear()
        self._fields.update(enumerate(LEADING_FIELDS, 1))
        self._fields.update(enumerate(TRAILING_FIELDS, BASELINE_COLUMN + len(loads)))
        table = build_setup_table(snapshot)
        self.show_entries(table, range(len(table.header)))

    def apply_edits(self, edits: Sequence[CellEdit]) -> None:
        recipe, data = self._session.recipe, self._session.snapshot.data
        names = {index: str(row[0]) for index, row in enumerate(self.entries.rows)}
        for row, column, text in sorted(edits):
            if column and row not in names:
                raise WorkbenchError("Type the tag's name first, in the first column.")
            if column and names[row]:  # An empty name is that of a tag that was just removed.
                recipe = self._apply_edit(recipe, names[row], column, text)
            elif row not in names:
                names[row], unit = split_heading_unit(text)
                recipe = campaign_edits.add_tag(recipe, data, names[row], unit)
            elif not column and text != names[row]:
                recipe = campaign_edits.rename_tag(recipe, data, names[row], text)
                names[row] = text
        self._session.edit_study(tags=recipe.tags, optimise=recipe.optimise, tests=recipe.tests)

    def paste_table(self, lines: list[list[str]]) -> bool:
        header = [heading.casefold() for heading in self.entries.header]
        headings, *rows = ([cell.strip() for cell in line] for line in lines if any(line))
        if headings[0].casefold() != header[0]:
            return False
        if unknown := [each for each in headings if each and each.casefold() not in header]:
            raise WorkbenchError(
                f'Nothing was pasted: there is no column "{unknown[0]}". Use the headings '
                f"{', '.join(self.entries.header)}."
            )
        indices = {str(row[0]): index for index, row in enumerate(self.entries.rows)}
        self.apply_edits(
            [
                (index, header.index(heading.casefold()), cell)
                for row in rows
                for index in [indices.setdefault(row[0], len(indices))]
                for heading, cell in zip(headings, row, strict=False)
                if heading and cell
            ]
        )
        return True

    def _apply_edit(self, recipe: Recipe, name: str, column: int, text: str) -> Recipe:
        if column in self._loads:
            value = parse_number(text) if text else None
            return campaign_edits.set_baseline(recipe, name, value, self._loads[column])
        field, data = self._fields[column], self._session.snapshot.data
        return campaign_edits.set_tag_field(recipe, data, name, field, parse_field(field, text))

    def _is_inferred(self, index: Index) -> bool:
        name, recipe = self.model.get_cell(index.sibling(index.row(), 0)), self._session.recipe
        if index.column() == BASELINE_COLUMN:
            return name not in recipe.optimise.point.values
        return recipe.tags[str(name)].is_inferred(self._fields.get(index.column(), ""))
