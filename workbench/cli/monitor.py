"""The `issue` and `monitor` commands."""

from pathlib import Path
from typing import Annotated

import typer

from workbench.cli.console import OutFile, print_line, start_job
from workbench.core.errors import WorkbenchError
from workbench.core.overwrite import PROJECT_SUFFIX, check_output_path

Project = Annotated[Path, typer.Argument(metavar="PROJECT", help="A saved .cwb project.")]


def issue_revision(
    project: Project,
    name: Annotated[str, typer.Option(help="The revision's name.")],
    author: Annotated[str, typer.Option(help="Who issues it.")] = "",
    date: Annotated[
        str | None, typer.Option(metavar="YYYY-MM-DD", help="By default, today.")
    ] = None,
    recommendation: Annotated[
        bool, typer.Option("--recommendation", help="Issue the recommendation, not the curves.")
    ] = False,
) -> None:
    """Freeze a project's curves in it, as a new revision."""
    from workbench.study import Study
    from workbench.views.monitor.messages import describe_revision

    if project.suffix.lower() != PROJECT_SUFFIX:
        raise WorkbenchError(f"{project} is not a project. Name the .cwb file that run writes.")
    with start_job() as progress:
        study = Study.open(project, progress.subprogress(0, 0.1))
        kind = "recommendation" if recommendation else "curves"
        revision = study.issue(name, author, date, kind, progress.subprogress(0.1, 0.9))
        study.save(project, progress.subprogress(0.9, 1))
    print_line(f"{describe_revision(revision)}, is saved in {project}")


def monitor_files(
    project: Project,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="The later exports.")],
    out: OutFile,
    report: Annotated[
        Path | None, typer.Option(help="Also write the monthly report: .pdf, .docx or .xlsx.")
    ] = None,
    revision: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Check against this revision.")
    ] = None,
) -> None:
    """Check later running against the issued curves, day by day."""
    from workbench.export.spreadsheets import write_rows
    from workbench.study import Study

    check_output_path(out, [project, *files])
    if report and report.resolve() == out.resolve():
        raise WorkbenchError(f"--out and --report both name {out}. Give each its own file.")
    with start_job() as progress:
        study = Study.open(project, progress.subprogress(0, 0.1))
        study.check_output_path(out)
        days = study.monitor(files, revision, report, progress.subprogress(0.1, 0.95))
        write_rows(days, out, progress.subprogress(0.95, 1))
    for line in (*days.attrs["notes"], days.attrs["action"]):
        print_line(line)
    for path in filter(None, (out, report)):
        typer.echo(f"Wrote {path}")
