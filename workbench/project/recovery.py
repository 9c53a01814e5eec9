"""Autosaved work, stored as one file per record so that only new records are written."""

import json
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.files import atomic_write, translate_file_errors
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Record
from workbench.data.plant_data import PlantData
from workbench.monitor.revision import Revision
from workbench.project.archive import create_archive
from workbench.project.migrations import FORMAT_VERSION, RecordMigration
from workbench.project.migrations.format_1_recipe import clear_default_goals
from workbench.project.project_file import open_archive
from workbench.project.provenance import Provenance
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps import STEPS
from workbench.project.stored_results import collect_results, restore_results

MANIFEST_NAME, RECORD_MEMBER = "study.json", "record.json"


class RecoveryManifest(Record):
    """Describes a recovery directory. Without one, the directory holds nothing to recover."""

    name: str
    time: datetime
    #: The project that the work belongs to, and that file's last known digest.
    project: Path | None
    digest: str | None
    #: The recipe as JSON, parsed only on recovery.
    recipe: str
    fingerprint: str
    #: Format 1 listed no results, so its data and recipe are recovered alone.
    format: int = 1
    #: The provenance and the file of each result, by the names of `collect_results`.
    index: dict[str, Provenance] = {}
    files: dict[str, str] = {}
    revision_files: tuple[str, ...] = ()


class RecoveryStore:
    """Reads and writes one study's recovery directory."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._written: dict[str, Record] = {}

    @property
    def has_manifest(self) -> bool:
        return (self.directory / MANIFEST_NAME).exists()

    def read_manifest(self) -> RecoveryManifest | None:
        """Return the manifest, or None if it is absent or invalid."""
        with suppress(OSError, ValueError, AttributeError, KeyError, TypeError):
            fields = json.loads((self.directory / MANIFEST_NAME).read_bytes())
            migration = RecordMigration(fields.get("format", 1), str)  # It names no arrays.
            return RecoveryManifest.model_validate(fields, context=migration)
        return None

    def save_snapshot(
        self,
        snapshot: Snapshot,
        project: Path | None = None,
        digest: str | None = None,
        progress: Progress = SILENT,
    ) -> None:
        """Write the data, the manifest, then the results: an interruption leaves a valid study."""
        recipe, data = snapshot.recipe, snapshot.data
        records: dict[str, Record] = {_format_file_name("data", data.fingerprint): data}
        revisions = {
            _format_file_name("revision", each.identifier): each for each in recipe.revisions
        }
        records |= revisions
        self._write_records(records, progress)
        results, index = collect_results(snapshot)
        keys = {step.name: snapshot.compute_key(step) for step in STEPS}
        files = {name: _format_file_name(name, keys[name.partition("/")[2]]) for name in results}
        source = project or next(iter(recipe.data.files), None)
        manifest = RecoveryManifest(
            name=source.name if source else recipe.data.simulate or "New study",
            time=datetime.now(),
            project=project and project.absolute(),
            digest=digest,
            recipe=recipe.model_dump_json(),
            fingerprint=data.fingerprint,
            format=FORMAT_VERSION,
            index=index,
            files=files,
            revision_files=tuple(revisions),
        )
        with atomic_write(self.directory / MANIFEST_NAME) as file:
            file.write(manifest.model_dump_json().encode())
        records |= {files[name]: record for name, record in results.items()}
        self._written = {name: self._written[name] for name in records if name in self._written}
        for path in self.directory.iterdir():
            if path.name not in (MANIFEST_NAME, *records):
                with suppress(OSError):
                    path.unlink()
        self._write_records(records, progress)

    def remove_manifest(self) -> None:
        """Mark the work as saved or discarded. The records stay, for the next edit."""
        with translate_file_errors(self.directory / MANIFEST_NAME, "remove"):
            (self.directory / MANIFEST_NAME).unlink(missing_ok=True)

    def load_snapshot(self, manifest: RecoveryManifest, progress: Progress = SILENT) -> Snapshot:
        """Load the study that `manifest` describes, with every result that is readable."""
        try:
            recipe = Recipe.model_validate_json(manifest.recipe)
            if manifest.format == 1:
                recipe = clear_default_goals(recipe)
        except ValueError:
            raise WorkbenchError(
                f"Cannot recover {manifest.name}. If a newer version made it, recover it with that."
            ) from None

        def read_record[R: Record](file_name: str, record_type: type[R]) -> R:
            with open_archive(self.directory / file_name, progress) as reader:
                reader.set_format(manifest.format)
                record = reader.read_record(RECORD_MEMBER, record_type)
            if manifest.format == FORMAT_VERSION:  # An older file must be written again.
                self._written[file_name] = record
            return record

        def read_result(name: str, record_type: type[Record]) -> Record | None:
            with suppress(WorkbenchError):  # It was not written in time, and is recomputed.
                return read_record(manifest.files[name], record_type)
            return None

        data = read_record(_format_file_name("data", manifest.fingerprint), PlantData)
        recipe = recipe.changed(
            revisions=[read_record(name, Revision) for name in manifest.revision_files]
        )
        restore_results(snapshot := Snapshot(recipe, data), manifest.index, read_result, progress)
        return snapshot

    def _write_records(self, records: dict[str, Record], progress: Progress) -> None:
        for name, record in records.items():
            if self._written.get(name) is not record or not (self.directory / name).exists():
                with atomic_write(self.directory / name) as file, create_archive(file) as writer:
                    writer.write_record(RECORD_MEMBER, record, progress)
                self._written[name] = record


def _format_file_name(name: str, key: str) -> str:
    return f"{name.replace('/', '-')}-{key[:32]}.zip"
