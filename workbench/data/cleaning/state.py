"""The mutable values and reason codes that the cleaning rules update."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.data.cleaning.result import MaskReason
from workbench.data.cleaning.series import Timeline


class CleaningState:
    """A working copy of each tag's values, with a `MaskReason` per reading."""

    def __init__(
        self, index: pd.Index, used: Sequence[str], is_time_series: bool, progress: Progress
    ) -> None:
        self.index, self.timeline = index, Timeline(index)
        #: False for a log of tests or shuffled rows, whose neighbours say nothing about a row.
        self.is_time_series = is_time_series
        #: Every loop over the tags must call this.
        self.raise_if_cancelled = progress.raise_if_cancelled
        #: The `used` tags are cleaned in the result's own arrays, so the data is copied only once.
        self.used_values = np.empty((len(used), len(index)))
        self.used_reasons = np.empty(self.used_values.shape, np.uint8)
        self._tag_indices = {name: tag_index for tag_index, name in enumerate(used)}
        self.values: dict[str, Array] = {}
        self.reasons: dict[str, Array] = {}
        #: A source tag without a role has that of the tag that uses it, if any.
        self.roles: dict[str, str] = {}

    def add_tag(self, name: str, values: Array, role: str) -> None:
        """Copy in the `values` of tag `name`, marking NaN as missing."""
        tag_index, self.roles[name] = self._tag_indices.get(name), role
        self.values[name] = (
            np.empty(len(values)) if tag_index is None else self.used_values[tag_index]
        )
        self.reasons[name] = (
            np.empty(len(values), np.uint8) if tag_index is None else self.used_reasons[tag_index]
        )
        self.values[name][:] = values
        self.reasons[name][:] = np.isnan(values) * np.uint8(MaskReason.MISSING)

    def get_names_by_role(self, *roles: str) -> list[str]:
        """Return the added tags whose role is one of `roles`."""
        return [name for name, role in self.roles.items() if role in roles]

    def to_frame(self, names: Iterable[str]) -> pd.DataFrame:
        """Return the current values of `names`, without copying."""
        return pd.DataFrame({name: self.values[name] for name in names}, self.index, copy=False)

    def mask_rows(self, name: str, rows: Array, reason: MaskReason) -> None:
        """Set `rows` (flags or indices) of `name` to NaN. Masked readings keep their reason."""
        self.replace_rows(name, rows, reason, np.nan)

    def replace_rows(self, name: str, rows: Array, reason: MaskReason, value: float) -> None:
        """Set the unmasked `rows` (flags or indices) of `name` to `value`, recording `reason`."""
        self.raise_if_cancelled()
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        rows = rows[~np.isnan(self.values[name][rows])]
        self.values[name][rows] = value
        self.reasons[name][rows] = reason

    def mask_period(self, names: Iterable[str], flags: Array, reason: MaskReason) -> None:
        """Mask `flags` in `names`, overriding earlier reasons so that the rows are never filled."""
        rows = np.flatnonzero(flags)
        for name in names:
            self.mask_rows(name, rows, reason)
            self.reasons[name][rows] = reason
