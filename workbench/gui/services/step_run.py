"""The record of a job that runs steps, and whether later edits have invalidated it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from workbench.project.snapshot import Snapshot, Step


@dataclass(frozen=True)
class StepRun:
    """The `steps` that one job computes on `snapshot`, in execution order."""

    snapshot: Snapshot
    steps: list[Step[Any]]
    #: Requests the same steps again, on the session's current snapshot.
    restart: Callable[[], object]
    #: Whether the window started it without a request from the user.
    is_automatic: bool

    def is_outdated(self, current: Snapshot) -> bool:
        """Return True if any step has other arguments in the snapshot `current`."""
        return any(self._has_changed(step, current) for step in self.steps)

    def is_running_step_outdated(self, current: Snapshot) -> bool:
        """Return True if the first unfinished step has other arguments in `current`."""
        step = next((step for step in self.steps if not self.snapshot.has_result(step)), None)
        return step is not None and self._has_changed(step, current)

    def _has_changed(self, step: Step[Any], current: Snapshot) -> bool:
        return self.snapshot.compute_key(step) != current.compute_key(step)
