"""Issues revisions from a study's results, and reads later exports for the monitor."""

from collections.abc import Sequence
from pathlib import Path
from secrets import token_hex

import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.core.text import format_label
from workbench.data.derived import find_source_tags
from workbench.data.timeline import has_timestamps
from workbench.importing import extend_data
from workbench.monitor.cleaning import list_measured_tags
from workbench.monitor.issuing import RevisionBuilder
from workbench.monitor.revision import Revision
from workbench.monitor.settings import IssueSettings, RevisionKind
from workbench.project.new_rows import prepare_rows
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.monitor import DRAFT
from workbench.project.steps.optimise import EFFECTS, OPTIMISE, POINT


def draft_revision(snapshot: Snapshot, kind: RevisionKind, progress: Progress) -> Revision:
    """Return a draft of the curves or the recommendation of `snapshot`, running what it needs."""
    if kind == "curves":
        return snapshot.run(DRAFT, progress)
    result, recipe = snapshot.run(OPTIMISE, progress.subprogress(0, 0.8)), snapshot.recipe
    effects, point = snapshot[EFFECTS], snapshot[POINT]
    if not result.options[0].status.is_actionable:
        raise WorkbenchError("There is no recommendation to issue: Optimise advises no move.")
    builder = RevisionBuilder(
        snapshot[CLEAN], effects, recipe.tags, recipe.derived, progress.subprogress(0.8, 1)
    )
    return builder.freeze_recommendation(result.options[0], point, result.present_levels)


def add_revision(recipe: Recipe, draft: Revision, details: IssueSettings) -> dict[str, object]:
    """Return the sections of `recipe` that change when `draft` is issued under `details`.

    The monitor moves on to the new revision, and to the days since its issue.
    """
    identity = {"identifier": token_hex(16), "number": len(recipe.revisions) + 1}
    revision = draft.model_copy(update=identity | details.model_dump(exclude={"kind"}))
    return {
        "revisions": (*recipe.revisions, revision),
        "monitor": recipe.monitor.changed(revision=None, start=None, end=None),
    }


def read_later_rows(
    snapshot: Snapshot, rows: pd.DataFrame | Sequence[Path], revision: Revision, progress: Progress
) -> pd.DataFrame:
    """Return the measured tags that `revision` reads, in time order, from a table or from files.

    Files are read and merged as if they were added to the study, which is not changed.
    """
    recipe, source = snapshot.recipe, "The table"
    if not isinstance(rows, pd.DataFrame):
        source = str(rows[0]) if len(rows) == 1 else "The set of files"
        rows = _read_files(snapshot, rows, progress)
    elif "Time" in rows and not pd.api.types.is_numeric_dtype(rows["Time"]):
        try:
            rows = rows.set_index(pd.DatetimeIndex(pd.to_datetime(rows["Time"], format="ISO8601")))
        except ValueError:
            raise WorkbenchError(
                'The table\'s "Time" column is not in the form 2026-04-05 06:00. Convert it to '
                "timestamps, or give the name of the file instead."
            ) from None
    if not has_timestamps(rows.index):
        raise WorkbenchError(
            f"{source} has no timestamps, and the monitor works by day. Export it with its time "
            "column."
        )
    rows = rows[rows.index.notna()].tz_localize(None).sort_index(kind="stable")
    if not len(rows):
        raise WorkbenchError(f"{source} has no rows. Export the period again.")
    required = [*filter(None, [revision.load_tag]), *revision.issued_setpoints]
    prepared = prepare_rows(
        snapshot,
        rows,
        find_source_tags(revision.derived, required),
        list_measured_tags(revision, recipe.clean),
        source,
    )
    prepared.attrs["conversions"] += rows.attrs.get("notes", [])
    return prepared


def _read_files(snapshot: Snapshot, paths: Sequence[Path], progress: Progress) -> pd.DataFrame:
    recipe, data = snapshot.recipe, snapshot.data
    # With no rows, the study's data still supplies its tag names, units and date order.
    empty = data.model_copy(update={"values": data.values.iloc[:0], "simulated": False})
    settings = recipe.data.changed(files=paths, simulate=None)
    read = extend_data(empty, recipe.data, settings, progress, recipe.study_units)[0]
    # A tag in another spelling is not converted yet. It keeps its unit for `prepare_rows`.
    units = {name: unit for name, unit in read.units.items() if name not in data.values}
    rows = read.values.rename(columns=lambda name: format_label(name, units.get(name, "")))
    rows.attrs["notes"] = read.notes
    return rows
