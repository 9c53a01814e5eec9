"""The steps of a study. Every `Step` that a module of this package declares is in `STEPS`."""

import pkgutil
from importlib import import_module
from typing import Any

from workbench.project.recipe import Recipe
from workbench.project.snapshot import Step


def _discover_steps() -> list[Step[Any]]:
    """Return the declared steps. Modules are taken in the order of their recipe sections."""
    positions = {section: index for index, section in enumerate(Recipe.model_fields)}
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    names.sort(key=lambda name: positions.get(name, len(positions)))
    modules = [import_module(f"{__name__}.{name}") for name in names]
    values = [value for module in modules for value in vars(module).values()]
    return list(dict.fromkeys(value for value in values if isinstance(value, Step)))


STEPS = _discover_steps()
