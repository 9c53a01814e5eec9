"""Threads that load heavy libraries at the same moment must not break one another."""

import ast
import subprocess
import sys
from pathlib import Path

import workbench

CONCURRENT_TRAINING_SCRIPT = """
import numpy as np, pandas as pd
from workbench.data.plant_data import PlantData
from workbench.data.tags import Tags
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.models import MODELS
rows = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=list("abc"))
rows["y"] = np.sin(rows).sum(axis=1)
tags = Tags({name: {"role": "target" if name == "y" else "condition"} for name in rows})
Snapshot(Recipe(tags=tags), PlantData(values=rows)).run(MODELS)
"""


def test_models_train_in_a_process_that_has_loaded_nothing():
    process = subprocess.run(
        [sys.executable, "-c", CONCURRENT_TRAINING_SCRIPT], capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr


def find_unlocked_imports(node):
    """Return the libraries that `node` imports outside `with IMPORT_LOCK`."""
    if isinstance(node, ast.With) and ast.unparse(node.items[0]) == "IMPORT_LOCK":
        return set()
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {ast.unparse(node).split()[1].partition(".")[0]}
    return set().union(*map(find_unlocked_imports, ast.iter_child_nodes(node)))


def test_every_lazy_import_of_a_large_library_holds_the_lock():
    for path in Path(workbench.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.FunctionDef):
                assert not find_unlocked_imports(node) & {
                    "matplotlib",
                    "numba",
                    "scipy",
                    "sklearn",
                }, path
