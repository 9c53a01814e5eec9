"""The effects model: how moving a set-point changes each output, with its uncertainty.

docs/advice.md states the model. `learning.py` fits it, and `model.py` predicts with it.
"""

from workbench.effects.learning import learn_effects
from workbench.effects.model import Effects, Prediction
from workbench.effects.response import INTERVAL_Z_SCORE, compute_model_error_variance

__all__ = [
    "INTERVAL_Z_SCORE",
    "Effects",
    "Prediction",
    "compute_model_error_variance",
    "learn_effects",
]
