"""One output's trained models, with their scores and held-out predictions."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from workbench.core.records import Array, Record
from workbench.models.networks.network import Network
from workbench.models.target_transform import TargetTransform
from workbench.models.tree.arrays import TreeEnsemble
from workbench.models.tree.cart import Cart, CpSearch

Model = Annotated[Network | TreeEnsemble, Field(discriminator="kind")]
BASELINE_KINDS = ("conditions", "typical")


class ValidationGrid(Record):
    """The validation errors of IDELM's L and A. Cells skipped, or not yet evaluated, are NaN."""

    output: str
    node_counts: tuple[int, ...]
    regularisation: tuple[float, ...]
    #: The validation error as [A, L].
    errors: Array

    @property
    def best_cell(self) -> tuple[int, int]:
        return divmod(int(np.nanargmin(self.errors)), len(self.node_counts))

    @property
    def best_regularisation(self) -> float:
        return self.regularisation[self.best_cell[0]]

    @property
    def best_node_count(self) -> int:
        return self.node_counts[self.best_cell[1]]


class Score(Record):
    """One candidate's validation and test errors."""

    kind: str
    description: str
    #: Eliminated after one fold. Its scores are those of that fold's model.
    eliminated: bool
    #: The cross-validation error, which selection used.
    validation_error: float
    #: On the test rows, which selection did not use.
    rmse: float
    mae: float
    mre: float
    r2: float
    #: The MAE about each block's median residual: the error if drift were known.
    detrended_mae: float
    #: Of the model that was tested, on a sample of its own training rows.
    training_mae: float = np.nan
    training_r2: float = np.nan


class HeldOutPredictions(Record):
    """Rows as predicted by the chosen model when it was trained without them."""

    #: Row indices in the cleaned data.
    rows: Array
    is_test: Array
    measured: Array
    predicted: Array


def pool_held_out(groups: Sequence[HeldOutPredictions]) -> HeldOutPredictions:
    """Merge the held-out predictions of several states, `groups`, in time order."""
    order = np.concatenate([group.rows for group in groups]).argsort()
    columns = {
        field: np.concatenate([getattr(group, field) for group in groups])[order]
        for field in HeldOutPredictions.model_fields
    }
    return HeldOutPredictions(**columns)


class OutputModel(Record):
    """One output's models, each refitted on all rows."""

    target_transform: TargetTransform
    #: The networks, and any tree-based model that is in the blend.
    models: dict[str, Model]
    #: The weight of each kind in the selected blend; 1 for a single model.
    blend_weights: dict[str, float]
    #: Added on the transformed scale, to start from the plant's recent level and not its mean.
    bias: float
    scores: tuple[Score, ...]
    held_out: HeldOutPredictions
    #: For each input in use, in the output's units.
    importance: Array
    discounts_drift: bool
    discounts_spikes: bool
    grid: ValidationGrid | None
    cp_search: CpSearch | None
    #: The top of CART's tree.
    tree: Cart | None

    @property
    def selected_score(self) -> Score:
        kind = next(iter(self.blend_weights)) if len(self.blend_weights) == 1 else "blend"
        return next(score for score in self.scores if score.kind == kind)

    @property
    def baseline_score(self) -> Score:
        return next(score for score in self.scores if score.kind in BASELINE_KINDS)

    @property
    def is_constant(self) -> bool:
        return "typical" in self.blend_weights

    def predict(self, inputs: Array, kind: str = "best") -> Array:
        """Predict `inputs` [row, input] in the output's unit, with the model of `kind`."""
        weights = self.blend_weights if kind == "best" or self.is_constant else {kind: 1.0}
        transformed = np.full(len(inputs), self.bias)
        for member, weight in weights.items():
            transformed += weight * self.models[member].predict(inputs)
        return self.target_transform.inverse_transform(transformed)
