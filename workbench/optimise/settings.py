"""Configuration of the operating point, the search and its constraints."""

from typing import Annotated, Literal, Self

from pydantic import Field, NaiveDatetime, model_validator

from workbench.core.settings import Settings, setting
from workbench.models.settings import MODEL_NAMES, ModelChoice
from workbench.optimise.search.settings import MMTLBOSettings, PSOSettings
from workbench.states.settings import MAX_STATES


class PointSettings(Settings):
    time: NaiveDatetime | None = setting(
        None,
        "Time",
        "Take the operating point from the history at this time, such as 2026-03-14 09:30.",
        blank="typical and recent",
    )
    row: int | None = setting(
        None, "Row", "Or take it from this row of the data, counted from 1.", ge=1
    )
    state: int | None = setting(
        None,
        "State",
        "Or take a typical, recent row of the process state with this number.",
        ge=1,
        le=MAX_STATES,
    )
    values: dict[str, float] = setting(
        {},
        "Typed values",
        "Conditions, present set-points and readings of limited outputs to replace the history's. "
        "With no time or row, the other inputs come from the latest recorded row most like these.",
        in_form=False,
        tags=("condition", "adjustable", "response", "target"),
    )

    @model_validator(mode="after")
    def _check_single_source(self) -> Self:
        if sum(source is not None for source in (self.time, self.row, self.state)) > 1:
            raise ValueError("give only one of a time, a row and a state.")
        return self


class OptimiseSettings(Settings):
    point: PointSettings = setting(
        PointSettings(), "Operating point", "The conditions and present set-points to improve on."
    )
    method: Literal["pso", "mmtlbo"] = setting(
        "pso",
        "Search",
        "PSO finds the best set-points for the targets' weights, and for a sweep of other weights. "
        "MMTLBO maps the whole trade-off between two or more targets.",
        choices={"pso": "By weights (PSO)", "mmtlbo": "Trade-off (MMTLBO)"},
    )
    most_moves: int | None = setting(
        None,
        "Maximum moves",
        "The most set-points that advice may move. It keeps the most valuable moves.",
        ge=1,
        blank="any",
    )
    keep_total: tuple[Annotated[tuple[str, ...], Field(min_length=2)], ...] = setting(
        (),
        "Kept totals",
        "Groups of set-points whose sum must not change, such as the mills' coal flows.",
        tags=("adjustable",),
    )
    independent_conditions: tuple[str, ...] = setting(
        (),
        "Independent conditions",
        "Conditions that the set-points do not move, although they look like copies of an output.",
        tags=(),
        expert=True,
    )
    aim: dict[str, float] = setting(
        {},
        "Chosen trade-off",
        "The required change in each target. With MMTLBO, the point of the front nearest to it is "
        "recommended, in place of the best for the weights. Advice for a file of rows "
        "always goes by the weights.",
        in_form=False,
        tags=("target",),
    )
    sweep: tuple[Annotated[float, Field(ge=0, le=1)], ...] = setting(
        (0.9, 0.8, 0.7, 0.6, 0.5),
        "Sweep of weights",
        "Other weights for PSO to try on the first target. The other targets share the rest.",
        max_length=25,
        expert=True,
    )
    caution: float = setting(
        1.5,
        "Caution",
        "Standard deviations of uncertainty that are counted against a move. Higher gives "
        "smaller, more certain moves.",
        ge=0,
        le=5,
        expert=True,
    )
    model: Literal["effects", ModelChoice] = setting(
        "effects",
        "Optimise on",
        "The effects model allows for drift and estimates its own uncertainty. The others are "
        "trained with the settings of the Models panel. They can promise far more than the plant "
        "delivers, so the effects model checks their advice.",
        choices={
            "effects": "Effects model",
            "best": "The model chosen in Models",
            **MODEL_NAMES,
        },
        expert=True,
    )
    pso: PSOSettings = setting(PSOSettings(), "PSO", "The particle swarm.", expert=True)
    mmtlbo: MMTLBOSettings = setting(
        MMTLBOSettings(), "MMTLBO", "The teaching and learning search.", expert=True
    )
