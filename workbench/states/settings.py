"""The settings of the states steps."""

from typing import Annotated, Literal, Self

from pydantic import Field, NaiveDatetime, StrictInt, StringConstraints

from workbench.core.settings import Settings, setting
from workbench.data.tags import INPUT_ROLES, OUTPUT_ROLES

MAX_STATES = 12
FINAL_RADIUS = 0.6
USED_ROLES = (*INPUT_ROLES, *OUTPUT_ROLES)

Topology = Literal["hexagonal", "rectangular"]
Training = Literal["batch", "online"]
Initialisation = Literal["linear", "random"]
SideLength = Annotated[int, Field(ge=2, le=60)]
StateNumber = Annotated[int, Field(ge=1, le=MAX_STATES)]
StateName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
PeriodBound = StrictInt | NaiveDatetime


class DrillDown(Settings):
    """A request for a map of one state's rows."""

    state: int = setting(..., "State", "The state's number.", ge=1, le=MAX_STATES)
    shape: tuple[SideLength, SideLength] | None = setting(
        None, "Map size", "Rows and columns of neurons, such as 18; 14.", blank="suggested"
    )
    tags: tuple[str, ...] = setting(
        (),
        "Tags",
        "The tags that arrange this map. With none, those of the main map.",
        tags=USED_ROLES,
    )


class Scatter(Settings):
    """A scatter plot of a map's neurons."""

    tag: str = setting(..., "Plot", "The tag on the Y axis, such as an emission.", tags=USED_ROLES)
    against: str = setting(..., "Against", "The tag on the X axis.", tags=USED_ROLES)
    colour: str | None = setting(
        None, "Colour", "The tag that colours the points.", tags=USED_ROLES
    )


class StatesSettings(Settings):
    """The `[states]` table of a study file."""

    method: Literal["som", "pca"] = setting(
        "som",
        "Group by",
        "k-means groups either the neurons of the self-organising map, or the rows by their "
        "principal components.",
        choices={"som": "Map neurons", "pca": "Principal components"},
    )
    count: int | None = setting(
        None,
        "Number of states",
        "Left empty, the Davies-Bouldin index suggests it, or the elbow for principal components.",
        blank="suggested",
        ge=1,
        le=MAX_STATES,
    )
    load_tag: str | None = setting(
        None,
        "Load tag",
        "States are numbered and named by it. Left empty, it is the tag whose quantity is a "
        "load, or else the condition most correlated with the other tags.",
        blank="automatic",
        tags=USED_ROLES,
    )
    tags: tuple[str, ...] = setting(
        (),
        "Tags that define a state",
        "With none ticked, the conditions and adjustables do. Every used tag gets a plane.",
        blank="conditions and adjustables",
        tags=USED_ROLES,
        expert=True,
    )
    favour_load: bool = setting(
        True,
        "Favour load and equipment in service",
        "Load, and tags that switch off or count equipment, weigh more on the map than the many "
        "small trims. Without it all tags weigh the same, as in the published method.",
        expert=True,
    )
    shape: tuple[SideLength, SideLength] | None = setting(
        None,
        "Map size",
        "Rows and columns of neurons, such as 24; 16. Left empty, it suits the number of rows.",
        blank="suggested",
        expert=True,
    )
    topology: Topology = setting(
        "hexagonal", "Map grid", "A neuron has six nearest neighbours, or four.", expert=True
    )
    training: Training = setting(
        "batch",
        "Training",
        "Batch moves every neuron once an epoch. Online moves them row by row, far more slowly.",
        expert=True,
    )
    start: Initialisation = setting(
        "linear",
        "Start",
        "Neurons start on the plane of the first two principal components, or at random rows.",
        expert=True,
    )
    epochs: int = setting(10, "Epochs", "Passes over the data.", ge=1, le=200, expert=True)
    radius: float | None = setting(
        None,
        "First radius",
        "The neighbourhood radius of the first epoch. Left empty, a quarter of the longer side.",
        unit="neurons",
        blank="automatic",
        ge=0.1,
        le=60,
        expert=True,
    )
    final_radius: float = setting(
        FINAL_RADIUS,
        "Last radius",
        "A larger one gives smoother planes; a smaller one follows the rows more closely.",
        unit="neurons",
        ge=0.1,
        le=60,
        expert=True,
    )
    components: int | None = setting(
        None,
        "Principal components",
        "How many k-means uses. Left empty, those up to the elbow of the scree plot.",
        blank="suggested",
        ge=1,
        le=100,
        expert=True,
    )
    drill_downs: tuple[DrillDown, ...] = setting(
        (),
        "Drill-downs",
        "A new map of the rows of one state shows what the changes of load hide.",
        max_length=MAX_STATES,
    )
    scatters: tuple[Scatter, ...] = setting(
        (),
        "Scatter plots in the report",
        "Each is drawn for the neurons of every map. With none, each target is drawn against "
        "the set-point that is most correlated with it.",
        max_length=12,
    )
    names: dict[StateNumber, StateName] = setting(
        {}, "Names", "Your names for states, by number, in place of those suggested.", in_form=False
    )
    period: tuple[PeriodBound, PeriodBound] | None = setting(
        None,
        "Period traced",
        "Its path is drawn over the map: two times, or two row numbers where rows have no times.",
        in_form=False,
    )

    def drop_display_settings(self) -> Self:
        """Return a copy without the view-only fields, whose edits must invalidate nothing."""
        return self.changed(names={}, drill_downs=(), scatters=(), period=None)
