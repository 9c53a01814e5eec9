"""Infers a tag's quantity: its text proposes candidates, and its unit and readings reject them."""

import re
from collections.abc import Iterator

from workbench.data.quantities import vocabulary
from workbench.data.quantities.groups import ANALYSER_QUANTITIES
from workbench.data.quantities.profile import ValueProfile
from workbench.data.quantities.unit_spelling import (
    UnitKind,
    classify_unit,
    find_unit_suffix,
    normalise_unit,
)
from workbench.data.quantities.vocabulary import normalise_words
from workbench.data.tags import Quantity

#: A status or a count is an integer in this fraction of rows: averaging blurs each change.
MIN_INTEGER_FRACTION = 0.9
#: Without a name that says so, integers up to this are a count.
MAX_UNNAMED_COUNT = 12
#: In %: a tag whose median is higher is not the O2 of flue gas.
MAX_MEDIAN_OXYGEN = 22

_FLOWS: tuple[Quantity, ...] = (*vocabulary.FLOW_MEDIA, "burner fuel flow", "flow")
_POLLUTANTS: tuple[Quantity, ...] = (
    *("nitrogen oxides", "carbon monoxide", "sulphur dioxide", "carbon dioxide", "dust"),
)
#: The quantities that a unit of each kind can measure.
_QUANTITIES_BY_KIND: dict[UnitKind, tuple[Quantity, ...]] = {
    "percent": (
        *("oxygen", "carbon monoxide", "carbon dioxide", "opacity", "unburnt carbon", "load"),
        *("firing rate", "position", "speed", "level", "humidity", "fuel property", "efficiency"),
        *("equipment efficiency", "heat loss", "power", "current", *_FLOWS),
    ),
    "concentration": (*_POLLUTANTS, "ammonia"),
    "emission rate": (*_POLLUTANTS, "heat rate"),
    "temperature": ("temperature",),
    "pressure": ("pressure",),
    "flow": (*_FLOWS, *_POLLUTANTS, "load", "firing rate"),
    "power": ("load", "power", "firing rate", "fuel flow", "burner fuel flow", "heat loss"),
    "heat flow": ("load", "firing rate", "fuel flow", "burner fuel flow", "heat loss"),
    "heat rate": ("heat rate",),
    "heating value": ("heating value",),
    "angle": ("position", "temperature"),
    "speed": ("speed",),
    "current": ("current",),
    "length": ("level", "position"),
    "other": ("speed",),
}
#: The quantity of a tag whose text says nothing, where its unit suffices.
_DEFAULT_BY_KIND: dict[UnitKind | None, Quantity] = {
    "temperature": "temperature",
    "pressure": "pressure",
    "flow": "flow",
    "power": "power",
    "heat rate": "heat rate",
    "speed": "speed",
    "current": "current",
}
#: What a quantity of the whole unit becomes when its text names one item of equipment.
_EQUIPMENT_QUANTITIES: dict[Quantity, Quantity] = {
    "load": "power",
    "efficiency": "equipment efficiency",
    "fuel flow": "burner fuel flow",
    "firing rate": "burner fuel flow",
    "steam flow": "flow",
}


def infer_quantity(
    name: str, unit: str, description: str, profile: ValueProfile | None
) -> Quantity | None:
    """Return the quantity of a tag, or None if the evidence is missing or contradictory."""
    texts = [normalise_words(name), normalise_words(description)]
    if re.search(r"\d\d", name) and " " not in name:  # A code, whose letters may mean anything.
        texts.reverse()
    texts = [text for text in texts if text]
    unit = unit or next(filter(None, map(find_unit_suffix, texts)), "")
    kind = classify_unit(unit)
    quantity = None
    for text in texts:
        if vocabulary.INDIRECT.search(text):
            return "on/off" if profile and not kind and _is_binary(profile) else None
        candidates = _iter_candidates(text, kind, " ".join(texts))
        if quantity := next((item for item in candidates if _is_compatible(item, kind)), None):
            break
    if profile and not kind and (discrete := _infer_discrete(texts, quantity, profile)):
        return discrete
    if quantity == "oxygen" and profile and profile.get_quantile(0.5) > MAX_MEDIAN_OXYGEN:
        return None
    return quantity or _infer_from_code_or_unit(normalise_words(name), unit, " ".join(texts))


def _is_compatible(quantity: Quantity, kind: UnitKind | None) -> bool:
    return kind is None or quantity in _QUANTITIES_BY_KIND[kind]


def _iter_candidates(text: str, kind: UnitKind | None, context: str) -> Iterator[Quantity]:
    """Yield the quantities that `text` may name, likeliest first. `context` is all of the text."""
    is_equipment = vocabulary.EQUIPMENT.search(text) and not vocabulary.TOTAL.search(text)
    for quantity in _iter_named_quantities(vocabulary.QUALIFIERS.sub(" ", text), kind, context):
        if is_equipment or (quantity == "steam flow" and vocabulary.AUXILIARY_STEAM.search(text)):
            quantity = _EQUIPMENT_QUANTITIES.get(quantity, quantity)
        yield quantity


def _iter_named_quantities(text: str, kind: UnitKind | None, context: str) -> Iterator[Quantity]:
    yield from _iter_matches(vocabulary.COMPOUND_NAMES, text)
    names = list(_iter_matches(vocabulary.SIMPLE_NAMES, text))
    noun_ends = {
        quantity: matches[-1].end()
        for quantity, pattern in vocabulary.MEASUREMENT_NOUNS.items()
        if (matches := list(pattern.finditer(text)))
    }
    is_actuator = bool(vocabulary.ACTUATOR.search(text))
    if is_actuator and kind in ("percent", "angle") and "speed" not in noun_ends:
        yield "position"  # Of a "pressure control valve", for example.
    if "level" in noun_ends and set(names) & {*ANALYSER_QUANTITIES, "load"}:
        del noun_ends["level"]  # "NOx level" is NOx.
    for noun in sorted(noun_ends, key=noun_ends.__getitem__, reverse=True):
        if noun == "flow":
            yield from (name for name in names if name in _POLLUTANTS)  # A mass emission.
            yield from _iter_matches(vocabulary.FLOW_MEDIA, text)
            yield from _iter_matches(vocabulary.FLOW_MEDIA, context)
        yield noun
    if is_actuator:
        yield "position"
    if kind in ("flow", "heat flow"):
        yield from (name for name in names if name in _POLLUTANTS)
        yield from _iter_matches(vocabulary.FLOW_MEDIA, text)
    if not noun_ends:
        yield from names
    if kind == "concentration" and re.search("nh3|ammoni|氨", text):
        yield "ammonia"
    if kind == "emission rate" and "fuel flow" in _iter_matches(vocabulary.FLOW_MEDIA, text):
        yield "heat rate"  # Coal consumption in g/kWh.


def _iter_matches(patterns: dict[Quantity, re.Pattern[str]], text: str) -> Iterator[Quantity]:
    return (quantity for quantity, pattern in patterns.items() if pattern.search(text))


def _infer_from_code_or_unit(name: str, unit: str, text: str) -> Quantity | None:
    kind = classify_unit(unit)
    for quantity in _iter_matches(vocabulary.INSTRUMENT_CODES, name):
        if _is_compatible(quantity, kind):
            return quantity
    if kind == "power" and normalise_unit(unit).startswith("mw"):
        return "power" if vocabulary.EQUIPMENT.search(text) else "load"
    return _DEFAULT_BY_KIND.get(kind)


def _is_binary(profile: ValueProfile) -> bool:
    bulk = profile.get_quantile(0.005), profile.get_quantile(0.995)
    return profile.integer_fraction >= MIN_INTEGER_FRACTION and (0, 1) in (profile.extremes, bulk)


def _infer_discrete(
    texts: list[str], named_quantity: Quantity | None, profile: ValueProfile
) -> Quantity | None:
    """Return "on/off" or "count" if the readings are such, and `named_quantity` allows it."""
    low, high = profile.get_quantile(0.005), profile.get_quantile(0.995)
    if profile.integer_fraction < MIN_INTEGER_FRACTION or low < 0:
        return None
    if any(map(vocabulary.COUNT.search, texts)):
        return "count"
    is_status = any(map(vocabulary.STATUS.search, texts))
    if is_status and low == 0 and profile.integer_level_count == 2:
        return "on/off"
    if _is_binary(profile):  # Clean flue gas can also read 0 or 1 ppm.
        return "on/off" if is_status or named_quantity not in ANALYSER_QUANTITIES else None
    is_consecutive = low < high <= MAX_UNNAMED_COUNT and profile.integer_level_count > high - low
    return "count" if is_consecutive and not named_quantity else None
