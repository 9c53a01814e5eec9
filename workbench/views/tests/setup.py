"""The table in which a campaign's tags, limits and baselines are typed."""

from workbench.core.text import format_list, format_number
from workbench.data.tags import Tag
from workbench.project.campaign_edits import get_load_baselines, get_load_name
from workbench.project.snapshot import Snapshot
from workbench.project.steps.optimise import POINT
from workbench.views.blocks import Cell, Table
from workbench.views.data import format_tag_field, format_typed_value

#: The fields of `Tag` in the columns before the baselines, and in those after them.
LEADING_FIELDS = ("role", "unit")
TRAILING_FIELDS = ("min", "max", "max_move", "step", "locked", "goal", "weight", "quantity")
BASELINE_COLUMN = 1 + len(LEADING_FIELDS)


def list_campaign_tags(snapshot: Snapshot) -> list[str]:
    """Return the used tags, and the unused ones that were typed and not read from a file."""
    tags, data = snapshot.recipe.tags, snapshot.data
    recorded = {*snapshot.recipe.derived, *(() if data.is_from_tests else data.statistics)}
    return [name for name in tags if tags[name].role != "unused" or name not in recorded]


def build_setup_table(snapshot: Snapshot) -> Table:
    """Tabulate each tag's role, baselines and limits."""
    recipe, baselines = snapshot.recipe, get_load_baselines(snapshot.recipe)
    tags, typed = recipe.tags, recipe.optimise.point.values
    found = snapshot[POINT].values if snapshot.has_result(POINT) else {}
    rows: list[list[Cell]] = [
        [
            name,
            *(format_tag_field(tags[name], field) for field in LEADING_FIELDS),
            format_typed_value(typed[name]) if name in typed else found.get(name),
            *(format_typed_value(values.get(name)) for values in baselines.values()),
            *(format_tag_field(tags[name], field) for field in TRAILING_FIELDS),
        ]
        for name in list_campaign_tags(snapshot)
    ]
    labels, load_unit = Tag.get_metadata(), tags[get_load_name(tags)].unit
    header = [
        "Tag",
        *(labels[field].label for field in LEADING_FIELDS),
        "Baseline",
        *(f"At {format_number(load, load_unit)}" for load in baselines),
        *(labels[field].label for field in TRAILING_FIELDS),
    ]
    note = (
        "Baseline is each condition's and set-point's usual value. Tests are planned to keep "
        "set-points and outputs between Min and Max. Type a new tag in the last row, or paste "
        "from Excel."
    )
    return Table("", header, rows, note)


def describe_missing_setup(snapshot: Snapshot) -> str:
    """Say what must still be typed before tests can be planned, or return ""."""
    recipe, tags = snapshot.recipe, snapshot.recipe.tags
    if not snapshot.data.is_from_tests and not (tags.adjustables and tags.targets):
        return (
            "Tests need a target to improve and an adjustable tag to move. Give roles under Data."
        )
    if not tags.used:
        return (
            "Type a row for each tag: the load, the set-points to tune, what to improve (NOx, "
            "efficiency), and what must stay inside a limit (CO)."
        )
    if not tags.adjustables:
        return "Add the set-points to tune, with the role Adjustable."
    if not tags.targets:
        return "Add what to improve, such as NOx, with the role Target."
    untyped = [name for name in tags.inputs if name not in recipe.optimise.point.values]
    if untyped and not len(snapshot.data.values):
        return f"Type the baseline of {format_list(untyped)}: its usual value at the test load."
    return ""


def describe_unlimited_outputs(snapshot: Snapshot) -> str:
    """Warn if no output has a limit, or return ""."""
    tags = snapshot.recipe.tags
    if not tags.targets or any((tags[n].min, tags[n].max) != (None, None) for n in tags.outputs):
        return ""
    return "No output has a limit, so no plan can guard one. Add CO as a response, with its Max."
