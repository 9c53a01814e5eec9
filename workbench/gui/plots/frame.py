"""The frame around every plot."""

from collections.abc import Sequence
from html import escape

from PySide6.QtCore import QBuffer, Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QSizePolicy, QWidget

from workbench.core.files import atomic_write
from workbench.gui.services.session import find_session
from workbench.gui.widgets import theme
from workbench.gui.widgets.controls import format_tooltip, make_flat_button, make_label
from workbench.gui.widgets.export_guard import refuse_if_outdated
from workbench.gui.widgets.file_dialogs import ask_save_path
from workbench.gui.widgets.layouts import make_row, set_column_layout
from workbench.views import charts


class PlotFrame(QWidget):
    """A title, a legend, a read-out and a Save picture button around any plotting widget."""

    def __init__(self, canvas: QWidget) -> None:
        super().__init__()
        self.title = make_label(style="heading")
        self.legend = make_label()
        self.legend.setTextFormat(Qt.TextFormat.RichText)
        self.legend.hide()
        self.readout = make_label(style="hint", wrap=False)
        self.readout.setToolTip(
            format_tooltip("Drag to pan, turn the wheel to zoom, and double-click to see it all.")
        )
        self.readout.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._save_button = make_flat_button("Save picture", "hint", self.save_picture)
        self._save_button.setFixedHeight(self.fontMetrics().height() + 4)
        footer = make_row((self.readout, 1), self._save_button)
        set_column_layout(self, self.title, self.legend, (canvas, 1), footer, spacing=0)

    def show_legend(self, marks: Sequence[charts.Mark]) -> None:
        """List `marks` above the plot, where the legend hides no data."""
        self.legend.show_lines("&nbsp;&nbsp; ".join(map(_format_legend_entry, marks)))

    def save_picture(self) -> None:
        """Ask for a path and write the plot as a PNG file."""
        if refuse_if_outdated(self, "picture", "save"):
            return
        if path := ask_save_path(self, "Save picture", "plot.png", "Picture (*.png)"):
            self.grab_picture().save(png := QBuffer(), "PNG")
            content = png.data().data()

            def write_picture(_: object) -> None:
                with atomic_write(path) as file:
                    file.write(content)

            find_session(self).write_file(path, write_picture)

    def grab_picture(self) -> QPixmap:
        """Return an image of the plot without its footer."""
        return self.grab(self.rect().adjusted(0, 0, 0, -self._save_button.height()))


def _format_legend_entry(mark: charts.Mark) -> str:
    symbol = "●" if isinstance(mark, charts.Points) else "■"
    if isinstance(mark, charts.Line | charts.ReferenceLine):
        symbol = "╍" if getattr(mark, "dashed", True) else "▬"
    text = escape(mark.label).replace(" ", "&nbsp;")
    colour = theme.adapt_chart_colour(mark.hex_colour)
    return f'<span style="color: {colour}">{symbol}</span>&nbsp;{text}'
