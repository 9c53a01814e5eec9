"""Interactive widgets for `Chart` views, built on pyqtgraph."""

from workbench.gui.plots.chart_grid import ChartGrid
from workbench.gui.plots.chart_view import ChartView
from workbench.gui.plots.frame import PlotFrame

__all__ = ["ChartGrid", "ChartView", "PlotFrame"]
