"""Runs the import stages for a study's files, or for one file of prediction inputs."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.core.text import format_count
from workbench.data.plant_data import PlantData, summarise_columns
from workbench.data.tag_units import StudyUnits, convert_data
from workbench.importing.errors import NoReadingsError, make_no_readings_error
from workbench.importing.extraction.sheet_classification import infer_format_hints, read_files
from workbench.importing.extraction.table import SourceTable, read_table
from workbench.importing.fragment import TableFragment, join_on_time
from workbench.importing.layouts.tag_list import TagList, read_tag_list
from workbench.importing.merging.alignment import convert_to_local_time, prefix_plant_units
from workbench.importing.merging.merger import FORWARD_FILL_NOTE, FragmentMerger
from workbench.importing.merging.tag_names import find_unit_suffixed_names, rename_tags
from workbench.importing.merging.unit_conversion import UnitConverter
from workbench.importing.settings import DataSettings, FileFormat
from workbench.importing.sources.format_detection import open_grids


def import_files(
    settings: DataSettings,
    progress: Progress,
    used_names: Collection[str],
    study_units: StudyUnits | None,
    existing: PlantData | None = None,
) -> PlantData:
    """Read, merge and name the files of `settings`, appending them to `existing` if given.

    A heading keeps its unit suffix if it is in `used_names`. Readings take `study_units`.
    """
    if not settings.files:
        raise WorkbenchError('There are no data files. List them as files = ["..."] under [data].')
    paths = [path for path in dict.fromkeys(settings.files) if path != settings.tag_list]
    tables, other_grids = read_files(
        paths or settings.files, settings, existing, progress.subprogress(0, 0.85)
    )
    study_units = study_units or StudyUnits()
    converter = UnitConverter(study_units, existing)
    merger = FragmentMerger(settings, progress, converter)
    merger.notes += convert_to_local_time(tables, existing)
    prefix_plant_units(tables, existing, settings.plant_unit)
    progress.update(0.85, "Merging and sorting rows")
    merged = merger.merge_files(
        [
            _drop_placeholder_times(table, merger.merge_within_file(table.fragments))
            for table in tables
        ]
    )
    sources = [table.source for table in tables]
    del tables
    existing_renames = existing.renamed if existing else {}
    renames = {
        old_name: new_name
        for old_name, new_name in existing_renames.items()
        if new_name not in merged.tags
    }
    for grid, error in other_grids:
        tag_list = read_tag_list(grid, merged.tags)
        if not tag_list.match_count and error:
            raise error
        renames |= _apply_tag_list(merged, tag_list, grid.name, merger.notes)
    if settings.tag_list:
        list_name, tag_list = settings.tag_list.name, _load_tag_list(settings.tag_list, merged.tags)
        if not tag_list.match_count:
            raise WorkbenchError(
                f'The tag list {list_name} names none of the tags, such as "{merged.tags[0]}". '
                "Choose another list, or none."
            )
        renames |= _apply_tag_list(merged, tag_list, list_name, merger.notes)
    renames |= find_unit_suffixed_names(merged, used_names, renames)
    for fragment in (merged, *merger.slow_fragments):
        rename_tags(fragment, renames)
    sources = [
        source.model_copy(
            update={
                "invalid_cells": {
                    renames.get(tag, tag): reason_counts
                    for tag, reason_counts in source.invalid_cells.items()
                }
            }
        )
        for source in sources
    ]
    merged, old_notes = (
        _append_to_existing(existing, merged, merger)
        if existing and len(existing.values)
        else (merged, [])
    )
    merged = merger.finalise_table(merged)
    progress.update(0.9, "Computing statistics")
    values = _to_frame(merged)
    fingerprint, statistics = summarise_columns(values, progress.subprogress(0.9, 1))
    data = PlantData(
        values=values,
        statistics=statistics,
        fingerprint=fingerprint,
        units=merged.units,
        unit_origins={renames.get(tag, tag): origin for tag, origin in converter.origins.items()},
        descriptions=merged.descriptions,
        renamed=existing_renames | renames,
        sources=(*(existing.sources if existing else ()), *sources),
        notes=tuple(dict.fromkeys([*merger.notes, *old_notes])),
        slow_tables={fragment.name: _to_frame(fragment) for fragment in merger.slow_fragments},
    )
    # Only now are the names and units that a tag list gives known.
    return convert_data(data, study_units)[0]


def import_rows(
    path: Path, settings: DataSettings, data: PlantData | None, progress: Progress
) -> pd.DataFrame:
    """Implement `read_rows`, using the sheet that has the most of the tags of `data`."""
    hints = infer_format_hints(data.sources if data else (), settings.get_file_format(path))
    options = settings.per_file.get(path.name, FileFormat()).changed(
        split_units=settings.split_units, plant_unit=settings.get_file_format(path).plant_unit
    )
    study_tags = {tag.casefold(): tag for tag in (data.values.columns if data else ())}
    tables, first_error = [], None
    for grid in open_grids(path, options, progress.subprogress(0, 0.3)):
        try:
            table = read_table(
                grid, options, hints, progress.subprogress(0.3, 1), keep_all_rows=True
            )
            convert_to_local_time([table], data)
            prefix_plant_units([table], data, options.plant_unit)
            tables += [table] if table.fragments else []
        except NoReadingsError as error:
            first_error = first_error or error
    if not tables:
        raise first_error or make_no_readings_error(path.name)
    table = max(
        tables,
        key=lambda candidate: (
            sum(
                tag.casefold() in study_tags
                for fragment in candidate.fragments
                for tag in fragment.tags
            ),
            candidate.source.row_count,
        ),
    )
    merged = _drop_placeholder_times(table, _join_in_file_order(table.fragments))
    if data:
        study_tags |= {old_name.casefold(): new_name for old_name, new_name in data.renamed.items()}
        spellings = {tag: study_tags.get(tag.casefold(), tag) for tag in merged.tags}
        rename_tags(
            merged, {tag: name for tag, name in spellings.items() if name not in merged.tags}
        )
    elif settings.tag_list and settings.tag_list.is_file():
        rename_tags(merged, _load_tag_list(settings.tag_list, merged.tags).aliases)
    rows = _to_frame(merged)
    rows.attrs["units"] = merged.units
    return rows


def _append_to_existing(
    existing: PlantData, added: TableFragment, merger: FragmentMerger
) -> tuple[TableFragment, list[str]]:
    """Return `existing` merged with `added`, and the notes of `existing` that still apply."""
    previous = _to_fragment("the study's data", existing.values)
    previous.units, previous.descriptions = dict(existing.units), dict(existing.descriptions)
    merger.converter = UnitConverter()  # The headings of `added` are already interpreted.
    merged = merger.merge_files([previous, added])
    for name, frame in existing.slow_tables.items():
        if all(fragment.name != name for fragment in merger.slow_fragments):
            merger.fill_from_slow(merged, _to_fragment(name, frame))
    outdated_prefixes = tuple(map(FORWARD_FILL_NOTE.format, existing.slow_tables))
    return merged, [note for note in existing.notes if not note.startswith(outdated_prefixes)]


def _join_in_file_order(fragments: list[TableFragment]) -> TableFragment:
    if len(fragments) == 1:
        return fragments[0]
    file_times = pd.Index(pd.unique(np.concatenate([fragment.epoch_ms for fragment in fragments])))
    for fragment in fragments:
        fragment.sort_by_time()
    merged = join_on_time(fragments)
    merged.select_rows(np.argsort(file_times.get_indexer(merged.epoch_ms), kind="stable"))
    return merged


def _drop_placeholder_times(table: SourceTable, merged: TableFragment) -> TableFragment:
    """Remove the row counters that stand in for timestamps in a long table without any."""
    return merged if table.has_timestamps else replace(merged, times=None)


def _load_tag_list(path: Path, tags: Sequence[str]) -> TagList:
    candidates = (
        read_tag_list(grid, tags, is_named=True) for grid in open_grids(path, FileFormat())
    )
    return max(candidates, key=lambda tag_list: tag_list.match_count, default=TagList())


def _apply_tag_list(
    merged: TableFragment, tag_list: TagList, list_name: str, notes: list[str]
) -> dict[str, str]:
    """Add the units and descriptions of `tag_list` to `merged`, and return its renames."""
    merged.units = tag_list.units | merged.units
    merged.descriptions |= tag_list.descriptions
    notes.append(
        f"{list_name} is a tag list for {format_count(tag_list.match_count, 'tag')} of "
        f"{len(merged.tags):,}."
        if tag_list.match_count
        else f"{list_name} was skipped: it is neither a data table nor a tag list."
    )
    return tag_list.aliases


def _to_fragment(name: str, frame: pd.DataFrame) -> TableFragment:
    index = frame.index
    times = index.to_numpy("M8[ms]") if isinstance(index, pd.DatetimeIndex) else None
    return TableFragment(name, list(frame.columns), frame.to_numpy().T, times)


def _to_frame(merged: TableFragment) -> pd.DataFrame:
    index = None
    if merged.times is not None:
        index = pd.DatetimeIndex(merged.times.astype("M8[us]"), name="Time")
    return pd.DataFrame(merged.values.T, index=index, columns=merged.tags, copy=False)
