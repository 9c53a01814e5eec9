"""The interface that every kind of model presents to cross-validation."""

from collections.abc import Callable
from dataclasses import dataclass

from workbench.core.progress import Progress
from workbench.models.output_model import Model, ValidationGrid
from workbench.models.selection.task import LearningTask, Splits
from workbench.models.tree.cart import CpSearch


@dataclass(frozen=True)
class TunedCandidate:
    """A kind of model whose hyperparameters have been chosen."""

    #: Fits the model to the given splits of the task's rows.
    fit_model: Callable[[Splits, Progress], Model]
    #: Its hyperparameters, for display.
    description: str
    search: ValidationGrid | CpSearch | None = None


#: Chooses one kind's hyperparameters on the given folds of a task.
type Tuner = Callable[[LearningTask, Splits, Progress], TunedCandidate]
