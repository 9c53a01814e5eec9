"""The `self-test` command: every method and export, once, on small simulated data."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import typer

from workbench.core.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.study import Study

#: The name of each check, and whether it passed.
Checks = Iterator[tuple[str, bool]]


def run_self_test() -> None:
    """Run every method and export once, on small simulated data."""
    with TemporaryDirectory() as directory:
        for name, passed in _run_checks(Path(directory)):
            if not passed:
                raise WorkbenchError(f"Self-test failed: {name}. Install the program again.")
            typer.echo(f"ok  {name}")
    typer.echo("Self-test passed, on simulated data.")


def _run_checks(directory: Path) -> Checks:
    from workbench.cli.examples import write_example
    from workbench.data.derived import compute_columns
    from workbench.study import Study, samples

    yield "the samples are installed", "coal-boiler" in samples()
    study = Study.open(write_example(directory))
    values = study.now.data.values
    yield "reading CSV", values.shape == (2016, 9)
    yield (
        "derived tags",
        compute_columns(values, study.recipe.derived, ["Load swing"]).max(axis=None) > 0,
    )
    yield from _check_steps(study)
    yield from _check_queries(study, directory)
    yield from _check_exports(study, directory)
    yield from _check_other_methods(study)
    yield from _check_estimators(study, directory)
    yield from _check_burners(directory)
    yield from _check_flame(directory)


def _check_steps(study: Study) -> Checks:
    for step in study.now.list_pending_steps(*study.steps):
        study.now.run(step)
        yield step.activity.lower(), study.now.has_result(step)


def _check_queries(study: Study, directory: Path) -> Checks:
    from workbench.data.units import find_conversion
    from workbench.export.spreadsheets import write_rows

    rows = study.now.data.values.iloc[::20]
    yield "prediction", study.predict(rows)["NOx"].corr(rows["NOx"], "spearman") > 0.8
    yield "following drift", study.predict(rows, follow_drift=1).notna().all(axis=None)
    yield "unit conversion", find_conversion("DEG F", "℃").convert_values(212) == 100
    yield "a what-if", len(study.what_if({"Damper 1": 55})) > 0
    yield "advice", (advice := study.advise(rows.head()))["NOx change"].mean() < 0
    for name in ("advice.csv", "advice.xlsx"):
        write_rows(advice, directory / name)
        yield (
            f"writing and reading {name}",
            len(study.load_rows(directory / name, ["Damper 1"])) == 5,
        )


def _check_exports(study: Study, directory: Path) -> Checks:
    from workbench.export.data_csv import write_data_csv
    from workbench.export.spreadsheets import write_table
    from workbench.study import Study
    from workbench.views.curves.tables import build_parameter_table

    project, *reports = study.export(directory)
    for path in reports:
        yield f"writing {path.name}", _is_written(path)
    rows = study.now.data.values.head(50)
    yield "saving and opening", Study.open(project).predict(rows).equals(study.predict(rows))
    study.write_study_file(path := directory / "exported.toml")
    yield "the study file", Study.open(path).recipe == study.recipe
    write_data_csv(rows, path := directory / "as read.csv")
    yield "the table as read", len(study.load_rows(path, ["Load"])) == len(rows)
    for path in (directory / "curves.csv", directory / "curves.xlsx"):
        write_table(build_parameter_table(study.now), path)
        yield f"writing {path.name}", _is_written(path)


def _check_other_methods(study: Study) -> Checks:
    from workbench.project.steps.optimise import OPTIMISE
    from workbench.project.steps.states import STATES

    for name, settings in (("PCA", {"method": "pca"}), ("the online SOM", {"training": "online"})):
        study.edit(states=settings)
        yield f"states by {name}", len(study.now.run(STATES).names) > 1
    for model, method in (("idelm", "pso"), ("aelm", "mmtlbo")):
        fast_settings = {"iterations": 10, "form": "published"}
        study.edit(optimise={"model": model, "method": method, "mmtlbo": fast_settings})
        claimed = study.now.run(OPTIMISE).options[0].claimed_change
        yield f"{model.upper()} with {method.upper()}, as published", claimed is not None
    study.edit(optimise={"method": "mmtlbo", "mmtlbo": {"iterations": 10}})
    yield "the trade-off by MMTLBO", len(study.now.run(OPTIMISE).options) > 1


def _check_estimators(study: Study, directory: Path) -> Checks:
    from workbench.models import AELM, IDELM, IDELMCV
    from workbench.models.folder import FolderModel, train_folder

    rows, inputs = study.now.data.values.dropna(), study.recipe.tags.inputs
    for model in (IDELM(200), IDELMCV([25, 50]), AELM()):
        predicted = model.fit(rows[inputs], rows["NOx"]).predict(rows[inputs])
        error = (predicted - rows["NOx"]).std()
        yield f"the {type(model).__name__} estimator", error < rows["NOx"].std()
    (directory / "parts").mkdir()
    rows.to_parquet(directory / "parts" / "0.parquet")
    train_folder(directory / "parts", "NOx", inputs, hidden_nodes=50).save(directory / "idelm.json")
    predicted = FolderModel.open(directory / "idelm.json").predict(
        directory / "parts" / "0.parquet"
    )
    yield "IDELM from Parquet files", predicted["NOx"].corr(rows["NOx"], "spearman") > 0.8


def _check_burners(directory: Path) -> Checks:
    from workbench.cli.examples import create_burner_study

    yield from _check_steps(study := create_burner_study())
    yield "the burners' tables", _check_workbook(study, directory)
    study.edit(burners=study.recipe.burners.changed(method="published"))
    yield "burner patterns, as published", all(passed for _, passed in _check_steps(study))


def _check_flame(directory: Path) -> Checks:
    from workbench.cli.examples import create_flame_study
    from workbench.flame.frame_table import FrameTable
    from workbench.flame.settings import Clip
    from workbench.plants import flame_camera
    from workbench.project.steps.flame import FLAME

    yield from _check_steps(study := create_flame_study(directory))
    yield "the flame's tables", _check_workbook(study, directory)
    flame_camera.write_video(
        flame_camera.simulate_history(rows=12).true, video := directory / "new.mp4"
    )
    yield "the sensor on new video", len(study.now[FLAME].predict_clips([Clip(file=video)])) > 10
    FrameTable(video, study.recipe.flame.texture).write_csv(path := directory / "features.csv")
    yield "each frame's features", path.read_text("utf-8").partition("\n")[0].count(",") == 215


def _check_workbook(study: Study, directory: Path) -> bool:
    study.write_report(directory / "more.xlsx")
    return _is_written(directory / "more.xlsx")


def _is_written(path: Path) -> bool:
    signature = {".pdf": b"%PDF", ".csv": codecs.BOM_UTF8}.get(path.suffix, b"PK")
    return path.read_bytes().startswith(signature)
