"""Tests whether other tags corroborate a jump more often than chance coincidence would."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.records import Array
from workbench.data.cleaning.event_index import EventIndex
from workbench.data.cleaning.series import SAMPLE_SIZE, compute_running_median
from workbench.data.cleaning.spikes import Jumps
from workbench.stats.sampling import sample_indices

#: Tags whose changes have a higher absolute correlation are related.
MIN_CORRELATION = 0.25
#: Changes are taken over this many rows, so that noise and lag errors matter little.
CHANGE_SPAN_ROWS = 10
#: A jump in this many other tags is accepted, whether or not they are related.
MIN_COINCIDENT_TAGS = 3
#: A real jump in an input appears in this weighted fraction of its related tags.
MIN_COINCIDENT_WEIGHT = 0.3
#: Coincidences with a lower p-value are significant.
SIGNIFICANCE_LEVEL = 0.02
#: Below this chance rate, a coincident event corroborates a jump whatever its sign.
MAX_FALSE_MATCH_RATE = 0.05
#: Fewer jumps than this are too few to estimate a coincidence rate.
MIN_JUMP_COUNT = 8
#: The fraction of an output's jump that the inputs must explain. It is low because their gains are
#: linear fits to normal operation, and CO can rise many times faster.
MIN_EXPLAINED_FRACTION = 0.15


@dataclass(frozen=True)
class Delay:
    """The lag of a tag behind the inputs, and its uncertainty, in rows."""

    rows: int = 0
    tolerance: int = 0


@dataclass(frozen=True)
class _Coincidences:
    #: Whether each jump row coincides with an event of each other tag (tags × rows).
    coincides: Array
    #: The squared correlation with each related tag; 0 for unrelated tags.
    weights: Array
    #: For each jump row, the lowest fraction of time in events among the coinciding tags whose
    #: coincidences are significant; 1 if there is none.
    chance_rate: Array
    #: For each jump row, the lowest fraction of chance coincidences among the coinciding tags that
    #: are significant for jumps of its kind; 1 if there is none.
    false_match_rate: Array


class CoincidenceTest:
    def __init__(
        self,
        jumps: Mapping[str, Jumps],
        delays: Mapping[str, Delay],
        get_values: Callable[[str], Array],
    ) -> None:
        """`get_values` returns a tag's readings with its jumps masked."""
        self._jumps, self._delays = jumps, delays
        self._tag_indices = {name: tag_index for tag_index, name in enumerate(delays)}
        self._lag_rows, self._tolerances = np.array(
            [(delay.rows, delay.tolerance) for delay in delays.values()]
        ).T
        self._large_events = EventIndex(
            {name: tag_jumps.large_events for name, tag_jumps in jumps.items()}
        )
        self._events = EventIndex({name: tag_jumps.events for name, tag_jumps in jumps.items()})
        changes = []
        for name, delay in delays.items():
            values = get_values(name)
            self._row_count = len(values)
            rows = sample_indices(len(values), SAMPLE_SIZE)
            before, after = (
                values.take(rows + delay.rows + offset, mode="clip")
                for offset in (0, CHANGE_SPAN_ROWS)
            )
            change = np.nan_to_num(after - before)
            changes.append((change / (np.linalg.norm(change) or 1)).astype(np.float32))
        self._normalised_changes = np.array(changes)

    def corroborate_input_jumps(self, name: str) -> Array:
        """Flag the jump rows of input `name` that other tags corroborate.

        An out-of-range jump needs large events in the other tags.
        """
        corroborated = []
        for events in (self._large_events, self._events):
            coincidences = self._find_coincidences(name, events)
            has_quorum = (
                coincidences.weights @ coincidences.coincides
                > MIN_COINCIDENT_WEIGHT * coincidences.weights.sum()
            )
            corroborated.append(
                has_quorum
                | (coincidences.coincides.sum(0) >= MIN_COINCIDENT_TAGS)
                | (coincidences.chance_rate < 1)
            )
        jumps, coincides = self._jumps[name], coincidences.coincides[coincidences.weights > 0]
        # A step of typical size is rejected only if some related tag usually follows this one.
        counts = coincides.sum(1)
        has_follower = ((counts >= MIN_JUMP_COUNT) & (counts > len(jumps.rows) / 3)).any()
        return np.where(jumps.is_out_of_range, *corroborated) | (
            jumps.is_typical_step & (coincides.any(0) | ~has_follower)
        )

    def corroborate_output_jumps(
        self, name: str, input_events: EventIndex, explained_fraction: Array
    ) -> Array:
        """Flag the jump rows of output `name` that at least one of `input_events` caused."""
        coincidences = self._find_coincidences(name, input_events)
        has_related_event = coincidences.weights @ coincidences.coincides > 0
        min_fraction = np.where(
            has_related_event, MIN_EXPLAINED_FRACTION / 3, MIN_EXPLAINED_FRACTION
        )
        # An input with frequent events must at least have an effect of the right sign.
        min_fraction[coincidences.false_match_rate < 1] = MIN_EXPLAINED_FRACTION / 10
        is_likely = (explained_fraction > min_fraction) | (
            coincidences.false_match_rate < MAX_FALSE_MATCH_RATE
        )
        return (is_likely & ~self._jumps[name].is_negative) | (
            coincidences.chance_rate < MAX_FALSE_MATCH_RATE
        )

    def _find_coincidences(self, name: str, events: EventIndex) -> _Coincidences:
        jumps, delay = self._jumps[name], self._delays[name]
        others = np.flatnonzero([other != name for other in events.names])
        tag_indices = np.array([self._tag_indices[events.names[index]] for index in others], int)
        correlations = (
            self._normalised_changes @ self._normalised_changes[self._tag_indices[name]]
        )[tag_indices]
        weights = np.where(np.abs(correlations) > MIN_CORRELATION, correlations**2, 0)
        tolerance = np.maximum(self._tolerances[tag_indices], delay.tolerance)
        coincides = events.flag_near_events(
            others, jumps.rows - delay.rows + self._lag_rows[tag_indices, None], tolerance
        )
        chance_rate = np.minimum(events.count_covered_rows(others, tolerance) / self._row_count, 1)
        # Bonferroni correction for the number of tags that could have coincided.
        comparison_count = np.where(weights > 0, np.count_nonzero(weights), len(others))
        is_significant = (
            _compute_p_value(*_count_coincidences(jumps.jump_ids, coincides), chance_rate)
            < SIGNIFICANCE_LEVEL / comparison_count
        )
        significant_matches, chance_rate = coincides[is_significant], chance_rate[is_significant]
        false_match_rate = np.ones(len(jumps.rows))
        # Positive, negative and out-of-range jumps may have different causes.
        kinds = 2 * (jumps.deviations > 0) + jumps.is_out_of_range
        for kind in (kinds == code for code in np.unique(kinds)):
            rates = _estimate_false_match_rate(
                *_count_coincidences(jumps.jump_ids[kind], significant_matches[:, kind]),
                chance_rate,
            )
            false_match_rate[kind] = _select_min_rate(rates, significant_matches[:, kind])
        return _Coincidences(
            coincides, weights, _select_min_rate(chance_rate, significant_matches), false_match_rate
        )


def _select_min_rate(rates: Array, coincides: Array) -> Array:
    """Return, for each row, the minimum of `rates` over the coinciding tags, or 1."""
    return np.where(coincides, rates[:, None], 1).min(0, initial=1)


def _count_coincidences(jump_ids: Array, coincides: Array) -> tuple[Array, int]:
    """Return the number of jumps that coincide with each tag, and the total number of jumps."""
    starts = np.flatnonzero(np.diff(jump_ids, prepend=-1))
    return np.logical_or.reduceat(coincides, starts, axis=1).sum(1), len(starts)


def _compute_p_value(match_counts: Array, jump_count: int, chance_rate: Array) -> Array:
    """Return the binomial probability of at least `match_counts` in `jump_count` trials."""
    with IMPORT_LOCK:
        from scipy.special import bdtrc

    return bdtrc(match_counts - 1, jump_count, chance_rate)


def _estimate_false_match_rate(match_counts: Array, jump_count: int, chance_rate: Array) -> Array:
    """Estimate the fraction of `match_counts` due to chance, from the number of unmatched jumps."""
    if jump_count < MIN_JUMP_COUNT:
        return chance_rate
    expected_false_matches = (jump_count - match_counts + 1) * chance_rate / (1 - chance_rate)
    return np.where(
        _compute_p_value(match_counts, jump_count, chance_rate) > SIGNIFICANCE_LEVEL,
        1,
        expected_false_matches / match_counts.clip(1),
    )


def compute_explained_fraction(
    jumps: Jumps, predicted: Array, max_rows: int, delay: Delay
) -> Array:
    """Return the fraction of each jump row's deviation that the inputs' `predicted` effect has."""
    deviation = predicted - compute_running_median(predicted, 2 * max_rows + 1)
    cause_rows = jumps.rows[:, None] - delay.rows + np.arange(-delay.tolerance, delay.tolerance + 1)
    return (deviation.take(cause_rows, mode="clip") / jumps.deviations[:, None]).max(1)
