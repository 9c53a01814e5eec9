"""Each kind of recommendation, valued on a small plant whose response is known."""

import numpy as np
import pytest
from pytest import approx

from workbench.burners.expected_saving import Saving
from workbench.core.errors import WorkbenchError
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.burners import BURNERS
from workbench.project.steps.economics import ECONOMICS, appraisals
from workbench.project.study_file import read_recipe
from workbench.study import samples


def test_every_recommendation_is_valued_near_the_truth(economics_snapshot):
    ranked = appraisals(economics_snapshot)
    assert [appraisal.gain.source for appraisal in ranked[:3]] == ["trial", "curves", "optimise"]
    fractions = {
        appraisal.gain.name or appraisal.gain.source: appraisal.fuel_fraction[0]
        for appraisal in ranked
    }
    o2 = economics_snapshot.data.values["O2"]
    assert fractions["trial"] == approx(
        (o2[800:1000].mean() - o2[1000:].mean()) * 0.5 / 90, rel=0.15
    )
    assert fractions["optimise"] == approx(0.2 / 90, rel=0.15)
    assert fractions["curves"] == approx(0.2 / 90, rel=0.3)
    assert fractions["More air"] == approx(-0.25 / 90, rel=0.15)
    assert fractions["More load"] == 0


@pytest.mark.parametrize(
    ("settings", "hint"),
    [({"scenario": "more air"}, "More air"), ({"source": "burners"}, "under Burners")],
)
def test_a_missing_recommendation_is_named(economics_study, settings, hint):
    economics_study.edit(economics=settings)
    with pytest.raises(WorkbenchError, match=hint):
        economics_study.now.run(ECONOMICS)


def test_step_is_disabled_without_a_fuel_tag():
    tags = {"O2": {"role": "adjustable"}, "NOx": {"role": "target"}}
    assert not ECONOMICS.is_enabled(Recipe.parse({"tags": tags}))


def test_burner_guidance_brings_its_heat_rate_and_output(economics_snapshot):
    snapshot = Snapshot(read_recipe(samples()["steel-mill-gas"]), economics_snapshot.data)
    saving = Saving.model_construct(
        heat_rate=2420, reduction=20, reduction_low=10, reduction_high=30, output=60, days=30
    )
    snapshot.results[snapshot.compute_key(BURNERS)] = BURNERS.result_type.model_construct(
        saving=saving
    )
    arguments = ECONOMICS.get_arguments(snapshot.recipe) | {"burners": snapshot[BURNERS]}
    snapshot.results[snapshot.compute_key(ECONOMICS)] = ECONOMICS.function(**arguments)
    extra = 60 * np.array([20 / 2400, 10 / 2410, 30 / 2390])
    assert appraisals(snapshot)[0].annual.amount == approx(extra * 8000 * 0.5)
