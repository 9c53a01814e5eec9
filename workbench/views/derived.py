"""The derived-tag section of the report: formulas and heat losses."""

from collections.abc import Iterator, Mapping

import pandas as pd

from workbench.core.text import FixedPrecision
from workbench.data.derived.dependencies import sort_by_dependency
from workbench.data.derived.heating_value_basis import find_heating_value_bases
from workbench.data.derived.preview import FormulaPreview, get_role_warning, preview_formula
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.views.blocks import Block, Cell, Heading, Table, Text
from workbench.views.charts import Axis, Chart, Line, build_index_axis


def build_blocks(snapshot: Snapshot) -> Iterator[Block]:
    """Yield the section's blocks, or nothing if `snapshot` uses no derived tag."""
    recipe = snapshot.recipe
    if not snapshot.has_result(CLEAN):
        return
    names = [
        name
        for name in sort_by_dependency(recipe.derived, recipe.tags.used)
        if name in recipe.derived
    ]
    if not names:
        return
    yield Heading("Derived tags")
    for name in names:
        if text := get_role_warning(recipe.derived, recipe.tags, name):
            yield Text(text, notice=True)
    bases = dict.fromkeys(names, "") | find_heating_value_bases(recipe.derived)
    rows: list[list[Cell]] = [
        [name, recipe.tags[name].unit, bases[name], recipe.derived[name].formula] for name in names
    ]
    note = "HHV is the higher heating value, and LHV the lower." if any(bases.values()) else ""
    yield Table("Formulas", ["Tag", "Unit", "Heating value", "Formula"], rows, note)
    previews = {
        name: preview_formula(snapshot.data.values, recipe.derived, recipe.derived[name].formula)
        for name in names
        if bases[name]
    }
    if balances := {
        name: tag_preview for name, tag_preview in previews.items() if tag_preview.losses
    }:
        yield build_heat_loss_table(recipe, balances)


def build_heat_loss_table(
    recipe: Recipe, previews: Mapping[str, FormulaPreview], show_names: bool = True
) -> Table:
    """Tabulate the median heat losses of `previews`, one column per efficiency tag."""
    bases = find_heating_value_bases(recipe.derived)
    units = {name: f"% {bases.get(name, '')}" for name in previews}
    header = [f"{name} ({unit})" if show_names else unit for name, unit in units.items()]
    rows: list[list[Cell]] = [
        [loss, *(FixedPrecision(tag_preview.losses[loss], 2) for tag_preview in previews.values())]
        for loss in next(iter(previews.values())).losses
    ]
    note = (
        "By the heat-loss method: the median of each loss, before cleaning." if show_names else ""
    )
    return Table("Typical losses", ["Loss", *header], rows, note)


def build_preview_chart(
    title: str, index: pd.Index, tag_preview: FormulaPreview, label: str
) -> Chart:
    """Plot the values of `tag_preview` against `index`, with `label` on the Y axis."""
    axis, x = build_index_axis(index)
    return Chart(title, axis, Axis(label), [Line(x, tag_preview.values)])
