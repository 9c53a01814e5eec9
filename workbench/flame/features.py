"""The stored result of extraction: features averaged around each sample."""

from functools import cached_property

import numpy as np

from workbench.core.records import Array, Record
from workbench.flame.frame_features import FEATURE_SLICES, FrameFlag, format_fault_counts
from workbench.flame.settings import Clip, Texture

#: This last fraction of the samples is the test split, and that of the rest is the validation
#: split.
HELD_OUT_FRACTION = 0.2
TRAINING, VALIDATION, TEST = range(3)


class ClipFeatures(Record):
    """The averaged features of one clip."""

    clip: Clip
    fingerprint: str
    #: Width and height.
    size: tuple[int, int]
    #: These and `times` are in seconds since the epoch.
    start: float
    end: float
    times: Array
    #: As [sample, feature], for all feature sets; NaN where too few frames are good.
    values: Array
    #: The number of frames, as [sample, `FrameFlag`].
    flag_counts: Array
    #: False if the extraction was interrupted.
    is_complete: bool = True


class FlameFeatures(Record):
    """The averaged features of all clips, with per-sample arrays concatenated over the clips."""

    texture: Texture
    #: The median interval between samples, in seconds.
    step: float
    #: In time order.
    clips: list[ClipFeatures]

    @cached_property
    def times(self) -> Array:
        return np.concatenate([clip.times for clip in self.clips])

    @cached_property
    def flag_counts(self) -> Array:
        return np.concatenate([clip.flag_counts for clip in self.clips])

    @cached_property
    def is_valid(self) -> Array:
        return np.concatenate([np.isfinite(clip.values[:, 0]) for clip in self.clips])

    @property
    def flags(self) -> Array:
        """Each sample's `FrameFlag`. For an invalid sample, its most frequent fault."""
        return np.where(self.is_valid, FrameFlag.GOOD, self.flag_counts[:, 1:].argmax(axis=1) + 1)

    @property
    def splits(self) -> Array:
        """The split of each valid sample: `TRAINING`, `VALIDATION` or `TEST`."""
        count = int(self.is_valid.sum())
        ends = [round(count * (1 - HELD_OUT_FRACTION) ** 2), round(count * (1 - HELD_OUT_FRACTION))]
        return np.searchsorted(ends, np.arange(count), "right")

    def describe_faults(self) -> str:
        """Return the number of invalid samples with each fault, or "" if all are valid."""
        return format_fault_counts(FrameFlag(flag).label for flag in self.flags)

    def get_column(self, feature_index: int) -> Array:
        """Return feature `feature_index` of every sample."""
        return np.concatenate([clip.values[:, feature_index] for clip in self.clips])

    def get_valid_values(self, method: str) -> Array:
        """Return the features of `method` for the valid samples, as [sample, feature]."""
        values = np.concatenate([clip.values[:, FEATURE_SLICES[method]] for clip in self.clips])
        return values[self.is_valid].astype(float)
