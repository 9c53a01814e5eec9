"""Actions that import files into a new or existing study, each through the preview dialog."""

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from workbench.core.progress import Progress
from workbench.data.plant_data import PlantData, fill_tag_metadata
from workbench.data.tag_units import StudyUnits
from workbench.data.tags import Tags
from workbench.gui.importing.preview_dialog import ImportPreview, ImportResult
from workbench.gui.services.session import Session
from workbench.gui.widgets.file_dialogs import DATA_FILE_FILTER, ask_open_paths
from workbench.importing import extend_data, read_data
from workbench.importing.settings import DataSettings
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot, Step
from workbench.study import Study


def start_study(parent: QWidget, session: Session, files: Sequence[Path]) -> None:
    """Preview `files`, and create a new study from them if the user accepts."""

    def create_study(data: PlantData, settings: DataSettings) -> None:
        recipe = Recipe(data=settings, tags=fill_tag_metadata(Tags(), data))
        session.set_study(Study(Snapshot(recipe, data)), unsaved=True)

    settings = DataSettings.parse({"files": [path.absolute() for path in files]})
    ImportPreview(parent, session, "Import", settings, _read_files, create_study)


def extend_study_data(parent: QWidget, session: Session, steps: Sequence[Step[Any]] = ()) -> None:
    """Ask for more exports and preview them appended to the study's data.

    Accepting them runs `steps`, or by default the whole study.
    """
    if not (files := ask_open_paths(parent, "Add the next export", DATA_FILE_FILTER)):
        return
    snapshot = session.snapshot
    ImportPreview(
        parent,
        session,
        "Add to the study",
        snapshot.recipe.data.changed(files=files),
        lambda added_settings, progress: extend_data(
            snapshot.data,
            snapshot.recipe.data,
            added_settings,
            progress,
            snapshot.recipe.study_units,
        ),
        partial(_apply_and_rerun, session, steps=steps),
        snapshot,
    )


def replace_study_data(parent: QWidget, session: Session) -> None:
    """Ask for exports and preview them as a replacement for the study's data."""
    if files := ask_open_paths(parent, "Replace the data", DATA_FILE_FILTER):
        _preview_replacement(
            parent, session, session.recipe.data.changed(files=files, simulate=None)
        )


def reload_study_data(parent: QWidget, session: Session) -> None:
    """Read the study's files again and preview the result."""
    _preview_replacement(parent, session, session.recipe.data)


def _preview_replacement(parent: QWidget, session: Session, settings: DataSettings) -> None:
    def apply_import(data: PlantData, settings: DataSettings) -> None:
        _apply_and_rerun(session, data, settings)

    recipe = session.recipe
    study_units = recipe.study_units.bind_corrections(session.snapshot.data)
    read_files = partial(_read_files, used_names=recipe.measured_tags, study_units=study_units)
    ImportPreview(
        parent, session, "Replace the data", settings, read_files, apply_import, session.snapshot
    )


def _read_files(
    settings: DataSettings,
    progress: Progress,
    used_names: Collection[str] = (),
    study_units: StudyUnits | None = None,
) -> ImportResult:
    return read_data(settings, progress, used_names, study_units), settings


def _apply_and_rerun(
    session: Session, data: PlantData, settings: DataSettings, steps: Sequence[Step[Any]] = ()
) -> None:
    session.edit_study(data, data=settings)
    if session.study and session.snapshot.data is data and session.recipe.tags.outputs:
        session.run_steps(*steps or session.study.steps)
