"""Principal components of the flame features, as sensor inputs and as plant tags."""

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.progress import SILENT, Progress
from workbench.core.text import format_count, format_list
from workbench.data.plant_data import PlantData
from workbench.data.timeline import to_seconds
from workbench.flame.alignment import interpolate_series
from workbench.flame.features import TRAINING, FlameFeatures
from workbench.flame.settings import make_component_names
from workbench.stats.pca import PrincipalComponents, fit_principal_components

MIN_SAMPLES = 40


def add_component_tags(
    data: PlantData, features: FlameFeatures, count: int, progress: Progress = SILENT
) -> PlantData:
    """Return `data` with the first `count` components of `features` as tags; NaN without video."""
    names = make_component_names(count)
    if existing := [name for name in names if name in data.values]:
        raise WorkbenchError(
            f"The plant data already has {format_list(existing)}. Set Components as tags to 0, "
            "or rename those columns."
        )
    scores = np.full((len(features.times), count), np.nan)
    scores[features.is_valid] = fit_components(features, "gabor").compute_scores(
        features.get_valid_values("gabor"), count
    )
    row_times = to_seconds(data.values.index)
    added = {
        name: interpolate_series(row_times, features.times, column, features.step)
        for name, column in zip(names, scores.T, strict=True)
    }
    fields = {name: value for name, value in data if name not in ("fingerprint", "statistics")}
    return PlantData(**fields | {"values": data.values.assign(**added)})


def fit_components(features: FlameFeatures, method: str) -> PrincipalComponents:
    """Fit a PCA to the training samples of the `features` of `method`."""
    if (valid_count := int(features.is_valid.sum())) < MIN_SAMPLES:
        faults = features.describe_faults()
        raise WorkbenchError(
            f"Only {format_count(valid_count, 'plant sample')} can be matched with good video"
            f"{f' (besides {faults})' if faults else ''}, and at least {MIN_SAMPLES} are needed. "
            "Add more video, or check each clip's start and the region."
        )
    return fit_principal_components(features.get_valid_values(method)[features.splits == TRAINING])
