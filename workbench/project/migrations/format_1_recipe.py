"""Converts the settings of format 1 whose default has changed."""

from workbench.project.recipe import Recipe
from workbench.project.report_settings import SECTION_LABELS

SECTIONS = {
    *("data", "clean", "states", "models", "optimise", "whatif"),
    *("curves", "trial", "burners", "flame", "economics", "settings"),
}


def select_new_sections(recipe: Recipe) -> Recipe:
    """If the report had every section of format 1, give it those that were added since."""
    if set(recipe.report.sections) != SECTIONS:
        return recipe
    return recipe.changed(report=recipe.report.changed(sections=tuple(SECTION_LABELS)))


def clear_default_goals(recipe: Recipe) -> Recipe:
    """Clear the goal that format 1 wrote for every tag, except where results depend on it."""
    tags = recipe.tags
    names = [name for name in tags if tags[name].role != "target" and tags[name].goal == "minimise"]
    return recipe.changed(tags=tags.changed(*names, goal=None))
