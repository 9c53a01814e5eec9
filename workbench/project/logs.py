"""Reads a study's logs of tests into its recipe, so that a project holds them."""

from collections.abc import Collection
from pathlib import Path

from workbench.core.import_lock import IMPORT_LOCK
from workbench.data.plant_data import PlantData
from workbench.project.recipe import Recipe


def load_logs(recipe: Recipe, data: PlantData, loaded: Collection[Path] = ()) -> Recipe:
    """Return `recipe` with the entries of its logs, in order and before the typed entries.

    The logs in `loaded` are not read again, and lose their entries if `recipe` no longer lists
    them. A tag with no unit takes that of the first heading that states one.
    """
    settings = recipe.tests
    if not settings.logs and not loaded:
        return recipe
    with IMPORT_LOCK:
        from workbench.experiments.log_reader import LogParser, read_sheets

    parser = LogParser(recipe.study_units, [*recipe.tags, *recipe.measured_tags], data, recipe.data)
    labels, entries = settings.label_logs(loaded), []
    for path in dict.fromkeys(settings.logs):
        if path in loaded:
            entries += [entry for entry in settings.entries if entry.log == labels[path]]
        else:
            options = recipe.data.per_file.get(path.name)
            entries += parser.parse_sheets(read_sheets(path, options), labels[path])
    entries += [entry for entry in settings.entries if entry.log not in labels.values()]
    tags = recipe.tags
    for name, unit in parser.units.items():
        tags = tags.changed(name, unit=tags[name].unit or unit)
    return recipe.changed(tests=settings.changed(entries=entries), tags=tags)
