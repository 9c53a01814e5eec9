"""Each tag's minimum and maximum, shown in the tables where limits are set."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from workbench.core.progress import Progress
from workbench.data.cleaning import CleanedData
from workbench.data.plant_data import PlantData

CLEANED_HEADERS = ("Lowest cleaned", "Highest cleaned")
UNCLEANED_HEADERS = ("Lowest uncleaned", "Highest uncleaned")


@dataclass(frozen=True, eq=False)
class TagRanges:
    #: Distinguishes cleaned from raw ranges, which include error codes and outage zeros.
    header: tuple[str, str]
    bounds: Mapping[str, tuple[float, float]]

    def get_cells(self, name: str) -> tuple[float | None, float | None]:
        """Return the minimum and maximum of tag `name`, or empty cells if they are unknown."""
        return self.bounds.get(name, (None, None))


def get_raw_ranges(data: PlantData) -> TagRanges:
    """Return the ranges of `data` before cleaning."""
    bounds = {
        name: (statistics.minimum, statistics.maximum)
        for name, statistics in data.statistics.items()
    }
    return TagRanges(UNCLEANED_HEADERS, bounds)


def compute_cleaned_ranges(cleaned: CleanedData, progress: Progress) -> TagRanges:
    """Compute the ranges of `cleaned`. It scans every reading, so run it off the GUI thread."""
    bounds = {}
    for tag_index, (name, column) in enumerate(cleaned.values.items()):
        progress.update(tag_index / cleaned.values.shape[1])
        values = column.to_numpy() if len(column) else np.array([np.nan])
        bounds[str(name)] = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    return TagRanges(CLEANED_HEADERS, bounds)
