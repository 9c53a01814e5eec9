"""The identity of a boiler or turbine in a file that holds several."""

import re
from collections.abc import Collection
from typing import NamedTuple

from workbench.core.text import fold_text


class PlantUnit(NamedTuple):
    """A plant unit's labels, either of which may be empty."""

    site: str
    unit: str

    def matches(self, name: str) -> bool:
        """Return True if `name` is this unit, its site or both. "1" matches "Unit 001"."""
        spellings = (self.site, self.unit, f"{self.site} {self.unit}")
        return _tokenise_name(name) in (_tokenise_name(text) for text in spellings if text)


def name_plant_units(units: Collection[tuple[str, str]]) -> dict[PlantUnit, str]:
    """Return a name for each of `units`. It includes the site only if there are several."""
    has_several_sites = len({site for site, _ in units if site}) > 1
    return {
        PlantUnit(site, unit): f"{site} {unit}".strip() if has_several_sites else unit or site
        for site, unit in units
    }


def _tokenise_name(name: str) -> list[str]:
    words = re.findall(r"[^\s,]+", fold_text(name))
    return [word.lstrip("0") for word in words if word not in ("unit", "boiler", "id", "no")]
