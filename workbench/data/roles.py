"""Suggests each tag's role from its quantity, its text and its behaviour."""

from dataclasses import dataclass

import numpy as np

from workbench.core.records import Array
from workbench.data.plant_data import PlantData
from workbench.data.quantities import resolve_tag
from workbench.data.quantities.groups import DISCRETE_QUANTITIES
from workbench.data.quantities.unit_spelling import classify_unit
from workbench.data.quantities.vocabulary import SETPOINT, compile_words, normalise_words
from workbench.data.tags import Quantity, Role, Tags


@dataclass(frozen=True)
class RoleSuggestion:
    """A suggested role. `reason` completes a sentence that starts with "it"."""

    role: Role
    reason: str


_LOAD = RoleSuggestion("condition", "is the unit's load")
_EMISSION = RoleSuggestion("response", "is an emission or a loss")
_FUEL_PROPERTY = RoleSuggestion("condition", "is a property of the fuel")
_WEATHER = RoleSuggestion("condition", "is the weather")
_CONSEQUENCE = RoleSuggestion("response", "follows from the firing")
_SUGGESTIONS_BY_QUANTITY: dict[Quantity | None, RoleSuggestion] = {
    **dict.fromkeys(("load", "firing rate", "steam flow"), _LOAD),
    **dict.fromkeys(("carbon monoxide", "sulphur dioxide", "ammonia", "opacity"), _EMISSION),
    **dict.fromkeys(("dust", "unburnt carbon", "heat loss"), _EMISSION),
    **dict.fromkeys(("heating value", "fuel property"), _FUEL_PROPERTY),
    **dict.fromkeys(DISCRETE_QUANTITIES, RoleSuggestion("condition", "is on or off, or a count")),
    "nitrogen oxides": RoleSuggestion("target", "is NOx"),
    "efficiency": RoleSuggestion("target", "is an efficiency"),
    "heat rate": RoleSuggestion("target", "is a heat rate"),
    "oxygen": RoleSuggestion("response", "is a measured O2"),
    "fuel flow": RoleSuggestion("response", "is the fuel used at that load"),
    "reagent flow": RoleSuggestion("adjustable", "is a reagent flow"),
    "burner fuel flow": RoleSuggestion("adjustable", "is one mill's or burner's fuel"),
    "humidity": _WEATHER,
}
_NOT_PROCESS_VALUE = compile_words(r"alarm|trip|calibration|cal|counter|totali[sz]er|quality code")
#: (pattern, the quantities to which it applies, suggestion), where the quantity does not decide.
_TEXT_RULES = [
    (
        compile_words(
            r"dampers?|dmpr|tilt|yaw|registers?|vanes?|igv|openings?|s?ofa|ccofa|over ?fire|"
            r"feeder|classifier",
            r"klappe|风门|挡板|开度|摆角|燃尽风|给煤|댐퍼",
        ),
        (None, "position", "speed", "air flow"),
        RoleSuggestion("adjustable", "is a damper, tilt or feeder"),
    ),
    (
        compile_words(r"ambient|amb|outdoor|outside|barometric", r"aussen|环境|大气"),
        (None, "temperature", "pressure"),
        _WEATHER,
    ),
    (
        compile_words(
            r"(flue gas|exhaust|stack|exit gas|gas outlet|main steam|"
            r"reheat(er)?( steam| outlet)?) temp\w*",
            r"abgastemp|排烟温度|汽温",
        ),
        ("temperature",),
        _CONSEQUENCE,
    ),
    (compile_words(r"sprays?|attemp\w*", r"einspritz|减温水"), (None, "water flow"), _CONSEQUENCE),
]
#: A tag of any other quantity that is held and stepped is a measurement stored by exception.
_SETTABLE_QUANTITIES = (None, "other", "position", "speed", "air flow", "flue gas flow", "flow")
#: A tag that is unchanged in more than this fraction of rows is set, not measured.
_MIN_UNCHANGED_FRACTION = 0.8


def suggest_roles(data: PlantData, tags: Tags) -> dict[str, RoleSuggestion]:
    """Suggest a role for each tag of `data` that matches a heuristic.

    Quantities, descriptions and units come from `tags`, or else from `data`.
    """
    suggestions, quantities = {}, {}
    for name, column in data.values.items():
        statistics = data.statistics[name]
        if not statistics.count or statistics.minimum == statistics.maximum:
            reason = "never changes" if statistics.count else "has no readings"
            suggestions[name] = RoleSuggestion("unused", reason)
            continue
        tag = resolve_tag(name, tags[name], data)
        quantities[name] = tag.quantity
        text = normalise_words(f"{name} {tag.description or data.descriptions.get(name, '')}")
        suggestion = _suggest_from_meaning(tag.quantity, text, tag.unit or data.units.get(name, ""))
        if not suggestion and tag.quantity in _SETTABLE_QUANTITIES:
            suggestion = _suggest_from_values(column.to_numpy(), tag.quantity)
        if suggestion:
            suggestions[name] = suggestion
    if _LOAD not in suggestions.values():
        suggestions |= {name: _LOAD for name in quantities if quantities[name] == "fuel flow"}
    return suggestions


def apply_role_suggestions(tags: Tags, suggestions: dict[str, RoleSuggestion]) -> Tags:
    """Return `tags` with the role of each of `suggestions` applied."""
    edited = {
        name: tags[name].changed(role=suggestion.role) for name, suggestion in suggestions.items()
    }
    return Tags(tags.root | edited)


def _suggest_from_meaning(quantity: Quantity | None, text: str, unit: str) -> RoleSuggestion | None:
    if _NOT_PROCESS_VALUE.search(text):
        return RoleSuggestion("unused", "is not a process value")
    suggestion = _SUGGESTIONS_BY_QUANTITY.get(quantity)
    if suggestion != _LOAD and SETPOINT.search(text):
        return RoleSuggestion("adjustable", "is a set-point or bias")
    for pattern, quantities, text_suggestion in _TEXT_RULES:
        if quantity in quantities and pattern.search(text):
            return text_suggestion
    if not quantity and classify_unit(unit) == "concentration":
        return RoleSuggestion("response", "is a concentration")
    return suggestion


def _suggest_from_values(values: Array, quantity: Quantity | None) -> RoleSuggestion | None:
    # Sample about 20 windows of consecutive rows, so the cost is independent of the length.
    starts = np.arange(0, len(values), max(len(values) // 20, 100))
    windows = values.take(starts[:, None] + np.arange(100), mode="wrap")
    differences = np.diff(windows)
    differences = differences[~np.isnan(differences)]
    levels = np.unique(windows[~np.isnan(windows)])
    if len(values) < 100 or len(differences) < 50:
        return None
    if (differences == 0).mean() > _MIN_UNCHANGED_FRACTION and len(levels) > 3:
        if not _has_periodic_steps(values):
            return RoleSuggestion("adjustable", "is held, then stepped")
        if not quantity:
            return RoleSuggestion("condition", "steps at regular times, like an analysis")
    return None


def _has_periodic_steps(values: Array) -> bool:
    """Return True if `values` change at regular intervals, as laboratory results do.

    Operators move a set-point at irregular times.
    """
    valid_rows = np.flatnonzero(~np.isnan(values))
    hold_lengths = np.diff(valid_rows[1:][np.diff(values[valid_rows]) != 0])
    return (
        len(hold_lengths) >= 4
        and (np.abs(hold_lengths / np.median(hold_lengths) - 1) <= 0.25).mean() > 0.6
    )
