"""Undo and redo over a study's snapshots."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from workbench.data.plant_data import PlantData
from workbench.project.file_references import list_paths
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot, Step
from workbench.project.steps import STEPS

Status = Literal["not run", "done", "out of date"]

UNDO_DEPTH = 100


class History:
    """The undo stack. All its snapshots share one result cache."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshots = [snapshot]
        self._index = 0
        #: Files that were read for this study, besides those in its present recipe.
        self.input_paths: set[Path] = set()

    @property
    def now(self) -> Snapshot:
        return self._snapshots[self._index]

    @property
    def can_undo(self) -> bool:
        return self._index > 0

    @property
    def can_redo(self) -> bool:
        return self._index < len(self._snapshots) - 1

    def undo(self) -> None:
        """Return to the previous snapshot, if there is one."""
        self._index -= self.can_undo

    def redo(self) -> None:
        """Advance to the next snapshot, if there is one."""
        self._index += self.can_redo

    def push_snapshot(self, recipe: Recipe, data: PlantData) -> None:
        """Make `recipe` and `data` the present snapshot, and evict unreachable results."""
        if data is self.now.data and recipe.resolve_tags(data) == self.now.recipe:
            return
        self.input_paths.update(path.absolute() for path in list_paths(self.now.recipe))
        kept = self._snapshots[: self._index + 1][-UNDO_DEPTH:]
        self._snapshots = [*kept, replace(self.now, recipe=recipe, data=data)]
        self._index = len(kept)
        reachable = {snapshot.compute_key(step) for snapshot in self._snapshots for step in STEPS}
        for cache in (self.now.results, self.now.releases, self.now.outdated_results):
            for key in set(cache) - reachable:
                del cache[key]

    def find_latest_snapshot(self, step: Step[Any]) -> Snapshot | None:
        """Return the most recent snapshot, up to the present one, that has a result for `step`.

        For a result of an earlier step version, that is a `Snapshot.outdated_view`.
        """
        for snapshot in reversed(self._snapshots[: self._index + 1]):
            if snapshot.has_result(step):
                return snapshot
            if snapshot.get_outdated_release(step):
                return snapshot.outdated_view
        return None

    def get_status(self, step: Step[Any]) -> Status:
        """Return whether `step` has a current result, only an older one, or none."""
        latest = self.find_latest_snapshot(step)
        return "not run" if latest is None else "done" if latest is self.now else "out of date"
