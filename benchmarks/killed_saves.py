"""Kills a program in the middle of saving a project, again and again, and opens what is left.

python benchmarks/killed_saves.py [KILLS]
"""

import multiprocessing
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from multiprocessing.connection import Connection
from pathlib import Path

from workbench.study import Study

PROJECT = Path(__file__).parents[1] / "tests/project/formats/0.1.0/flame.cwb"


def save_and_wait(project: Path, title: str, parent: Connection) -> None:
    study = Study.open(project)
    study.edit(report={"title": title})
    parent.send("saving")
    study.save(project)
    parent.recv()


def kill_during_saves(project: Path, kill_count: int) -> Counter[str]:
    """Count how often the old and the new project survive. Any other outcome raises."""
    context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    context.set_forkserver_preload(["workbench.study", "pyarrow.parquet"])
    generator, outcome, before = random.Random(0), Counter(), Study.open(project).now
    started = time.perf_counter()
    Study(before).save(project)
    save_seconds = time.perf_counter() - started
    for index in range(kill_count):
        parent_pipe, child_pipe = context.Pipe()
        saver = context.Process(target=save_and_wait, args=(project, str(index), child_pipe))
        saver.start()
        child_pipe.close()
        parent_pipe.recv()
        time.sleep(save_seconds * generator.random())
        saver.kill()
        saver.join()
        snapshot = Study.open(project).now
        title = snapshot.recipe.report.title
        assert title in (before.recipe.report.title, str(index))
        assert snapshot.data.values.equals(before.data.values)
        assert set(snapshot.outdated_view.results) == set(before.outdated_view.results)
        outcome["new" if title == str(index) else "old"] += 1
        # Adapt the delay, so that kills keep reaching the end of the save.
        save_seconds *= 0.8 if title == str(index) else 1.05
        temporary_count = len(list(project.parent.glob(".*.tmp")))
        outcome["max temporary files"] = max(outcome["max temporary files"], temporary_count)
        before = snapshot
    return outcome


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        copy = Path(shutil.copy(PROJECT, directory))
        print(dict(kill_during_saves(copy, int(sys.argv[1]) if sys.argv[1:] else 200)))
