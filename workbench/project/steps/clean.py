"""The cleaning step."""

from functools import lru_cache
from typing import Any

import numpy as np

from workbench.data.cleaning import CleanedData, clean_data
from workbench.data.plant_data import PlantData
from workbench.data.tags import ResolvedTag, Tag, Tags
from workbench.project.recipe import Recipe
from workbench.project.snapshot import DATA, Step
from workbench.project.steps.flame_features import FLAME_TAGS, has_flame_tags


def _select_cleaning_fields(recipe: Recipe) -> dict[str, Tag]:
    """Return a dict and not `Tags`, whose cache key would omit which limits are inferred."""
    tags = recipe.recorded_tags
    names = dict.fromkeys([*tags.used, *recipe.supporting_tags])
    return {name: _reduce_tag(tags[name]) for name in names}


@lru_cache(maxsize=20_000)
def _reduce_tag(tag: Tag) -> Tag:
    return ResolvedTag(
        role=tag.role,
        quantity=tag.quantity,
        valid_min=tag.valid_min,
        valid_max=tag.valid_max,
        inferred=tuple(filter(tag.is_inferred, ("valid_min", "valid_max"))),
    )


def _list_stand_ins(recipe: Recipe) -> dict[str, float | None]:
    """An input that only tests record was at its baseline before them. An output is unknown."""
    typed, entries = recipe.optimise.point.values, recipe.tests.entries
    return {
        name: next(
            (
                each[name]
                for each in (typed, *(e.planned | e.values for e in entries))
                if name in each
            ),
            None,
        )
        if name in recipe.tags.inputs
        else None
        for name in recipe.logged_only_tags
    }


def _clean_data(
    data: PlantData, tags: dict[str, Tag], stand_ins: dict[str, float | None], **arguments: Any
) -> CleanedData:
    if data.is_from_tests and not len(data.values):
        cleaned = CleanedData(values=data.values[[]])
    else:
        cleaned = clean_data(data, Tags(tags), **arguments)
    if not stand_ins:
        return cleaned
    columns = {name: np.nan if value is None else value for name, value in stand_ins.items()}
    return cleaned.model_copy(update={"values": cleaned.values.assign(**columns)})


CLEAN = Step(
    "clean",
    "Cleaning the data",
    CleanedData,
    _clean_data,
    lambda recipe: {
        "data": FLAME_TAGS if has_flame_tags(recipe) else DATA,
        "tags": _select_cleaning_fields(recipe),
        "stand_ins": _list_stand_ins(recipe),
        "derived": recipe.derived,
        "settings": recipe.clean,
    },
    section="clean",
    version=2,
)
