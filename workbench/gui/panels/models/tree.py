"""The top levels of CART's tree, as a collapsible tree widget."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from workbench.core.text import FixedPrecision, count_decimals, format_number
from workbench.gui.widgets.controls import format_tooltip
from workbench.views.models.model_view import ModelView
from workbench.views.models.tables import format_split, get_node_value


class TreeView(QTreeWidget):
    """Lists each node's split, value and percentage of rows."""

    def __init__(self) -> None:
        super().__init__(columnCount=3)
        self.setAlternatingRowColors(True)
        self.setIndentation(14)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    def show_tree(self, view: ModelView) -> None:
        """Replace the items with the nodes of the displayed CART of `view`."""
        tree = view.model.tree
        assert tree
        self.clear()
        self.setHeaderLabels(["CART's first splits", view.format_label("Typical"), "Rows"])
        nodes = list(tree.iterate_nodes())
        decimals = count_decimals(max(abs(get_node_value(view, node)) for node in nodes))
        parents = [self.invisibleRootItem()]
        for node in nodes:
            rule = format_split(view, node.path[-1]) if node.path else "All rows"
            value = format_number(FixedPrecision(get_node_value(view, node), decimals))
            percentage = f"{100 * node.row_count / tree.row_counts[0]:.1f} %"
            del parents[len(node.path) + 1 :]
            item = QTreeWidgetItem(parents[-1], [rule, value, percentage])
            item.setToolTip(0, format_tooltip(rule))
            for column in (1, 2):
                item.setTextAlignment(column, Qt.AlignmentFlag.AlignRight)
            parents.append(item)
        self.expandAll()
