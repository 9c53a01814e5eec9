"""Classifies a unit by its spelling. Unlike a conversion, this needs no unit registry."""

import re
from functools import lru_cache
from typing import Literal

from workbench.core.text import fold_text

UnitKind = Literal[
    "percent", "concentration", "emission rate", "temperature", "pressure", "flow", "power",
    "heat flow", "heat rate", "heating value", "angle", "speed", "current", "length", "other",
]  # fmt: skip

_MASS = r"(1000|k|m|mm)?(lb[sm]?|g)|te?|tons?|tonnes?|吨"
_VOLUME = r"(1000|k|m|mm)?([ns]?m3n?|d?s?cf|ft3|gal|l)|立方米"
_ENERGY = r"[kmg]?(j|cal|wh)|(k|m|mm)?btu|therms?"
_TIME = r"s|sec|min|h|hrs?|hour|d|day|小时"
#: Matched at the start of a unit without case or spaces, so that a basis ("ppm dry") may follow.
_KIND_PATTERNS: dict[UnitKind, str] = {
    "percent": r"(vol|wt|gew|mass)?-?(%|percent|pct|prozent)(?!/)",
    "concentration": r"pp[mb]|(m|u|μ)?g/d?[ns]?c?m3?",
    "heat rate": r"(kj|mj|kcal|btu)/kwh|gj/mwh|mmbtu/mwh",
    "emission rate": rf"({_MASS}|ng)(ce)?/({_ENERGY})",
    "heating value": rf"({_ENERGY})/({_MASS}|{_VOLUME})",
    "heat flow": rf"({_ENERGY})/({_TIME})$|(mm|m|k)?btuh$|mbh$|[km]wth?$",
    "flow": rf"({_MASS}|{_VOLUME})/({_TIME})(?![a-z])|(k|m|mm)?[as]?cf[mhd]$|[gl]p[mh]$|"
    r"(k?p|t)p[hd]$",
    "temperature": r"(°|o|deg(rees?)?|grad)?(c|f|k|celsius|fahrenheit|kelvin)$|摄氏度",
    "pressure": r"([khm]?pa|m?bar|psi)[adg]?$|atm$|torr$|kgf?/cm2|"
    r"(mm|cm|in|inch|inches|\")(of)?(h2o|hg|w[cgs]|aq|water)",
    "power": r"[kmg]w(e|el|h)?(net|gross)?$",
    "angle": r"°$|deg(rees?)?$|grad$",
    "speed": r"rpm|[ur1]/min",
    "current": r"k?a$|amps?$|amperes?$",
    "length": r"[mc]?m$|in(ch|ches)?$|ft$",
    "other": r"[km]?v$|(mw|%)/(min|h)$|"
    r"[km]?var?$|hz$|h$|hrs?$|hours?$|s$|min$|t$|kg$|m3$|[$€£¥]|[uμ]s/cm|ph$",
}
#: Units as they are written at the end of a tag's name, and their usual spelling.
_NAME_SUFFIXES = {
    r"%|pct|percent": "%",
    r"ppm[vd]{0,2}": "ppm",
    r"mg ?nm3": "mg/Nm³",
    r"mg ?m3": "mg/m³",
    r"deg ?c|° ?c": "°C",
    r"deg ?f|° ?f": "°F",
    r"mwe?|megawatts?": "MW",
    r"kw": "kW",
    r"tph|t h": "t/h",
    r"kg s": "kg/s",
    r"kg h": "kg/h",
    r"kpph|klb hr?": "klb/hr",
    r"nm3 ?h": "Nm³/h",
    r"m3 ?h": "m³/h",
    r"kpa": "kPa",
    r"mpa": "MPa",
    r"mbar": "mbar",
    r"barg?": "bar",
    r"psig": "psig",
    r"rpm": "rpm",
}


def normalise_unit(unit: str) -> str:
    """Return `unit` without case, spaces, brackets or superscripts."""
    return re.sub(r"[\s.^_()\[\]]", "", fold_text(unit[:40]))


@lru_cache(maxsize=1000)
def classify_unit(unit: str) -> UnitKind | None:
    """Return the kind of `unit`, or None if it is empty or unrecognised."""
    spelling = normalise_unit(unit)
    matches = (kind for kind, pattern in _KIND_PATTERNS.items() if re.match(pattern, spelling))
    return next(matches, None) if spelling else None


_SUFFIX_PATTERN = re.compile(rf"(?<![a-z])(?:({')|('.join(_NAME_SUFFIXES)}))$")


def find_unit_suffix(words: str) -> str:
    """Return the unit that ends the normalised `words` ("nox ppm"), or ""."""
    match = _SUFFIX_PATTERN.search(words)
    return list(_NAME_SUFFIXES.values())[(match.lastindex or 0) - 1] if match else ""
