"""The coal study's panels. Each does more than the bare method, so none has a comparable peer."""

from pathlib import Path
from typing import Any

from benchmarks.timing.case import Case
from benchmarks.timing.offscreen_window import build_panel_case
from benchmarks.timing.studies import ROWS, ensure_project
from workbench.project.snapshot import Step
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.models import MODELS
from workbench.project.steps.optimise import OPTIMISE
from workbench.project.steps.states import STATE_DETAILS, STATES
from workbench.study import Study


def _build_case(
    description: str,
    size: float,
    directory: Path,
    title: str,
    *steps: Step[Any],
    **changes: dict[str, Any],
) -> Case:
    study = Study.open(ensure_project(size, directory))
    for section, values in changes.items():
        study.edit(**{section: getattr(study.recipe, section).changed(**values)})
    return build_panel_case(
        f"{title} panel: {description}, {ROWS * size:,.0f} rows", study, title, *steps
    )


def build_cleaning_case(size: float, directory: Path) -> Case:
    return _build_case("default cleaning", size, directory, "Clean", CLEAN)


def build_states_case(size: float, directory: Path) -> Case:
    return _build_case(
        "map, states and best operation", size, directory, "States", STATES, STATE_DETAILS
    )


def build_idelm_grid_case(size: float, directory: Path) -> Case:
    overrides = {"kinds": ["idelm"], "published": True}
    return _build_case(
        "IDELM's grid for four outputs", size, directory, "Models", MODELS, models=overrides
    )


def build_cart_search_case(size: float, directory: Path) -> Case:
    overrides = {"kinds": ["cart"]}
    return _build_case(
        "CART's search for four outputs", size, directory, "Models", MODELS, models=overrides
    )


def build_pso_case(size: float, directory: Path) -> Case:
    return _build_case("advice by PSO", size, directory, "Optimise", OPTIMISE)


def build_mmtlbo_case(size: float, directory: Path) -> Case:
    method = {"method": "mmtlbo"}
    return _build_case("advice by MMTLBO", size, directory, "Optimise", OPTIMISE, optimise=method)
