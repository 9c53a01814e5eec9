"""Every setting of a study. Its fields are the sections of a study file."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from pydantic import InstanceOf, field_serializer, model_validator

from workbench.core.errors import WorkbenchError
from workbench.core.settings import setting
from workbench.data.derived import find_source_tags
from workbench.data.plant_data import PlantData
from workbench.data.quantities import resolve_tags
from workbench.data.tag_units import StudyUnits
from workbench.data.tags import Tags
from workbench.data.timeline import MAX_TEST_COUNT
from workbench.monitor.revision import Revision
from workbench.project.analysis_settings import AnalysisSettings
from workbench.project.report_settings import ReportSettings


class Recipe(AnalysisSettings):
    """The configuration of a study."""

    report: ReportSettings = setting(ReportSettings(), "Report", "Its heading and sections.")
    #: They hold arrays, so a project stores them as a record of its own, and a study file has none.
    revisions: tuple[InstanceOf[Revision], ...] = setting(
        (), "Revisions", "What has been issued, oldest first.", exclude=True
    )
    # What `resolve_tags` has seen of the data, which decides the steps that a recipe needs.
    _has_history: bool = True
    _logged_only_tags: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _validate_revision_number(self) -> Self:
        if self.revisions:
            self.get_revision()
        return self

    def get_revision(self, number: int | None = None) -> Revision | None:
        """Return revision `number`, or by default the monitor's; None if none has been issued."""
        if number is None and not self.revisions:
            return None
        count = len(self.revisions)
        if not 0 < (number := number or self.monitor.revision or count) <= count:
            remedy = f"The latest is {count}." if count else "None has been issued."
            raise WorkbenchError(f"Monitor: there is no revision {number}. {remedy}")
        return self.revisions[number - 1]

    @property
    def has_history(self) -> bool:
        """False if the data is a table of tests, or empty."""
        return self._has_history

    @property
    def logged_only_tags(self) -> tuple[str, ...]:
        """The used tags with no readings in the data, which tests supply or will supply."""
        return self._logged_only_tags

    @property
    def recorded_tags(self) -> Tags:
        """`tags`, in which those with no readings in the data are unused."""
        names = self._logged_only_tags
        return self.tags.changed(*names, role="unused") if names else self.tags

    def relocate_paths(self, relocate: Callable[[Path], Path]) -> Self:
        """Return a copy with `relocate` applied to every path."""
        return self.changed(
            data=self.data.relocate_paths(relocate),
            tests=self.tests.relocate_paths(relocate),
            flame=self.flame.relocate_paths(relocate),
            report=self.report.relocate_paths(relocate),
        )

    @property
    def measured_tags(self) -> list[str]:
        """The tags that the study names and that its files must supply."""
        return find_source_tags(self.derived, self.tags)

    @property
    def study_units(self) -> StudyUnits:
        """The units that data must be converted to. Every tag that a step reads requires it."""
        required = [*self.tags.used, *(name for _, name in self.iter_tag_references())]
        with suppress(WorkbenchError):  # A broken formula is reported when its tag is used.
            required += find_source_tags(self.derived, required)
        return StudyUnits(self.tags, frozenset(required), self.clean.sentinels)

    @property
    def supporting_tags(self) -> list[str]:
        """The tags that are cleaned even with no role: sources of formulas, probes and statuses."""
        named = [name for _, name in self.clean.iter_tag_references()]
        with suppress(WorkbenchError):  # An invalid formula is reported when a step needs it.
            return [*named, *find_source_tags(self.derived, [*self.tags.used, *named])]
        return named

    def resolve_tags(self, data: PlantData) -> Self:
        """Return a copy whose tags have their empty fields inferred from `data`."""
        tags = resolve_tags(self.tags, data, self.supporting_tags)
        has_history = len(data.values) > MAX_TEST_COUNT and not data.is_from_tests
        resolved = tags, has_history, self._find_logged_only_tags(data)
        if resolved == (self.tags, self._has_history, self._logged_only_tags):
            return self
        recipe = self.model_copy(update={"tags": tags})
        _, recipe._has_history, recipe._logged_only_tags = resolved
        return recipe

    def _find_logged_only_tags(self, data: PlantData) -> tuple[str, ...]:
        logged = self.tests.tag_names
        if not logged and not data.is_from_tests:
            return ()
        unrecorded = {
            name
            for name in (data.statistics if data.is_from_tests else logged)
            if name not in self.derived
            and not (name in data.statistics and data.statistics[name].count)
        }
        with suppress(WorkbenchError):
            return tuple(
                name
                for name in self.tags.used
                if unrecorded.intersection(find_source_tags(self.derived, [name]))
            )
        return ()

    @field_serializer("tags")
    def _serialise_tags(self, tags: Tags) -> Tags:
        """Only what the user set is saved, so the rest is inferred afresh from other data."""
        return tags.drop_inferred()
