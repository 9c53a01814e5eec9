"""Converts a tag of a long table, whose unit column may change from row to row, to one unit."""

import pandas as pd

from workbench.core.records import Array
from workbench.data.tag_units import StudyUnits


def unify_row_units(
    tag: str, readings: Array, unit_codes: Array, texts: list[str], source_name: str
) -> tuple[str, list[str]]:
    """Convert `readings` in place to the first unit stated; return that unit, and notes.

    `unit_codes` holds each reading's index into `texts`. Raises `UnitError` for an inconvertible
    unit.
    """
    codes = [code for code in pd.unique(unit_codes) if texts[code]]
    target, notes, study = texts[codes[0]] if codes else "", [], StudyUnits()
    for code in codes[1:]:
        location, hint = f"some rows of {source_name}", "Export the tag in one unit."
        if conversion := study.find_conversion(tag, texts[code], target, location, hint):
            rows = unit_codes == code
            readings[rows] = study.convert_readings(conversion, readings[rows])
            notes.append(conversion.describe(tag, texts[code], target))
    return target, notes
