"""The Burners panel's read-only tabs."""

from PySide6.QtWidgets import QWidget

from workbench.burners.replay import Guidance
from workbench.gui.plots import ChartGrid, ChartView
from workbench.gui.services.session import Session
from workbench.gui.tables import TableView
from workbench.gui.widgets.adaptive_splitter import AdaptiveSplitter
from workbench.gui.widgets.controls import make_label
from workbench.gui.widgets.layouts import make_row, set_column_layout
from workbench.views.burners import charts, diagnostics, messages, tables
from workbench.views.burners.view_model import BurnerView
from workbench.views.models.charts import build_cp_chart


class HeatRatePage(QWidget):
    """The heat rate's components and trend, and the evidence for a saving."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.description, self.table, self.trend = make_label(), TableView(session), ChartGrid()
        set_column_layout(
            self,
            self.description,
            (AdaptiveSplitter(("Table", self.table, 1), ("Trend", self.trend, 1)), 1),
        )

    def show_guidance(self, view: BurnerView, guidance: Guidance) -> None:
        """Display the heat rate of `view`, with and without `guidance`."""
        self.description.setText(messages.describe_evidence(view))
        self.table.show_table(tables.build_performance_table(view, guidance.saving))
        self.trend.show_charts([charts.build_heat_rate_chart(view)])


class PatternPage(QWidget):
    """The guidance rule, with the patterns, verdicts and flow limits that it gives."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.description = make_label()
        self.patterns, self.verdicts, self.flows = (TableView(session) for _ in range(3))
        lower_row = make_row((self.verdicts, 1), (self.flows, 1))
        splitter = AdaptiveSplitter(
            ("Most frequent", self.patterns, 3), ("Advice and flows", lower_row, 2)
        )
        set_column_layout(self, self.description, (splitter, 1))

    def show_guidance(self, view: BurnerView, guidance: Guidance) -> None:
        """Display the patterns and verdicts of `guidance`."""
        self.description.setText(messages.describe_rule(view))
        self.patterns.show_table(tables.build_pattern_table(view, guidance))
        self.verdicts.show_table(tables.build_verdict_table(guidance.advice))
        self.flows.show_table(tables.build_flow_limit_table(view))


class ForestPage(QWidget):
    """The pattern forests' accuracy, and the selected forest's confusion matrix."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.accuracy = TableView(session, on_pick=self._show_confusion)
        self.depths = TableView(session)
        self.confusion = ChartGrid()
        lower_row = make_row((self.depths, 1), (self.confusion, 1))
        set_column_layout(
            self,
            AdaptiveSplitter(("Accuracy", self.accuracy, 1), ("Depth and patterns", lower_row, 1)),
        )

    def show_guidance(self, view: BurnerView, guidance: Guidance) -> None:
        """Display the forests of `view`, with the first one selected."""
        self._view = view
        self.accuracy.show_table(diagnostics.build_accuracy_table(view))
        self.depths.show_table(diagnostics.build_depth_table(view))
        self._show_confusion(0)

    def _show_confusion(self, index: int) -> None:
        confusion_charts = [
            diagnostics.build_confusion_chart(self._view, score)
            for score in self._view.models.forest_scores[index : index + 1]
            if len(score.actual)
        ]
        self.confusion.setVisible(bool(confusion_charts))
        self.confusion.show_charts(confusion_charts)


class CartPage(QWidget):
    """The search for CART's complexity parameter, and the clusters of conditions."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.cps, self.clusters = TableView(session), TableView(session)
        self.fold_chart = ChartView()
        lower = make_row((self.fold_chart, 1), (self.clusters, 1))
        set_column_layout(
            self, AdaptiveSplitter(("CART", self.cps, 1), ("Folds and clusters", lower, 1))
        )

    def show_guidance(self, view: BurnerView, guidance: Guidance) -> None:
        """Display the CART and the clusters of `view`."""
        self.cps.show_table(diagnostics.build_cp_table(view))
        self.fold_chart.show_chart(build_cp_chart(view.models.heat_rate_tree.search, view.unit))
        self.clusters.show_table(diagnostics.build_cluster_table(view))


#: A tab that is redrawn by its `show_guidance` method.
GuidancePage = HeatRatePage | PatternPage | ForestPage | CartPage
