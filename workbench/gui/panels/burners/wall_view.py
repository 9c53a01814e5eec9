"""The present and recommended burner walls. Clicking a valve evaluates a custom pattern."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from workbench.burners.guidance import BurnerAdvice
from workbench.burners.wall import Pattern
from workbench.gui.widgets import theme
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.layouts import make_column, make_row, set_column_layout
from workbench.views.burners import messages
from workbench.views.burners.view_model import BurnerView
from workbench.views.burners.wall_diagram import (
    NAME_HEIGHT_FRACTION,
    Box,
    WallDiagram,
    build_wall_diagram,
    format_caption,
)

HINT = (
    "Filled valves are open: + is to open, − to close, × out of service. "
    "Click a valve to try a pattern."
)


class WallView(QWidget):
    """Paints a `WallDiagram`, and reports clicks on its valves."""

    #: The fuel index and burner index of the clicked valve.
    clicked = Signal(int, int)

    def __init__(self) -> None:
        super().__init__()
        self.diagram: WallDiagram | None = None
        self.setMinimumHeight(130)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_diagram(self, diagram: WallDiagram | None) -> None:
        """Display `diagram`, or nothing if it is None."""
        self.diagram = diagram
        self.update()

    def map_to_pixels(self, box: Box) -> QRectF:
        """Convert `box` from diagram units to widget pixels."""
        assert self.diagram
        x_scale = self.width() / self.diagram.columns
        y_scale = min(self.height() / self.diagram.rows, 0.8 * x_scale)
        return QRectF(box[0] * x_scale, box[1] * y_scale, box[2] * x_scale, box[3] * y_scale)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.diagram:
            return
        colours = theme.get_current_theme()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for name, box in self.diagram.burners:
                area = self.map_to_pixels(box)
                _draw_box(painter, area, QPen(QColor(colours.border)), colours.base)
                area.setHeight(area.height() * NAME_HEIGHT_FRACTION)
                self._draw_text(painter, area, name, colours.text)
            for valve in self.diagram.valves:
                area = self.map_to_pixels(valve.box)
                edge = (
                    QPen(QColor(colours.text), 3)
                    if valve.is_changed
                    else QPen(QColor(valve.colour))
                )
                _draw_box(painter, area, edge, valve.colour if valve.is_open else colours.base)
                self._draw_text(
                    painter,
                    area,
                    valve.text,
                    valve.text_colour if valve.is_open else colours.secondary_text,
                )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for valve in self.diagram.valves if self.diagram else ():
            if self.map_to_pixels(valve.box).contains(event.position()):
                self.clicked.emit(valve.fuel, valve.burner)

    def _draw_text(self, painter: QPainter, area: QRectF, text: str, colour: str) -> None:
        font, text_bounds = self.font(), self.fontMetrics().boundingRect(text)
        scale = min(
            (area.width() - 3) / max(text_bounds.width(), 1),
            1.2 * area.height() / text_bounds.height(),
        )
        font.setPointSizeF(font.pointSizeF() * min(max(scale, 0.3), 1))
        painter.setFont(font)
        painter.setPen(QColor(colour))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)


def _draw_box(painter: QPainter, area: QRectF, edge: QPen, fill: str) -> None:
    painter.setPen(edge)
    painter.setBrush(QColor(fill))
    painter.drawRoundedRect(area, 4, 4)


class WallComparison(QWidget):
    """The present pattern beside the recommended one, or beside the user's custom pattern."""

    def __init__(self) -> None:
        super().__init__()
        self.advice_label, self.custom_label = make_label(style="heading"), make_label(HINT)
        self.present, self.recommended = WallView(), WallView()
        self.titles = make_label(), make_label()
        self.reset_button = make_button("Back to the advice", self._clear_custom_pattern)
        self._custom_pattern: Pattern | None = None
        self._shown: tuple[BurnerView, BurnerAdvice, int] | None = None
        self.present.clicked.connect(lambda fuel, burner: self._toggle_valve(0, fuel, burner))
        self.recommended.clicked.connect(lambda fuel, burner: self._toggle_valve(1, fuel, burner))
        # Reserve two lines, so that the walls do not move during playback.
        for text in (self.advice_label, self.custom_label):
            text.setMinimumHeight(2 * text.fontMetrics().lineSpacing() + 2)
        sides = [
            make_column(title, (wall, 1))
            for title, wall in zip(self.titles, (self.present, self.recommended), strict=True)
        ]
        for side in sides:
            side.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        set_column_layout(
            self,
            self.advice_label,
            (make_row(*sides, spacing=28), 1),
            make_row((self.custom_label, 1), self.reset_button),
        )
        self.show_placeholder("")

    def show_sample(self, view: BurnerView, advice: BurnerAdvice, index: int) -> None:
        """Display sample `index` of `advice`."""
        if self._shown and self._shown[0].settings.boiler != view.settings.boiler:
            self._custom_pattern = None
        self._shown = view, advice, index
        (present, advised), limits = advice.get_patterns(index), view.get_limits(advice, index)
        custom = self._custom_pattern
        self.advice_label.setText(messages.describe_advice(view, advice, index))
        self.custom_label.setText(
            messages.describe_custom_pattern(view, advice, index, custom) if custom else HINT
        )
        self.reset_button.setVisible(bool(custom))
        is_valid = not advice.samples.is_invalid[index]
        sides = [
            ("Present", present, is_valid),
            (
                "Your pattern" if custom else "Recommended",
                custom or advised,
                is_valid and bool(custom or advice.is_given[index]),
            ),
        ]
        for (name, pattern, is_known), title, wall in zip(
            sides, self.titles, (self.present, self.recommended), strict=True
        ):
            wall.show_diagram(
                build_wall_diagram(view.wall, pattern, present, limits) if is_known else None
            )
            title.setText(f"{name}: {format_caption(view.wall, pattern)}" * is_known)

    def show_placeholder(self, reason: str) -> None:
        """Clear both walls, and display `reason`."""
        self._shown = self._custom_pattern = None
        self.advice_label.setText(reason)
        self.reset_button.hide()
        for text in (self.custom_label, *self.titles):
            text.clear()
        for wall in (self.present, self.recommended):
            wall.show_diagram(None)

    def _toggle_valve(self, side: int, fuel: int, burner: int) -> None:
        assert self._shown
        view, advice, index = self._shown
        pattern = list(self._custom_pattern or advice.get_patterns(index)[side])
        pattern[fuel] ^= view.wall.get_bit(burner)
        self._custom_pattern = tuple(pattern)
        self.show_sample(view, advice, index)

    def _clear_custom_pattern(self) -> None:
        assert self._shown
        self._custom_pattern = None
        self.show_sample(*self._shown)
