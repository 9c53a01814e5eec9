"""The pages that show the recommendation and its evidence."""

from dataclasses import replace

from PySide6.QtWidgets import QHeaderView, QWidget

from workbench.gui.plots import ChartView
from workbench.gui.services.session import Session
from workbench.gui.tables import TableView
from workbench.gui.widgets.adaptive_splitter import AdaptiveSplitter
from workbench.gui.widgets.controls import make_label
from workbench.gui.widgets.layouts import make_column, set_column_layout
from workbench.views.charts import Chart
from workbench.views.optimise import evidence, messages, oxygen, stages, tables
from workbench.views.optimise.recommendation import RecommendationView

#: The outcome table scrolls beyond this, to leave space for the set-points.
MAX_OUTCOME_ROWS = 5


def _wrap_last_column(table: TableView) -> None:
    view = table.view
    view.setWordWrap(True)
    view.horizontalHeader().setStretchLastSection(True)
    view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    # Qt counts wrapped lines as if there were no side padding, and would cut off the last.
    view.setStyleSheet("QTableView::item { padding: 3px 0; }")


class AdvicePage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.warning = make_label(style="notice")
        self.outcome, self.parameters = TableView(session), TableView(session, searchable=True)
        splitter = AdaptiveSplitter(
            ("Outcome", self.outcome, 0), ("Moves", self.parameters, 1), initial_index=1
        )
        set_column_layout(self, self.warning, (splitter, 1))

    def show_recommendation(self, recommendation: RecommendationView) -> None:
        """Show the warnings, outcome and parameter table of `recommendation`."""
        self.warning.show_lines(
            messages.describe_published_claim(recommendation),
            evidence.describe_extrapolation_risk(recommendation),
        )
        outcome = tables.build_outcome_table(recommendation)
        # On a laptop screen the notes would take the space of several rows.
        self.outcome.show_table(outcome)
        self.outcome.note.hide()
        self.outcome.title.setToolTip(outcome.note)
        self.outcome.fit_height(MAX_OUTCOME_ROWS)
        parameters = tables.build_parameter_table(recommendation)
        self.parameters.show_table(
            replace(parameters, note=oxygen.describe_oxygen_margin(recommendation))
        )
        self.parameters.title.setToolTip(parameters.note)


class StagesPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.stages, self.moves = TableView(session), TableView(session)
        _wrap_last_column(self.stages)
        set_column_layout(
            self, AdaptiveSplitter(("Stages", self.stages, 1), ("Moves", self.moves, 1))
        )

    def show_recommendation(self, recommendation: RecommendationView) -> None:
        """Show each stage of `recommendation`, with its gain, what to watch and its moves."""
        self.stages.show_table(stages.build_stage_table(recommendation))
        self.moves.show_table(stages.build_stage_moves_table(recommendation))


class OxygenPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.chart, self.knees = ChartView(), TableView(session)
        self._charts: list[Chart] = []
        self.knees.picked.connect(lambda index: self.chart.show_chart(self._charts[index]))
        set_column_layout(
            self, AdaptiveSplitter(("Chart", self.chart, 3), ("Loads", self.knees, 2))
        )

    def show_recommendation(self, recommendation: RecommendationView) -> None:
        """Show the knee at each load, and CO against O2 at the selected one."""
        if sweeps := recommendation.result.oxygen:
            self._charts = oxygen.build_sweep_charts(sweeps, recommendation.tags)
            self.knees.show_table(oxygen.build_knee_table(sweeps, recommendation.tags))
            self.knees.select_row(0)
            self.chart.show_chart(self._charts[0])


class EvidencePage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.validation = make_label()
        self.similar_rows, self.untested = TableView(session), TableView(session)
        _wrap_last_column(self.untested)
        validation = make_column(make_label("How far to trust it", "heading"), self.validation)
        splitter = AdaptiveSplitter(
            ("Validation", validation, 0),
            ("Similar hours", self.similar_rows, 3),
            ("Untested set-points", self.untested, 2),
        )
        set_column_layout(self, splitter)

    def show_recommendation(self, recommendation: RecommendationView) -> None:
        """Show the validation checks, similar rows and untested set-points of `recommendation`."""
        findings = [finding for _, finding in evidence.build_validation_table(recommendation).rows]
        lines = filter(None, [evidence.describe_extrapolation_risk(recommendation), *findings])
        self.validation.setText("\n".join(f"• {line}" for line in lines))
        self.similar_rows.show_table(evidence.build_similar_rows_table(recommendation))
        untested = evidence.build_untested_table(recommendation)
        self.untested.show_table(untested)
        self.untested.setVisible(bool(untested.rows))
