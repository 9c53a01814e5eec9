"""Import of historian exports into one table of tags.

The pipeline has one sub-package per stage. `sources` opens a file as a grid of cells, `layouts`
infers a read plan from a sample of its rows, `extraction` applies the plan to every row, and
`merging` combines the files. `parsing` converts cell text for all stages. The functions here
import lazily, so that loading the settings does not load pandas.
"""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.core.errors import WorkbenchError, format_suggestion
from workbench.core.progress import SILENT, Progress
from workbench.core.text import format_list
from workbench.importing.settings import DataSettings, FileFormat

if TYPE_CHECKING:
    import pandas as pd

    from workbench.data.plant_data import PlantData
    from workbench.data.tag_units import StudyUnits


def read_data(
    settings: DataSettings,
    progress: Progress = SILENT,
    used_names: Collection[str] = (),
    study_units: StudyUnits | None = None,
) -> PlantData:
    """Read and merge `settings.files`, or simulate the plant named by `settings.simulate`.

    A heading such as "Load (MW)" keeps its unit suffix if it is in `used_names`. Readings are
    converted to `study_units`, or else to the first file's.
    """
    if settings.simulate:
        return _simulate_plant(settings.simulate, bool(settings.files))
    from workbench.importing.pipeline import import_files

    return import_files(settings, progress, used_names, study_units)


def extend_data(
    data: PlantData,
    settings: DataSettings,
    added_settings: DataSettings,
    progress: Progress = SILENT,
    study_units: StudyUnits | None = None,
) -> tuple[PlantData, DataSettings]:
    """Append the files of `added_settings` to `data`; also return settings that cover all files.

    `settings` are those that read `data`. Their files are not opened and need not exist.
    """
    from workbench.importing.pipeline import import_files

    if data.simulated:
        raise WorkbenchError("Simulated data cannot be extended with files. Replace it instead.")
    reuse_tag_list = added_settings.tag_list == settings.tag_list and not (
        added_settings.tag_list and added_settings.tag_list.is_file()
    )
    import_settings = added_settings.changed(tag_list=None) if reuse_tag_list else added_settings
    extended = import_files(import_settings, progress, data.renamed.values(), study_units, data)
    overrides = {
        path.name: added_settings.get_file_format(path)
        for path in added_settings.files
        if added_settings.get_file_format(path) != settings.get_file_format(path)
    }
    return extended, added_settings.changed(
        **{option: getattr(settings, option) for option in FileFormat.model_fields},
        files=list(dict.fromkeys([*settings.files, *added_settings.files])),
        per_file=settings.per_file | overrides,
    )


def read_rows(
    path: Path, settings: DataSettings, progress: Progress = SILENT, data: PlantData | None = None
) -> pd.DataFrame:
    """Read the file at `path` in its own row order, without dropping or merging rows.

    Its format may differ from the study's. `settings` and the study's `data` only resolve
    ambiguities and supply the study's spelling of the tag names. Nothing is converted:
    `attrs["units"]` holds the units that the file states.
    """
    from workbench.importing.pipeline import import_rows

    return import_rows(path, settings, data, progress)


def read_raw_rows(path: Path, options: FileFormat, progress: Progress = SILENT) -> list[list[str]]:
    """Return the first rows of the file at `path` as unparsed cell text."""
    from workbench.importing.sources.format_detection import open_grids

    return next((grid.head for grid in open_grids(path, options, progress) if grid.head), [])


def _simulate_plant(plant_name: str, has_files: bool) -> PlantData:
    from workbench.data.plant_data import PlantData
    from workbench.plants import SAMPLES

    if has_files:
        raise WorkbenchError("[data] has both files and simulate. Remove one.")
    if plant_name not in SAMPLES:
        hint = format_suggestion(plant_name, SAMPLES) or f" Choose from {format_list(SAMPLES)}."
        raise WorkbenchError(f'There is no simulated plant "{plant_name}".{hint}')
    values = SAMPLES[plant_name]().measured
    return PlantData(values=values, simulated=True, is_from_tests=values.empty)
