"""The list of steps, with a status icon for each."""

from functools import cache
from typing import Any

from PySide6.QtCore import QByteArray, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QResizeEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QStyle, QStyledItemDelegate

from workbench.gui.widgets import theme
from workbench.gui.widgets.selectors import TextList

_CIRCLE = '<circle cx="8" cy="8" r="6.3"/>'
#: A theme colour's name and an SVG shape. Shapes differ, so colour is never the only cue.
STATUS_ICONS = {
    "": ("secondary_text", '<path d="M3.5 1.7h6l3 3v9.6h-9zM6 8h4M6 11h4"/>'),
    "not used": ("disabled", '<path d="M4 8h8"/>'),
    "not run": ("secondary_text", _CIRCLE),
    "waiting": ("link", f'{_CIRCLE}<path d="M8 4.5V8l2.5 1.5"/>'),
    "running": ("link", '<path d="M4 2.5 13.5 8 4 13.5z" fill="currentColor"/>'),
    "partly run": ("success", f'{_CIRCLE}<path d="M8 2a6 6 0 0 0 0 12z" fill="currentColor"/>'),
    "done": ("success", f'{_CIRCLE}<path d="m5 8.2 2.2 2.2 3.9-4.4"/>'),
    "out of date": ("warning", '<path d="M8 1.8 14.8 14H1.2zM8 6.5v3M8 11.5v.4"/>'),
}
STATUS_ICONS["needs roles"] = STATUS_ICONS["out of date"]


class StepList(TextList):
    """Shows each panel's title and status. Where the status text does not fit, it is a tooltip."""

    def __init__(self, titles: list[str], headings: dict[int, str]) -> None:
        """`headings` go above the entries at their indices. An empty one is drawn as a rule."""
        super().__init__(titles, "navigation")
        self.setAccessibleName("Steps")
        self._headings = headings
        self.setItemDelegate(_StepDelegate(self, self._headings))
        self.setMouseTracking(True)
        self._titles = titles
        self.setFixedWidth(max(map(self.fontMetrics().horizontalAdvance, titles)) + 52)

    def set_status(self, index: int, status: str) -> None:
        """Set the entry at `index` to `status`, a key of `STATUS_ICONS`."""
        self.item(index).setText(f"{self._titles[index]}\n{status}")
        self.item(index).setToolTip(status.capitalize())

    def resizeEvent(self, event: QResizeEvent) -> None:
        line_height = self.fontMetrics().height()
        extras = {i: _measure_heading(text, line_height) for i, text in self._headings.items()}
        available = self.height() - sum(extras.values())
        height = min(max(available // self.count(), line_height + 4), 3 * line_height + 2)
        for index in range(self.count()):
            self.item(index).setSizeHint(QSize(1, height + extras.get(index, 0)))
        super().resizeEvent(event)


def _measure_heading(text: str, line_height: int) -> int:
    return line_height + 3 if text else line_height // 2


class _StepDelegate(QStyledItemDelegate):
    """Draws a group's heading within its first entry, so that every row of the list is a step."""

    def __init__(self, parent: StepList, headings: dict[int, str]) -> None:
        super().__init__(parent)
        self._headings = headings

    def _draw_heading(self, painter: QPainter, font: QFont, rect: QRectF, text: str) -> None:
        colours = theme.get_current_theme()
        if not text:
            rule = QRectF(rect.left() + 10, rect.center().y(), rect.width() - 20, 1)
            painter.fillRect(rule, QColor(colours.disabled))
            return
        font.setPointSizeF(0.8 * font.pointSizeF())
        font.setBold(True)
        painter.setFont(font)
        painter.setPen(QColor(colours.secondary_text))
        painter.drawText(rect.adjusted(10, 0, 0, -1), Qt.AlignmentFlag.AlignBottom, text.upper())

    def paint(self, painter: QPainter, option: Any, index: Any) -> None:
        title, _, status = index.data().partition("\n")
        colours, rect, flag = theme.get_current_theme(), QRectF(option.rect), QStyle.StateFlag
        is_selected, line_height = option.state & flag.State_Selected, option.fontMetrics.height()
        painter.save()
        if (heading := self._headings.get(index.row())) is not None:
            heading_rect = QRectF(rect)
            heading_rect.setHeight(_measure_heading(heading, line_height))
            self._draw_heading(painter, QFont(option.font), heading_rect, heading)
            rect.setTop(heading_rect.bottom())
        if is_selected or option.state & flag.State_MouseOver:
            painter.fillRect(rect, QColor(colours.accent if is_selected else colours.window))
        colour_name, shape = STATUS_ICONS[status]
        icon = _make_icon_renderer(shape, "white" if is_selected else getattr(colours, colour_name))
        icon.render(painter, QRectF(rect.left() + 10, rect.center().y() - 8, 16, 16))
        font = QFont(option.font)
        font.setUnderline((flag.State_HasFocus | flag.State_KeyboardFocusChange) in option.state)
        painter.setFont(font)
        text_colour = colours.secondary_text if status == "not used" else colours.text
        painter.setPen(QColor("white" if is_selected else text_colour))
        shift = line_height / 2 if status and rect.height() > 2 * line_height + 3 else 0
        painter.drawText(rect.translated(34, -shift), Qt.AlignmentFlag.AlignVCenter, title)
        if shift:
            font = QFont(option.font)
            font.setPointSizeF(0.9 * font.pointSizeF())
            painter.setFont(font)
            painter.setPen(QColor("white" if is_selected else colours.secondary_text))
            painter.drawText(rect.translated(34, shift), Qt.AlignmentFlag.AlignVCenter, status)
        painter.restore()


@cache
def _make_icon_renderer(shape: str, colour: str) -> QSvgRenderer:
    pen = f'color="{colour}" stroke="{colour}" stroke-width="1.4" stroke-linejoin="round"'
    svg = f'<svg viewBox="0 0 16 16"><g fill="none" stroke-linecap="round" {pen}>{shape}</g></svg>'
    return QSvgRenderer(QByteArray(svg.encode()))
