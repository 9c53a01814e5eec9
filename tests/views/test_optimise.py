"""The tables and messages of a recommendation."""

import re

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from tests.helpers import write_blocks_as_pdf
from workbench.core.text import format_number
from workbench.optimise.verdict import ConstraintViolation, Status
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.optimise import OPTIMISE, POINT
from workbench.views import optimise as section
from workbench.views.blocks import Table, Text, format_cell
from workbench.views.optimise import evidence, messages, tables
from workbench.views.optimise.charts import FrontView
from workbench.views.optimise.recommendation import RecommendationView
from workbench.views.report import summary

pytestmark = pytest.mark.usefixtures("cached_steps")

DAMPERS = [f"Damper {n}" for n in (1, 2, 3, 4)]


def optimise_with(study, tags=None, **settings):
    study.edit(tags=tags or study.recipe.tags, optimise=study.recipe.optimise.changed(**settings))
    study.now.run(OPTIMISE)
    return RecommendationView(study.now)


def replace_option(view, tags=None, **fields):
    """Return `view` with other option `fields`, to reach rare messages."""
    old = view.snapshot
    recipe = old.recipe.changed(tags=tags or old.recipe.tags)
    options = (view.option.model_copy(update=fields),)
    results = old.results | {
        old.compute_key(OPTIMISE): view.result.model_copy(update={"options": options})
    }
    return RecommendationView(Snapshot(recipe, old.data, results))


@pytest.fixture(scope="module")
def default_view(damper_plant):
    fitted = damper_plant[1]
    snapshot = Snapshot(fitted.recipe, fitted.data, dict(fitted.results))
    snapshot.run(OPTIMISE)
    return RecommendationView(snapshot)


def get_tables_by_title(snapshot):
    return {
        block.title: block for block in section.build_blocks(snapshot) if isinstance(block, Table)
    }


def test_nothing_is_reported_before_a_search_or_after_an_edit(damper_study):
    assert not list(section.build_blocks(damper_study.now))
    optimise_with(damper_study, sweep=())
    assert "Parameter table" in get_tables_by_title(damper_study.now)
    damper_study.edit(tags=damper_study.recipe.tags.changed("CO", max=300))
    assert not list(section.build_blocks(damper_study.now))


def test_the_printed_moves_give_the_printed_gain_on_the_true_plant(damper_plant, default_view):
    present = default_view.snapshot[POINT].values
    printed = {
        row[0]: float(format_number(row[3]))
        for row in tables.build_parameter_table(default_view).rows
    }
    truth = (
        damper_plant[0].compute_response(pd.DataFrame([present, present | printed])).diff().iloc[1]
    )
    match = re.search(
        r"NOx to fall by (\S+) mg/Nm³ \(90 % interval (\S+) to (\S+); (\S+) % of its present",
        messages.format_headline(default_view),
    )
    fall, low, high, percentage = map(float, match.groups())
    assert low < fall < high
    assert -truth["NOx"] == pytest.approx(fall, rel=0.3)
    assert percentage == pytest.approx(100 * fall / default_view.result.present_levels[0], abs=0.6)


def test_the_workbook_has_every_setpoint_in_numbers(default_view, damper_study, tmp_path):
    damper_study.now.results.update(default_view.snapshot.results)
    damper_study.write_report(tmp_path / "tables.xlsx")
    table = pd.read_excel(
        tmp_path / "tables.xlsx",
        "Parameter table",
        index_col="Set-point",
        nrows=5,
        engine="openpyxl",
    )
    assert set(table.index) == {*DAMPERS, "Stuck damper"}
    assert np.allclose(table.Recommended - table.Present, table.Change)
    assert table.Recommended.between(table["Allowed from"], table["Allowed to"]).all()
    moved = table[table.Change != 0]
    assert (moved.Recommended % 0.5 == 0).all()
    fractions = moved["Share of gain (%)"]
    assert fractions.is_monotonic_decreasing
    assert fractions.sum() == pytest.approx(100)
    assert table.Remark["Stuck damper"] == "Effect unknown"


def test_the_options_stand_side_by_side_in_the_workbook(default_view):
    table = get_tables_by_title(default_view.snapshot)["Options side by side"]
    options = default_view.result.options
    assert table.header == ["Tag", "Unit", "Present", "Option 1", "Option 2", "Option 3"]
    assert table.rows[1][3:] == ["0.7 : 0.3", "0.95 : 0.05", "0.1 : 0.9"]
    assert np.array_equal(
        [row[3:] for row in table.rows[-5:]], np.transpose([each.setpoints for each in options])
    )


def read_first_page(view, tmp_path):
    write_blocks_as_pdf([summary.build_summary_page(view.snapshot)], tmp_path / "report.pdf", "")
    [page] = PdfReader(tmp_path / "report.pdf").pages
    return " ".join(page.extract_text().split())


def test_page_one_says_what_to_change_what_it_gains_and_how_far_to_trust_it(default_view, tmp_path):
    page = read_first_page(default_view, tmp_path)
    assert messages.format_headline(default_view) in page
    for name, _, present, recommended, change, *_ in tables.build_parameter_table(
        default_view
    ).rows:
        assert (f"{name} % {format_number(present)} {format_number(recommended)}" in page) == bool(
            change
        )
    assert "How far to trust it" in page


def test_page_one_lists_no_moves_that_its_headline_warns_against(default_view, tmp_path):
    violation = ConstraintViolation(tags=("CO",), kind="max", limit=400, value=450)
    for unactionable in (
        replace_option(default_view, status=Status.UNPROVEN),
        replace_option(default_view, status=Status.VIOLATES_LIMIT, violations=(violation,)),
    ):
        page = read_first_page(unactionable, tmp_path)
        assert "No move is recommended" in page
        assert "Recommended" not in page and "The expected gain" not in page


def test_the_evidence_is_what_was_measured_and_what_never_moved(default_view):
    tables_by_title = get_tables_by_title(default_view.snapshot)
    similar = tables_by_title["Most similar recorded hours"]
    load = similar.header.index("Load (MW)")
    for row in similar.rows[1:]:
        assert row[load] == default_view.snapshot[CLEAN].values.Load[pd.Timestamp(row[0])]
    [(name, reason, test)] = tables_by_title["Untested set-points"].rows
    assert (name, reason) == ("Stuck damper", "Never moved")
    assert "move Stuck damper" in test


def test_points_are_kept_apart_from_per_cent_and_a_loss_is_called_one(default_view):
    change = np.array([12.0, 0.25, 0])
    text = messages.format_headline(
        replace_option(default_view, change=change, low=0.8 * change, high=1.2 * change)
    )
    assert "NOx to get worse, rising by 12.0 mg/Nm³ (90 % interval 9.6 to 14.4; " in text
    assert "Efficiency to rise by 0.250 percentage points (90 % interval 0.200 to 0.300)" in text
    hot = replace_option(
        default_view, default_view.tags.changed("NOx", unit="°C", quantity="nitrogen oxides")
    )
    assert "of its present level" not in messages.format_headline(hot)


def test_an_interval_across_zero_promises_nothing(default_view):
    change = np.array([-2.0, 0.25, 0])
    text = messages.format_headline(
        replace_option(default_view, change=change, low=change - 5, high=change + 5)
    )
    assert "no significant change in NOx (-2.0 mg/Nm³; 90 % interval -7.0 to +3.0)" in text


def test_an_impossible_limit_is_named_with_its_violation(damper_study):
    view = optimise_with(damper_study, damper_study.recipe.tags.changed("CO", max=1), sweep=())
    text = messages.format_headline(view)
    assert "no move is recommended" in text
    closest, excess = map(
        float, re.search(r"CO is left at (\S+) ppm, which is (\S+) ppm", text).groups()
    )
    assert excess == pytest.approx(closest - 1, abs=0.1)
    assert not any(row[4] for row in get_tables_by_title(damper_study.now)["Parameter table"].rows)


def test_a_move_back_inside_a_limit_says_so(damper_study, default_view):
    minimum = round(default_view.present_setpoints[0]) + 5
    tags = damper_study.recipe.tags.changed("Damper 1", min=minimum)
    view = optimise_with(damper_study, tags.changed(*DAMPERS[1:], locked=True), sweep=())
    assert "Damper 1 back inside the limits" in messages.format_headline(view)
    text = messages.format_headline(replace_option(view, status=Status.RESTORES_LIMITS))
    assert text.startswith("Move 1 set-point to bring Damper 1 back inside the limits. No overall")


def test_no_gain_says_why(damper_study, no_effect_study, default_view):
    assert "shows no effect of the set-points on NOx and Efficiency" in messages.format_headline(
        optimise_with(no_effect_study, sweep=())
    )
    locked = optimise_with(
        damper_study, damper_study.recipe.tags.changed(*DAMPERS, locked=True), sweep=()
    )
    assert "no set-point is free" in messages.format_headline(locked)
    at_best = replace_option(
        default_view, status=Status.NO_GAIN, setpoints=default_view.present_setpoints
    )
    assert "The set-points do affect NOx" in messages.format_headline(at_best)
    assert "Trade-off" not in str(list(section.build_blocks(no_effect_study.now)))


def test_a_published_claim_stands_beside_the_check(damper_study):
    damper_study.edit(models={"kinds": ["aelm"], "folds": 2})
    view = optimise_with(damper_study, model="aelm", sweep=())
    outcome = tables.build_outcome_table(view)
    assert outcome.rows[0][outcome.header.index("Model's claim")] == view.option.claimed_change[0]
    assert outcome.rows[0][outcome.header.index("Change")] == view.option.change[0]
    texts = [
        block.text for block in section.build_blocks(damper_study.now) if isinstance(block, Text)
    ]
    assert any("AELM model claims" in text and "Believe the checked" in text for text in texts)
    overclaimed = replace_option(
        view, status=Status.UNPROVEN, claimed_change=view.option.change - [500, 0, 0]
    )
    assert messages.format_headline(overclaimed).startswith("Do not act on this")
    assert "does not confirm that for NOx." in messages.describe_published_claim(overclaimed)
    violation = ConstraintViolation(tags=("CO",), kind="max", limit=400, value=450)
    assert messages.format_headline(
        replace_option(view, status=Status.VIOLATES_LIMIT, violations=(violation,))
    ).startswith("Do not use")


def test_extrapolated_setpoints_are_to_be_tried_slowly(default_view):
    assert not evidence.describe_extrapolation_risk(
        replace_option(default_view, extrapolation_warning="")
    )
    extrapolated = replace_option(
        default_view, extrapolation_warning="The history has no such value of Damper 1."
    )
    notices = [
        block.text
        for block in section.build_blocks(extrapolated.snapshot)
        if isinstance(block, Text) and block.notice
    ]
    assert "Go slowly" in notices[-1]
    assert "no such value of Damper 1" in notices[-1]


def test_an_interval_past_a_limit_is_flagged(default_view):
    assert "Near a limit" not in [
        row[0] for row in evidence.build_validation_table(default_view).rows
    ]
    wide = replace_option(default_view, high=default_view.option.high + np.array([0, 0, 500]))
    assert (
        "interval of CO reaches past"
        in dict(evidence.build_validation_table(wide).rows)["Near a limit"]
    )


def test_long_tables_are_cut_for_the_page_but_never_the_moves(default_view, monkeypatch):
    monkeypatch.setattr(section, "MAX_SHORT_TABLE_ROWS", 1)
    monkeypatch.setattr(section, "MAX_PARAMETER_ROWS", 4)
    tables_by_title = get_tables_by_title(
        replace_option(
            default_view, setpoints=default_view.present_setpoints + np.array([1, 1, 1, 0, 0])
        ).snapshot
    )
    assert {row[0] for row in tables_by_title["Set-points that move"].rows} == set(DAMPERS[:3])
    assert tables_by_title["Parameter table"].workbook_only
    assert len(tables_by_title["Parameter table"].rows) == 5
    assert len(tables_by_title["Expected outcome (first 2)"].rows) == 2


def test_parallel_coordinates_show_every_target_with_better_upwards(default_view):
    tags = default_view.tags.changed("CO", role="target")
    chart = FrontView(tags, np.array([[-10, 0.1, 5], [-5, 0.2, -20]])).build_parallel_chart()
    assert chart.marks[-1].y.tolist() == [100, 50, -25, 50, 100, 100]


@pytest.mark.parametrize(
    ("present", "shown"), [(43.0, ["43", "53", "+10"]), (43.4, ["43.4", "53.0", "+9.6"])]
)
def test_a_row_of_the_parameter_table_has_one_number_of_decimals(damper_study, present, shown):
    tags = damper_study.recipe.tags.changed(DAMPERS[0], step=1.0, min=40.0, max=55.0, max_move=None)
    view = optimise_with(damper_study, tags, point={"values": {DAMPERS[0]: present}})
    setpoints = view.option.setpoints.copy()
    setpoints[view.effects.setpoints.index(DAMPERS[0])] = 53
    rows = tables.build_parameter_table(replace_option(view, setpoints=setpoints)).rows
    texts = {row[0]: [format_cell(cell) for cell in row[2:7]] for row in rows}
    assert texts[DAMPERS[0]][:3] == shown
    for cells in texts.values():
        assert len({len(cell.partition(".")[2]) for cell in cells}) == 1
