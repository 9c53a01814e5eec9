"""Candidate patterns for guidance: the tried patterns and their best untried neighbours."""

from collections import Counter
from itertools import product
from math import prod

import numpy as np

from workbench.burners.readings import BoilerReadings
from workbench.burners.regressors import MAX_INDICATOR_MASKS, PatternRegressors
from workbench.burners.wall import Pattern, PatternLimits
from workbench.core.progress import Progress
from workbench.core.records import Array

#: A fuel's bitmask counts as tried once it has been run in this many blocks.
MIN_TRIED_BLOCKS = 3
MAX_CANDIDATES = 40_000
#: The search for untried patterns uses this many samples, and starts from this many of each fuel's
#: most frequent bitmasks.
SEARCH_SAMPLE_COUNT, SEARCH_MASK_COUNT = 60, 150


def find_tried_masks(masks: Array) -> list[int]:
    """Return the tried bitmasks among one fuel's `masks` (one per block), most frequent first."""
    counts = Counter(masks.tolist()).most_common()
    return [mask for mask, block_count in counts if block_count >= MIN_TRIED_BLOCKS]


def search_untried_patterns(
    regressors: PatternRegressors,
    coefficients: Array,
    readings: BoilerReadings,
    tried_masks: list[list[int]],
    progress: Progress,
) -> list[Pattern]:
    """Return the best pattern at evenly spaced rows of `readings`, by coordinate descent on fuels.

    Each fuel keeps its number of lit burners, and stays within one valve of its `tried_masks`.
    `coefficients` are those of `regressors`.
    """
    wall, best_patterns = regressors.wall, []
    neighbourhoods = [_find_neighbours(masks[:SEARCH_MASK_COUNT]) for masks in tried_masks]
    samples = readings[np.linspace(0, len(readings.output) - 1, SEARCH_SAMPLE_COUNT).astype(int)]
    for index, _ in progress.track_items(range(SEARCH_SAMPLE_COUNT)):
        pattern = samples.patterns[index]
        scaled_coefficients = (
            coefficients * regressors.build_drivers(samples[[index]])[0, regressors.driver_indices]
        )
        counts = tuple(np.bitwise_count(pattern))
        for fuel in 2 * wall.piped_fuels:  # Two passes: the fuels' optima interact.
            options = np.tile(pattern, (len(neighbourhoods[fuel]), 1))
            options[:, fuel] = neighbourhoods[fuel]
            options = options[
                wall.flag_feasible(options, PatternLimits(wall.piped_masks, counts, counts))
            ]
            if len(options):
                pattern = options[
                    (regressors.build_pattern_features(options) @ scaled_coefficients).argmin()
                ]
        if all(
            mask in neighbourhood
            for mask, neighbourhood in zip(pattern, neighbourhoods, strict=True)
        ):
            best_patterns.append(tuple(pattern.tolist()))
    return best_patterns


def build_candidates(
    tried_masks: list[list[int]], recorded: Array, untried: list[Pattern]
) -> Array:
    """Return the product of each fuel's `tried_masks` and `untried` masks, as [row, fuel].

    Above `MAX_CANDIDATES` the rarest masks are dropped. The `untried` patterns, and the `recorded`
    ones whose masks are all tried, are always included.
    """
    masks_by_fuel = []
    for fuel, fuel_masks in enumerate(tried_masks):
        untried_masks = [
            mask for mask, _ in Counter(pattern[fuel] for pattern in untried).most_common()
        ]
        masks_by_fuel.append(
            list(dict.fromkeys([0, *fuel_masks[:MAX_INDICATOR_MASKS], *untried_masks, *fuel_masks]))
        )
    while prod(map(len, masks_by_fuel)) > MAX_CANDIDATES:
        max(masks_by_fuel, key=len).pop()
    is_tried = np.all(
        [
            np.isin(column, fuel_masks)
            for column, fuel_masks in zip(recorded.T, tried_masks, strict=True)
        ],
        0,
    )
    return np.unique(np.vstack([[*product(*masks_by_fuel), *untried], recorded[is_tried]]), axis=0)


def _find_neighbours(masks: list[int]) -> Array:
    """Return `masks` and their one-valve neighbours. A valve that never moved is not changed."""
    mask_array = np.array(masks or [0], np.int64)
    firing = mask_array[mask_array > 0]
    moved_valves = int(np.bitwise_or.reduce(firing ^ firing[:1]))
    valve_bits = [
        1 << bit_index
        for bit_index in range(moved_valves.bit_length())
        if moved_valves >> bit_index & 1
    ]
    return np.union1d(mask_array, firing[:, None] ^ np.array(valve_bits, np.int64))
