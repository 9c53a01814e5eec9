"""The `flame` commands."""

from pathlib import Path
from typing import Annotated

import typer

from workbench.cli.console import ClusterAddress, OutFile, start_job
from workbench.core.errors import WorkbenchError
from workbench.core.overwrite import check_output_path

flame = typer.Typer(help="Work with flame video.", no_args_is_help=True)

VIDEO_HELP = "A video, or a folder of pictures."


@flame.command("features")
def write_features(
    video: Annotated[Path, typer.Argument(metavar="VIDEO", help=VIDEO_HELP)],
    out: OutFile,
    region: Annotated[
        tuple[int, int, int, int] | None,
        typer.Option(metavar="LEFT TOP WIDTH HEIGHT", help="Use only this part of the picture."),
    ] = None,
    levels: Annotated[int, typer.Option(help="The number of grey levels.")] = 32,
    flags: Annotated[
        bool, typer.Option("--flags", help="Add each frame's number, time and flag as columns.")
    ] = False,
    cluster: ClusterAddress = None,
) -> None:
    """Write the 216 texture features of each frame."""
    from workbench.flame.frame_table import FrameTable
    from workbench.flame.settings import Texture

    texture = Texture.parse({"region": region, "levels": levels})
    check_output_path(out, [video])
    with start_job(cluster) as progress:
        table = FrameTable(video, texture, flags, progress)
        if out.suffix.lower() == ".xlsx":
            from workbench.export.spreadsheets import write_rows

            write_rows(table.to_dataframe(), out)
        else:
            table.write_csv(out)
    for line in table.describe_flagged_frames():
        typer.echo(line)
    typer.echo(f"Wrote {out}")


@flame.command("predict")
def predict_video(
    project: Annotated[Path, typer.Argument(metavar="PROJECT", help="A saved .cwb project.")],
    videos: Annotated[list[Path], typer.Argument(metavar="VIDEO...", help=VIDEO_HELP)],
    out: OutFile,
    start: Annotated[
        str | None, typer.Option(metavar="TIME", help='When it began: "2026-01-05 08:00:00".')
    ] = None,
    frame_rate: Annotated[
        float | None, typer.Option(help="Frames a second, if the file's timing is wrong or absent.")
    ] = None,
    cluster: ClusterAddress = None,
) -> None:
    """Run a project's trained sensor on new video."""
    from workbench.export.spreadsheets import write_rows
    from workbench.flame.settings import Clip
    from workbench.project.steps.flame import FLAME
    from workbench.study import Study
    from workbench.views.flame.messages import describe_predictions

    clips = [
        Clip.parse({"file": video, "start": None if index else start, "frame_rate": frame_rate})
        for index, video in enumerate(videos)
    ]
    check_output_path(out, [project, *videos])
    with start_job(cluster) as progress:
        study = Study.open(project, progress.subprogress(0, 0.05))
        study.check_output_path(out)
        snapshot = study.now
        if not snapshot.recipe.flame.has_video:
            raise WorkbenchError(f"{project} has no flame sensor. Train one under Flame, and save.")
        trained = 0.05 if snapshot.has_result(FLAME) else 0.5
        sensor = snapshot.run(FLAME, progress.subprogress(0.05, trained))
        readings = sensor.predict_clips(clips, progress.subprogress(trained, 1))
        write_rows(readings, out)
    typer.echo(describe_predictions(readings))
    typer.echo(f"Wrote {out}")
