"""The transform under which an output is fitted."""

import numpy as np

from workbench.core.records import Array, Record


class TargetTransform(Record):
    """An optional asinh transform, with bounds on the back-transformed predictions."""

    #: The transform is linear below about this magnitude and logarithmic above it. Zero means the
    #: identity.
    asinh_scale: float = 0.0
    #: Predictions are clipped to these, in the output's unit.
    low: float = -np.inf
    high: float = np.inf

    def transform(self, values: Array) -> Array:
        """Map `values` from the output's unit to the transformed scale."""
        return np.arcsinh(values / self.asinh_scale) if self.asinh_scale else values

    def inverse_transform(self, transformed: Array) -> Array:
        """Map `transformed` to the output's unit, clipped to the bounds."""
        values = (
            self.asinh_scale * np.sinh(np.clip(transformed, -50, 50))
            if self.asinh_scale
            else transformed
        )
        return np.clip(values, self.low, self.high)

    def fit_bounds(self, values: Array) -> TargetTransform:
        """Return a copy that is non-negative if `values` are, and capped if it is logarithmic."""
        low, high = values.min(), values.max()
        if self.asinh_scale:
            return TargetTransform(asinh_scale=self.asinh_scale, low=min(2 * low, 0), high=2 * high)
        return TargetTransform(low=0 if low >= 0 else -np.inf)


def list_candidate_transforms(values: Array) -> list[TargetTransform]:
    """Return the identity, and an asinh transform too if `values` are mostly positive."""
    median = np.median(values)
    asinh_scales = [0, median / 2] if median > 0 and values.min() > -median else [0]
    return [
        TargetTransform(asinh_scale=asinh_scale).fit_bounds(values) for asinh_scale in asinh_scales
    ]
