"""One-at-a-time sensitivities and a sample of the history, precomputed for the sliders."""

import numpy as np

from workbench.core.mapreduce import limit_blas_threads
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array, Record
from workbench.data.cleaning import CleanedData
from workbench.effects import Effects
from workbench.optimise.operating_point import OperatingPoint
from workbench.whatif.case import WhatIfCase

#: The sample is searched on every drag, so it stays small.
MAX_SAMPLE_ROWS = 3000


class SensitivityAnalysis(Record):
    """The result of the What-if step."""

    #: `output_ranges[input, output]`: the range of the output at the operating point, as the input
    #: sweeps its recorded range.
    output_ranges: Array
    #: An evenly spaced sample of rows: their inputs, the inputs in the effects model's coordinates,
    #: and their measured outputs.
    inputs: Array
    coordinates: Array
    outputs: Array
    #: Per input, its weight in the squared distance between two rows.
    distance_weights: Array

    def rank_inputs(self, case: WhatIfCase) -> list[int]:
        """Rank input indices by decreasing effect on the weighted targets, unidentifiable last."""
        effects, tags = case.effects, case.tags
        weights = [
            (tags[name].role == "target") * tags[name].weight / (response.span or 1.0)
            for name, response in zip(effects.outputs, effects.responses, strict=True)
        ]
        influence = self.output_ranges @ weights
        influence[list(case.unidentifiable)] = -1
        return np.argsort(-influence, kind="stable").tolist()

    def rank_identifiable_setpoints(self, case: WhatIfCase) -> list[int]:
        """As `rank_inputs`, for only the set-points whose effects are identifiable."""
        return [
            index
            for index in self.rank_inputs(case)
            if index >= case.condition_count and index not in case.unidentifiable
        ]

    def find_neighbours(
        self, case: WhatIfCase, excluded_inputs: list[list[int]], count: int
    ) -> list[Array]:
        """Find the `count` rows nearest to `case`, ignoring each list in `excluded_inputs`."""
        offsets = self.coordinates - case.effects.schedule.to_coordinates(case.inputs[None])
        offsets *= offsets
        distances, count = offsets @ self.distance_weights, min(count, len(offsets))
        partial_distances = (
            distances - offsets[:, inputs] @ self.distance_weights[inputs]
            for inputs in excluded_inputs
        )
        return [
            np.argpartition(row_distances, count - 1)[:count] for row_distances in partial_distances
        ]


@limit_blas_threads()
def analyse_sensitivity(
    cleaned: CleanedData, effects: Effects, point: OperatingPoint, progress: Progress = SILENT
) -> SensitivityAnalysis:
    """Sweep each input over its recorded range at `point`, and sample the rows of `cleaned`."""
    case = WhatIfCase.from_operating_point(effects, point)
    baseline, output_ranges = case.baseline, []
    for index, _ in progress.track_items(range(len(baseline))):
        low, high = case.recorded_ranges[index]
        input_rows = case.sweep_inputs({index: np.linspace(low, high, 9)})
        output_ranges.append(np.ptp(effects.predict(baseline, input_rows).level, axis=0))
    is_complete = np.ones(len(cleaned.values), bool)
    for name in effects.inputs:
        progress.raise_if_cancelled()
        is_complete &= cleaned.values[name].notna().to_numpy()
    complete = np.flatnonzero(is_complete)
    rows = cleaned.values.iloc[complete[:: len(complete) // MAX_SAMPLE_ROWS + 1]]
    inputs = rows[effects.inputs].to_numpy(float)
    relative_ranges = np.array(output_ranges) / (np.linalg.norm(output_ranges, axis=0) + 1e-300)
    # Conditions have a higher minimum weight, because the schedules depend on them.
    min_weights = np.where(np.arange(len(baseline)) < case.condition_count, 0.05, 0.002)
    return SensitivityAnalysis(
        output_ranges=np.array(output_ranges),
        inputs=inputs,
        coordinates=effects.schedule.to_coordinates(inputs),
        outputs=rows[list(effects.outputs)].to_numpy(float),
        distance_weights=(relative_ranges**2).mean(1) + min_weights,
    )
