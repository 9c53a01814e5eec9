"""One input's name, value field, slider and response curves."""

import math

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QSizePolicy, QSlider, QWidget

from workbench.core.errors import WorkbenchError
from workbench.core.records import Array
from workbench.core.text import format_number, parse_number
from workbench.gui.panels.whatif.curve_strip import CurveStrip
from workbench.gui.services.session import Session
from workbench.gui.widgets.controls import format_tooltip, make_flat_button, make_label
from workbench.gui.widgets.layouts import make_column, make_row
from workbench.whatif.case import WhatIfCase
from workbench.whatif.response_curves import ResponseCurves, compute_input_range
from workbench.whatif.settings import MAX_ABS_VALUE

CONTROLS_WIDTH = 250


class _Slider(QSlider):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling past must not move a set-point.


class SliderRow(QWidget):
    #: The input's index, and its new value.
    moved = Signal(int, float)
    #: The input's index.
    enlarge_toggled = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.input_index, self._first_tick, self._step, self._reset_value = -1, 0, 1.0, 0.0
        self.name, self.unit = (
            make_label(style="heading", wrap=False),
            make_label(style="hint", wrap=False),
        )
        for text in (self.name, self.unit):  # So that new text never lays the page out again.
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.value_edit = QLineEdit(alignment=Qt.AlignmentFlag.AlignRight)
        self.value_edit.setFixedWidth(72)
        self.value_edit.editingFinished.connect(self._on_value_edited)
        self.slider = _Slider(Qt.Orientation.Horizontal)
        self.slider.valueChanged.connect(
            lambda tick: self._emit_value((self._first_tick + tick) * self._step)
        )
        self.reset_button = make_flat_button("↺")
        self.reset_button.setToolTip("Put it back")
        self.reset_button.clicked.connect(
            lambda: self.moved.emit(self.input_index, self._reset_value)
        )
        self.enlarge_button = make_flat_button(
            "⤢", on_click=lambda: self.enlarge_toggled.emit(self.input_index), checkable=True
        )
        self.enlarge_button.setToolTip("Enlarge its plot, or show all the inputs again")
        self.enlarge_button.setAccessibleName("Enlarge")
        controls = make_column(
            None,
            self.name,
            make_row(self.value_edit, (self.unit, 1), self.reset_button),
            make_row((self.slider, 1), self.enlarge_button),
            None,
        )
        controls.setFixedWidth(CONTROLS_WIDTH)
        if inner := controls.layout():
            inner.setSpacing(1)
        self.untested_label = make_label(style="notice")
        self.untested_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.strip = CurveStrip()
        self.strip.dragged.connect(
            lambda value: self._emit_value(round(value / self._step) * self._step)
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(controls, 0, Qt.AlignmentFlag.AlignLeft)
        for widget in (self.untested_label, self.strip):
            layout.addWidget(widget, 1)

    def show_input(
        self,
        case: WhatIfCase,
        index: int,
        curves: ResponseCurves | None,
        min_spans: Array,
        shows_strip: bool,
    ) -> None:
        """Show input `index` of `case`. `curves` is None if its effect is unidentifiable.

        `min_spans` is as for `CurveStrip.show_curves`. Without `shows_strip`, the caller plots
        the curves.
        """
        name, value = case.input_names[index], case.inputs[index]
        tag, is_condition = case.tags[name], index < case.condition_count
        self._reset_value = (case.baseline if is_condition else case.scheduled_inputs)[index]
        if index != self.input_index:
            self.input_index = index
            self.name.setToolTip(format_tooltip(f"{name} {tag.description}".strip()))
            for control in (self.slider, self.value_edit):
                control.setAccessibleName(name)
        title = f"{name} (condition)" if is_condition else name
        available_width = int(0.88 * CONTROLS_WIDTH)  # It is set in bold.
        self.name.setText(
            self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideMiddle, available_width)
        )
        low, high = compute_input_range(case, index)
        if not self.slider.isSliderDown():  # A scale that changed under the mouse would run away.
            self._set_scale(low, high, tag.step)
            with QSignalBlocker(self.slider):
                self.slider.setValue(round(value / self._step) - self._first_tick)
        decimals = max(2 - math.floor(math.log10(high - low)), 0) + 1
        self.value_edit.setText(f"{round(value, decimals):z.10g}")
        range_text = f"{round(low, decimals - 2):z.10g} to {round(high, decimals - 2):z.10g}"
        annotation = (
            f"was {format_number(case.baseline[index])}" if case.is_changed[index] else range_text
        )
        self.unit.setText(f"{tag.unit}  ({annotation})")
        self.reset_button.setEnabled(
            bool(case.is_changed[index] if is_condition else case.is_overridden[index])
        )
        self.untested_label.setVisible(curves is None)
        self.strip.setVisible(curves is not None and shows_strip)
        if curves is None:
            effect = case.unidentifiable[index]
            others = f" ({', '.join(effect.setpoints)})" if len(effect.setpoints) > 1 else ""
            self.untested_label.setText(
                f"Effect unknown. {effect.reason}{others}. To find out: {effect.suggested_test}"
            )
        else:
            self.strip.show_curves(case, index, curves, min_spans)

    def _set_scale(self, low: float, high: float, step: float | None) -> None:
        """Use the tag's `step` if it gives a usable number of ticks, or else a power of ten."""
        usable = step and 1 <= (high - low) / step <= 5000
        self._step = step if step and usable else 10 ** math.floor(math.log10((high - low) / 60))
        self._first_tick = math.ceil(low / self._step - 1e-6)
        tick_count = math.floor(high / self._step + 1e-6) - self._first_tick
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, tick_count)
        self.slider.setPageStep(max(tick_count // 20, 1))

    def _emit_value(self, value: float) -> None:
        self.moved.emit(self.input_index, float(f"{value:.12g}"))

    def _on_value_edited(self) -> None:
        if not self.value_edit.isModified():
            return
        self.value_edit.setModified(False)
        with self._session.report_input_errors():
            try:
                value = parse_number(self.value_edit.text())
                if abs(value) > MAX_ABS_VALUE:
                    raise WorkbenchError("That number is too large. Check what you typed.")
            except WorkbenchError as error:
                while self.value_edit.isUndoAvailable():
                    self.value_edit.undo()
                raise WorkbenchError(f"{self.value_edit.accessibleName()}: {error}") from None
            self._emit_value(value)
