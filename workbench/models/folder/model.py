"""An IDELM trained from a directory of files. It is saved as JSON, which any program can read."""

import json
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from workbench import __version__
from workbench.core.errors import WorkbenchError, format_suggestion
from workbench.core.files import atomic_write, translate_file_errors
from workbench.core.mapreduce import map_blocks, split_rows
from workbench.core.overwrite import check_output_path
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array, Record
from workbench.core.text import format_list
from workbench.data.tag_units import StudyUnits
from workbench.importing import read_rows
from workbench.importing.merging.columns import convert_columns, match_columns
from workbench.importing.settings import DataSettings
from workbench.models.input_range import find_unpredictable_rows
from workbench.models.networks.network import BLOCK_ROWS, Network
from workbench.models.trained import extract_numeric_columns

FORMAT = 1
MAX_BYTES = 512 * 2**20


class TargetResult(Record):
    """One target's chosen L and A, their held-out error, and the target's standard deviation."""

    hidden_nodes: int
    regularisation: float
    rmse: float
    #: The standard deviation. The name is a key of the saved JSON file.
    spread: float


class FolderModel(Record):
    """The result of `train_folder`. Its field names are keys of the saved JSON file."""

    inputs: list[str]
    #: The range of each input in training.
    low: Array
    high: Array
    targets: dict[str, TargetResult]
    #: The grid, and its held-out error as [L, A, target].
    hidden_nodes: list[int]
    regularisation: list[float]
    cv_rmse: Array
    #: How many rows it was trained on, and what was left out.
    rows: int
    notes: list[str]
    network: Network

    def predict(self, rows: pd.DataFrame | str | Path, progress: Progress = SILENT) -> pd.DataFrame:
        """Each target for each of `rows`, in their order, with `attrs` as in `Study.predict`.

        A unit in an input's name, as in "Air (t/h)", is the one that its column is converted to.
        """
        source = "The table" if isinstance(rows, pd.DataFrame) else str(rows)
        if not isinstance(rows, pd.DataFrame):
            rows = read_rows(
                Path(rows), DataSettings(split_units=False), progress.subprogress(0, 0.5)
            )
        rows, units = match_columns(rows, self.inputs)
        if missing := [name for name in self.inputs if name not in rows]:
            raise WorkbenchError(
                f"{source} has no column for {format_list(missing)}. "
                "Export it with every input tag."
                + format_suggestion(
                    missing[0], (str(name) for name in rows if name not in self.inputs)
                )
            )
        inputs, span = extract_numeric_columns(rows, self.inputs), self.high - self.low
        conversions = convert_columns(inputs, self.inputs, units, source, StudyUnits())
        notes = find_unpredictable_rows(inputs, self.inputs, self.low, self.high)

        def predict_block(block: slice) -> Array:
            # As in a study: a near-constant tag must not dominate a prediction.
            return self.network.predict(inputs[block].clip(self.low - span, self.high + span))

        predictions = map_blocks(
            predict_block, split_rows(len(rows), BLOCK_ROWS), progress.subprogress(0.5, 1)
        )
        values = np.concatenate([np.empty((0, len(self.targets))), *predictions])
        values[list(notes)] = np.nan
        predicted = pd.DataFrame(values, rows.index, list(self.targets))
        predicted.attrs = {"notes": notes, "conversions": conversions}
        return predicted

    def save(self, path: str | Path) -> None:
        """Write the model to `path` as JSON, atomically."""
        arrays = _JsonArrayStore({})
        model = self.model_dump(mode="json", context=arrays)
        saved = {"format": FORMAT, "version": __version__, "idelm": model, "arrays": arrays.lists}
        check_output_path(Path(path))
        with atomic_write(Path(path)) as file:
            file.write(json.dumps(saved).encode())

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Read a model that `save` wrote to `path`."""
        with translate_file_errors(path := Path(path)):
            if path.stat().st_size > MAX_BYTES:
                raise WorkbenchError(f"{path} is over a model's limit of {MAX_BYTES >> 20} MB.")
            text = path.read_bytes()
        try:
            saved = json.loads(text)
            if saved["format"] > FORMAT:
                raise WorkbenchError(
                    f"{path} was saved by version {saved['version']}, and this is {__version__}. "
                    "Install the newer version."
                )
            model = cls.model_validate(saved["idelm"], context=_JsonArrayStore(saved["arrays"]))
            if not model._has_consistent_shapes():
                raise ValueError("the arrays' shapes differ")
        except (KeyError, TypeError, ValueError, IndexError, RecursionError) as error:
            raise WorkbenchError(
                f"Cannot open {path}: it is damaged, or was not written by `workbench train`. "
                "Open another copy, or train again."
            ) from error
        return model

    def _has_consistent_shapes(self) -> bool:
        layer, input_count = self.network.layer, len(self.inputs)
        return (
            all(
                array.shape == (input_count,)
                for array in (self.low, self.high, layer.centre, layer.gain)
            )
            and layer.weights.shape == (input_count + 1, layer.node_count)
            and self.network.beta.shape
            == (layer.linear_feature_count + layer.node_count, len(self.targets))
        )


class _JsonArrayStore:
    """A record's arrays, as lists of numbers."""

    def __init__(self, lists: dict[str, Any]) -> None:
        self.lists = lists

    def put(self, value: Array) -> str:
        self.lists[name := str(len(self.lists))] = value.tolist()
        return name

    def get(self, name: str) -> Array:
        return np.asarray_chkfinite(np.array(self.lists[name], float))
