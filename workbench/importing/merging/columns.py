"""Matches the columns of a table of new rows to tags, and converts them to the tags' units."""

from collections import Counter
from collections.abc import Collection, Mapping

import pandas as pd

from workbench.core.records import Array
from workbench.data.plant_data import PlantData, UnitOrigin
from workbench.data.tag_units import StudyUnits
from workbench.data.unit_spellings import is_same_unit
from workbench.importing.parsing.units import split_heading_unit


def match_columns(
    rows: pd.DataFrame, names: Collection[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return `rows` with columns renamed to the `names` they denote, and the units they state.

    Case and spacing are ignored. So is a unit in a heading or a name, if only one match remains.
    """
    units: dict[str, str] = dict(rows.attrs.get("units", {}))
    name_set = set(names)
    columns = [column for column in rows if column not in name_set]
    unmatched, renames = [name for name in names if name not in rows], dict[str, str]()
    for make_key in (_normalise_name, lambda text: _normalise_name(split_label(text)[0])):
        columns_by_key: dict[str, list[str]] = {}
        for column in columns:
            if column not in renames:
                columns_by_key.setdefault(make_key(column), []).append(column)
        name_counts = Counter(map(make_key, names if columns_by_key and unmatched else ()))
        for name in unmatched:
            candidates, name_unit = columns_by_key.get(make_key(name), []), split_label(name)[1]
            if len(candidates) == 1 and name not in renames.values():
                column, unit = candidates[0], split_label(candidates[0])[1]
                is_unique = name_counts[make_key(name)] == 1
                if is_unique or (unit and name_unit and is_same_unit(unit, name_unit)):
                    renames[column] = name
                    units[name] = units.get(column) or (unit if unit != name_unit else "")
    return rows.rename(columns=renames), units


def convert_columns(
    values: Array,
    names: list[str],
    units: Mapping[str, str],
    source: str,
    study: StudyUnits,
    data: PlantData | None = None,
    is_export: bool = False,
) -> list[str]:
    """Convert the columns `names` of `values` in place from `units` to the study's; return notes.

    In a file (`is_export`), a column with no unit is like those of the study's files. In a
    DataFrame, it is in the study's unit. `source` names the rows in an error message.
    """
    notes = []
    for column, name in zip(values.T, names, strict=True):
        origin, unit = data.get_unit_origin(name) if data else UnitOrigin(), units.get(name, "")
        if unit or is_export:
            unit = study.get_source_unit(name, unit, origin)
        target = study.tags[name].unit or (data and data.units.get(name)) or split_label(name)[1]
        hint = f"Give it in {target}, or correct its heading."
        if conversion := study.find_conversion(name, unit, target, source, hint, origin.recorded):
            column[:] = study.convert_readings(conversion, column)
            notes.append(conversion.describe(name, unit, target))
    return notes


def split_label(label: object) -> tuple[str, str]:
    """Split `label` into name and unit, as `split_heading_unit`, whatever its spacing and type."""
    name, unit = split_heading_unit(" ".join(str(label).split()))
    return name, unit.strip("-")


def _normalise_name(name: object) -> str:
    return " ".join(str(name).split()).casefold()
