"""The first paper's two experiments, and what a block costs to send, on simulated data.

Each runs on one thread, on this computer's threads, and on a cluster of two one-thread workers on
the loopback address. `--quick` runs small sizes. The full run needs 0.8 GB of temporary disk.
"""

import sys
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from unittest.mock import patch

import numpy as np
import pandas as pd
import psutil
from cloudpickle import dumps

from benchmarks.loopback import LoopbackCluster
from workbench.core import mapreduce
from workbench.core.cluster import get_cluster, on_cluster
from workbench.core.mapreduce import map_blocks
from workbench.data.plant_data import PlantData
from workbench.flame.frame_table import FrameTable
from workbench.flame.settings import Texture
from workbench.models.folder import train_folder
from workbench.optimise.problem import build_problem
from workbench.optimise.search.pso import pso
from workbench.optimise.search.settings import PSOSettings
from workbench.plants import coal_boiler, flame_camera
from workbench.project.snapshot import Snapshot
from workbench.project.steps.optimise import EFFECTS
from workbench.project.study_file import read_recipe
from workbench.study import Study, samples

QUICK = "--quick" in sys.argv
#: The paper's training set, and the fifty copies of it that its second experiment starts from.
PAPER_ROWS, FILE_ROWS = 3_400, 170_000
NODES = (10, 200) if QUICK else (10, 50, 100, 200, 400, 700, 1000)
FILES = (1, 3) if QUICK else (1, 3, 6, 18, 60)
HEADER = (
    "| {} | One thread | Threads | Cluster | Speed-up | Peak, threads | Peak, a worker |\n"
    "|---|---|---|---|---|---|---|"
)


def add_parquet_file(directory: Path, rows: int) -> None:
    """Eight inputs and one target, as the paper's Bank8FM has."""
    directory.mkdir(exist_ok=True)
    random = np.random.default_rng(file_index := len(list(directory.iterdir())))
    x = random.uniform(-1, 1, (rows, 8))
    y = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + x[:, 3] ** 2 + random.normal(0, 0.05, rows)
    table = pd.DataFrame(x, columns=list("abcdefgh")).assign(y=y)
    table.to_parquet(directory / f"{file_index}.parquet", row_group_size=FILE_ROWS // 40)


def measure_work(work: Callable[[], object], pids: list[int | None]) -> tuple[float, float, object]:
    """Return the seconds that `work` takes, the peak MB of any one of `pids`, and its result."""
    processes, stop, memory_samples = [psutil.Process(pid) for pid in pids], Event(), [0]

    def sample_memory() -> None:
        while not stop.wait(0.02) or not memory_samples[-1]:
            memory_samples.append(max(process.memory_info().rss for process in processes))

    (watcher := Thread(target=sample_memory)).start()
    start = time.perf_counter()
    try:
        result = work()
        seconds = time.perf_counter() - start
    finally:
        stop.set()
        watcher.join()
    return seconds, max(memory_samples) / 1e6, result


def compare_executors(name: str, work: Callable[[], object], loopback: LoopbackCluster) -> None:
    """The speed-up is the paper's: one thread's time over the cluster's."""
    with patch.object(mapreduce, "THREADS", 1):
        serial_seconds, _, _ = measure_work(work, [None])
    thread_seconds, peak, local_result = measure_work(work, [None])
    with on_cluster(loopback.address):
        cluster_seconds, worker_peak, cluster_result = measure_work(
            work, [process.pid for process in loopback.workers]
        )
    assert np.allclose(local_result, cluster_result, rtol=1e-9, atol=1e-12), (
        "The cluster's result differs."
    )
    print(
        f"| {name} | {serial_seconds:.2f} s | {thread_seconds:.2f} s | {cluster_seconds:.2f} s "
        f"| {serial_seconds / cluster_seconds:.2f} "
        f"| {peak:.0f} MB | {worker_peak:.0f} MB |",
        flush=True,
    )


def train_idelm(directory: Path, nodes: int) -> np.ndarray:
    return train_folder(directory, "y", hidden_nodes=nodes, regularisation=256).network.beta


def run_paper_experiments(temporary_directory: Path, loopback: LoopbackCluster) -> None:
    add_parquet_file(small := temporary_directory / "paper", PAPER_ROWS)
    add_parquet_file(large := temporary_directory / "large", FILE_ROWS)
    growing = temporary_directory / "growing"
    warm_up(partial(train_idelm, large, 10), loopback)
    # Rows come first: a process keeps the memory that a large L has taken.
    print(HEADER.format("Rows, at L = 10"))
    for files in FILES:
        for _ in range(files - len(list(growing.glob("*")))):
            add_parquet_file(growing, FILE_ROWS)
        compare_executors(f"{files * FILE_ROWS:,}", partial(train_idelm, growing, 10), loopback)
    print("\n" + HEADER.format("L"))
    for directory, rows, grid in ((small, PAPER_ROWS, NODES[::3]), (large, FILE_ROWS, NODES)):
        for nodes in grid:
            compare_executors(
                f"{nodes}, on {rows:,} rows", partial(train_idelm, directory, nodes), loopback
            )


def run_other_workloads(temporary_directory: Path, loopback: LoopbackCluster) -> None:
    history = PlantData(values=coal_boiler.simulate_history(rows=4000).measured, simulated=True)
    study = Study(Snapshot(recipe := read_recipe(samples()["coal-boiler"]), history))
    effects, rows = study.now.run(EFFECTS), history.values.iloc[100 :: 500 if QUICK else 60]
    point = rows[effects.inputs].dropna().to_numpy()[0]
    problem = build_problem(point, effects, recipe.tags, recipe.optimise).to_search_problem()
    warm_up(partial(study.advise, rows.head(4)), loopback)
    print("\n" + HEADER.format("Work"))
    compare_executors(
        f"Advice for {len(rows)} operating points", partial(study.advise, rows), loopback
    )
    for particles in (100, 2000):
        settings = PSOSettings(
            particles=particles, block_particles=particles // 2, iterations=3 if QUICK else 20
        )
        name = f"PSO, {particles} particles in two blocks, {settings.iterations} iterations"
        compare_executors(name, lambda s=settings: list(pso(problem, s, 0))[-1].x, loopback)
    video = temporary_directory / "flame.mp4"
    flame_camera.write_video(flame_camera.simulate_history(rows=20 if QUICK else 150).true, video)
    frames = len(warm_up(features := lambda: FrameTable(video, Texture()).to_dataframe(), loopback))
    compare_executors(f"Flame features of {frames:,} small frames", features, loopback)
    add_parquet_file(directory := temporary_directory / "blocks", FILE_ROWS)
    swarm = PSOSettings(particles=500, iterations=3)
    works = {
        "IDELM, 4,250 rows, L = 100": partial(train_idelm, directory, 100),
        "IDELM, 4,250 rows, L = 1000": partial(train_idelm, directory, 1000),
        "Advice, one operating point": partial(study.advise, rows.head(8)),
        "PSO, 250 particles": lambda: list(pso(problem, swarm, 0)),
        f"Flame, {frames // 4} small frames": features,
    }
    print_block_costs(works, loopback)


class RecordingExecutor:
    """A stub of the cluster that records the cost of each block of the last mapper."""

    thread_count = 2

    def __init__(self) -> None:
        self.mapper: Callable | None = None
        self.costs: list[tuple[float, int, int]] = []

    def submit(self, mapper: Callable, block: object) -> Future:
        if mapper is not self.mapper:
            self.mapper, self.costs = mapper, []
        start, future = time.process_time(), Future()
        with on_cluster(None), mapreduce.limit_blas_threads():
            future.set_result(result := mapper(block))
        self.costs.append((time.process_time() - start, len(dumps(block)), len(dumps(result))))
        return future

    def wait_for_block(self, future: Future, progress: object) -> object:
        return future.result()

    def shutdown(self) -> None:
        pass


def print_block_costs(works: dict[str, Callable], loopback: LoopbackCluster) -> None:
    print("\n| One block of | CPU | Sent once | Sent with it | Sent back |\n|---|---|---|---|---|")
    for name, work in works.items():
        cluster_patch = patch(
            "workbench.core.dask_executor.Cluster", return_value=(executor := RecordingExecutor())
        )
        with cluster_patch, on_cluster(loopback.address):
            work()
        seconds, sent_bytes, returned_bytes = np.median(executor.costs, axis=0)
        sizes = (
            f"{size / 1000:,.1f} kB"
            for size in (len(dumps(executor.mapper)), sent_bytes, returned_bytes)
        )
        print(f"| {name} | {1000 * seconds:,.0f} ms | {' | '.join(sizes)} |", flush=True)


def print_overheads(loopback: LoopbackCluster) -> None:
    pids = (None, loopback.scheduler.pid, *(worker.pid for worker in loopback.workers))
    processes = [psutil.Process(pid) for pid in pids]

    def read_clocks() -> np.ndarray:
        return np.array([time.perf_counter(), *(sum(p.cpu_times()[:2]) for p in processes)])

    def measure_maps(name: str, mapper: Callable, maps: int, blocks: int) -> None:
        start = read_clocks()
        for _ in range(maps):
            for _ in map_blocks(mapper, range(blocks), executor=get_cluster()):
                pass
        wall, client, scheduler, *workers = 1000 * (read_clocks() - start) / maps / blocks
        figures = (f"{ms:.1f} ms" for ms in (wall, client, scheduler, sum(workers)))
        print(f"| {name} | {' | '.join(figures)} |")

    print("\n| Per block | Time | CPU here | Scheduler | Worker |\n|---|---|---|---|---|")
    with on_cluster(loopback.address):
        measure_maps("Empty, one at a time", abs, 50, 1)
        measure_maps("Empty, in a stream", abs, 1, 300)
        measure_maps("Returning 8 MB, in a stream", lambda _: np.ones(10**6), 1, 50)


def warm_up(work: Callable, loopback: LoopbackCluster) -> object:
    """Imports and compiling are not what is measured."""
    with on_cluster(loopback.address):
        work()
    return work()


if __name__ == "__main__":
    with TemporaryDirectory() as name, LoopbackCluster(Path(name)) as started:
        run_paper_experiments(Path(name), started)
        run_other_workloads(Path(name), started)
        print_overheads(started)
