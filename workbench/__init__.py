"""Combustion Workbench. Scripts start with `from workbench import Study`.

The public names are imported on first use, so that `workbench --help` loads no large library.
"""

from importlib import import_module
from typing import Any

__version__ = "0.3.0.dev0"

_MODULES_BY_NAME = {
    "AELM": "models",
    "FolderModel": "models.folder",
    "IDELM": "models",
    "IDELMCV": "models",
    "OutdatedResultWarning": "project.provenance",
    "Progress": "core.progress",
    "Recipe": "project.recipe",
    "SOM": "states",
    "Study": "study",
    "WorkbenchError": "core.errors",
    "on_cluster": "core.cluster",
    "samples": "study",
    "train_folder": "models.folder",
}
__all__ = list(_MODULES_BY_NAME)


def __getattr__(name: str) -> Any:
    if name not in _MODULES_BY_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES_BY_NAME[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
