"""The pages that show what the tests have found."""

from PySide6.QtWidgets import QWidget

from workbench.experiments.analysis import OutputAnalysis
from workbench.gui.plots import ChartGrid, ChartView
from workbench.gui.services.session import Session
from workbench.gui.tables import TableView
from workbench.gui.widgets.adaptive_splitter import AdaptiveSplitter
from workbench.gui.widgets.controls import make_label
from workbench.gui.widgets.layouts import get_max_category_count, make_row, set_column_layout
from workbench.views.tests import charts, summary, tables
from workbench.views.tests.view_model import CampaignView


class ResultPage(QWidget):
    """A page about the output that is selected beside the tabs."""

    def has_content(self, view: CampaignView, name: str) -> bool:
        """Return whether `view` has anything to show here about the output `name`."""
        return view.get_output(name) is not None

    def show_view(self, view: CampaignView, name: str) -> None:
        """Draw the output `name` of `view`, which `has_content` has accepted."""
        output = view.get_output(name)
        assert output
        self.show_output(view, output)

    def show_output(self, view: CampaignView, output: OutputAnalysis) -> None:
        """Draw the analysis of `output`."""
        raise NotImplementedError


class ProgressPage(ResultPage):
    """The readings and gains by test, and the confirmation."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.charts, self.table = ChartGrid(columns=2), TableView(session)
        panes = AdaptiveSplitter(("Charts", self.charts, 1), ("Confirmation", self.table, 0))
        set_column_layout(self, panes)

    def has_content(self, view: CampaignView, name: str) -> bool:
        return name in view.log.values and bool(view.log.used_values[name].count())

    def show_view(self, view: CampaignView, name: str) -> None:
        gains = [charts.build_gain_chart(view)] if view.analysis else []
        self.charts.show_charts([*gains, charts.build_readings_chart(view, name)])
        self.table.setVisible(bool(view.analysis and view.analysis.confirmations))
        if view.analysis:
            self.table.show_table(tables.build_confirmation_table(view.analysis, view.tags))
            self.table.fit_height(6)


class EffectsPage(ResultPage):
    """Every main effect with its interval, and the curve of the selected set-point."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.overview, self.curve = ChartView(), ChartView()
        self.table = TableView(session, on_pick=self._show_curve)
        self.overview.clicked.connect(self._on_overview_clicked)
        self._setpoint = ""
        plots = make_row((self.overview, 1), (self.curve, 1))
        set_column_layout(self, AdaptiveSplitter(("Charts", plots, 3), ("Table", self.table, 2)))

    def has_content(self, view: CampaignView, name: str) -> bool:
        return bool((output := view.get_output(name)) and output.main_effects)

    def show_output(self, view: CampaignView, output: OutputAnalysis) -> None:
        self._tags, self._output = view.tags, output
        max_count = get_max_category_count(self) // 2 + 2
        self.overview.show_chart(charts.build_effects_chart(output, view.tags, max_count))
        self.table.show_table(tables.build_effects_table(output, view.tags))
        names = [effect.setpoint for effect in output.main_effects]
        self._show_curve(names.index(self._setpoint) if self._setpoint in names else 0)

    def _show_curve(self, index: int) -> None:
        effect = self._output.main_effects[index]
        self._setpoint = effect.setpoint
        self.table.select_row(index)
        self.curve.show_chart(charts.build_curve_chart(self._output, effect, self._tags))

    def _on_overview_clicked(self, x: float, y: float) -> None:
        assert self.overview.chart
        last_index = len(self.overview.chart.y.categories) - 1
        self._show_curve(last_index - min(max(round(y), 0), last_index))


class InteractionsPage(ResultPage):
    """The largest interactions between two set-points."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.chart, self.table = ChartView(), TableView(session)
        set_column_layout(
            self, AdaptiveSplitter(("Chart", self.chart, 3), ("Table", self.table, 2))
        )

    def has_content(self, view: CampaignView, name: str) -> bool:
        return bool((output := view.get_output(name)) and output.interactions)

    def show_output(self, view: CampaignView, output: OutputAnalysis) -> None:
        self.chart.show_chart(charts.build_interactions_chart(output, view.tags))
        self.table.show_table(tables.build_interactions_table(output, view.tags))


class FitPage(ResultPage):
    """Predicted against measured, and the baseline's drift."""

    def __init__(self) -> None:
        super().__init__()
        self.charts, self.summary_label = ChartGrid(columns=2), make_label(style="hint")
        set_column_layout(self, (self.charts, 1), self.summary_label)

    def has_content(self, view: CampaignView, name: str) -> bool:
        return super().has_content(view, name) and bool(view.log.used_values[name].count())

    def show_output(self, view: CampaignView, output: OutputAnalysis) -> None:
        self.charts.show_charts(
            [charts.build_fit_chart(output, view.tags), charts.build_drift_chart(view, output)]
        )
        self.summary_label.setText(summary.describe_fit(view, output))


class SweepPage(ResultPage):
    """CO against O2 at each swept load, and the floors."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.charts, self.table = ChartGrid(columns=3), TableView(session)
        set_column_layout(
            self, AdaptiveSplitter(("Charts", self.charts, 1), ("Floors", self.table, 0))
        )

    def has_content(self, view: CampaignView, name: str) -> bool:
        return bool(view.sweeps)

    def show_view(self, view: CampaignView, name: str) -> None:
        self.charts.show_charts([charts.build_sweep_chart(each, view.tags) for each in view.sweeps])
        self.table.show_table(tables.build_sweep_table(view.sweeps, view.tags))
        self.table.fit_height(4)
