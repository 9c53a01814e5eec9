"""Settings for training and guidance. In data with no timestamps, a row counts as a minute."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from workbench.burners.boiler import HEAT_PER_KWH, Boiler
from workbench.core.settings import Settings, setting
from workbench.core.text import format_list
from workbench.models.settings import DEFAULT_CPS

#: The published deadband, in kcal/kWh.
DEFAULT_DEADBAND = 10


class TrainingSettings(Settings):
    """The `[burners.training]` table of a study file."""

    later_share: float = setting(
        20.0, "Test period", "The last part of the history, which no model learns from.",
        unit="%", ge=5, le=50,
    )  # fmt: skip
    untried: bool = setting(
        True, "Advise untried patterns", "A fuel's pattern may be one valve away from one that has "
        "been run. The advice says when it is.",
    )  # fmt: skip
    z_score: float = setting(
        5.0, "Z-score limit", "A heat rate further than this from the mean is a bad reading.",
        unit="σ", ge=2, le=100,
    )  # fmt: skip
    components: int | None = setting(
        None, "Components", "Principal components of the conditions, for clustering.",
        blank="by scree", ge=1, le=40,
    )  # fmt: skip
    clusters: int | None = setting(
        None, "Clusters", "Groups of similar conditions.", blank="by elbow", ge=1, le=30
    )
    best_share: float = setting(
        40.0, "Best of each cluster", "The forests learn from this share of each cluster, with "
        "the lowest heat rate.", unit="%", ge=5, le=100,
    )  # fmt: skip
    trees: int = setting(
        100, "Trees", "In a general forest. Valve-off and gas-off forests have a fifth as many.",
        ge=5, le=500,
    )  # fmt: skip
    depths: tuple[Annotated[int, Field(ge=1, le=30)], ...] = setting(
        (5, 10, 20), "Depths to try", "Each fuel or pair takes the most accurate.",
        min_length=1, max_length=20,
    )  # fmt: skip
    cps: tuple[Annotated[float, Field(ge=0, le=1)], ...] = setting(
        DEFAULT_CPS, "CPs to try", "CART's complexity parameters.", min_length=1, max_length=20
    )


class BurnerSettings(Settings):
    """The `[burners]` table of a study file."""

    boiler: Boiler = setting(Boiler(), "Boiler", "Its burners, fuels and tags.", in_form=False)
    deadband: float | None = setting(
        None, "Deadband", "A switch must lower the heat rate by more than this.",
        blank="10 kcal/kWh", ge=0, le=1e5,
    )  # fmt: skip
    agreeing: int = setting(
        6,
        "Agreeing predictions",
        "This many in a row must name the same new pattern.",
        ge=1,
        le=100,
    )
    interval_minutes: float = setting(
        5.0, "Time between them", "How often a prediction is made.", unit="min", ge=1, le=1440
    )
    bridge_minutes: float = setting(
        15.0, "Bridge bad readings for", "The last good reading is held this long. After "
        "that there is no advice.", unit="min", ge=0, le=1440,
    )  # fmt: skip
    valves_out: tuple[str, ...] = setting(
        (), "Valves out of service", "The tags of valves that advice must not use.", in_form=False
    )
    fuels_off: tuple[str, ...] = setting(
        (), "Fuels not available", "The names of fuels that advice must not use.", in_form=False
    )
    method: Literal["effects", "published"] = setting(
        "effects",
        "Method",
        "Pattern effects are learnt from what changes of pattern did, so drift is not taken for a "
        "gain. As published, the forests propose a pattern and CART judges it.",
        choices={"effects": "Pattern effects", "published": "Forests and CART"},
        expert=True,
    )
    training: TrainingSettings = setting(
        TrainingSettings(), "Training", "How the models are fitted.", expert=True
    )

    @model_validator(mode="after")
    def _validate_references(self) -> Self:
        for key, known in (
            ("valves_out", [valve.tag for valve in self.boiler.valves]),
            ("fuels_off", [fuel.name for fuel in self.boiler.fuels]),
        ):
            for name in set(getattr(self, key)) - set(known):
                raise ValueError(f'{key} names "{name}". Choose from {format_list(known)}.')
        return self

    @property
    def effective_deadband(self) -> float:
        """The deadband or its default, in the boiler's heat-rate unit."""
        return (
            DEFAULT_DEADBAND * self.boiler.heat_per_kwh / HEAT_PER_KWH["kcal"]
            if self.deadband is None
            else self.deadband
        )
