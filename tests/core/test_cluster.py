"""Against a real scheduler and two worker processes."""

import os
import subprocess
import sys
import time
from threading import Thread

import numpy as np
import pandas as pd
import pytest

from benchmarks.loopback import LoopbackCluster
from workbench.core.cluster import get_cluster, on_cluster, parse_scheduler_address
from workbench.core.dask_client import Connection
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.mapreduce import map_blocks
from workbench.core.progress import Progress
from workbench.models import IDELM, IDELMCV
from workbench.models.folder import FolderModel, train_folder
from workbench.optimise.search.problem import Problem
from workbench.optimise.search.pso import pso
from workbench.optimise.search.settings import PSOSettings
from workbench.study import Study

TARGETS = ["NOx", "Efficiency"]


def test_a_folder_trains_to_the_same_model(
    run_cli,
    loopback_cluster,
    get_task_counts,
    known_response_rows,
    write_parquet_files,
    monkeypatch,
):
    monkeypatch.chdir(
        write_parquet_files(known_response_rows).parent
    )  # Which is not the workers' folder.
    command = ("train", "plant", "--target", "NOx", "--target", "Efficiency", "-L", 20, "-L", 60)
    assert run_cli(*command, "--out", "here.json")[0] == 0
    assert get_task_counts() == [0, 0]
    assert run_cli(*command, "--out", "there.json", "--cluster", loopback_cluster.address)[0] == 0
    local, distributed = FolderModel.open("here.json"), FolderModel.open("there.json")
    assert min(get_task_counts()) > 2
    assert np.array_equal(local.cv_rmse, distributed.cv_rmse)
    assert local.predict(known_response_rows).equals(distributed.predict(known_response_rows))


@pytest.mark.parametrize("model", [IDELM(60), IDELMCV([10, 40], [1, 256], 3)])
def test_the_estimators_fit_alike(loopback_cluster, get_task_counts, known_response_rows, model):
    inputs, targets = known_response_rows.drop(columns=TARGETS), known_response_rows[TARGETS]
    local = model.fit(inputs, targets).predict(inputs)
    with on_cluster(loopback_cluster.address):
        model.fit(inputs, targets)
    assert min(get_task_counts()) > 1
    assert np.allclose(model.predict(inputs), local, rtol=1e-10, atol=0)


def test_pso_maps_blocks_of_particles(loopback_cluster, get_task_counts):
    problem = Problem(
        -np.ones(3), np.ones(3), lambda x: (((x - 0.3) ** 2).sum(1)[:, None], 0 * x[:, 0])
    )
    settings = PSOSettings(particles=60, iterations=15, block_particles=25)
    *_, whole = pso(problem, settings.changed(block_particles=60), 1)
    *_, local = pso(problem, settings, 1)
    with on_cluster(loopback_cluster.address):
        *_, distributed = pso(problem, settings, 1)
    assert sum(get_task_counts()) >= 3 * 16
    assert np.array_equal(distributed.x, local.x) and np.array_equal(distributed.x, whole.x)
    assert np.allclose(distributed.x, 0.3, atol=0.02)


@pytest.mark.usefixtures("omitted_charts")  # test_commands.py renders this study's charts.
def test_a_study_runs_and_advises_alike(
    run_cli, loopback_cluster, get_task_counts, study_file, tmp_path, monkeypatch
):
    monkeypatch.setattr("workbench.optimise.batch.MAX_BLOCK_ROWS", 1)  # One task per row.
    local = Study.open(study_file)
    local.edit(optimise={"sweep": [], "pso": {"iterations": 3, "block_particles": 60}})
    local.edit(models=local.recipe.models.changed(kinds=["idelm"]))
    local.write_study_file(tmp_path / "study.toml")
    address = ("--cluster", loopback_cluster.address)
    assert run_cli("run", tmp_path / "study.toml", "--out", tmp_path, *address)[0] == 0
    assert (run := sum(get_task_counts())) >= 8
    rows = local.now.data.values.iloc[::200].copy()
    rows.iloc[3, rows.columns.get_loc("Load")] = 0
    rows.to_csv(tmp_path / "rows.csv")
    files = (tmp_path / "project.cwb", tmp_path / "rows.csv", "--out", tmp_path / "advice.csv")
    status, output = run_cli("advise", *files, *address)
    assert status == 0 and "Row 4: no advice" in output
    assert sum(get_task_counts()) >= run + len(rows)
    advice = local.advise(tmp_path / "rows.csv")
    assert advice["NOx change"].mean() < 0
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "advice.csv"), advice.reset_index(drop=True), check_dtype=False
    )


def test_a_mapper_is_sent_once_and_keeps_both_workers_busy(loopback_cluster):
    pickle_calls = []

    class Heavy:
        def __reduce__(self):
            pickle_calls.append(1)
            return np.random.default_rng, ()  # Another one each time that it is unpacked.

    heavy, payload = Heavy(), np.ones(2_000_000)

    def mapper(block):
        time.sleep(0.02)
        return os.getpid(), heavy.bit_generator.seed_seq.entropy, payload.sum() + block

    with on_cluster(loopback_cluster.address):
        workers, copies, sums = zip(
            *map_blocks(mapper, range(20), executor=get_cluster()), strict=True
        )
    assert sums == tuple(range(2_000_000, 2_000_020))
    assert set(workers) == {worker.pid for worker in loopback_cluster.workers}
    assert (len(pickle_calls), len(set(copies))) == (1, 2)


def test_cancel_does_not_wait_for_a_block_and_the_next_job_shows_progress(
    loopback_cluster, tmp_path
):
    def mapper(block):
        (tmp_path / f"began {block}").touch()
        while not (tmp_path / "go").exists():
            time.sleep(0.01)

    def cancel_once_begun():
        while not any(tmp_path.glob("began*")):
            time.sleep(0.01)
        progress.cancel_event.set()

    progress, fractions = Progress(), []
    Thread(target=cancel_once_begun, daemon=True).start()
    try:
        with on_cluster(loopback_cluster.address), pytest.raises(Cancelled):
            list(map_blocks(mapper, range(100), progress, get_cluster()))
    finally:
        (tmp_path / "go").touch()
    with on_cluster(loopback_cluster.address):
        shown = Progress(lambda fraction, _: fractions.append(fraction))
        assert list(map_blocks(abs, [-1, -2], shown, get_cluster())) == [1, 2]
    assert fractions == [0.5, 1]
    assert len(list(tmp_path.glob("began*"))) <= 5


def test_a_worker_that_cannot_see_the_folder_says_so(
    loopback_cluster, known_response_rows, write_parquet_files
):
    directory = write_parquet_files(known_response_rows)

    def move_directory(fraction, text):
        if "range" in text:
            directory.rename(directory.with_name("elsewhere"))

    with (
        on_cluster(loopback_cluster.address),
        pytest.raises(WorkbenchError, match=r"worker .* same path"),
    ):
        train_folder(directory, "NOx", progress=Progress(move_directory))


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("workbench.__version__ = '0.0.1'", "it has version 0.0.1"),
        ("del workbench.__version__", ""),
    ],
)
def test_a_worker_with_another_workbench_or_none_is_named(loopback_cluster, statement, message):
    one = list(loopback_cluster.client.nthreads())[:1]

    def run_on_worker(code):
        loopback_cluster.client.run(lambda: exec(f"import workbench; {code}"), workers=one)

    expected = rf"worker .* cannot run this work: {message}.*Install Combustion Workbench"
    try:
        with on_cluster(loopback_cluster.address):
            run_on_worker(statement)  # As if it had joined during the job.
            with pytest.raises(WorkbenchError, match=expected):
                list(map_blocks(time.sleep, [0.02] * 8, executor=get_cluster()))
        with pytest.raises(WorkbenchError, match=expected), on_cluster(loopback_cluster.address):
            pass
    finally:
        run_on_worker("import importlib; importlib.reload(workbench)")


def test_losing_a_worker_changes_nothing_and_losing_more_is_explained(
    known_response_rows, write_parquet_files, tmp_path, monkeypatch
):
    directory, grid = (
        write_parquet_files(known_response_rows),
        {"hidden_nodes": [20, 60], "regularisation": [1, 256]},
    )
    local = train_folder(directory, TARGETS, **grid)
    with LoopbackCluster(tmp_path) as own:
        first, second = own.workers
        progress = Progress(lambda fraction, _: fraction > 0.2 and first.kill())
        with on_cluster(own.address):
            distributed = train_folder(directory, TARGETS, progress=progress, **grid)
            assert first.wait(10) and len(own.client.nthreads()) == 1
            assert np.array_equal(distributed.cv_rmse, local.cv_rmse)
            assert np.array_equal(distributed.network.beta, local.network.beta)

            monkeypatch.setattr("workbench.core.dask_executor.WORKER_TIMEOUT_SECONDS", 1.5)
            with pytest.raises(WorkbenchError, match="has no workers"):
                train_folder(
                    directory, TARGETS, progress=Progress(lambda *_: second.kill()), **grid
                )
            with pytest.raises(WorkbenchError, match="was lost"):
                train_folder(directory, TARGETS, progress=Progress(lambda *_: own.scheduler.kill()))


def test_a_result_is_kept_whose_worker_is_reported_lost_while_it_travels(
    loopback_cluster, monkeypatch
):
    fetch = Connection._gather_remote

    async def fetch_and_lose(client, *options):
        response = await fetch(client, *options)
        for key in response["data"]:
            client.futures[key].lose()
        return response

    monkeypatch.setattr(Connection, "_gather_remote", fetch_and_lose)
    with on_cluster(loopback_cluster.address):
        assert list(map_blocks(abs, [-1], executor=get_cluster())) == [1]


def test_an_unreachable_scheduler_is_named_before_any_work(run_cli, closed_address, tmp_path):
    status, output = run_cli("run", "absent.toml", "--out", tmp_path, "--cluster", closed_address)
    assert status == 1
    assert f"Cannot reach the cluster at {closed_address}. Check the address" in output


def test_tls_without_certificates_is_explained(closed_address):
    secure = closed_address.replace("tcp", "tls")
    with pytest.raises(WorkbenchError, match="Check the TLS certificates"), on_cluster(secure):
        pass


@pytest.mark.parametrize(
    "text", [" ", "http://a:8787", "a b", "a:0", "a:70000", "inproc://a", "a:b"]
)
def test_an_invalid_address_is_refused(text):
    with pytest.raises(WorkbenchError, match="not a cluster's address"):
        parse_scheduler_address(text)


def test_an_address_is_normalised():
    assert parse_scheduler_address(" TLS://plant-7.example/ ") == "tls://plant-7.example:8786"
    assert parse_scheduler_address("[::1]:9000") == "[::1]:9000"


def test_without_dask_the_install_command_is_given(run_cli, closed_address, monkeypatch, tmp_path):
    monkeypatch.delitem(sys.modules, "workbench.core.dask_executor")
    monkeypatch.delitem(sys.modules, "workbench.core.dask_client")
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, output = run_cli("run", "a.toml", "--out", tmp_path, "--cluster", closed_address)
    assert status == 1
    assert 'pip install "combustion-workbench[cluster]"' in output


@pytest.mark.parametrize("key", ["cluster", "optimise.cluster", "optimise.pso.scheduler"])
def test_a_study_file_cannot_name_a_cluster(closed_address, tmp_path, key):
    (tmp_path / "study.toml").write_text(f'{key} = "{closed_address}"')
    with pytest.raises(WorkbenchError, match="Unknown key"):
        Study.open(tmp_path / "study.toml")


def test_without_an_address_dask_is_not_loaded_and_no_socket_is_made(
    known_response_rows, write_parquet_files, closed_address
):
    code = f"""
import sys
from workbench.core.cluster import on_cluster
sys.addaudithook(lambda event, _: event in ("socket.bind", "socket.connect") and sys.exit(event))
from workbench.study import Study
from workbench.models.folder import train_folder
with on_cluster(None):
    train_folder({str(write_parquet_files(known_response_rows.head(300)))!r}, "NOx", hidden_nodes=5)
with on_cluster("{closed_address}", lazily=True):
    pass
print(*sys.modules)
"""
    own = os.environ | {"DASK_SCHEDULER_ADDRESS": closed_address}
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=own)
    assert process.returncode == 0, process.stderr
    assert not {"dask", "distributed"} & set(process.stdout.split())
