"""The New data tab: predicts a file of new rows, and shows whether the models still fit."""

from pathlib import Path

from PySide6.QtWidgets import QSpinBox, QWidget

from workbench.core.progress import Progress
from workbench.data.timeline import has_timestamps
from workbench.gui.plots import ChartGrid
from workbench.gui.services.jobs import Job
from workbench.gui.services.session import Session
from workbench.gui.tables import TableView, save_table
from workbench.gui.widgets.controls import format_tooltip, make_button, make_label
from workbench.gui.widgets.file_dialogs import DATA_FILE_FILTER, ask_open_paths
from workbench.gui.widgets.layouts import LazyTabs, make_row, set_column_layout
from workbench.models.evaluation import Evaluation, evaluate_models
from workbench.models.trained import Models
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.models import MODELS
from workbench.study import Study
from workbench.views.blocks import Table
from workbench.views.models import evaluation
from workbench.views.models.model_view import ModelView

PLACEHOLDER_TEXT = (
    "Open a later export to predict every output for each of its rows. If it holds the measured "
    "outputs too, you will see whether the models still fit the plant."
)


class EvaluationPage(QWidget):
    """Evaluates the models on a file that the user opens, and saves the predictions."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._path: Path | None = None
        self._models: Models | None = None
        self.result: Evaluation | None = None
        self.open_button = make_button("Predict a file…", self._choose_file)
        self.save_button = make_button("Save predictions…", self._save_predictions)
        self.delay = QSpinBox(minimum=1, maximum=100_000, value=24, suffix=" rows")
        self.delay.setKeyboardTracking(False)
        self.delay.setToolTip(
            format_tooltip("Only readings at least this old correct a prediction.")
        )
        self.delay.valueChanged.connect(lambda: self._path and self._predict_file(self._path))
        self.summary_label = make_label()
        self.charts, self.range_table = ChartGrid(linked=True), TableView(session, searchable=True)
        self.tabs = LazyTabs()
        self.tabs.add_page("Against time", self.charts, self._show_charts)
        self.tabs.add_page("Input ranges", self.range_table, self._show_ranges)
        set_column_layout(
            self,
            make_row(self.open_button, self.save_button, None, "Follow drift at", self.delay),
            self.summary_label,
            (self.tabs, 1),
        ).addStretch()

    def show_output(self, view: ModelView) -> None:
        """Show the evaluation of the output of `view`, discarding it if the models changed."""
        self._view, models = view, view.snapshot[MODELS]
        if models is not self._models:
            self._models, self._path, self.result = models, None, None
        self.save_button.setEnabled(self.result is not None)
        self.tabs.setVisible(self.result is not None)
        if self.result and self._path:
            summary = evaluation.describe_evaluation(
                self.result, view.snapshot.recipe.tags, view.name
            )
            self.summary_label.setText(f"{self._path.name}: {summary}")
            self.tabs.redraw_pages()
        else:
            self.summary_label.setText(PLACEHOLDER_TEXT)

    def _show_charts(self) -> None:
        assert self.result
        tags = self._view.snapshot.recipe.tags
        self.charts.show_charts(
            evaluation.build_evaluation_charts(self.result, tags, self._view.name)
        )

    def _show_ranges(self) -> None:
        assert self.result and self._models
        tags = self._view.snapshot.recipe.tags
        self.range_table.show_table(evaluation.build_range_table(self.result, self._models, tags))

    def _choose_file(self) -> None:
        if paths := ask_open_paths(self, "Predict a file", DATA_FILE_FILTER):
            self._predict_file(paths[0])

    def _predict_file(self, path: Path) -> None:
        snapshot, delay = self._view.snapshot, self.delay.value()
        models = snapshot[MODELS]

        def evaluate_file(progress: Progress) -> Evaluation:
            rows = Study(snapshot).load_rows(
                path, models.used_inputs, progress.subprogress(0, 0.4), models.outputs
            )
            self._session.post_notes(rows.attrs["conversions"])
            lags = snapshot[CLEAN].lag_rows
            return evaluate_models(models, rows, delay, lags, progress.subprogress(0.4, 1))

        def show_evaluation(result: Evaluation) -> None:
            if models is self._models:
                self._path, self.result = path, result
                self.show_output(self._view)

        self._session.message_posted.emit("", False)
        self._session.jobs.start_job(Job("Predicting new rows", evaluate_file, show_evaluation))

    def _save_predictions(self) -> None:
        if evaluation := self.result:
            save_table(
                self,
                self._session,
                "Save predictions",
                "predictions",
                lambda: _build_prediction_table(evaluation),
            )


def _build_prediction_table(evaluation: Evaluation) -> Table:
    corrected = evaluation.corrected[list(evaluation.measured)].add_suffix(", drift followed")
    columns = [*evaluation.predicted.items(), *corrected.items()]
    if has_timestamps(evaluation.predicted.index):
        columns.insert(0, ("Time", evaluation.predicted.index))
    rows = list(zip(*(values for _, values in columns), strict=True))
    return Table("Predictions", [name for name, _ in columns], rows)
