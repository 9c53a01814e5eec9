"""The read-out of a case's outcome and warnings."""

import math

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from workbench.core.text import FixedPrecision, format_number
from workbench.gui.widgets import theme
from workbench.gui.widgets.controls import format_tooltip, make_label
from workbench.gui.widgets.layouts import set_column_layout
from workbench.optimise.assessment import classify_change
from workbench.views.charts import PALETTE
from workbench.views.whatif.comparison import choose_decimals, format_change
from workbench.whatif.case import WhatIfCase
from workbench.whatif.outcome import Outcome, truncate_warnings

Align = Qt.AlignmentFlag
COLOURS = {"better": PALETTE[2], "worse": PALETTE[5]}


class Readout(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.cards = _OutputCards()
        self.violations, self.caveats = make_label(style="problem"), make_label(style="notice")
        set_column_layout(self, self.cards, self.caveats, self.violations)

    def show_outcome(self, case: WhatIfCase, outcome: Outcome) -> None:
        """Show the `outcome` of `case`."""
        self.cards.show_lines(
            [_format_card(case, outcome, index) for index in range(len(outcome.level))]
        )
        for box, sentences in (
            (self.violations, outcome.violations),
            (self.caveats, outcome.caveats),
        ):
            box.show_lines(*truncate_warnings(sentences))
            box.setToolTip("".join(map(format_tooltip, sentences[:30])))


def _format_card(case: WhatIfCase, outcome: Outcome, index: int) -> tuple[str, str, str, str]:
    """Return an output's name, its level, whether it is better or worse, and its change."""
    name, decimals = case.effects.outputs[index], choose_decimals(case, index)
    tag, verdict, change = case.tags[name], "", "no change"
    if math.isnan(outcome.level[index]):
        change = "no prediction"
    elif case.is_changed.any():
        change = format_change(case, outcome, index)
        verdict = classify_change(tag, outcome.low[index], outcome.high[index]) or ""
    return (
        name,
        format_number(FixedPrecision(outcome.level[index], decimals), tag.unit),
        verdict,
        change,
    )


class _OutputCards(QWidget):
    """Painted directly, because labels would trigger a new layout on every drag."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[tuple[str, str, str, str]] = []
        self.setToolTip(
            format_tooltip("Each output's predicted level, its change, and the 90 % interval.")
        )

    def show_lines(self, lines: list[tuple[str, str, str, str]]) -> None:
        self.lines = lines
        self.setFixedHeight(len(lines) * (2 * self.fontMetrics().height() + 12))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, height = theme.get_current_theme(), self.fontMetrics().height()
        bold = QFont(self.font())
        bold.setBold(True)
        with QPainter(self) as painter:
            for index, (name, level, verdict, change) in enumerate(self.lines):
                card = QRect(0, index * (2 * height + 12), self.width(), 2 * height + 9)
                painter.fillRect(card, QColor(colours.base))
                card.adjust(8, 4, -8, -4)
                painter.setFont(bold)
                painter.setPen(QColor(colours.text))
                level_width = painter.drawText(
                    card, Align.AlignRight | Align.AlignTop, level
                ).width()
                elided = painter.fontMetrics().elidedText(
                    name, Qt.TextElideMode.ElideMiddle, card.width() - level_width - 8
                )
                painter.drawText(card, Align.AlignTop, elided)
                painter.setFont(self.font())
                painter.drawText(card, Align.AlignRight | Align.AlignBottom, change)
                painter.setPen(QColor(COLOURS.get(verdict, colours.text)))
                painter.drawText(card, Align.AlignBottom, verdict)
