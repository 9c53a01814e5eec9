"""Published reference values, pattern constraints and boiler validation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.burners.boiler import Boiler, guess_valve_tag
from workbench.burners.guidance import Verdict, decide_switch
from workbench.burners.wall import BurnerWall, PatternLimits
from workbench.core.errors import WorkbenchError


def build_dual_fuel_boiler(**changes):
    """Oil and gas are both piped to all three burners, and may not share one."""
    fuels = [
        {
            "name": name,
            "flow": f"{name} flow",
            "calorific_value": 1,
            "valves": [{"burner": burner, "tag": name + burner} for burner in "123"],
        }
        for name in ("Oil", "Gas")
    ]
    configuration = {"wall": [list("123")], "fuels": fuels, "never_together": [["Oil", "Gas"]]}
    return Boiler.parse(configuration | changes)


@pytest.mark.parametrize(
    ("fuel", "burners", "code"),
    [
        (0, "A1", 256),
        (0, "C3", 1),
        (0, "A1 A2", 384),
        (0, "A1 A2 B1 B2 B3 C3", 441),
        (1, "B1 B3", 5),
        (2, "A1", 32),
        (2, "A2 A3 C1 C2", 30),
    ],
)
def test_each_fuel_is_coded_over_its_own_burners(mill_recipe, fuel, burners, code):
    wall = BurnerWall(mill_recipe.burners.boiler)
    mask = sum(wall.bits[name] for name in burners.split())
    assert wall.get_code(fuel, mask) == code
    assert wall.get_burner_names(mask) == burners.split()


def test_the_published_guidance_example():
    reduction = np.mean([2368, 2404, 2378, 2427, 2413, 2382]) - np.mean(
        [2343, 2400, 2376, 2422, 2394, 2370]
    )
    present, proposals = (441, 0, 30), [(440, 0, ldg) for ldg in (31, 30, 31, 31, 31, 31)]
    assert decide_switch(present, proposals, lambda _: reduction, 10)[:2] == (
        Verdict.SWITCH,
        (440, 0, 30),
    )
    assert decide_switch(present, proposals, lambda _: 10, 10)[:2] == (
        Verdict.WITHIN_DEADBAND,
        present,
    )
    proposals[2] = (441, 0, 31)
    assert decide_switch(present, proposals, lambda _: reduction, 10)[:2] == (
        Verdict.NO_AGREEMENT,
        present,
    )


def test_partly_agreed_pattern_must_be_feasible():
    wall, limits = BurnerWall(build_dual_fuel_boiler()), PatternLimits((7, 7), (1, 1), (3, 3))
    outcome = decide_switch(
        (4, 2), [(2, 4), (2, 1)], lambda _: 50, 10, lambda p: wall.describe_violation(p, limits)
    )
    assert outcome[:2] == (Verdict.NO_AGREEMENT, (4, 2))


def test_the_moves_never_pass_through_a_forbidden_pair():
    moves = BurnerWall(build_dual_fuel_boiler()).describe_moves((0b110, 0b000), (0b001, 0b100))
    assert moves == "close Oil at 1; open Oil at 3; open Gas at 1; close Oil at 2"


def integer_pairs(max_value):
    return st.tuples(st.integers(0, max_value), st.integers(0, max_value))


@given(integer_pairs(7), integer_pairs(2), integer_pairs(3))
def test_every_infeasible_pattern_has_a_violation_message(usable, min_burners, max_burners):
    wall = BurnerWall(build_dual_fuel_boiler())
    limits = PatternLimits(usable, min_burners, max_burners)
    all_patterns = [(oil, gas) for oil in range(8) for gas in range(8)]
    feasible = wall.flag_feasible(np.array(all_patterns), limits)
    assert feasible.tolist() == [
        not wall.describe_violation(pattern, limits) for pattern in all_patterns
    ]
    assert not any(oil & gas for oil, gas in np.array(all_patterns)[feasible])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"wall": [list("12")]}, 'the wall has no burner "3"'),
        ({"wall": [list("1233")]}, 'two burners named "3"'),
        ({"wall": [list(map(str, range(99)))]}, "at most 60 burners"),
        ({"never_together": [["Oil", "Gaz"]]}, 'Did you mean "Gas"'),
        ({"conditions": ["Oil flow"]}, "Take it out of the conditions"),
        ({"fuels": [{"name": "Oil", "flow": "F"}]}, "calorific value"),
    ],
)
def test_invalid_boiler_raises_a_clear_error(changes, message):
    with pytest.raises(WorkbenchError, match=message):
        build_dual_fuel_boiler(**changes)


def test_valve_tags_are_found_by_whole_words():
    tags = ["U8_BFG_A10_XV", "U8_bfg_A1_XV.fault", "U8_bfg_A1_XV", "COG A1"]
    assert guess_valve_tag("BFG", "A1", tags) == "U8_bfg_A1_XV"
    assert guess_valve_tag("LDG", "A1", tags) == ""
