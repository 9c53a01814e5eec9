"""Recognises engineering units, alone or as the suffix of a heading."""

import re

from workbench.core.text import fold_text
from workbench.importing.parsing.keywords import normalise_label

_UNIT = (
    r"%|‰|°|percent|pct|pp[mb][vdw]{0,2}|(°|º|deg(rees?)?|grad) ?[cfk]?|[cfk]|[kmg]?w[eht]?h?|mwth|"
    r"[km]?va?r?|[mk]?a|amps?|hz|rpm|u|[khm]?pa[ag]?|m?bar[ag]?|psi[adg]?|atm|torr|"
    r"(mm|cm|in|inch|inches|\") ?(h2o|hg|w\.?[cgs]\.?|aq)a?|[kmuμn]?g|kgf|t|te|tonnes?|"
    r"(short |long |metric )?tons?|volts?|"
    r"[km]?lb[sm]?|[kmg]?j|[kmg]?cal|(k|m|mm)?btu|k?[ns]?m\^?[23]n?|[mck]?m|cm2|ft[23]?|in|l|k?gal|"
    r"[km]{0,2}d?scf[mhd]?|k?a?cfm|gpm|[kt]?p?ph|tpd|s|sec|min|h|hrs?|hours?|d|days?|r|k?mol|"
    r"[uμm]s|db|ph|ntu|pu|ratio|fraction|吨|度|小时"
)
_BASIS = r"vol|wt|v|w|rh|dry|wet|abs|g|lhv|hhv|o2|no2|open|ar|tr|i\.?n\.?|@.*|at .*"
#: A multiplier, as in "1000 lb/hr". Folding turns a superscript exponent into a plain digit.
_SCALE = r"([x×*] ?)?(1(,?000){1,2}|10(\^|\*\*|e)?[3469]|1e[36]|thousand|million|万)[ ·*]?"
_UNITS = re.compile(
    rf"({_SCALE})?((vol|wt|mass|gew)[-. ]{{0,2}}|1/)?({_UNIT})( ?[/·*.] ?\(?({_UNIT})\)?){{0,3}}"
    rf"([-, ]{{0,2}}\(?({_BASIS})\)?){{0,2}}"
)


def is_unit(text: str) -> bool:
    """Return True if `text`, with or without brackets, is an engineering unit."""
    return len(text) < 40 and bool(_UNITS.fullmatch(fold_text(strip_brackets(text))))


def strip_brackets(unit: str) -> str:
    """Return `unit` without enclosing brackets."""
    return unit[1:-1].strip() if unit[:1] + unit[-1:] in ("()", "[]", "（）") else unit


def normalise_heading(cell: str) -> str:
    """Return `cell` on one line. A unit on its own last line is put in brackets."""
    name, _, last_line = cell.strip().rpartition("\n")
    return normalise_label(
        f"{name} [{strip_brackets(last_line.strip())}]"
        if name and is_unit(last_line.strip())
        else cell
    )


def split_heading_unit(heading: str) -> tuple[str, str]:
    """Split a `heading` such as "Load (MW)" into name and unit; the unit is "" if absent."""
    if match := re.fullmatch(r"(.+?)[ _]?\[([^\[\]]*)\]", heading):
        if not re.fullmatch(r"[\d:, ]+", match[2]):  # An array's index is part of the name.
            return match[1], match[2].strip()
    elif match := re.fullmatch(r"(.+?)[ _]?[(（](.+)[)）]", heading):
        # "Mill (A)" names a mill, but "Mill current (A)" gives a unit.
        is_single_letter = match[2] in ("A", "C", "D", "F", "G", "L", "R", "U")
        names_quantity = re.search(r"curr|amp|strom|temp|电流|温度", match[1], re.IGNORECASE)
        if match[2] == "-" or (is_unit(match[2]) and (names_quantity or not is_single_letter)):
            return match[1], match[2]
    elif (match := re.fullmatch(r"(.+?)(?:, ?| / | in )(..+|%)", heading)) and is_unit(match[2]):
        return match[1], match[2]
    return heading, ""
