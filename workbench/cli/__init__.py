"""The `workbench` command. Each command imports what it needs, so that `--help` is instant."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from workbench import __version__
from workbench.cli.flame import flame
from workbench.cli.inspection import declare_inspect_options, inspect
from workbench.cli.monitor import issue_revision, monitor_files
from workbench.cli.self_test import run_self_test
from workbench.cli.study_commands import advise_rows, plan_tests, predict_rows, run_study
from workbench.cli.train import train_model
from workbench.core.errors import WorkbenchError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(inspect)
app.command("train")(train_model)
app.command("self-test")(run_self_test)
app.command("run")(run_study)
app.command("predict")(predict_rows)
app.command("advise")(advise_rows)
app.command("plan")(plan_tests)
app.command("issue")(issue_revision)
app.command("monitor")(monitor_files)
app.add_typer(flame, name="flame")


@app.callback(invoke_without_command=True)
def handle_global_options(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Tune boiler combustion from historian data.

    With no command, or with just a project, study or data file, the window opens.
    """
    if version:
        typer.echo(f"Combustion Workbench {__version__}")
        raise typer.Exit


@app.command("window", hidden=True)
def open_window(files: Annotated[list[Path] | None, typer.Argument()] = None) -> None:
    """Open the window, with `files` if any are given."""
    from workbench.gui import launch_gui

    raise typer.Exit(launch_gui(files or []))


def main() -> None:
    """Run the command in `sys.argv`, and exit with a message on any error."""
    arguments = sys.argv[1:]
    # Command names have no dot, so a first word with one is a file for the window.
    if not arguments or (Path(arguments[0]).suffix and not arguments[0].startswith("-")):
        arguments.insert(0, "window")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Redirected on Windows, it would take a code page that may lack a name's letters.
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        declare_inspect_options(include_format=arguments[0] == "inspect")
        app(arguments, prog_name="workbench")
    except WorkbenchError as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: there is not enough memory. Use fewer tags, or resample to a longer step.")
    except Exception as error:
        from workbench.core.log import log_unexpected_error

        sys.exit(f"Error: {log_unexpected_error(error)}")
