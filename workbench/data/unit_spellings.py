"""Parses a historian's spelling of a unit into the names of `resources/units.txt`, without Pint.

Only these names reach Pint, never a user's text. The grammar has no exponents beyond the squares
and cubes that are part of a spelling, such as "m3".
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from unicodedata import normalize

from workbench.core.files import get_bundled_directory

MAX_UNIT_LENGTH, MAX_FACTOR_COUNT, MAX_SCALE = 60, 4, 1e12

#: Applied in order to the lower-case text.
_REWRITES = (
    (r"[â\ufffd]", ""),  # Left by a wrong encoding.
    (r"[()\[\],_]|\bof\b", " "),
    (r"deg(rees?)?\.?|\bgrad\b", "°"),
    (r'^"', "in "),
    (r"\bper\b(?! ?cent)", "/"),
    (r"\bthousands?\b", "1000"),
    (r"\bmillions?\b", "1e6"),
    (r"万", "1e4 "),
    (r"\b10 ?(\^|\*\*)", "1e"),
    (r"(?<=[a-z])(\^|\*\*)", ""),
    (r"[ .·*]?\b([a-z]+)-(?:1|([23]))\b", r"/\1\2"),  # "kg s-1" and "mg m-3".
)
#: The pattern of each value of each qualifier. Two units conflict only if both state a qualifier.
_QUALIFIER_PATTERNS = {
    "moisture": {"dry": r"dry|tr|(?=dsc[fm]m?\b)", "wet": "wet"},
    "heating value": {"HHV": "hhv|gcv", "LHV": "lhv|ncv"},
    "proportion": {"by volume": r"(by )?vol(ume)?|v/v", "by mass": r"(by )?(wt|mass|gew)|w/w"},
    "output": {"gross": "gross", "net": "net"},
    "reference": {
        "gauge": "gauge|gage",
        "absolute": "abs|absolute",
        "difference": "δt?|delta|diff|difference",
        "vacuum": "vac|vacuum",
    },
}
_OXYGEN_REFERENCE = re.compile(r"(?:@|\bat\b|\bref\b\.?| (?=\d))\s*(\d+(?:\.\d+)?) ?% ?(?:o2)?")
_IGNORED_WORDS = re.compile(
    r"(?<![a-z])(open|rh|mcr|steam|coal|fuel|gas|air|as|o2|co2?|no[x2]|so2|nh3|corr(ected)?|to)\b"
)
_ENERGY_SUFFIXES = {
    **{suffix: {"energy": "electrical"} for suffix in ("e", "el")},
    **{suffix: {"energy": "thermal"} for suffix in ("t", "th")},
}
#: The qualifiers that letters after a unit state, as in "psig", by base unit.
_SUFFIXES = {
    "pascal": {
        "g": {"reference": "gauge"},
        "a": {"reference": "absolute"},
        "d": {"reference": "difference"},
    },
    "watt": _ENERGY_SUFFIXES,
    "joule": _ENERGY_SUFFIXES,
    "fraction": {
        "v": {"proportion": "by volume"},
        "w": {"proportion": "by mass"},
        "d": {"moisture": "dry"},
        "vd": {"proportion": "by volume", "moisture": "dry"},
        "vw": {"proportion": "by volume", "moisture": "wet"},
    },
}
#: An ambiguous unit takes the one of its meanings that the unit it is compared with names.
_MEANINGS = {"ton": {"tonne", "short_ton", "long_ton"}, "degree": {"celsius", "fahrenheit"}}
_SEPARATORS = r"[ /.·*-]*"


@dataclass(frozen=True)
class ParsedUnit:
    """`scale` times the product of `factors`, each a defined name with a power of 1 or -1."""

    scale: float
    factors: tuple[tuple[str, int], ...]
    #: What the unit says of its basis, such as {"reference": "gauge", "moisture": "dry"}.
    qualifiers: Mapping[str, str]

    def resolve_ambiguity(self, other: ParsedUnit) -> ParsedUnit:
        """Return a copy in which "ton" and "degree" take the meaning that `other` names."""
        names = [name for name, _ in other.factors]
        factors = tuple(
            (
                next((meaning for meaning in names if meaning in _MEANINGS.get(name, ())), name),
                power,
            )
            for name, power in self.factors
        )
        return replace(self, factors=factors)

    def find_conflicts(self, other: ParsedUnit) -> list[str]:
        """Return the qualifiers that both units state, with different values."""
        return [
            key
            for key, value in self.qualifiers.items()
            if other.qualifiers.get(key, value) != value
        ]


def get_definitions_path() -> Path:
    """Return the path of the Pint definitions file."""
    return get_bundled_directory("resources") / "units.txt"


def is_same_unit(first: str, second: str) -> bool:
    """Return True if `first` and `second` may spell the same unit. An empty unit matches any."""
    if first == second:
        return True
    keys = [re.sub(r"[^\w%‰°/]", "", _fold_unit(unit)) for unit in (first, second)]
    if not all(keys) or keys[0] == keys[1]:
        return True
    if not (one := parse_unit(first)) or not (other := parse_unit(second)):
        return False
    return (
        one.scale == other.scale
        and one.resolve_ambiguity(other).factors == other.resolve_ambiguity(one).factors
        and not one.find_conflicts(other)
    )


def match_unit(unit: str, options: Iterable[str]) -> str | None:
    """Return the first of `options` that `unit` spells, or None."""
    return next((option for option in options if unit and is_same_unit(unit, option)), None)


def get_base_unit(unit: str) -> str:
    """Return the base unit, such as "joule" or "pascal", of a `unit` of one factor, or else ""."""
    parsed = parse_unit(unit)
    return _get_base_name(parsed.factors[0][0]) if parsed and len(parsed.factors) == 1 else ""


@lru_cache(maxsize=4096)
def parse_unit(unit: str) -> ParsedUnit | None:
    """Parse `unit`. Return None if it is unknown, or exceeds one of this module's limits."""
    if len(unit) > MAX_UNIT_LENGTH:
        return None
    text, qualifiers = _extract_qualifiers(_fold_unit(unit))
    scale, power, position = 1.0, 1, 0
    factors: list[tuple[str, int]] = []
    while position < len(text):
        if not (token := _compile_token_pattern().match(text, position)):
            return None
        position = token.end()
        if token["slash"]:
            power = -1
        elif token["number"]:
            if not 1 / MAX_SCALE <= (number := float(token["number"])) <= MAX_SCALE:
                return None
            scale *= number ** (1 if token["times"] else power)
        elif token["spelling"]:
            name = _load_spellings()[re.sub(_SEPARATORS, "", token["spelling"])]
            if suffix := token["suffix"]:
                if not (stated := _SUFFIXES.get(_get_base_name(name), {}).get(suffix)):
                    return None
                qualifiers |= stated
            quotient = re.fullmatch(r"([a-z_]+) / ([a-z_]+)", _load_definitions()[name][0])
            factors += (
                [(quotient[1], power), (quotient[2], -power)] if quotient else [(name, power)]
            )
    is_valid = 0 < len(factors) <= MAX_FACTOR_COUNT and 1 / MAX_SCALE <= scale <= MAX_SCALE
    return ParsedUnit(scale, tuple(factors), qualifiers) if is_valid else None


def _fold_unit(unit: str) -> str:
    """Return `unit` in lower case and plain characters."""
    unit = re.sub(r"\bMg(?= ?/ ?[hd])", "t", unit)  # The megagram, which only its case tells apart.
    unit = re.sub("(?<=10)(?=[⁻²³⁴-⁹])", "^", re.sub("[º˚]", "°", unit))
    return normalize("NFKC", unit).lower().replace("−", "-").replace("∆", "δ")


def _extract_qualifiers(text: str) -> tuple[str, dict[str, str]]:
    """Return `text` without the words that state its basis, and the qualifiers that they state."""
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    qualifiers = {}
    if match := _OXYGEN_REFERENCE.search(text):
        qualifiers["oxygen"] = f"at {float(match[1]):g} % O₂"
        text = text.replace(match[0], " ")
    for key, patterns in _QUALIFIER_PATTERNS.items():
        for value, pattern in patterns.items():
            text, count = re.subn(rf"(?<![a-z])({pattern})(?!(?!dsc)(?<!δ)[a-z])", " ", text)
            qualifiers |= {key: value} if count else {}
    return " ".join(_IGNORED_WORDS.sub(" ", text).split()), qualifiers


@cache
def _load_definitions() -> dict[str, list[str]]:
    """Return each unit's definition followed by its spellings, by name."""
    lines = get_definitions_path().read_text(encoding="utf-8").splitlines()
    entries = (line.split(" = ") for line in lines if line and not line.startswith("#"))
    return {name: [definition, name, *aliases[1:]] for name, definition, *aliases in entries}


@cache
def _load_spellings() -> dict[str, str]:
    """Return each unit's name, by each of its spellings without separators."""
    return {
        spelling.replace("_", ""): name
        for name, (_, *spellings) in _load_definitions().items()
        for spelling in spellings
    }


def _get_base_name(name: str) -> str:
    match = re.fullmatch(r"(?:[^a-z]|e-?\d)*([a-z_]+)(;.*)?", _load_definitions()[name][0])
    return match[1] if match and _load_definitions()[name][0][0] != "[" else name


@cache
def _compile_token_pattern() -> re.Pattern[str]:
    spellings = [spelling for _, *others in _load_definitions().values() for spelling in others]
    alternatives = "|".join(
        # A slash inside a spelling must not turn "kW/h" into "kWh".
        spelling.replace(
            "_", _SEPARATORS if re.search("_(min|mol|in2|cm2)", spelling) else "[ .·*-]*"
        )
        for spelling in sorted(spellings, key=len, reverse=True)
    )
    suffixes = "|".join({suffix: None for table in _SUFFIXES.values() for suffix in table})
    return re.compile(
        rf"(?P<slash>/)|(?P<times>[x×*] ?)?(?P<number>\d+(\.\d+)?(e-?\d+)?)"
        rf"|(?P<spelling>{alternatives})( ?(?P<suffix>{suffixes}))?(?![a-z\d])|[ .·*-]"
    )
