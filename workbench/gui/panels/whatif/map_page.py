"""The page that shows the response surface of two inputs."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from workbench.gui.plots import ChartView
from workbench.gui.services.jobs import Job
from workbench.gui.services.session import Session
from workbench.gui.widgets.controls import make_label
from workbench.gui.widgets.layouts import make_row, set_column_layout
from workbench.gui.widgets.selectors import ComboBox
from workbench.views.charts import Chart
from workbench.views.whatif.charts import build_surface_chart
from workbench.whatif.case import WhatIfCase
from workbench.whatif.response_surface import compute_response_surface
from workbench.whatif.sensitivity import SensitivityAnalysis


class MapPage(QWidget):
    #: New values, by input index.
    moved = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.output_choice, self.x_choice, self.y_choice = (
            ComboBox(min_characters=18) for _ in range(3)
        )
        for choice in (self.output_choice, self.x_choice, self.y_choice):
            choice.picked.connect(lambda: self.show_case(self._case))
        self.view, self.hint = ChartView(), make_label(style="hint")
        self.view.clicked.connect(self._on_map_clicked)
        choices = make_row(
            "Show", self.output_choice, "X axis", self.x_choice, "Y axis", self.y_choice, None
        )
        set_column_layout(self, choices, (self.view, 1), self.hint).addStretch()
        self._input_indices: list[int] = []

    def populate_choices(self, present: WhatIfCase, analysis: SensitivityAnalysis) -> None:
        """List the set-points, then the conditions, omitting any that never varied by itself."""
        self._analysis = analysis
        ranked = sorted(
            analysis.rank_inputs(present), key=lambda index: index < present.condition_count
        )
        names = [present.input_names[index] for index in ranked if present.has_varied[index]]
        self.output_choice.set_options(present.effects.outputs)
        for position, choice in enumerate((self.x_choice, self.y_choice)):
            is_listed = choice.currentText() in names
            choice.set_options(names)
            if not is_listed:
                choice.setCurrentIndex(position)

    def show_case(self, case: WhatIfCase) -> None:
        """Compute and show the surface through `case`, in the background."""
        self._case, analysis, output = case, self._analysis, self.output_choice.currentIndex()
        names = dict.fromkeys([self.x_choice.currentText(), self.y_choice.currentText()])
        pair = [case.input_names.index(name) for name in names if name]
        self.view.setVisible(len(pair) == 2)
        if len(pair) < 2:
            self.hint.setText("A map needs two different inputs whose effect is known.")
            return

        def show_chart(chart: Chart) -> None:
            self._input_indices = pair
            self.view.show_chart(chart)
            self.hint.setText(
                "The other inputs are as on the sliders. Click to move the case there."
            )

        self._session.jobs.start_job(
            Job(
                "Drawing the map",
                lambda _: build_surface_chart(
                    case, compute_response_surface(case, analysis, pair[0], pair[1], output)
                ),
                show_chart,
                queue="preview",
            )
        )

    def _on_map_clicked(self, x: float, y: float) -> None:
        values = {}
        for index, value in zip(self._input_indices, (x, y), strict=True):
            step = self._case.tags[self._case.input_names[index]].step
            values[index] = float(f"{round(value / step) * step:.12g}" if step else f"{value:.5g}")
        self.moved.emit(values)
