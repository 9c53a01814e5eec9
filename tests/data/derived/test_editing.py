"""Adding, renaming and removing derived tags in a study."""

import pytest

from workbench.core.errors import WorkbenchError
from workbench.data.cleaning.settings import SteadyTag
from workbench.data.derived.editing import remove_derived_tag, set_derived_tag
from workbench.data.derived.heating_value_basis import add_basis_to_units
from workbench.data.derived.preview import get_role_warning
from workbench.data.derived.settings import DerivedTag
from workbench.data.tags import Tags
from workbench.data.unit_spellings import match_unit
from workbench.project.steps.clean import CLEAN
from workbench.project.study_file import read_recipe
from workbench.views.blocks import Table
from workbench.views.derived import build_blocks

SIEGERT = "siegert_efficiency_lhv([Exhaust temperature], 20, [O2 setpoint], 0.66, 0.009)"


def set_tag(study, old_name, name, formula, **tag):
    measured = list(study.now.data.values)
    study.edit(**set_derived_tag(dict(study.recipe), measured, old_name, name, formula, **tag))


def remove_tag(study, name):
    study.edit(**remove_derived_tag(dict(study.recipe), list(study.now.data.values), name))


def test_renaming_updates_formulas_and_settings(study):
    set_tag(study, None, "Half", "Load / 2", role="condition", unit="MW")
    set_tag(study, None, "Whole", "Half + [Half]")
    study.edit(clean=study.recipe.clean.changed(steady=(SteadyTag(tag="Half"),)))
    set_tag(study, "Half", "半 [MW]", "Load / 2")
    recipe = study.recipe
    assert list(recipe.derived) == ["半 [MW]", "Whole"]
    assert recipe.derived["Whole"].formula == '"半 [MW]" + "半 [MW]"'
    assert recipe.clean.steady[0].tag == "半 [MW]"
    assert (recipe.tags["半 [MW]"].role, "Half" in recipe.tags) == ("condition", False)
    with pytest.raises(WorkbenchError, match='used by "Whole" and the setting'):
        remove_tag(study, "半 [MW]")
    remove_tag(study, "Whole")
    assert "Whole" not in study.recipe.tags


@pytest.mark.parametrize(
    ("old_name", "name", "formula", "message"),
    [
        (None, "", "1", "a name"),
        (None, "NOx", "1", "data already has"),
        (None, "A", "1", "already a derived tag"),
        ("A", "A", "B", "calculated from itself"),
        (None, "C", "Lod", 'Did you mean "Load"'),
    ],
)
def test_edits_that_would_break_the_study_are_refused(study, old_name, name, formula, message):
    set_tag(study, None, "A", "Load")
    set_tag(study, None, "B", "A")
    with pytest.raises(WorkbenchError, match=message):
        set_tag(study, old_name, name, formula)


def test_heating_value_basis_is_propagated_and_corrected():
    derived = {
        "E": DerivedTag(formula=SIEGERT),
        "Smooth": DerivedTag(formula="rolling_mean(E, 1 h)"),
    }
    tags = Tags().changed("Smooth", "Load", unit="%").changed("E", unit="% (HHV)")
    tags = add_basis_to_units(tags, derived)
    assert [tags[name].unit for name in ("Smooth", "E", "Load")] == ["% LHV", "% LHV", "%"]


def test_historians_spellings_of_units():
    assert [match_unit(u, ["°C", "°F", "klb/h"]) for u in ("DEG F", "℃", "KLB/HR", "bar", "")] == [
        "°F", "°C", "klb/h", None, None,
    ]  # fmt: skip


def test_input_derived_from_output_or_setpoint_is_flagged(study):
    set_tag(study, None, "Past NOx", "shift(NOx, 5 min)", role="condition")
    set_tag(study, None, "Coal", "[Mill A coal] + [Mill B coal]", role="condition")
    set_tag(study, None, "E", SIEGERT, role="target")
    warnings = [
        get_role_warning(study.recipe.derived, study.recipe.tags, n) for n in study.recipe.derived
    ]
    assert (
        "gives them the answer" in warnings[0]
        and "would not follow" in warnings[1]
        and not warnings[2]
    )


def test_study_file_cleaning_and_report(study, tmp_path):
    formula = "gas_efficiency_hhv([Exhaust temperature], 20, [O2 setpoint], ch4 = 100)"
    set_tag(study, None, "Boiler", formula, role="response", unit="%")
    study.write_study_file(tmp_path / "study.toml")
    assert read_recipe(tmp_path / "study.toml").derived == study.recipe.derived
    efficiency = study.now.run(CLEAN).values["Boiler"].median()
    listing, losses = (block for block in build_blocks(study.now) if isinstance(block, Table))
    assert listing.rows == [["Boiler", "% HHV", "HHV", formula]]
    assert 100 - sum(loss for _, loss in losses.rows) == pytest.approx(efficiency, abs=0.1)
