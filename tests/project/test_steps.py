"""Every step's declaration is complete and consistent."""

import inspect

import pytest

from workbench.project.recipe import Recipe
from workbench.project.report_settings import SECTION_LABELS
from workbench.project.steps import STEPS


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step.name)
def test_a_steps_arguments_match_its_function(step):
    arguments = step.get_arguments(Recipe()) | {"progress": None}
    assert inspect.signature(step.function).bind(**arguments).arguments
    assert step.min_readable_version <= step.version


def test_names_are_unique_and_each_report_section_has_one_step():
    assert len({step.name for step in STEPS}) == len(STEPS)
    sections = [step.section for step in STEPS if step.section]
    assert sorted(["data", *sections, "card", "tune_up", "settings"]) == sorted(SECTION_LABELS)
