"""Selects the results that a project or autosave stores, and restores them by step version."""

from collections.abc import Callable, Mapping

from workbench import __version__
from workbench.core.progress import Progress
from workbench.core.records import Record
from workbench.project.provenance import OutdatedResult, Provenance
from workbench.project.snapshot import Snapshot
from workbench.project.steps import STEPS


def collect_results(snapshot: Snapshot) -> tuple[dict[str, Record], dict[str, Provenance]]:
    """Return the records to store and their provenance, both by `<category>/<step name>`.

    The categories are `results`, `checkpoints` and `outdated`. An outdated result is stored until
    it is recomputed, with the outdated results that it depends on, since it is drawn from those.
    """
    records: dict[str, Record] = {}
    index: dict[str, Provenance] = {}

    def add_record(name: str, record: Record, provenance: Provenance) -> None:
        records[name], index[name] = record, provenance

    for step in STEPS:
        versions = snapshot.get_step_versions(step)
        if snapshot.get_outdated_release(step):
            for dependency in snapshot.list_dependencies(step):
                if old := snapshot.outdated_results.get(snapshot.compute_key(dependency)):
                    add_record(f"outdated/{dependency.name}", old.record, old.provenance)
        elif snapshot.has_result(step):
            provenance = Provenance(release=snapshot.get_release(step), step_versions=versions)
            add_record(f"results/{step.name}", snapshot[step], provenance)
        if checkpoint := snapshot.checkpoints.get(step.name):
            provenance = Provenance(release=__version__, step_versions=versions)
            add_record(f"checkpoints/{step.name}", checkpoint, provenance)
    return records, index


def restore_results(
    snapshot: Snapshot,
    index: Mapping[str, Provenance],
    read_record: Callable[[str, type[Record]], Record | None],
    progress: Progress,
) -> None:
    """Load the records in `index` into `snapshot`. Those that `read_record` lacks are skipped.

    Cache keys are computed afresh, so a later release may add settings or change a step's
    arguments. Only the step versions decide whether a result is current.
    """
    for step, _ in progress.track_items(STEPS):
        key, versions = snapshot.compute_key(step), snapshot.get_step_versions(step)
        for category in ("outdated", "results", "checkpoints"):
            provenance = index.get(name := f"{category}/{step.name}")
            if not provenance or provenance.step_versions[step.name] < step.min_readable_version:
                continue
            if not (record := read_record(name, step.result_type)):
                continue
            is_current = versions.items() <= provenance.step_versions.items()
            if category == "checkpoints":
                if is_current:
                    snapshot.checkpoints[step.name] = record
            elif is_current and category == "results":
                snapshot.results[key], snapshot.releases[key] = record, provenance.release
            else:
                snapshot.outdated_results[key] = OutdatedResult(record, provenance)
