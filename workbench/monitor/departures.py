"""Decides which blocks count against each set-point, and dates its departures from its curve."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.core.records import Array

#: Evidence is counted in hours at twice the tolerance or more. Each change between on and off the
#: curve costs `SWITCH_PENALTY`, and a departure needs `MIN_DEPARTURE_EVIDENCE` in all.
SWITCH_PENALTY, MIN_DEPARTURE_EVIDENCE = 2.5, 10.0
#: Spells off the curve with no more running hours than this between them are one departure.
MAX_INTERRUPTION_HOURS = 48.0
#: A set-point that keeps its curve this long while a mill is stopped has no need to leave it. The
#: shorter time suffices if it is still off its curve after the stop.
UNAFFECTED_HOURS, SETTLING_HOURS = 12.0, 1.0


@dataclass(frozen=True)
class BlockRange:
    """One departure of set-point `setpoint_index`, from block `start` to before block `stop`."""

    setpoint_index: int
    start: int
    stop: int
    is_ongoing: bool


def mask_excused_offsets(
    offsets: Array, tolerances: Array, is_covered: Array, hours: Array
) -> Array:
    """Return `offsets` [block, set-point] with NaN where operators had reason to leave the curve.

    In blocks that the curves do not cover, a set-point counts as off its curve only if it is in a
    spell off it on both sides (or the one side that there is), or if it did not move with the stop.
    """
    is_off, is_assessed = np.abs(offsets) > tolerances, is_covered[:, None] & np.isfinite(offsets)
    in_spell = _segment_scores(_score_blocks(offsets / tolerances, hours * is_covered))
    states = pd.DataFrame(np.where(is_assessed, in_spell, np.nan))
    before, after = states.ffill().to_numpy(), states.bfill().to_numpy()
    on_hours = pd.DataFrame((np.abs(offsets) <= tolerances) * (hours * ~is_covered)[:, None])
    on_hours = on_hours.groupby(np.cumsum(is_covered)).cumsum()
    is_unaffected = on_hours.to_numpy() >= np.where(after == 1, SETTLING_HOURS, UNAFFECTED_HOURS)
    is_counted = is_assessed | (np.fmin(before, after) == 1) | is_unaffected
    return np.where(is_off & ~is_counted, np.nan, offsets)


def find_departures(relative_offsets: Array, hours: Array) -> list[BlockRange]:
    """Return the departures in `relative_offsets` [block, set-point], which are in tolerances."""
    scores = _score_blocks(relative_offsets, hours)
    departures = []
    for index, is_off in enumerate(_segment_scores(scores).T):
        is_read = np.isfinite(relative_offsets[:, index])
        elapsed = np.append(0, np.cumsum(hours * is_read))
        spells = np.flatnonzero(np.diff(is_off, prepend=False, append=False)).reshape(-1, 2)
        gaps = elapsed[spells[1:, 0]] - elapsed[spells[:-1, 1]]
        for group in np.split(spells, np.flatnonzero(gaps > MAX_INTERRUPTION_HOURS) + 1):
            if sum(scores[slice(*spell), index].sum() for spell in group) < MIN_DEPARTURE_EVIDENCE:
                continue
            start, stop = group[0, 0], group[-1, 1]
            # One that recurs, as on each night shift, lasts until it misses its usual return.
            longest_gap = (elapsed[group[1:, 0]] - elapsed[group[:-1, 1]]).max(initial=0)
            is_ongoing = bool(elapsed[-1] - elapsed[stop] <= longest_gap)
            read = start + np.flatnonzero(is_read[start : len(hours) if is_ongoing else stop])
            departures.append(BlockRange(index, read[0], read[-1] + 1, is_ongoing))
    return departures


def _score_blocks(relative_offsets: Array, hours: Array) -> Array:
    """Return `hours` times a factor from -1 on the curve to 1 at twice the tolerance; 0 for NaN."""
    return np.nan_to_num(np.abs(relative_offsets).clip(max=2) - 1) * hours[:, None]


def _segment_scores(scores: Array) -> Array:
    """Return the mask, per column, that maximises the masked `scores` less the switch penalties.

    This is Viterbi's algorithm for two states, on the difference of their best totals.
    """
    advantages = np.empty(scores.shape)
    advantage = np.full(scores.shape[1], -SWITCH_PENALTY)
    for index, score in enumerate(scores):
        advantage = advantages[index] = advantage.clip(-SWITCH_PENALTY, SWITCH_PENALTY) + score
    is_decided = np.abs(advantages) > SWITCH_PENALTY
    is_decided[-1:] = True
    return pd.DataFrame(np.where(is_decided, advantages, np.nan)).bfill().to_numpy() > 0
