"""A study at one moment, and the steps that compute its results.

A result is cached under a hash of exactly its step's arguments. So "out of date" is a cache miss,
undo recomputes nothing, and a job that ends late stores its result under the old settings.
"""

import warnings
from collections import ChainMap
from collections.abc import Callable, Iterator, MutableMapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import Any, cast

from pydantic_core import to_json

from workbench import __version__
from workbench.core.errors import WorkbenchError, format_suggestion
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Record
from workbench.core.settings import Settings
from workbench.data.derived import check_formulas
from workbench.data.plant_data import PlantData
from workbench.experiments.entries import build_notebook_data
from workbench.project.provenance import OutdatedResult, OutdatedResultWarning
from workbench.project.recipe import Recipe

#: Placeholder for the imported data among a step's arguments.
DATA = "<data>"
#: Placeholder for the study's checkpoints, for a slow step that resumes after cancellation.
CHECKPOINTS = "<checkpoints>"


@dataclass(frozen=True, eq=False)
class Step[R: Record]:
    """Binds an engine function to the part of the recipe that it reads."""

    #: Names the result in the project file, so it never changes.
    name: str
    #: The progress text while it runs.
    activity: str
    result_type: type[R]
    #: Called with the arguments and `progress`, all by keyword.
    function: Callable[..., R]
    #: Settings from the recipe, `DATA`, and other steps, which stand for their results.
    get_arguments: Callable[[Recipe], dict[str, Any]]
    #: Whether running the whole study includes this step.
    is_enabled: Callable[[Recipe], bool] = lambda recipe: True
    #: Its approximate running time, relative to other steps.
    progress_weight: float = 1.0
    #: The report section that shows its result, and that is left out until it has run.
    section: str | None = None
    #: Increment it when the same arguments give another result. Saved results of other versions,
    #: and those that depend on them, are then outdated.
    version: int = 1
    #: Saved results of an earlier version are dropped unread. Set it to `version` when the record
    #: of an internal fit is redesigned; a result that users see needs a migration instead.
    min_readable_version: int = 0
    #: Why running the whole study leaves out this step and its dependents, although it is enabled.
    get_skip_reason: Callable[[Snapshot], str] = lambda snapshot: ""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """An immutable recipe and data, with access to the study's result cache."""

    #: Its tags are resolved against `data` on construction: see `data.quantities`.
    recipe: Recipe
    data: PlantData
    #: Shared by all snapshots of one study.
    results: MutableMapping[str, Record] = field(default_factory=dict)
    #: Unfinished work by step name, shared too. The step itself judges whether it still applies.
    checkpoints: dict[str, Record] = field(default_factory=dict)
    #: By cache key, and shared too: the release that computed each current result that was loaded,
    #: and the loaded results of earlier step versions.
    releases: dict[str, str] = field(default_factory=dict)
    outdated_results: dict[str, OutdatedResult] = field(default_factory=dict)
    _keys: dict[Step[Any], str] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if self.data.is_from_tests:
            recipe = self.recipe
            data = build_notebook_data(recipe.tests.entries, recipe.measured_tags, recipe.tags)
            if (data.fingerprint, data.units) != (self.data.fingerprint, self.data.units):
                object.__setattr__(
                    self, "data", data.model_copy(update={"simulated": self.data.simulated})
                )
        object.__setattr__(self, "recipe", self.recipe.resolve_tags(self.data))

    @property
    def tag_names(self) -> list[str]:
        """Every tag that a setting may name, used or not."""
        computed = [*self.recipe.flame.tag_names, *self.recipe.derived]
        return list(
            dict.fromkeys([*self.data.values.columns, *self.recipe.tests.tag_names, *computed])
        )

    def compute_key(self, step: Step[Any]) -> str:
        """Return the cache key of `step`: a hash of its arguments, recursively."""
        if step not in self._keys:
            arguments = self._resolve_arguments(step, self.compute_key, self.data.fingerprint, None)
            self._keys[step] = sha256(to_json([step.name, arguments])).hexdigest()
        return self._keys[step]

    def has_result(self, step: Step[Any]) -> bool:
        """Return whether `step` has a current result."""
        return self.compute_key(step) in self.results

    def __getitem__[R: Record](self, step: Step[R]) -> R:
        """Return the result of `step` for this recipe, or raise `KeyError` if it has not run.

        A result of an earlier step version is returned with an `OutdatedResultWarning`.
        """
        key = self.compute_key(step)
        if key not in self.results and (outdated := self.outdated_results.get(key)):
            message = (
                f'The "{step.name}" result was computed by version {outdated.provenance.release}, '
                f"and is out of date in {__version__}. Call study.run() to recompute it."
            )
            warnings.warn(message, OutdatedResultWarning, stacklevel=2)
            return cast(R, outdated.record)
        return cast(R, self.results[key])

    def get_outdated_release(self, step: Step[Any]) -> str | None:
        """Return the release that computed `self[step]` if that result is outdated, else None."""
        outdated = self.outdated_results.get(key := self.compute_key(step))
        if outdated and self.results.get(key, outdated.record) is outdated.record:
            return outdated.provenance.release
        return None

    def get_release(self, step: Step[Any]) -> str:
        """Return the release that computed `self[step]`."""
        key = self.compute_key(step)
        return self.get_outdated_release(step) or self.releases.get(key, __version__)

    def get_step_versions(self, step: Step[Any]) -> dict[str, int]:
        """Return the present version of `step` and of each of its dependencies, by name."""
        return {other.name: other.version for other in self.list_dependencies(step)}

    @cached_property
    def outdated_view(self) -> Snapshot:
        """A copy for display, in which outdated results take the place of current ones.

        Whatever runs on it is cached in the copy alone.
        """
        records = {key: outdated.record for key, outdated in self.outdated_results.items()}
        return replace(self, results=ChainMap(records, self.results), checkpoints={})

    def list_dependencies(self, *steps: Step[Any]) -> list[Step[Any]]:
        """Return `steps` and all that they depend on, each after its own dependencies."""
        return list(dict.fromkeys(self._iter_with_dependencies(steps)))

    def get_skip_reason(self, step: Step[Any]) -> str:
        """Return why the data is too little for `step` or for one of its dependencies, or ""."""
        reasons = (each.get_skip_reason(self) for each in self.list_dependencies(step))
        return next(filter(None, reasons), "")

    def list_pending_steps(self, *steps: Step[Any]) -> list[Step[Any]]:
        """Return what must still run for `steps`, in dependency order."""
        return [step for step in self.list_dependencies(*steps) if not self.has_result(step)]

    def run[R: Record](self, step: Step[R], progress: Progress = SILENT) -> R:
        """Return the result of `step`, after running it and its dependencies if necessary."""
        self.run_steps([step], progress)
        return self[step]

    def run_steps(self, steps: list[Step[Any]], progress: Progress = SILENT) -> None:
        """Run those of `steps` and their dependencies that have no current result."""
        pending = self.list_pending_steps(*steps)
        for step in pending:  # Validate first, so that an error in the last step costs no wait.
            self.check_tags(step)
        total_weight, completed_weight = sum(step.progress_weight for step in pending), 0.0
        for step in pending:
            subprogress = progress.subprogress(
                completed_weight / total_weight,
                (completed_weight + step.progress_weight) / total_weight,
            )
            subprogress.update(0, step.activity)
            arguments = self._resolve_arguments(step, self.__getitem__, self.data, self.checkpoints)
            self.results[self.compute_key(step)] = step.function(**arguments, progress=subprogress)
            completed_weight += step.progress_weight

    def _resolve_arguments(
        self,
        step: Step[Any],
        resolve: Callable[[Step[Any]], object],
        data: object,
        checkpoints: object,
    ) -> dict[str, Any]:
        def resolve_value(value: Any) -> Any:
            if isinstance(value, Step):
                return resolve(value)
            return data if value is DATA else checkpoints if value is CHECKPOINTS else value

        return {
            name: resolve_value(value) for name, value in step.get_arguments(self.recipe).items()
        }

    def _iter_with_dependencies(self, steps: Any) -> Iterator[Step[Any]]:
        for step in steps:
            if isinstance(step, Step):
                yield from self._iter_with_dependencies(step.get_arguments(self.recipe).values())
                yield step

    def check_tags(self, step: Step[Any]) -> None:
        """Raise `WorkbenchError` if the settings of `step` name an absent or unsuitable tag."""
        known_names, tags = self.tag_names, self.recipe.tags
        references = [("Tags", (), name) for name in tags.used] + [
            (metadata.label, metadata.tags, name)
            for value in step.get_arguments(self.recipe).values()
            if isinstance(value, Settings)
            for metadata, name in value.iter_tag_references()
        ]
        check_formulas(
            self.recipe.derived,
            [*self.data.values, *self.recipe.tests.tag_names, *self.recipe.flame.tag_names],
            [name for *_, name in references],
        )
        for label, roles, name in references:
            if name not in known_names:
                hint = format_suggestion(name, known_names) or " Correct the name, or remove it."
                raise WorkbenchError(f'{label}: the data has no tag "{name}".{hint}')
            if roles and tags[name].role not in roles:
                raise WorkbenchError(
                    f'{label}: the role of "{name}" is {tags[name].role}, but must be '
                    f"{' or '.join(roles)}. Change its role, or remove it from this setting."
                )
