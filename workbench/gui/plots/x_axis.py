"""An X axis that shows either times or numbers."""

from typing import Any

import pyqtgraph as pg

#: Panning stops here: pyqtgraph's date axis raises on Windows before 1970.
TIME_LIMITS = {"xMin": 86400.0, "xMax": 2.0**33}


class XAxisItem(pg.DateAxisItem):
    """Switches between times and numbers, so that a new chart needs no new axis item."""

    shows_time = False

    def __init__(self) -> None:
        # No offset: timestamps are in the file's local time, whatever the computer's time zone.
        super().__init__(utcOffset=0)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        """Omit each tick whose label would overlap that of a coarser level."""
        if not self.shows_time:
            return pg.AxisItem.tickValues(self, low, high, size)
        levels: list[tuple[float, list[float]]] = []
        for spacing, ticks in super().tickValues(low, high, size):
            coarser_ticks = [tick for _, coarser in levels for tick in coarser]
            kept_ticks = [
                t
                for t in ticks
                if all(abs(t - other) >= self.minSpacing for other in coarser_ticks)
            ]
            levels.append((spacing, kept_ticks))
        return levels

    def tickStrings(self, *ticks: Any) -> list[str]:
        return (pg.DateAxisItem if self.shows_time else pg.AxisItem).tickStrings(self, *ticks)
