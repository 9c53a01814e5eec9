"""The Flame panel's pages that show one tag or feature at a time."""

from PySide6.QtWidgets import QCheckBox, QWidget

from workbench.flame.settings import make_component_names
from workbench.flame.texture import ANGLES, COLOURS, KERNEL_SIZES, STATISTICS
from workbench.gui.plots import ChartGrid, ChartView
from workbench.gui.services.session import Session
from workbench.gui.tables import TableView
from workbench.gui.widgets.adaptive_splitter import AdaptiveSplitter
from workbench.gui.widgets.controls import make_label
from workbench.gui.widgets.layouts import LayoutItem, make_row, set_column_layout
from workbench.gui.widgets.selectors import ComboBox
from workbench.project.snapshot import Snapshot
from workbench.project.steps.flame import FLAME, FLAME_FEATURES
from workbench.views.flame import charts, messages, tables


class AccuracyPage(QWidget):
    """The sensor's predictions and test errors for the selected tag."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.tag = ComboBox(on_pick=lambda: self.show_snapshot(self._snapshot))
        self.training_label = make_label(style="hint")
        self.trend, self.scatter, self.table = ChartView(), ChartView(), TableView(session)
        errors = make_row((self.table, 2), (self.scatter, 1))
        splitter = AdaptiveSplitter(("Against time", self.trend, 1), ("Errors", errors, 1))
        self.methods_checkbox = QCheckBox("Compare methods")
        self.methods_checkbox.clicked.connect(lambda: self.show_snapshot(self._snapshot))
        top = make_row("Tag", self.tag, self.methods_checkbox, (self.training_label, 1))
        set_column_layout(self, top, (splitter, 1))

    def show_snapshot(self, snapshot: Snapshot) -> None:
        """Display the selected tag's predictions and test errors from `snapshot`."""
        self._snapshot = snapshot
        sensor, features, tags = snapshot[FLAME], snapshot[FLAME_FEATURES], snapshot.recipe.tags
        self.tag.set_options(list(sensor.tags))
        name = self.tag.currentText()
        self.training_label.setText(messages.describe_training(sensor, features))
        compares = self.methods_checkbox.isChecked()
        build_chart = charts.build_methods_chart if compares else charts.build_prediction_chart
        self.trend.show_chart(build_chart(sensor, features, tags, name))
        self.scatter.show_chart(charts.build_parity_chart(sensor, features, tags, name))
        self.table.show_table(tables.build_comparison_table(sensor, tags, [name]))


class TrendPage(QWidget):
    """The selected texture feature and principal component against time."""

    def __init__(self) -> None:
        super().__init__()
        self.choices = {
            "Colour": ComboBox(COLOURS, min_characters=5),
            "Size (pixels)": ComboBox([str(size) for size in KERNEL_SIZES], min_characters=3),
            "Angle (°)": ComboBox([str(angle) for angle in ANGLES], min_characters=3),
            "Statistic": ComboBox(STATISTICS, min_characters=9),
            "Component": ComboBox(min_characters=9),
        }
        for choice in self.choices.values():
            choice.picked.connect(lambda: self.show_snapshot(self._snapshot, keep_view=True))
        self.charts = ChartGrid(linked=True)
        items: list[LayoutItem] = [item for pair in self.choices.items() for item in pair]
        set_column_layout(self, make_row(*items, None), (self.charts, 1))

    def show_snapshot(self, snapshot: Snapshot, keep_view: bool = False) -> None:
        """Display the selected trends from `snapshot`. `keep_view` keeps the zoom."""
        self._snapshot = snapshot
        features, projection = snapshot[FLAME_FEATURES], snapshot[FLAME].projection
        *name_choices, component = self.choices.values()
        component.set_options(make_component_names(projection.count))
        scores = projection.compute_score(features, component.currentIndex())
        trend_charts = [
            charts.build_trend_chart(
                features, "_".join(choice.currentText() for choice in name_choices)
            ),
            charts.build_trend_chart(features, component.currentText(), scores),
        ]
        self.charts.show_charts(trend_charts, keep_view)
