"""Averages of the valid rows over short blocks with a constant pattern."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.burners import heat_rate
from workbench.burners.boiler import Boiler
from workbench.burners.readings import BoilerReadings, extract_readings, flag_changes, to_minutes
from workbench.core.errors import WorkbenchError
from workbench.core.records import Array
from workbench.core.text import format_number
from workbench.stats.blocks import average_blocks, count_block_rows

#: Blocks are this long, or longer if that is needed to keep to about `MAX_BLOCKS`.
BLOCK_MINUTES, MAX_BLOCKS = 20, 10_000
#: Fewer blocks leave too few for the test period.
MIN_BLOCKS = 100


@dataclass(frozen=True)
class PatternBlocks:
    """Block averages, in time order."""

    readings: BoilerReadings
    heat_rate: Array
    start_minutes: Array
    row_counts: Array
    #: The conditions at each block's last row, followed by those of the row before it.
    forest_inputs: Array

    def __len__(self) -> int:
        return len(self.row_counts)

    def __getitem__(self, rows: Any) -> PatternBlocks:
        return PatternBlocks(*(values[rows] for values in vars(self).values()))


def average_pattern_blocks(values: pd.DataFrame, boiler: Boiler) -> PatternBlocks:
    """Average the valid `values` over blocks that end at each pattern change or time boundary."""
    readings, times = extract_readings(values, boiler), to_minutes(values.index)
    block_minutes = max(BLOCK_MINUTES, np.median(np.diff(times)) * len(times) / MAX_BLOCKS)
    is_start = flag_changes(readings.patterns) | (
        np.diff(times // block_minutes, prepend=-np.inf) > 0
    )
    starts = np.flatnonzero(is_start)
    row_counts = count_block_rows(starts, len(times))
    if len(starts) < MIN_BLOCKS:
        raise WorkbenchError(
            f"The valid data covers only {format_number(np.ptp(times) / 60, 'hours')}. "
            "Burner patterns need weeks of it: bring a longer history."
        )

    last_rows, conditions = starts + row_counts - 1, readings.conditions
    means = {
        name: average_blocks(v, starts) if v.dtype == float else v[starts] for name, v in readings
    }
    return PatternBlocks(
        BoilerReadings(**means),
        average_blocks(heat_rate.compute_components(values, boiler).sum(axis=1), starts),
        times[starts],
        row_counts,
        np.hstack([conditions[last_rows], conditions[np.maximum(last_rows - 1, 0)]]),
    )
