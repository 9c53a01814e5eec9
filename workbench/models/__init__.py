"""Regression models that predict a plant's outputs from its inputs.

`training.train_models` selects a model for each output (`selection/`) from the kinds in
`networks/` and `tree/`, and returns `trained.Models`. The scikit-learn estimators are
imported on first use, because importing scikit-learn is slow.
"""

from typing import TYPE_CHECKING, Any

from workbench.core.import_lock import IMPORT_LOCK

if TYPE_CHECKING:
    from workbench.models.networks.estimators import AELM, IDELM, IDELMCV

__all__ = ["AELM", "IDELM", "IDELMCV"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with IMPORT_LOCK:
        from workbench.models.networks import estimators

    return getattr(estimators, name)
