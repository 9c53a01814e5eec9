"""The `train` command: IDELM from a folder of Parquet files."""

from pathlib import Path
from typing import Annotated

import typer

from workbench.cli.console import ClusterAddress, print_line, start_job
from workbench.core.errors import WorkbenchError
from workbench.core.files import translate_file_errors
from workbench.core.overwrite import check_output_path
from workbench.core.text import format_count, format_list, format_number

MODEL_SUFFIX = ".json"


def train_model(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A folder of Parquet files.")],
    target: Annotated[list[str], typer.Option(metavar="TAG", help="What to predict. Repeatable.")],
    out: Annotated[Path, typer.Option(metavar="MODEL.json", help="The model file to write.")],
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", metavar="TAG", help="Repeatable. By default, all other numbers."),
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="TAG", help="A column to leave out. Repeatable.")
    ] = None,
    hidden_nodes: Annotated[
        list[int] | None,
        typer.Option(
            "--hidden-nodes", "-L", metavar="L", help="Repeat it for a grid. Default: 50 to 1000."
        ),
    ] = None,
    regularisation: Annotated[
        list[float] | None,
        typer.Option(
            "--regularisation", "-A", metavar="A", help="Repeat it for a grid. Default: 1 to 65536."
        ),
    ] = None,
    folds: Annotated[int, typer.Option(help="Contiguous cross-validation folds.")] = 5,
    published: Annotated[
        bool, typer.Option("--published", help="Use the paper's scaling and nodes.")
    ] = False,
    cluster: ClusterAddress = None,
) -> None:
    """Train IDELM on a folder of Parquet files of any size."""
    from workbench.models.folder import train_folder
    from workbench.models.networks import hidden_layers

    if out.suffix.lower() != MODEL_SUFFIX:
        raise WorkbenchError(
            f"The model is written as JSON, so {out.name} should end in {MODEL_SUFFIX}."
        )
    check_output_path(out, [folder])
    with start_job(cluster) as progress:
        with translate_file_errors(out, "write"):  # Fail before the work, not after it.
            out.parent.mkdir(parents=True, exist_ok=True)
        model = train_folder(
            folder,
            target,
            inputs or (),
            ignore=ignore or (),
            hidden_nodes=hidden_nodes or hidden_layers.IDELM_NODES,
            regularisation=regularisation or hidden_layers.IDELM_REGULARISATION,
            folds=folds,
            published=published,
            progress=progress,
        )
        model.save(out)
    count = len(model.inputs)
    print_line(f"Trained on {format_count(model.rows, 'row')} of {format_count(count, 'input')}.")
    print_line(f"Inputs: {format_list(model.inputs, count)}.")
    for note in model.notes:
        print_line(note)
    for name, score in model.targets.items():
        print_line(
            f"{name}: L {score.hidden_nodes}, A {score.regularisation:.10g}. Held-out RMSE "
            f"{format_number(score.rmse)}, against a standard deviation of "
            f"{format_number(score.spread)}."
        )
    print_line(f"Wrote {out}")
