"""The `.cwb` project: the recipe, the imported data and the results, in one archive."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from workbench import __version__
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.files import atomic_write, translate_file_errors
from workbench.core.overwrite import PROJECT_SUFFIX, check_output_path
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Record
from workbench.data.plant_data import PlantData
from workbench.monitor.revision import RevisionList
from workbench.project.archive import ArchiveReader, compute_archive_digest, create_archive
from workbench.project.file_references import (
    ReferenceEncoder,
    ReferenceResolver,
    list_paths,
    map_paths,
)
from workbench.project.migrations import FORMAT_VERSION, format_1
from workbench.project.migrations.format_1_recipe import clear_default_goals, select_new_sections
from workbench.project.provenance import Provenance
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.stored_results import collect_results, restore_results

HEADER_MEMBER, RECIPE_MEMBER, INDEX_MEMBER = "format.json", "recipe.json", "provenance.json"


class ResultIndex(Record):
    """The provenance of each stored result, by its member's name without the suffix."""

    entries: dict[str, Provenance]


class ChangedOnDisk(WorkbenchError):
    """Someone else has saved over the project since it was opened."""


def save_project(
    snapshot: Snapshot, path: Path, progress: Progress = SILENT, expected_digest: str | None = None
) -> str:
    """Save the recipe, data and results of `snapshot` to `path`, and return the archive's digest.

    With `expected_digest`, an existing file is replaced only if it still has that digest.
    """
    records, index = collect_results(snapshot)
    records = {
        "data": snapshot.data,
        "revisions": RevisionList(revisions=snapshot.recipe.revisions),
    } | records
    check_output_path(path, list_paths(snapshot.recipe), PROJECT_SUFFIX)
    _check_unchanged(path, expected_digest)
    encoder = ReferenceEncoder(path)
    recipe = snapshot.recipe.changed(report=snapshot.recipe.report.strip_logo_directory())
    recipe, records = map_paths((recipe, records), encoder.encode_path)
    with atomic_write(path) as file:
        with create_archive(file) as writer:
            # Defaults are written too: a later release may change them.
            writer.write_text(RECIPE_MEMBER, recipe.model_dump_json(indent=1))
            writer.write_record(INDEX_MEMBER, ResultIndex(entries=index), progress)
            for name, subprogress in progress.track_items(list(records), f"Saving {path.name}"):
                writer.write_record(f"{name}.json", records[name], subprogress)
            digest = compute_archive_digest(writer.archive)
            header = {"format": FORMAT_VERSION, "version": __version__, "digest": digest}
            writer.write_text(HEADER_MEMBER, json.dumps(header | {"locations": encoder.tokens}))
        _check_unchanged(path, expected_digest)  # A large save takes a while.
    return digest


def read_project_digest(path: Path) -> str | None:
    """Return the digest of the project at `path`, or None if there is no readable file.

    Unlike the modification time, it is unaffected by a network disk's clock or a backup program.
    """
    try:
        with ZipFile(path) as archive:
            return compute_archive_digest(archive, exclude=HEADER_MEMBER)
    except OSError:
        return None
    except Exception:
        return "not a project"


def load_project(path: Path, progress: Progress = SILENT) -> Snapshot:
    """Load the project at `path`, or raise a `WorkbenchError` if it is damaged or too new."""
    with open_archive(path, progress) as reader:
        header = json.loads(reader.read_json(HEADER_MEMBER))
        if header["format"] > FORMAT_VERSION:
            raise _build_version_error(header)
        if header["format"] == 1:
            header = format_1.migrate_header(header)
        # Results that were altered or mixed up would pass for those of the settings.
        if header["digest"] not in (None, compute_archive_digest(reader.archive, HEADER_MEMBER)):
            raise ValueError("the members do not match the digest")
        try:
            return _load_snapshot(reader, header, path, progress)
        except ValueError:
            # A later release may have added a setting or a field.
            if _parse_version(header["version"]) > _parse_version(__version__):
                raise _build_version_error(header) from None
            raise


@contextmanager
def open_archive(path: Path, progress: Progress) -> Iterator[ArchiveReader]:
    """Yield a reader for the archive at `path`, and raise any failure as a `WorkbenchError`."""
    with translate_file_errors(path), path.open("rb") as file:
        try:
            with ZipFile(file) as archive:
                yield ArchiveReader(archive, progress)
        except Cancelled:
            raise
        except WorkbenchError as error:
            raise WorkbenchError(f"Cannot open {path}: {error}") from error
        except MemoryError:
            raise WorkbenchError(
                f"Cannot open {path}: there is not enough memory. Close other programs."
            ) from None
        except Exception as error:  # Five parsers read it, and each fails in ways of its own.
            raise WorkbenchError(
                f"Cannot open {path}: it is damaged, or is not a Combustion Workbench project. "
                "Open another copy, or import the plant data again."
            ) from error


def _load_snapshot(
    reader: ArchiveReader, header: dict[str, Any], path: Path, progress: Progress
) -> Snapshot:
    progress.update(0, "Opening the project")
    reader.set_format(header["format"])
    recipe = Recipe.model_validate_json(reader.read_json(RECIPE_MEMBER))
    data = reader.read_record("data.json", PlantData)
    is_numeric = all(dtype.kind == "f" for dtype in data.values.dtypes)
    if not is_numeric or sorted(data.values.columns) != sorted(data.statistics):
        raise ValueError("the table is not the one that was imported")
    resolver = ReferenceResolver(path, header.get("locations", {}), list_paths(recipe))
    if header["format"] == 1:
        tags, data = format_1.migrate_units(recipe.tags, data)
        recipe = select_new_sections(clear_default_goals(recipe.changed(tags=tags)))
        names = reader.archive.namelist()
        index, members = format_1.build_index(names, header["version"], data.fingerprint)
        resolve_path = cache(partial(resolver.resolve_absolute_path, header["directory"]))
    else:
        recipe = recipe.changed(**dict(reader.read_record("revisions.json", RevisionList)))
        index = reader.read_record(INDEX_MEMBER, ResultIndex).entries
        members = {name: f"{name}.json" for name in index}
        resolve_path = cache(resolver.resolve_path)

    def read_result(name: str, record_type: type[Record]) -> Record:
        return map_paths(reader.read_record(members[name], record_type), resolve_path)

    snapshot = Snapshot(map_paths(recipe, resolve_path), data)
    restore_results(snapshot, index, read_result, progress)
    return snapshot


def _check_unchanged(path: Path, expected_digest: str | None) -> None:
    if expected_digest and read_project_digest(path) not in (expected_digest, None):
        raise ChangedOnDisk(
            f"{path} has been changed since you opened or last saved it, by someone else or in "
            "another window. Save your study under another name to keep both."
        )


def _build_version_error(header: dict[str, Any]) -> WorkbenchError:
    return WorkbenchError(
        f"it was saved by version {header.get('version', 'unknown')!s:.20}, and this is "
        f"{__version__}. Install the newer version."
    )


def _parse_version(version: str) -> list[int]:
    return [int(component) for component in re.findall(r"\d+", version)[:3]]
