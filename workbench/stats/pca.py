"""Principal component analysis (PCA)."""

import numpy as np

from workbench.core.records import Array, Record
from workbench.stats.moments import compute_mean_and_std, map_row_blocks


class PrincipalComponents(Record):
    """The principal components of standardised tags, largest first."""

    mean: Array
    std: Array
    variances: Array
    #: A row of unit length for each component.
    axes: Array

    @property
    def variance_ratios(self) -> Array:
        return self.variances / (self.variances.sum() or 1)

    @property
    def loadings(self) -> Array:
        """Each component's correlation with each tag."""
        return self.axes * np.sqrt(self.variances)[:, None]

    @property
    def suggested_count(self) -> int:
        """The number of components up to the scree plot's elbow with a variance of at least 1."""
        return int(np.clip((self.variances >= 1).sum(), 1, find_elbow(self.variances) + 1))

    def compute_scores(self, values: Array, count: int) -> Array:
        """Project `values` (rows by tags) on the first `count` components. NaN is the mean."""
        return np.nan_to_num((values - self.mean) / self.std) @ self.axes[:count].T


def fit_principal_components(values: Array) -> PrincipalComponents:
    """Fit PCA to the correlation matrix of `values` [row, tag], with NaN for missing values."""
    mean, std = compute_mean_and_std(values)

    def compute_gram(rows: slice) -> Array:
        scaled = np.nan_to_num((values[rows] - mean) / std)
        return scaled.T @ scaled

    scatter = np.sum(list(map_row_blocks(compute_gram, values.shape)), axis=0)
    norms = np.sqrt(np.where(scatter.diagonal() > 0, scatter.diagonal(), 1))
    variances, axes = compute_principal_axes(scatter / np.outer(norms, norms))
    # The sign is arbitrary, so make each axis's largest loading positive.
    axes = axes * np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(1)])[:, None]
    return PrincipalComponents(mean=mean, std=std, variances=variances, axes=axes)


def compute_principal_axes(covariance: Array) -> tuple[Array, Array]:
    """Return the eigenvalues of `covariance`, largest first, and its eigenvectors as rows."""
    variances, axes = np.linalg.eigh(covariance)
    return variances[::-1].clip(0), axes.T[::-1]


def find_elbow(curve: Array) -> int:
    """Return the index at which a decreasing `curve` lies furthest below its chord."""
    if len(curve) < 3:
        return len(curve) - 1
    return int((np.linspace(curve[0], curve[-1], len(curve)) - curve).argmax())
