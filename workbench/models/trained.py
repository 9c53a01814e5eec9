"""A study's trained models. They predict with NumPy alone."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.mapreduce import map_blocks, split_rows
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array, Record
from workbench.core.text import format_list
from workbench.data.cleaning.limits import ERROR_CODES
from workbench.data.timeline import has_timestamps
from workbench.models.drift import OnlineBiasCorrector
from workbench.models.input_range import find_unpredictable_rows
from workbench.models.networks.network import BLOCK_ROWS
from workbench.models.output_model import HeldOutPredictions, OutputModel, pool_held_out
from workbench.models.settings import MODEL_NAMES
from workbench.models.tree.ensembles import ForestClassifier


class StateModels(Record):
    """The models of one process state, or of all rows."""

    state: int | None
    output_models: dict[str, OutputModel]


class Models(Record):
    """The trained models of every output, with the input ranges that they were trained on."""

    inputs: list[str]
    outputs: list[str]
    #: The inputs that the models use, and the range of each that they were trained on.
    used_inputs: list[str]
    input_min: Array
    input_max: Array
    groups: tuple[StateModels, ...]
    #: With several groups, predicts a row's state from its inputs.
    state_classifier: ForestClassifier | None
    bias_correctors: dict[str, OnlineBiasCorrector]
    #: What was left out of training, or filled in, and why.
    notes: tuple[str, ...]

    def predict(
        self, rows: pd.DataFrame, follow_drift: int | None = None, progress: Progress = SILENT
    ) -> pd.DataFrame:
        """Predict every output for each of `rows`, in their order.

        A missing input, or one far outside training, gives NaN and a reason in `attrs["notes"]`.
        With `follow_drift`, outputs that `rows` holds are corrected from their readings at least
        that many rows earlier, by timestamp if the index has timestamps.
        """
        if follow_drift is not None and follow_drift < 1:
            raise WorkbenchError(
                f"Drift cannot be followed at {follow_drift} rows: a row would be corrected by "
                "its own reading. Give 1 or more."
            )
        inputs = self.extract_inputs(rows, progress.subprogress(0, 0.1))
        notes = find_unpredictable_rows(inputs, self.used_inputs, self.input_min, self.input_max)
        complete_rows = np.delete(np.arange(len(rows)), list(notes))
        blocks = [complete_rows[block] for block in split_rows(len(complete_rows), BLOCK_ROWS)]
        predicted = np.full((len(rows), len(self.outputs)), np.nan)
        subprogress = progress.subprogress(0.1, 0.5 if follow_drift else 1)
        block_predictions = map_blocks(
            lambda row_indices: self._predict_array(inputs[row_indices], "best", self.outputs),
            blocks,
            subprogress,
        )
        for row_indices, values in zip(blocks, block_predictions, strict=True):
            predicted[row_indices] = values
        frame = pd.DataFrame(predicted, rows.index, self.outputs)
        if follow_drift:
            frame = self.correct_drift(
                rows, inputs, frame, follow_drift, progress.subprogress(0.5, 1)
            )
        frame.attrs["notes"] = notes
        return frame

    def correct_drift(
        self,
        rows: pd.DataFrame,
        inputs: Array,
        predicted: pd.DataFrame,
        delay: int,
        progress: Progress = SILENT,
    ) -> pd.DataFrame:
        """Correct `predicted` from readings at least `delay` rows old.

        `inputs` is the result of `extract_inputs(rows)`.
        """
        order, values = argsort_by_time(rows.index), predicted.to_numpy(copy=True)
        for name, subprogress in progress.track_items(
            [name for name in self.outputs if name in rows]
        ):
            index, corrector = self.outputs.index(name), self.bias_correctors[name]
            features, measured = (
                corrector.project_inputs(inputs)[order],
                extract_numeric_columns(rows, [name])[order, 0],
            )
            values[order, index] = corrector.correct_predictions(
                features, values[order, index], measured, min(delay, len(rows)), subprogress
            )
        return pd.DataFrame(values, rows.index, self.outputs)

    def make_predictor(
        self, kind: str = "best", outputs: Sequence[str] | None = None
    ) -> Callable[[Array], Array]:
        """Return a fast function from complete inputs [row, input] to `outputs`, using `kind`."""
        names = self.outputs if outputs is None else list(outputs)
        for name in names:
            output_models = [group.output_models[name] for group in self.groups]
            if kind != "best" and not all(
                kind in model.models or model.is_constant for model in output_models
            ):
                raise WorkbenchError(
                    f'No {MODEL_NAMES.get(kind, kind)} model of "{name}" was kept. In the Models '
                    'settings, choose it under "Predict with" and train again.'
                )
        columns = np.array([self.inputs.index(name) for name in self.used_inputs])
        return lambda inputs: self._predict_array(inputs[:, columns], kind, names)

    def extract_inputs(self, rows: pd.DataFrame, progress: Progress = SILENT) -> Array:
        """Return the used inputs of `rows`, with NaN for gaps and error codes such as -9999."""
        if missing := [name for name in self.used_inputs if name not in rows]:
            raise WorkbenchError(
                f"The rows lack {format_list(missing)}, which the models need. "
                "Export every input tag."
            )
        inputs, (low, high) = (
            np.empty((len(rows), len(self.used_inputs)), order="F"),
            self._clip_bounds,
        )
        for index, _ in progress.track_items(range(len(self.used_inputs))):
            inputs[:, index] = column = extract_numeric_columns(rows, [self.used_inputs[index]])[
                :, 0
            ]
            out_of_range = np.flatnonzero((column < low[index]) | (column > high[index]))
            inputs[out_of_range[np.isin(column[out_of_range], ERROR_CODES)], index] = np.nan
        return inputs

    def get_held_out(self, name: str) -> HeldOutPredictions:
        """Return the held-out predictions of the output `name`, over all states."""
        return pool_held_out([group.output_models[name].held_out for group in self.groups])

    @property
    def _clip_bounds(self) -> tuple[Array, Array]:
        """Inputs are clipped to these: a near-constant tag must not dominate a prediction."""
        span = self.input_max - self.input_min
        return self.input_min - span, self.input_max + span

    def _predict_array(self, inputs: Array, kind: str, names: list[str]) -> Array:
        inputs = inputs.clip(*self._clip_bounds)
        predicted = np.empty((len(inputs), len(names)))
        states = self.state_classifier.predict(inputs) if self.state_classifier else None
        for group in self.groups:
            rows = slice(None) if states is None else states == group.state
            for index, name in enumerate(names):
                predicted[rows, index] = group.output_models[name].predict(inputs[rows], kind)
        return predicted


def argsort_by_time(index: pd.Index) -> Array:
    """Return the row indices of `index`, oldest first, omitting missing timestamps."""
    if not has_timestamps(index):
        return np.arange(len(index))
    return np.argsort(index.values, kind="stable")[: index.notna().sum()]


def extract_numeric_columns(rows: pd.DataFrame, names: list[str]) -> Array:
    """Return the columns `names` of `rows` as floats, with NaN for non-finite values."""
    values = np.empty((len(rows), len(names)), order="F")
    for index, name in enumerate(names):
        column = pd.to_numeric(rows[name], errors="coerce").to_numpy(float, na_value=np.nan)
        values[:, index] = np.where(np.isfinite(column), column, np.nan)
    return values
