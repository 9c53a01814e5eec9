"""Detects the columns whose headings suggest that they name a site or a plant unit."""

from workbench.importing.layouts.data_region import DataRegion
from workbench.importing.parsing import keywords
from workbench.importing.parsing.numbers import parse_any_number
from workbench.importing.parsing.units import is_unit


def detect_identifier_columns(
    region: DataRegion, names: list[str], units: list[str], columns: list[int]
) -> list[int]:
    """Return those of `columns` that may name a plant unit. All the rows decide later."""
    return [
        column
        for column in columns
        if not units[column] and not _has_fractions(region, column)
        if keywords.is_identifier(names[column])
        or (
            (keywords.is_plant_unit(names[column]) or keywords.is_site(names[column]))
            and has_label_cells(region, column)
        )
    ]


def has_label_cells(region: DataRegion, column: int) -> bool:
    """Return True if the sample of `column` has neither fractions nor engineering units."""
    cells = set(region.get_non_empty(column))
    # Boilers A and B are not amperes.
    has_units = any(is_unit(cell) and cell not in "ABCDEFGH" for cell in cells)
    return bool(cells) and not has_units and not _has_fractions(region, column)


def _has_fractions(region: DataRegion, column: int) -> bool:
    return any(parse_any_number(cell) % 1 > 0 for cell in set(region.get_non_empty(column)))
