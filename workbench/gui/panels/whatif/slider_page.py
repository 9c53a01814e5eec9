"""A virtualised list of sliders: only the visible rows exist, whatever the number of inputs."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QResizeEvent, QWheelEvent
from PySide6.QtWidgets import (
    QApplication,
    QGridLayout,
    QScrollBar,
    QSizePolicy,
    QWidget,
)

from workbench.gui.panels.whatif.slider_row import CONTROLS_WIDTH, SliderRow
from workbench.gui.plots import ChartView
from workbench.gui.services.session import Session
from workbench.gui.widgets.controls import make_filter_box, make_label
from workbench.gui.widgets.layouts import make_row, set_column_layout
from workbench.gui.widgets.selectors import ComboBox
from workbench.views.whatif.charts import build_curve_chart
from workbench.whatif.case import WhatIfCase
from workbench.whatif.response_curves import compute_response_curves
from workbench.whatif.sensitivity import SensitivityAnalysis

#: On a large screen the rows grow taller, so that painting takes no longer.
MAX_CURVE_COLUMNS, MAX_VISIBLE_ROWS = 4, 9
MIN_CURVE_WIDTH = 130
#: The points along a curve in a row, and along an enlarged one.
SMALL_POINT_COUNT, ENLARGED_POINT_COUNT = 13, 41
FILTER_LABELS = ("All", "Set-points", "Conditions", "Changed")
LEGEND_TEXT = (
    "Most influential first. Band: 90 % interval of the change. Dots: the most similar recorded "
    "readings. Grey: not recorded at these conditions. Dashes: limits."
)


class SliderPage(QWidget):
    #: New values, by input index.
    moved = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._case: WhatIfCase | None = None
        self._filtered_inputs: list[int] = []
        #: The accumulated fraction of a row from a touchpad's small scroll steps.
        self._scroll_remainder = 0.0
        self.rows: list[SliderRow] = []
        #: Whether one input is shown alone, above a full chart of the first chosen output.
        self._is_enlarged = False
        self.enlarged_chart = ChartView()
        self.enlarged_chart.hide()
        self.search = make_filter_box()
        self.search.textChanged.connect(self._on_filter_changed)
        self.filter_choice = ComboBox(FILTER_LABELS, min_characters=9)
        self.filter_choice.picked.connect(self._on_filter_changed)
        filters = make_row((self.search, 1), self.filter_choice)
        filters.setFixedWidth(CONTROLS_WIDTH)
        self.output_choices = [ComboBox() for _ in range(MAX_CURVE_COLUMNS)]
        for choice in self.output_choices:
            choice.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            choice.setMinimumWidth(1)
            choice.picked.connect(self._redraw_case)
        self.scroll_bar = QScrollBar(Qt.Orientation.Vertical)
        self.scroll_bar.valueChanged.connect(self._on_scrolled)
        self._list = QWidget()
        self._list.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._stack = set_column_layout(self._list, (self.enlarged_chart, 1))
        self.legend = make_label(LEGEND_TEXT, "hint")
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(make_row(filters, *self.output_choices), 0, 0)
        layout.addWidget(self._list, 1, 0)
        layout.addWidget(self.scroll_bar, 1, 1)
        layout.addWidget(self.legend, 2, 0, 1, 2)
        layout.setRowStretch(1, 1)

    def populate_choices(self, present: WhatIfCase, analysis: SensitivityAnalysis) -> None:
        """List the outputs of the case `present`, and rank its inputs by `analysis`."""
        self._analysis, self._case = analysis, None
        self._ranked_inputs = analysis.rank_inputs(present)
        self._filtered_inputs = []
        names = [present.tags.format_label(name) for name in present.effects.outputs]
        for position, choice in enumerate(self.output_choices):
            is_listed = choice.currentText() in names and choice.count() == len(names)
            choice.set_options(names)
            if not is_listed:
                choice.setCurrentIndex(position)
        identifiable = analysis.rank_identifiable_setpoints(present)
        # Most set-points share one scale per output, so that their curves can be compared by eye.
        self._min_spans = 0.5 * analysis.output_ranges[identifiable].max(0, initial=0)

    def show_case(self, case: WhatIfCase) -> None:
        """Show the sliders and response curves of the inputs of `case` that are in view."""
        self._case = case
        # Under "Changed", a slider that passes through its baseline must stay under the mouse.
        if not self._filtered_inputs or not QApplication.mouseButtons():
            self._filtered_inputs = self._filter_inputs(case)
        min_row_height = 3 * self.fontMetrics().height() + 32
        max_rows = 1 if self._is_enlarged else MAX_VISIBLE_ROWS
        # Few inputs share the whole height.
        row_count = max(
            min(self._list.height() // min_row_height, len(self._filtered_inputs), max_rows), 1
        )
        self.scroll_bar.blockSignals(True)
        self.scroll_bar.setRange(0, max(len(self._filtered_inputs) - row_count, 0))
        self.scroll_bar.blockSignals(False)
        self.scroll_bar.setPageStep(row_count)
        self.scroll_bar.setVisible(self.scroll_bar.maximum() > 0)
        self.legend.setText(
            LEGEND_TEXT if self._filtered_inputs else "No input matches the filter."
        )
        visible_inputs = self._filtered_inputs[self.scroll_bar.value() :][:row_count]
        column_count = max((self.width() - CONTROLS_WIDTH) // MIN_CURVE_WIDTH, 1)
        column_count = 1 if self._is_enlarged else column_count
        shown = self.output_choices[: min(column_count, len(case.effects.outputs))]
        for choice in self.output_choices:
            choice.setVisible(choice in shown)
        outputs = [choice.currentIndex() for choice in shown]
        identifiable = [index for index in visible_inputs if index not in case.unidentifiable]
        point_count = ENLARGED_POINT_COUNT if self._is_enlarged else SMALL_POINT_COUNT
        curves_by_input = dict(
            zip(
                identifiable,
                compute_response_curves(case, self._analysis, identifiable, outputs, point_count),
                strict=True,
            )
        )
        has_chart = self._is_enlarged and bool(curves_by_input)
        self._make_rows(row_count)
        for position, slider_row in enumerate(self.rows):
            slider_row.setVisible(position < len(visible_inputs))
            if position < len(visible_inputs):
                slider_row.show_input(
                    case,
                    visible_inputs[position],
                    curves_by_input.get(visible_inputs[position]),
                    self._min_spans[outputs],
                    shows_strip=not has_chart,
                )
            slider_row.enlarge_button.setChecked(self._is_enlarged)
            self._stack.setStretchFactor(slider_row, int(not has_chart))
        self.enlarged_chart.setVisible(has_chart)
        if has_chart:
            ((index, curves),) = curves_by_input.items()
            self.enlarged_chart.show_chart(build_curve_chart(case, index, curves, outputs[0]))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._redraw_case()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._scroll_remainder += event.angleDelta().y() / 120
        self.scroll_bar.setValue(self.scroll_bar.value() - int(self._scroll_remainder))
        self._scroll_remainder -= int(self._scroll_remainder)

    def _filter_inputs(self, case: WhatIfCase) -> list[int]:
        words, kind = self.search.text().casefold().split(), self.filter_choice.currentText()

        def matches_filter(index: int) -> bool:
            name, is_condition = case.input_names[index], index < case.condition_count
            text = f"{name} {case.tags[name].description}".casefold() if words else ""
            kinds = (True, not is_condition, is_condition, case.is_changed[index])
            return kinds[FILTER_LABELS.index(kind)] and all(word in text for word in words)

        return list(filter(matches_filter, self._ranked_inputs))

    def _make_rows(self, count: int) -> None:
        while len(self.rows) > count:
            self.rows[-1].hide()
            self._stack.removeWidget(self.rows[-1])
            self.rows.pop().deleteLater()
        while len(self.rows) < count:
            slider_row = SliderRow(self._session)
            slider_row.moved.connect(lambda index, value: self.moved.emit({index: value}))
            slider_row.enlarge_toggled.connect(self._toggle_enlarged)
            self._stack.insertWidget(len(self.rows), slider_row, 1)
            self.rows.append(slider_row)

    def _toggle_enlarged(self, input_index: int) -> None:
        """Switch between the list and the input `input_index` alone."""
        self._is_enlarged = not self._is_enlarged
        position = self._filtered_inputs.index(input_index)
        with QSignalBlocker(self.scroll_bar):
            self.scroll_bar.setRange(0, position)
            self.scroll_bar.setValue(position)
        self._on_scrolled()

    def _on_scrolled(self) -> None:
        if (focused := QApplication.focusWidget()) and self._list.isAncestorOf(focused):
            focused.clearFocus()  # A value still being typed belongs to the row as it was.
        self._redraw_case()

    def _on_filter_changed(self) -> None:
        self._filtered_inputs = []
        self.scroll_bar.setValue(0)
        self._redraw_case()

    def _redraw_case(self) -> None:
        if self._case:
            self.show_case(self._case)
