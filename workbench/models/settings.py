"""The settings of model training."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from workbench.core.settings import Settings, setting

ModelKind = Literal["linear", "idelm", "aelm", "forest", "boosting", "cart"]
ModelChoice = Literal["best", "linear", "idelm", "aelm", "forest", "boosting", "cart"]

MODEL_NAMES = {
    "linear": "Linear",
    "idelm": "IDELM",
    "aelm": "AELM",
    "forest": "Random forest",
    "boosting": "Gradient boosting",
    "cart": "CART",
    "blend": "Blend",
    "conditions": "Conditions only",
    "typical": "Median",
}
DEFAULT_CPS = (1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2)


class ModelSettings(Settings):
    """The `[models]` table of a study file."""

    use: ModelChoice = setting(
        "best",
        "Predict with",
        "The best is the model, or blend of models, that does best on periods left out of its "
        "training. It is chosen for each output.",
        choices={"best": "The best", **MODEL_NAMES},
    )
    split: Literal["later", "random"] = setting(
        "later",
        "Score on",
        "Later data shows how a model will do in the weeks to come. Random rows overrate it, "
        "because their neighbours in time are almost identical and are trained on.",
        choices={"later": "Later data", "random": "Random rows"},
    )
    states: tuple[Annotated[int, Field(ge=1, le=99)], ...] = setting(
        (),
        "Only in states",
        "Train only on rows in these process states, by their numbers on the States panel.",
        blank="all rows",
    )
    by_state: bool = setting(
        False,
        "Separate models for each state",
        "For a plant that behaves differently in each process state, such as with another mill "
        "in service. Each model has fewer rows to learn from, so compare the scores.",
    )
    kinds: tuple[ModelKind, ...] = setting(
        get_args(ModelKind),
        "Candidates",
        "The kinds of model to try.",
        choices=MODEL_NAMES,
        expert=True,
    )
    published: bool = setting(
        False,
        "Methods as published",
        "Fit IDELM and search CART's CP as their papers do, choose by RMSE, and leave out the "
        "log scale, the down-weighting of spikes and drift, and blending.",
        expert=True,
    )
    test_share: float = setting(
        20,
        "Test rows",
        "The percentage of rows kept out of training and model selection, for the scores.",
        unit="%",
        ge=5,
        le=50,
        expert=True,
    )
    folds: int = setting(
        4,
        "Folds",
        "The other rows are split into this many folds. Each is predicted from the rest, to select "
        "models and their hyperparameters.",
        ge=2,
        le=10,
        expert=True,
    )
    hidden_nodes: tuple[Annotated[int, Field(ge=1, le=4000)], ...] = setting(
        (25, 50, 100, 200, 400, 700, 1000),
        "IDELM nodes, L",
        "The sizes of hidden layer to search. More nodes follow finer detail.",
        min_length=1,
        max_length=30,
        expert=True,
    )
    regularisation: tuple[Annotated[float, Field(ge=1e-9, le=1e12)], ...] = setting(
        tuple(4.0**power for power in range(-1, 8)),
        "IDELM regularisation, A",
        "The values of A to search. A smaller A gives a smoother model.",
        min_length=1,
        max_length=30,
        expert=True,
    )
    trees: int = setting(
        100, "Forest trees", "More trees reduce the forest's variance.", ge=1, le=1000, expert=True
    )
    rounds: int = setting(
        200,
        "Boosting rounds",
        "Each round adds a small tree that corrects the ones before it.",
        ge=1,
        le=2000,
        expert=True,
    )
    cp: tuple[Annotated[float, Field(ge=0, le=1)], ...] = setting(
        DEFAULT_CPS,
        "CART's CP",
        "The values to search. A branch is kept if each of its splits removes, on average, this "
        "fraction of the output's variance.",
        min_length=1,
        max_length=30,
        expert=True,
    )

    @model_validator(mode="after")
    def _check_candidates(self) -> Self:
        if not self.candidates:
            raise ValueError("no kind of model is a candidate. Choose at least one.")
        return self

    @property
    def candidates(self) -> list[ModelKind]:
        return [kind for kind in get_args(ModelKind) if kind in (*self.kinds, self.use)]
