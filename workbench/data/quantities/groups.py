"""Groups of quantities that behave alike."""

from workbench.data.tags import Goal, Quantity

#: Measures of how hard the whole unit is firing, in order of preference as a load axis.
LOAD_QUANTITIES: tuple[Quantity, ...] = ("load", "firing rate", "steam flow", "fuel flow")
#: Flue gas always contains these, so a reading of zero is an analyser fault.
NONZERO_GASES: tuple[Quantity, ...] = ("oxygen", "nitrogen oxides", "carbon dioxide")
#: Products of incomplete combustion: they can be zero for days, and rise a hundredfold in one row.
INTERMITTENT_EMISSIONS: tuple[Quantity, ...] = ("carbon monoxide", "opacity", "dust")
GASES: tuple[Quantity, ...] = (*NONZERO_GASES, "carbon monoxide", "sulphur dioxide", "ammonia")
ANALYSER_QUANTITIES: tuple[Quantity, ...] = (*GASES, "opacity", "dust")
DISCRETE_QUANTITIES: tuple[Quantity, ...] = ("on/off", "count")

_MINIMISED: tuple[Quantity, ...] = (
    *("nitrogen oxides", "carbon monoxide", "sulphur dioxide", "ammonia", "opacity", "dust"),
    *("unburnt carbon", "heat rate", "heat loss", "fuel flow", "reagent flow"),
)
#: The goal of a target, for the quantities that have an undisputed one.
DEFAULT_GOALS: dict[Quantity | None, Goal] = {
    "efficiency": "maximise",
    "equipment efficiency": "maximise",
    **dict.fromkeys(_MINIMISED, "minimise"),
}
