"""The default study of the coal sample, from a CSV file to its reports, and the other commands."""

from pathlib import Path

from benchmarks.timing.case import Case, Peer, Work, build_command, ensure_file
from workbench.core.mapreduce import THREAD_COUNT
from workbench.export.data_csv import write_data_csv
from workbench.plants import coal_boiler
from workbench.project.study_file import read_recipe, write_recipe
from workbench.study import Study, samples

ROWS = 25_921


def _write_rows(path: Path, rows: int) -> None:
    write_data_csv(coal_boiler.simulate_history(max(rows, 2000)).measured[:rows].round(4), path)


def _ensure_rows_file(rows: float, directory: Path) -> Path:
    return ensure_file(directory / f"coal-{round(rows)}.csv", _write_rows, round(rows))


def write_study_file(size: float, directory: Path) -> Path:
    recipe, path = read_recipe(samples()["coal-boiler"]), directory / f"coal-{size:g}.toml"
    data = recipe.data.changed(files=[_ensure_rows_file(ROWS * size, directory)], simulate=None)
    write_recipe(recipe.changed(data=data), path)
    return path


def _run_study(project: Path, source: Path) -> None:
    study = Study.open(source)
    study.run()
    study.export(project.parent)


def _get_project_path(size: float, directory: Path) -> Path:
    return directory / f"coal-{size:g}" / "project.cwb"


def ensure_project(size: float, directory: Path) -> Path:
    """The finished study, which timing it leaves behind."""
    return ensure_file(
        _get_project_path(size, directory), _run_study, write_study_file(size, directory)
    )


def _build_forest_comparison(size: float, directory: Path, run_study: Work) -> Case:
    trees = max(round(10 / size), THREAD_COUNT)

    def set_up_forest() -> Work:
        import pandas as pd
        from sklearn.ensemble import RandomForestRegressor

        table = pd.read_csv(_ensure_rows_file(ROWS * size, directory)).dropna()
        inputs = table[read_recipe(samples()["coal-boiler"]).tags.inputs]
        return lambda: RandomForestRegressor(trees, n_jobs=THREAD_COUNT).fit(inputs, table["NOx"])

    name = f"One default random-forest fit ({trees} of its 100 trees)"
    work = f"The coal study, file to report, {ROWS * size:,.0f} rows"
    return Case(work, run_study, Peer(name, set_up_forest, trees / 100), once=True)


def build_engine_case(size: float, directory: Path) -> Case:
    source = write_study_file(size, directory)
    return _build_forest_comparison(
        size, directory, lambda: _run_study(_get_project_path(size, directory), source)
    )


def build_command_case(size: float, directory: Path) -> Case:
    run = build_command(
        "run", write_study_file(size, directory), "--out", _get_project_path(size, directory).parent
    )
    return _build_forest_comparison(size, directory, run)


def build_window_case(size: float, directory: Path) -> Case:
    from benchmarks.timing.offscreen_window import OffscreenWindow
    from workbench.gui.services.jobs import Job

    offscreen, source = OffscreenWindow(), write_study_file(size, directory)

    def run_in_window() -> None:
        offscreen.window.open_files([source])
        offscreen.wait_for_jobs()
        study, out = offscreen.session.study, _get_project_path(size, directory).parent
        offscreen.window.open_panel("Models")
        offscreen.session.run_steps(*study.steps)
        offscreen.wait_for_jobs()
        offscreen.session.jobs.start_job(
            Job("Exporting", lambda progress: study.export(out, progress))
        )
        offscreen.wait_for_jobs()

    return _build_forest_comparison(size, directory, run_in_window)


def build_startup_case(size: float, directory: Path) -> Case:
    return Case("`workbench --help`", build_command("--help"))


def _build_rows_case(verb: str, rows: float, directory: Path) -> Case:
    run = build_command(
        verb,
        ensure_project(1, directory),
        _ensure_rows_file(rows, directory),
        "--out",
        directory / "out.csv",
    )
    return Case(f"`workbench {verb}` from the coal project, {rows:,.0f} rows", run, once=True)


def build_predict_case(size: float, directory: Path) -> Case:
    return _build_rows_case("predict", 100 * size, directory)


def build_advise_case(size: float, directory: Path) -> Case:
    return _build_rows_case("advise", 20 * size, directory)
