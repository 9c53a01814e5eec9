"""Process states: a plant's distinct operating modes, found with a SOM, PCA and k-means."""

from typing import TYPE_CHECKING, Any

from workbench.core.import_lock import IMPORT_LOCK

if TYPE_CHECKING:
    from workbench.states.som import SOM

__all__ = ["SOM"]


def __getattr__(name: str) -> Any:
    if name == "SOM":  # It brings in scikit-learn, which the window must open without.
        with IMPORT_LOCK:
            from workbench.states.som import SOM

        return SOM
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
