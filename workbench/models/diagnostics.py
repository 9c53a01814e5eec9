"""What an output's test errors indicate about its models, over all process states."""

from dataclasses import dataclass

import numpy as np

from workbench.models.settings import ModelSettings
from workbench.models.trained import Models

#: Drift dominates an error when removing it leaves less than this fraction of the MAE.
DRIFT_DOMINATED_RATIO = 0.6
#: An error above this fraction of the baseline's is too small an improvement to rely on.
WEAK_INPUTS_RATIO = 0.97


@dataclass(frozen=True)
class Diagnosis:
    """The selected model's test MAE, in the output's unit, and what limits it."""

    mae: float
    #: Much of the error is slow drift that no input explains.
    is_drift_dominated: bool
    #: The model hardly improves on the baseline.
    has_weak_inputs: bool


def diagnose_output(models: Models, name: str, settings: ModelSettings) -> Diagnosis:
    """Diagnose the output `name`, weighting each state's errors by its number of test rows."""
    by_state = [group.output_models[name] for group in models.groups]
    scores = [(model.selected_score, model.baseline_score) for model in by_state]
    (mae, detrended), (baseline_mae, baseline_detrended) = np.average(
        [[(score.mae, score.detrended_mae) for score in pair] for pair in scores],
        axis=0,
        weights=[model.held_out.is_test.sum() for model in by_state],
    ).tolist()
    if settings.split == "random":  # Randomly drawn test rows have no drift to remove.
        detrended, baseline_detrended = mae, baseline_mae
    return Diagnosis(
        mae,
        is_drift_dominated=detrended < DRIFT_DOMINATED_RATIO * mae,
        has_weak_inputs=detrended > WEAK_INPUTS_RATIO * baseline_detrended,
    )
