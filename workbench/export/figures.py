"""Renders charts and custom figures as page-wide PNG images, without a window."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from threading import Lock
from typing import Any

import numpy as np
from matplotlib import font_manager, style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from workbench.core.progress import SILENT, Progress
from workbench.export import fonts
from workbench.export.plotting import LABEL_SIZE, LEGEND_SIZE, draw_chart
from workbench.views.blocks import ChartGrid, CustomFigure
from workbench.views.charts import Chart, Heatmap
from workbench.views.typesetting import MUTED_COLOUR, TEXT_COLOUR

#: In points.
FIGURE_WIDTH = 504
DPI = 160
#: Private family names, so that another installed copy of a font is never selected.
_FALLBACK_FONTS = {"Workbench Regular": fonts.REGULAR, "Workbench CJK": fonts.CJK}
_STYLE: dict[str, Any] = {
    "text.parse_math": False,  # A "$" in a tag name is plain text.
    "font.family": "DejaVu Sans",
    "font.size": LABEL_SIZE,
    "text.hinting": "no_hinting",  # It suits screens, not print, and is slow.
    "text.color": TEXT_COLOUR,
    "axes.axisbelow": True,
    "axes.edgecolor": MUTED_COLOUR,
    "axes.formatter.limits": (-6, 10),
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.labelcolor": TEXT_COLOUR,
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titley": 1,  # Placing a title automatically measures every tick again.
    "grid.color": "#E6E8EB",
    "grid.linewidth": 0.5,
    "image.aspect": "auto",
    "image.interpolation": "nearest",
    "legend.borderaxespad": 0.2,
    "legend.borderpad": 0.1,
    "legend.columnspacing": 1.2,
    "legend.fontsize": LEGEND_SIZE,
    "legend.frameon": False,
    "legend.handlelength": 1.8,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.3,
    "xtick.color": MUTED_COLOUR,
    "xtick.labelcolor": TEXT_COLOUR,
    "ytick.color": MUTED_COLOUR,
    "ytick.labelcolor": TEXT_COLOUR,
}
#: Matplotlib's style is global to the process.
_STYLE_LOCK = Lock()


@dataclass(frozen=True)
class RenderedImage:
    """A page-wide PNG image, with its title as alternative text."""

    png: bytes
    #: Height over width.
    aspect_ratio: float
    title: str


def render_images(
    block: Chart | ChartGrid | CustomFigure, progress: Progress = SILENT
) -> Iterator[RenderedImage]:
    """Yield an image for each row of charts in `block`, so that pages can break between rows."""
    if isinstance(block, CustomFigure):
        yield _render_figure(block)
        return
    grid = block if isinstance(block, ChartGrid) else ChartGrid([block], columns=1)
    column_count = min(grid.columns, len(grid.charts)) or 1
    for start, _ in progress.track_items(range(0, len(grid.charts), column_count)):
        row = grid.charts[start : start + column_count]
        draw = partial(_draw_row, row, column_count)
        title = "; ".join(chart.title for chart in row)
        yield _render_figure(CustomFigure(draw, _choose_aspect_ratio(row, column_count)), title)


def _choose_aspect_ratio(row: Sequence[Chart], column_count: int) -> float:
    """Make maps tall and trends flat, and allow a line of text for each category on a y axis."""
    is_map = column_count == 1 and any(isinstance(mark, Heatmap) for mark in row[0].marks)
    min_ratio = 0.55 if is_map else 0.3 if row[0].x.is_time else 0.36
    category_count = max(len(chart.y.categories) for chart in row)
    return min(max(min_ratio, 0.12 + 0.02 * category_count), 1.1)


def _draw_row(row: Sequence[Chart], column_count: int, figure: Figure) -> None:
    width, height = figure.get_size_inches() * 72
    subfigures = figure.subfigures(1, column_count, squeeze=False)[0]
    for chart, subfigure in zip(row, subfigures, strict=False):
        draw_chart(chart, subfigure, width / column_count, height)


def _render_figure(block: CustomFigure, title: str = "") -> RenderedImage:
    size, png = (FIGURE_WIDTH / 72, FIGURE_WIDTH / 72 * block.aspect_ratio), io.BytesIO()
    with _STYLE_LOCK, style.context(["default", _STYLE]):
        _register_fallback_fonts()
        figure = Figure(size, DPI)
        block.draw(figure)
        # Each font family is looked up whenever a text is measured, so few texts get fallbacks.
        for text in figure.findobj(Text):
            if not (content := text.get_text()).isascii() or not content.isprintable():
                text.set_text(fonts.replace_missing_glyphs(content))
                text.set_fontfamily([_STYLE["font.family"], *_FALLBACK_FONTS])
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
    Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").save(
        png, "png", compress_level=1
    )
    return RenderedImage(png.getvalue(), block.aspect_ratio, title)


@cache
def _register_fallback_fonts() -> None:
    font_manager.fontManager.ttflist += [
        font_manager.FontEntry(str(path), name=family, weight=weight, size="scalable")
        for family, path in _FALLBACK_FONTS.items()
        for weight in (400, 700)
    ]
