"""Prepares rows that are not part of a study's data, for prediction or advice."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError, format_suggestion
from workbench.core.records import Array
from workbench.core.text import format_list
from workbench.data.cleaning.outages import find_off_level, flag_stopped_rows, select_load_tags
from workbench.data.derived import compute_columns, find_source_tags
from workbench.importing.merging.columns import convert_columns, match_columns
from workbench.models.trained import extract_numeric_columns
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot


def prepare_rows(
    snapshot: Snapshot,
    rows: pd.DataFrame,
    names: list[str],
    optional: Sequence[str],
    source: str,
    keeps_excursions: bool = False,
) -> pd.DataFrame:
    """Return the tags `names` of `rows`, and those of `optional` that they have, in row order.

    Columns match tags in any letter case, and are converted to the tags' units, which
    `attrs["conversions"]` reports. Readings outside a tag's valid range are NaN, as are the
    conditions while the unit is off. Derived tags are calculated, unless `rows` holds them.
    `source` names the rows in an error message.
    With `keeps_excursions`, the `optional` tags keep readings beyond the valid range on the side of
    their limits.
    """
    tag_names, recipe, is_export = snapshot.tag_names, snapshot.recipe, "units" in rows.attrs
    rows, units = match_columns(rows, tag_names)
    derived = {name: tag for name, tag in recipe.derived.items() if name not in rows}
    if missing := [name for name in find_source_tags(derived, names) if name not in rows]:
        hint = format_suggestion(missing[0], [str(name) for name in rows if name not in tag_names])
        raise WorkbenchError(
            f"{source} has no column for {format_list(missing)}. "
            f"Export it with every input tag.{hint}"
        )
    available = [name for name in optional if set(find_source_tags(derived, [name])) <= set(rows)]
    selected = list(dict.fromkeys([*names, *available]))
    status_tags = [name for name in _list_status_tags(recipe) if name in rows]
    measured = find_source_tags(derived, [*selected, *status_tags])
    values = extract_numeric_columns(rows, measured)
    conversions = convert_columns(
        values, measured, units, source, recipe.study_units, snapshot.data, is_export
    )
    is_off = _flag_off_rows(snapshot, pd.DataFrame(values, columns=measured)[status_tags])
    required = find_source_tags(derived, names)
    for column, name in zip(values.T, measured, strict=True):
        low, high = np.array([recipe.tags[name].valid_min, recipe.tags[name].valid_max], float)
        for output in available if keeps_excursions and name not in required else ():
            if name in find_source_tags(derived, [output]):
                low = low if recipe.tags[output].min is None else np.nan
                high = high if recipe.tags[output].max is None else np.nan
        column[(column < low) | (column > high)] = np.nan
    # An off row keeps its set-points, which advice echoes.
    blanked = [
        name not in recipe.tags.adjustables or not recipe.tags.conditions for name in measured
    ]
    values[np.ix_(is_off, blanked)] = np.nan
    prepared = compute_columns(pd.DataFrame(values, rows.index, measured), derived, selected)
    prepared.attrs["conversions"] = conversions
    return prepared


def _list_status_tags(recipe: Recipe) -> list[str]:
    """Return the tags that show whether the unit is off: the running tag, or the load tags."""
    if recipe.clean.running_tag:
        return [recipe.clean.running_tag]
    sources = find_source_tags(recipe.derived, recipe.tags.used)
    return select_load_tags(recipe.tags, sources) if recipe.clean.find_outages else []


def _flag_off_rows(snapshot: Snapshot, statuses: pd.DataFrame) -> Array:
    """Flag the rows of `statuses` in which the unit is off, by the levels of the history."""
    recipe, history = snapshot.recipe, snapshot.data.values
    columns = {name: statuses[name].to_numpy() for name in statuses.columns}
    if not columns:
        return np.zeros(len(statuses), bool)
    if recipe.clean.running_tag:
        return columns[recipe.clean.running_tag] <= recipe.clean.running_above
    off_levels = {name: find_off_level(history[name].to_numpy()) for name in columns}
    return flag_stopped_rows(columns, off_levels, recipe.tags)
