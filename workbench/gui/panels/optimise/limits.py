"""The tag table, restricted to the limits and weights that the search uses."""

from dataclasses import replace

from workbench.gui.panels.data.tag_table import TagTable
from workbench.gui.services.session import Session
from workbench.views.data import build_tag_table


class LimitsTable(TagTable):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.page = "Limits"
        self._shown_snapshot: object = None

    def refresh_rows(self) -> None:
        """Show the outputs and set-points of the current snapshot."""
        snapshot = self._session.snapshot
        if snapshot is self._shown_snapshot:
            return
        self._shown_snapshot, tags, table = (
            snapshot,
            snapshot.recipe.tags,
            build_tag_table(snapshot),
        )
        rows = {row[0]: row for row in table.rows}
        names = [name for name in [*tags.outputs, *tags.adjustables] if name in rows]
        self.show_rows(replace(table, rows=[rows[name] for name in names]))

    def show_page(self, page: str) -> None:
        super().show_page(page)
        # Roles are edited in the Data panel: changing one here would remove its row.
        self.view.hideColumn(list(self.model.table.header).index("Role"))
