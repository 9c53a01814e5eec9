"""Options and terminal output that the commands share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from workbench.core.cluster import on_cluster
from workbench.core.progress import Progress

OutFile = Annotated[Path, typer.Option("--out", help="The CSV or .xlsx file to write.")]
ClusterAddress = Annotated[
    str | None,
    typer.Option(
        "--cluster", metavar="ADDRESS", help="Spread the work over this trusted Dask cluster."
    ),
]


def print_line(line: str) -> None:
    """Print `line` with control characters replaced, since it may contain a file's text."""
    print(
        "".join(
            character if character.isprintable() or character == "\n" else "?" for character in line
        )
    )


@contextmanager
def start_job(cluster_address: str | None = None) -> Iterator[Progress]:
    """Connect to `cluster_address`, if any, and yield a progress that draws a bar on a terminal."""
    is_terminal = sys.stderr and sys.stderr.isatty()
    with (
        on_cluster(cluster_address),
        _show_progress_bar() if is_terminal else nullcontext(Progress()) as progress,
    ):
        yield progress


@contextmanager
def _show_progress_bar() -> Iterator[Progress]:
    from rich import progress as bars
    from rich.console import Console

    columns = (bars.BarColumn(), bars.TextColumn("{task.description}", markup=False))
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1)
        yield Progress(
            lambda fraction, text: bar.update(task, completed=fraction, description=text or None)
        )
