"""A study: what the window, the commands and scripts all call."""

import datetime
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.files import get_bundled_directory
from workbench.core.overwrite import (
    PROJECT_SUFFIX,
    STUDY_FILE_SUFFIX,
    check_output_path,
    check_outputs_unmodified,
    record_outputs,
)
from workbench.core.progress import SILENT, Progress
from workbench.data.derived.heating_value_basis import add_basis_to_units
from workbench.data.plant_data import PlantData, fill_tag_metadata
from workbench.experiments.entries import build_notebook_data
from workbench.experiments.learning import predict_levels
from workbench.export.reports import (
    REPORT_FILES,
    write_monthly_report,
    write_operator_card,
    write_reports,
    write_tune_up_record,
)
from workbench.importing import extend_data, read_data, read_rows
from workbench.monitor.check import monitor_rows
from workbench.monitor.revision import Revision
from workbench.monitor.settings import IssueSettings
from workbench.optimise.batch import advise_rows
from workbench.optimise.readings import list_limited_outputs
from workbench.project.file_references import list_paths
from workbench.project.history import History
from workbench.project.logs import load_logs
from workbench.project.new_rows import prepare_rows
from workbench.project.project_file import load_project, save_project
from workbench.project.recipe import Recipe
from workbench.project.revisions import add_revision, draft_revision, read_later_rows
from workbench.project.snapshot import Snapshot, Step
from workbench.project.steps import STEPS
from workbench.project.steps.campaign_fit import CAMPAIGN_FIT
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.models import MODELS
from workbench.project.steps.optimise import EFFECTS, OPTIMISE, get_trained_step
from workbench.project.steps.states import STATE_DETAILS, STATES
from workbench.project.steps.tests import PLAN
from workbench.project.steps.whatif import evaluate_what_if
from workbench.project.study_file import read_recipe, write_recipe
from workbench.project.unit_edits import adopt_data, apply_unit_edits
from workbench.views.monitor import messages
from workbench.views.monitor.view_model import MonitorView

#: What `Study.export` writes.
EXPORT_NAMES = ("project.cwb", *REPORT_FILES)


def samples() -> dict[str, Path]:
    """Return the study file of each simulated sample, by name."""
    return {
        path.parent.name: path
        for path in sorted(get_bundled_directory("projects").glob("*/study.toml"))
    }


class Study(History):
    """A recipe, its data and its results, with undo."""

    @classmethod
    def open(cls, path: str | Path, progress: Progress = SILENT) -> Study:
        """Open the project at `path`, or read a study file and its data. No step runs."""
        path = Path(path)
        input_paths = {path.absolute()}
        if path.suffix.lower() == STUDY_FILE_SUFFIX:
            study = cls.from_recipe(read_recipe(path, input_paths), progress)
        else:
            study = cls(load_project(path, progress))
        study.input_paths |= input_paths
        return study

    @classmethod
    def from_recipe(cls, recipe: Recipe, progress: Progress = SILENT) -> Study:
        """Create a study by importing the data and the logs that `recipe` names, if any."""
        if recipe.data.files or recipe.data.simulate:
            data = read_data(recipe.data, progress, recipe.measured_tags, recipe.study_units)
        else:
            data = build_notebook_data((), recipe.measured_tags, recipe.tags)
        tags = add_basis_to_units(fill_tag_metadata(recipe.tags, data), recipe.derived)
        return cls(Snapshot(load_logs(recipe.changed(tags=tags), data), data))

    @property
    def recipe(self) -> Recipe:
        return self.now.recipe

    def edit(self, data: PlantData | None = None, /, **sections: Any) -> list[str]:
        """Replace whole sections of the recipe, and optionally `data`, as one undo step.

        New `data`, and a tag whose unit changes, are converted. Returns notes on the latter.
        """
        recipe, notes = self.recipe.changed(**sections), list[str]()
        if data is None or data is self.now.data:
            recipe, data, notes = apply_unit_edits(self.recipe, recipe, self.now.data)
        else:
            recipe, data = adopt_data(recipe, self.now.data, data)
        if recipe.tests.logs != self.recipe.tests.logs:
            recipe = load_logs(recipe, data, self.recipe.tests.logs)
        self.push_snapshot(recipe, data)
        return notes

    def extend(self, *files: str | Path, progress: Progress = SILENT) -> None:
        """Append the exports `files` to the data. The earlier files need not exist."""
        previous_settings = self.recipe.data
        data, settings = extend_data(
            self.now.data,
            previous_settings,
            previous_settings.changed(files=files),
            progress,
            self.recipe.study_units,
        )
        self.edit(data, data=settings)

    @property
    def steps(self) -> list[Step[Any]]:
        """The steps that the recipe enables, less those that its data is too little for."""
        steps = [step for step in STEPS if step.is_enabled(self.recipe)]
        if set(steps) <= {CLEAN, STATES, STATE_DETAILS}:
            raise WorkbenchError(
                'There is nothing to model yet. Give a tag such as NOx the role "target", and the '
                'tags that drive it the roles "condition" or "adjustable".'
            )
        return [step for step in steps if not self.now.get_skip_reason(step)]

    @property
    def skip_reasons(self) -> list[str]:
        """Why `run` leaves out steps that the recipe enables."""
        reasons = (self.now.get_skip_reason(step) for step in STEPS if step.is_enabled(self.recipe))
        return list(dict.fromkeys(filter(None, reasons)))

    def run(self, progress: Progress = SILENT) -> None:
        """Run the steps that are not up to date."""
        if not self.recipe.has_history and CAMPAIGN_FIT in self.steps:
            # Only the fit shows whether there are enough tests for the steps that advise.
            self.now.run(CAMPAIGN_FIT, progress.subprogress(0, 0.2))
            progress = progress.subprogress(0.2, 1)
        self.now.run_steps(self.steps, progress)

    def check_output_path(self, path: str | Path, document_type: str | None = None) -> None:
        """Apply `core.overwrite.check_output_path` to `path`, with every file of this study."""
        check_output_path(Path(path), [*self.input_paths, *list_paths(self.recipe)], document_type)

    def check_export_directory(self, directory: Path, overwrite: bool = False) -> None:
        """Raise `WorkbenchError` if `export` would refuse to write into `directory`."""
        for name in EXPORT_NAMES:
            is_project = name.endswith(PROJECT_SUFFIX)
            self.check_output_path(directory / name, PROJECT_SUFFIX if is_project else None)
        if not overwrite:
            check_outputs_unmodified(directory, EXPORT_NAMES)

    def save(self, path: str | Path, progress: Progress = SILENT) -> None:
        """Save the recipe, the data and the results as a project at `path`."""
        self.check_output_path(path, PROJECT_SUFFIX)
        save_project(self.now, Path(path), progress)

    def write_study_file(self, path: str | Path) -> None:
        """Write the recipe as TOML to `path`."""
        self.check_output_path(path, STUDY_FILE_SUFFIX)
        write_recipe(self.recipe, Path(path))

    def write_report(self, path: str | Path, progress: Progress = SILENT) -> None:
        """Write the report to `path` as PDF or Word (`.docx`), or its tables as `.xlsx`."""
        self.check_output_path(path)
        write_reports(self.now, [Path(path)], self._recompute_outdated(progress))

    def write_operator_card(self, path: str | Path, progress: Progress = SILENT) -> None:
        """Write the issued set-points, or else the present advice, to `path` as PDF or Word."""
        self.check_output_path(path)
        write_operator_card(self.now, Path(path), self._recompute_outdated(progress))

    def write_tune_up_record(self, path: str | Path, progress: Progress = SILENT) -> None:
        """Write the as-found and as-left readings and set-points to `path` as PDF or Word."""
        self.check_output_path(path)
        if len(self.now.data.values):  # Instrument faults must not reach the means.
            self.now.run(CLEAN, progress.subprogress(0, 0.3))
        progress = self._recompute_outdated(progress.subprogress(0.3, 1))
        write_tune_up_record(self.now, Path(path), progress)

    def export(
        self, folder: str | Path, progress: Progress = SILENT, overwrite: bool = False
    ) -> list[Path]:
        """Write the project, the reports and the workbook into `folder`, and return their paths.

        Without `overwrite`, only the unmodified files of an earlier export are replaced.
        """
        directory = Path(os.path.realpath(folder))
        self.check_export_directory(directory, overwrite)
        progress = self._recompute_outdated(progress)
        project, *reports = (Path(folder, name) for name in EXPORT_NAMES)
        with record_outputs(directory, EXPORT_NAMES):
            self.save(project, progress.subprogress(0, 0.15))
            write_reports(self.now, reports, progress.subprogress(0.15, 1))
        return [project, *reports]

    def _recompute_outdated(self, progress: Progress) -> Progress:
        """Recompute results of earlier step versions, and return the rest of `progress`."""
        steps = [step for step in STEPS if self.now.get_outdated_release(step)]
        fraction = 0.8 if steps else 0
        self.now.run_steps(steps, progress.subprogress(0, fraction))
        return progress.subprogress(fraction, 1)

    def predict(
        self,
        rows: pd.DataFrame | str | Path,
        follow_drift: int | None = None,
        progress: Progress = SILENT,
    ) -> pd.DataFrame:
        """Predict every target and response for each of `rows`, a table or a file, in their order.

        With `follow_drift`, the bias is corrected from measurements at least that many rows older.
        `attrs["notes"]` says why a row has no prediction, and `attrs["conversions"]` lists the
        columns that were converted.
        """
        if self.now.get_skip_reason(MODELS):
            effects = self.now.run(EFFECTS, progress.subprogress(0, 0.5))
            return predict_levels(self.load_rows(rows, effects.inputs), effects)
        models = self.now.run(MODELS, progress.subprogress(0, 0.3))
        measured = models.outputs if follow_drift else []
        rows = self.load_rows(rows, models.used_inputs, progress.subprogress(0.3, 0.5), measured)
        predicted = models.predict(rows, follow_drift, progress.subprogress(0.5, 1))
        predicted.attrs |= rows.attrs
        return predicted

    def load_rows(
        self,
        rows: pd.DataFrame | str | Path,
        names: list[str],
        progress: Progress = SILENT,
        optional: Sequence[str] = (),
        keeps_excursions: bool = False,
    ) -> pd.DataFrame:
        """Read `rows` if it is a file, and select its tags with `new_rows.prepare_rows`."""
        source = "The table"
        if not isinstance(rows, pd.DataFrame):
            source, path = str(rows), Path(rows)
            self.input_paths.add(path.absolute())
            rows = read_rows(path, self.recipe.data, progress, self.now.data)
        return prepare_rows(self.now, rows, names, optional, source, keeps_excursions)

    def advise(self, rows: pd.DataFrame | str | Path, progress: Progress = SILENT) -> pd.DataFrame:
        """Return the set-points, each target's change, `Status` and `Reason` for each of `rows`.

        A reading of a limited output in `rows` sets that output's level.
        """
        snapshot, recipe, step = self.now, self.recipe, get_trained_step(self.recipe)
        snapshot.check_tags(OPTIMISE)
        effects = snapshot.run(EFFECTS, progress.subprogress(0, 0.05))
        trained = snapshot.run(step, progress.subprogress(0.05, 0.1)) if step else None
        limited = list_limited_outputs(recipe.tags)
        rows = self.load_rows(
            rows, effects.inputs, progress.subprogress(0.1, 0.15), limited, keeps_excursions=True
        )
        advice = advise_rows(
            rows,
            effects,
            recipe.tags,
            recipe.optimise,
            recipe.seed,
            trained,
            progress.subprogress(0.15, 1),
        )
        advice.attrs |= rows.attrs
        return advice

    def plan_tests(self, count: int | None = None, progress: Progress = SILENT) -> pd.DataFrame:
        """Return the next `count` tests in run order: `Test`, `Kind`, and every input.

        `attrs["plan"]` is the whole `CampaignPlan`, with each test's predicted results.
        """
        settings = self.recipe.tests if count is None else self.recipe.tests.changed(count=count)
        snapshot = replace(self.now, recipe=self.recipe.changed(tests=settings))
        plan = snapshot.run(PLAN, progress)
        if not plan.tests:
            reasons = " ".join(
                f'"{name}": {reason}' for name, reason in list(plan.held.items())[:4]
            )
            raise WorkbenchError(
                f"No test can be planned, because no set-point can move. {reasons}"
            )
        tests = plan.to_frame()
        tests.attrs["plan"] = plan
        return tests

    def issue(
        self,
        name: str,
        author: str = "",
        date: datetime.date | str | None = None,
        kind: str = "curves",
        progress: Progress = SILENT,
    ) -> Revision:
        """Freeze the "curves" or the "recommendation" (`kind`) as the next revision.

        `date` defaults to today. The revision joins `recipe.revisions`, as one undo step.
        """
        details = IssueSettings.parse(
            {"kind": kind, "name": name, "author": author, "date": date or datetime.date.today()}
        )
        draft = draft_revision(self.now, details.kind, progress)
        self.edit(**add_revision(self.recipe, draft, details))
        return self.recipe.revisions[-1]

    def monitor(
        self,
        rows: pd.DataFrame | str | Path | Sequence[str | Path],
        revision: int | None = None,
        report: str | Path | None = None,
        progress: Progress = SILENT,
    ) -> pd.DataFrame:
        """Return each set-point's adherence and each target's loss, for each day of `rows`.

        `rows` is a timestamped table, or one or more files. They are checked against revision
        number `revision`, by default the latest, or else against the present curves.
        `attrs["action"]` says what to do, and `attrs["notes"]` has the other findings. The monthly
        report is written to `report`, if that is given.
        """
        snapshot, recipe = self.now, self.recipe
        later: pd.DataFrame | list[Path]
        if isinstance(rows, pd.DataFrame):
            later = rows
        else:
            later = [Path(file) for file in ([rows] if isinstance(rows, str | Path) else rows)]
            self.input_paths.update(path.absolute() for path in later)
        if report:
            self.check_output_path(report)
        issued = recipe.get_revision(revision)
        issued = issued or draft_revision(snapshot, "curves", progress.subprogress(0, 0.3))
        later = read_later_rows(snapshot, later, issued, progress.subprogress(0.3, 0.5))
        result = monitor_rows(
            later,
            issued,
            recipe.tags,
            recipe.clean,
            snapshot.data.simulated,
            progress.subprogress(0.5, 0.8),
        )
        if report:
            write_monthly_report(snapshot, result, Path(report), progress.subprogress(0.8, 1))
        view, days = MonitorView(result, recipe), result.to_daily_frame()
        days.attrs["action"] = messages.describe_action(view)
        days.attrs["notes"] = [*later.attrs["conversions"], *messages.list_findings(view)]
        return days

    def what_if(self, changes: Mapping[str, float], follow: bool = True) -> pd.DataFrame:
        """Predict every output with the inputs in `changes` replaced at the operating point."""
        return evaluate_what_if(self.now, changes, follow)
