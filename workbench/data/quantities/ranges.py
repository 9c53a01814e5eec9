"""The readings that are physically possible, with a margin for instrument error."""

from workbench.data.quantities.groups import ANALYSER_QUANTITIES
from workbench.data.quantities.profile import ValueProfile
from workbench.data.quantities.unit_spelling import classify_unit, normalise_unit
from workbench.data.tags import Quantity

Range = tuple[float | None, float | None]

_PERCENT_RANGES: dict[Quantity, Range] = {
    "oxygen": (-0.5, 22),  # Air has 20.95 %.
    "efficiency": (0, 112),  # Condensing natural gas reaches 111 % of its lower heating value.
    "load": (-10, 150),
    "firing rate": (-10, 150),
    "position": (-10, 110),
    "equipment efficiency": (None, 105),
    **dict.fromkeys(("opacity", "humidity", "unburnt carbon", "fuel property"), (-5, 105)),
    **dict.fromkeys(("carbon monoxide", "carbon dioxide"), (-0.5, 100)),
}
#: From the coldest weather to beyond a flame in air, by the unit's first letter.
_TEMPERATURE_RANGES: dict[str, Range] = {"c": (-90, 2500), "f": (-130, 4500), "k": (0, 2800)}
_NONNEGATIVE_QUANTITIES: tuple[Quantity, ...] = (
    *ANALYSER_QUANTITIES,
    *("fuel flow", "burner fuel flow", "steam flow", "air flow", "reagent flow", "flue gas flow"),
    *("heat rate", "heating value"),
)
#: An instrument's zero drifts by up to this fraction of its tag's high readings. Masking those
#: readings would bias the rest.
MAX_ZERO_DRIFT_FRACTION = 0.1
#: An analyser's range is far wider than clean flue gas needs, so it drifts at least this far.
MIN_ANALYSER_DRIFT = 10
#: A tag with a greater fraction of its readings just below a lower limit is signed, like a tilt.
MAX_NEGATIVE_FRACTION = 0.02


def find_physical_range(quantity: Quantity, unit: str, profile: ValueProfile) -> Range:
    """Return the lowest and highest possible readings of `quantity` in `unit`; None if unbounded.

    A limit that the tag's normal readings contradict is None too: the unit is then not as stated.
    """
    low, high = _get_nominal_range(quantity, unit, profile)
    if high is not None and profile.get_quantile(0.5) > high:
        return None, None
    if low is not None:
        # Error codes lie much further out than the tag's own magnitude.
        magnitude = 3 * max(abs(profile.get_quantile(0.95)), abs(profile.get_quantile(0.5)), -low)
        if profile.compute_fraction_between(low - magnitude, low) > MAX_NEGATIVE_FRACTION:
            low = None
    return low, high


def _get_nominal_range(quantity: Quantity, unit: str, profile: ValueProfile) -> Range:
    kind = classify_unit(unit)
    if kind == "percent" and quantity in _PERCENT_RANGES:
        return _PERCENT_RANGES[quantity]
    if kind == "temperature" == quantity:
        scale = normalise_unit(unit)
        for prefix in ("°", "o", "degrees", "degree", "deg", "grad"):
            scale = scale.removeprefix(prefix)
        return _TEMPERATURE_RANGES.get(scale[0], _TEMPERATURE_RANGES["c"])
    if quantity not in _NONNEGATIVE_QUANTITIES:
        return None, None
    drift = MAX_ZERO_DRIFT_FRACTION * profile.get_quantile(0.95)
    if quantity in ANALYSER_QUANTITIES and kind in ("concentration", None):
        drift = max(drift, MIN_ANALYSER_DRIFT)
    return -float(f"{drift:.1g}") if 0 < drift < 1e19 else None, None
