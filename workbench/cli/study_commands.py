"""The `run`, `predict` and `advise` commands."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from workbench.cli.console import ClusterAddress, OutFile, print_line, start_job
from workbench.cli.train import MODEL_SUFFIX
from workbench.core.errors import WorkbenchError
from workbench.core.files import translate_file_errors
from workbench.core.overwrite import STUDY_FILE_SUFFIX, check_output_path
from workbench.core.progress import Progress

if TYPE_CHECKING:
    from workbench.study import Study

MAX_PRINTED_NOTES = 10

Rows = Annotated[Path, typer.Argument(metavar="ROWS", help="A table with the input tags.")]


def run_study(
    study_file: Annotated[Path, typer.Argument(metavar="STUDY.toml")],
    out: Annotated[Path, typer.Option(help="The folder to write into.")],
    cluster: ClusterAddress = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Also replace output files that have been edited.")
    ] = False,
) -> None:
    """Run a study, and write its project, reports and workbook."""
    with start_job(cluster) as progress:
        study = _open_study(study_file, progress.subprogress(0, 0.1))
        with translate_file_errors(out, "write into"):  # Fail before the work, not after it.
            out.mkdir(parents=True, exist_ok=True)
        study.check_export_directory(out, overwrite)
        study.run(progress.subprogress(0.1, 0.85))
        written_paths = study.export(out, progress.subprogress(0.85, 1), overwrite)
    for reason in study.skip_reasons:
        print_line(reason)
    for path in written_paths:
        typer.echo(f"Wrote {path}")


def predict_rows(
    project: Annotated[
        Path, typer.Argument(metavar="PROJECT", help="A saved .cwb project, or a model from train.")
    ],
    rows: Rows,
    out: OutFile,
    follow_drift: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Correct the bias from measured values at least N rows older."
        ),
    ] = None,
) -> None:
    """Predict every target and response for each row."""
    from workbench.export.spreadsheets import write_rows
    from workbench.models.folder import FolderModel

    check_output_path(out, [project, rows])
    with start_job() as progress:
        if project.suffix.lower() != MODEL_SUFFIX:
            study = _open_study(project, progress.subprogress(0, 0.1))
            study.check_output_path(out)
            predicted = study.predict(rows, follow_drift, progress.subprogress(0.1, 0.9))
        elif follow_drift:
            raise WorkbenchError("Only a project's models follow drift. Leave out --follow-drift.")
        else:
            predicted = FolderModel.open(project).predict(rows, progress.subprogress(0, 0.9))
        write_rows(predicted, out, progress.subprogress(0.9, 1))
    _print_notes(predicted.attrs)
    typer.echo(f"Wrote {out}")


def advise_rows(
    project: Annotated[
        Path, typer.Argument(metavar="STUDY", help="A study file, or a saved .cwb project.")
    ],
    rows: Rows,
    out: OutFile,
    cluster: ClusterAddress = None,
) -> None:
    """Recommend set-points for each row, as a steady operating point."""
    from workbench.export.spreadsheets import write_rows

    check_output_path(out, [project, rows])
    with start_job(cluster) as progress:
        study = _open_study(project, progress.subprogress(0, 0.1))
        study.check_output_path(out)
        advice = study.advise(rows, progress.subprogress(0.1, 0.95))
        write_rows(advice, out, progress.subprogress(0.95, 1))
    _print_notes(advice.attrs)
    typer.echo(f"Wrote {out}")


def plan_tests(
    study_file: Annotated[Path, typer.Argument(metavar="STUDY", help="A study file or a project.")],
    out: OutFile,
    count: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="How many tests, baselines included. Default: a day."
        ),
    ] = None,
    sweep: Annotated[bool, typer.Option("--sweep", help="Plan an O2 sweep.")] = False,
) -> None:
    """Plan the next plant tests. An --out ending in .xlsx or .pdf is a sheet to fill in."""
    from workbench.export.log_sheets import SHEET_SUFFIXES, write_log_sheet
    from workbench.export.spreadsheets import write_rows
    from workbench.project.steps.campaign_fit import TEST_LOG
    from workbench.views.tests.messages import describe_log, describe_plan

    check_output_path(out, [study_file])
    with start_job() as progress:
        study = _open_study(study_file, progress.subprogress(0, 0.1))
        study.check_output_path(out)
        if sweep:
            study.edit(tests=study.recipe.tests.changed(purpose="sweep"))
        tests = study.plan_tests(count, progress.subprogress(0.1, 0.95))
        if out.suffix.lower() in SHEET_SUFFIXES:
            write_log_sheet(
                study.now, tests.attrs["plan"].tests, out, progress.subprogress(0.95, 1)
            )
        else:
            write_rows(tests, out, progress.subprogress(0.95, 1))
    for line in describe_log(study.now[TEST_LOG], MAX_PRINTED_NOTES):
        print_line(line)
    for line in describe_plan(tests.attrs["plan"], study.recipe.tags):
        print_line(line)
    typer.echo(f"Wrote {out}")


def _open_study(path: Path, progress: Progress) -> Study:
    """Open `path`. For a study file, print which tags of its data were converted."""
    from workbench.data.units import is_conversion_note
    from workbench.study import Study

    study = Study.open(path, progress)
    if path.suffix.lower() == STUDY_FILE_SUFFIX:
        for note in filter(is_conversion_note, study.now.data.notes):
            print_line(note)
    return study


def _print_notes(attrs: Mapping[Any, Any]) -> None:
    """Print the unit conversions and the first row notes in the `attrs` of a result."""
    notes = attrs["notes"]
    for conversion in attrs["conversions"]:
        print_line(conversion)
    for index in list(notes)[:MAX_PRINTED_NOTES]:
        print_line(f"Row {index + 1}: {notes[index]}.")
    if len(notes) > MAX_PRINTED_NOTES:
        typer.echo(f"{len(notes) - MAX_PRINTED_NOTES:,} more rows have such notes.")
