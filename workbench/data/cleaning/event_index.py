"""A sorted index of many tags' event rows, for vectorised proximity queries."""

from collections.abc import Mapping

import numpy as np

from workbench.core.records import Array

#: Rows are offset by this times the tag index, so that one sorted array holds all tags.
_TAG_OFFSET = 2**40


class EventIndex:
    def __init__(self, rows: Mapping[str, Array]) -> None:
        """`rows` maps each tag to its sorted event rows. A tag index is a position in `names`."""
        self.names, self._rows = list(rows), list(rows.values())
        offset_rows = (
            tag_rows + tag_index * _TAG_OFFSET for tag_index, tag_rows in enumerate(self._rows)
        )
        self._sorted_keys = np.concatenate([*offset_rows, [len(rows) * _TAG_OFFSET]])
        self._coverage_cache: dict[int, Array] = {}

    def flag_near_events(self, tag_indices: Array, rows: Array, tolerance: Array) -> Array:
        """Flag the `rows` (tags × rows) with an event of that tag within its `tolerance` rows."""
        window_starts = rows + (tag_indices * _TAG_OFFSET - tolerance)[:, None]
        return (
            self._sorted_keys[np.searchsorted(self._sorted_keys, window_starts)]
            <= window_starts + 2 * tolerance[:, None]
        )

    def count_covered_rows(self, tag_indices: Array, tolerance: Array) -> Array:
        """Count, for each of `tag_indices`, the rows within its `tolerance` of an event."""
        counts = np.zeros(len(tag_indices))
        for distance in np.unique(tolerance):
            if distance not in self._coverage_cache:
                width = 2 * distance + 1
                tag_counts = [
                    np.minimum(np.diff(tag_rows), width).sum() + width for tag_rows in self._rows
                ]
                self._coverage_cache[distance] = np.array(tag_counts)
            counts[tolerance == distance] = self._coverage_cache[distance][
                tag_indices[tolerance == distance]
            ]
        return counts
