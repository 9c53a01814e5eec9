"""Issued revisions stay as they are, and later curves start from present practice."""

import numpy as np
import pandas as pd
import pytest

from workbench.core.errors import WorkbenchError
from workbench.core.progress import SILENT
from workbench.curves.recent_practice import find_practice_start
from workbench.data.cleaning import CleanedData
from workbench.data.plant_data import PlantData
from workbench.monitor.action import decide_action
from workbench.monitor.issuing import RevisionBuilder
from workbench.optimise.operating_point import OperatingPoint
from workbench.optimise.options import Option
from workbench.project.recovery import RecoveryStore
from workbench.project.steps.curves import CURVES
from workbench.project.steps.monitor import MONITOR
from workbench.project.steps.optimise import EFFECTS, OPTIMISE
from workbench.study import Study
from workbench.views.monitor.revisions import build_revisions_table, build_values_table


def assert_same_content(actual, expected):
    if isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(actual, expected, check_freq=False)
    elif isinstance(expected, dict):
        assert list(actual) == list(expected)
        assert_same_content(tuple(actual.values()), tuple(expected.values()))
    elif isinstance(expected, tuple):
        for pair in zip(actual, expected, strict=True):
            assert_same_content(*pair)
    else:
        np.testing.assert_equal(actual, expected)


def test_a_revision_survives_and_its_gain_is_not_promised_again(tuned_plant, tuned_study, tmp_path):
    issued, rows = tuned_plant.revision, tuned_plant.simulate_month(8, is_disturbed=False)[0]
    rows[: 14 * 288].to_csv(tmp_path / "later.csv")
    expected_days = tuned_study.monitor(tmp_path / "later.csv")
    tuned_study.save(tmp_path / "unit.cwb")
    study = Study.open(tmp_path / "unit.cwb")
    study.extend(tmp_path / "later.csv")
    curves, second = study.now.run(CURVES), study.issue("Second", "A", "2026-02-18")
    study.save(tmp_path / "unit.cwb")
    study = Study.open(tmp_path / "unit.cwb")
    assert_same_content(study.recipe.revisions[0].model_dump(), issued.model_dump())
    pd.testing.assert_frame_equal(study.monitor(tmp_path / "later.csv", revision=1), expected_days)

    (old,), (new,) = issued.sets, curves.sets
    errors = np.abs(new.present - old.interpolate_values(new.loads))
    assert np.average(errors, 0, new.hours).max() < 0.1 * tuned_plant.usual_biases["Damper 1"]
    assert abs(second.baseline_start - tuned_plant.start) <= pd.Timedelta(days=1)
    retuned = rows.assign(**dict(zip(curves.setpoints, new.at(rows["Load"]).T, strict=True)))
    true = (tuned_plant.compute_response(retuned) - tuned_plant.compute_response(rows))["NOx"]
    assert abs(curves.gain.change[0] - true.mean()) < 0.25 * abs(issued.promises["NOx"].change)
    assert build_revisions_table(study.recipe.revisions).rows[0] == ["Name", "Tuning", "Second"]
    *_, load, first_value, second_value, change = build_values_table(study.recipe.revisions).rows[1]
    assert (first_value, change) == (
        old.interpolate_values([load])[0, 0],
        second_value - first_value,
    )


def test_present_practice_starts_at_the_last_change(tuned_plant):
    snapshot = tuned_plant.study.now
    history, tags = snapshot.data.values, snapshot.recipe.tags
    middle = tuned_plant.start + pd.Timedelta(days=15)

    def backslide(rows, usual):
        rows.loc[middle:] = usual.loc[middle:]

    def find_start(values):
        return find_practice_start(values, np.arange(len(values)), snapshot[EFFECTS], tags)

    values = pd.concat([history, tuned_plant.simulate_month(9, backslide, is_disturbed=False)[0]])
    assert find_start(history) == 0
    assert abs(values.index[find_start(values)] - middle) <= pd.Timedelta(days=2)


def test_autosave_keeps_revisions_and_a_study_file_has_none(tuned_study, tmp_path):
    (store := RecoveryStore(tmp_path)).save_snapshot(tuned_study.now)
    recovered = RecoveryStore(tmp_path).load_snapshot(store.read_manifest())
    assert_same_content(
        recovered.recipe.revisions[0].model_dump(), tuned_study.recipe.revisions[0].model_dump()
    )
    tuned_study.write_study_file(tmp_path / "study.toml")
    assert "revision" not in (tmp_path / "study.toml").read_text("utf-8")


def test_later_roles_and_units_do_not_change_the_check(tuned_study, departure_month):
    rows = departure_month[0][: 15 * 288]
    expected = tuned_study.monitor(rows)
    revision = tuned_study.recipe.revisions[0]
    in_megawatts = revision.model_copy(update={"tags": revision.tags.changed("Load", unit="MW")})
    tags = tuned_study.recipe.tags.changed("Damper 1", "NOx", role="unused").changed(
        "Load", unit="kW"
    )
    tuned_study.edit(tags=tags, revisions=[in_megawatts])
    actual = tuned_study.monitor(
        rows.assign(Load=1000 * rows["Load"]).reset_index().astype({"Time": str})
    )
    pd.testing.assert_frame_equal(actual, expected, atol=0.02)


def test_a_recommendation_is_checked_near_its_load_only(tuned_plant, tuned_study):
    search = {"sweep": [], "pso": {"particles": 10, "iterations": 5}}
    tuned_study.edit(optimise=tuned_study.recipe.optimise.changed(**search))
    revision = tuned_study.issue("Point", kind="recommendation")
    option, (issued_set,) = tuned_study.now[OPTIMISE].options[0], revision.sets
    assert (revision.number, revision.promises["NOx"].change) == (2, option.change[0])
    assert issued_set.values[1] == pytest.approx(option.setpoints)
    rows = tuned_plant.simulate_month(10, is_disturbed=False)[0]
    is_near = rows["Load"].between(*issued_set.load_range)
    rows.loc[is_near, list(revision.setpoints)] = option.setpoints
    result = tuned_plant.check_month(rows, revision)
    assert result.compute_adherence().min() > 0.95 and not result.departures
    assert result.hours @ result.is_covered == pytest.approx(is_near.sum() / 12, rel=0.02)


def test_the_step_checks_the_rows_since_the_issue(tuned_study, departure_month):
    assert decide_action(tuned_study.now.run(MONITOR)).kind == "no running"
    tuned_study.edit(PlantData(values=pd.concat([tuned_study.now.data.values, departure_month[0]])))
    assert len(tuned_study.now.run(MONITOR).days) == 30
    tuned_study.edit(monitor={"start": "2026-02-20", "end": "2026-02-24"})
    result = tuned_study.now.run(MONITOR)
    assert len(result.days) == 5 and result.departures[0].is_from_start
    tuned_study.edit(PlantData(values=departure_month[0].reset_index(drop=True)))
    assert not len(tuned_study.now.run(MONITOR).days)


def test_bad_requests_are_explained(tuned_study, departure_month):
    rows = departure_month[0]
    for request, message in (
        (lambda: tuned_study.issue(" "), "Give the revision a name"),
        (lambda: tuned_study.monitor(rows, revision=3), "no revision 3. The latest is 1"),
        (lambda: tuned_study.edit(monitor={"revision": 2}), "no revision 2"),
        (lambda: tuned_study.monitor(rows.reset_index(drop=True)), "has no timestamps"),
        (lambda: tuned_study.monitor(rows.drop(columns="Damper 2")), "no column for Damper 2"),
        (lambda: tuned_study.monitor(rows.assign(Load=np.nan)), 'no reading of "Load"'),
    ):
        with pytest.raises(WorkbenchError, match=message):
            request()


def test_a_recommendation_from_tests_alone_can_be_issued_and_checked(tuned_plant):
    history, recipe = tuned_plant.study.now.data.values, tuned_plant.study.recipe
    point = OperatingPoint(
        values=history[recipe.tags.inputs].mean().to_dict(),
        row_index=0,
        row_label="",
        overridden=(),
    )
    effects = tuned_plant.study.now[EFFECTS]
    setpoints, zeros = (
        np.array([point.values[name] + 10 for name in effects.setpoints]),
        np.zeros(3),
    )
    option = Option.model_construct(setpoints=setpoints, change=zeros, low=zeros, high=zeros)
    builder = RevisionBuilder(CleanedData(values=history[[]][:0]), effects, recipe.tags, {}, SILENT)
    revision = builder.freeze_recommendation(option, point, zeros)
    result = tuned_plant.check_month(history[:288].assign(**point.values), revision)
    assert revision.baseline_start is None and result.deliveries["NOx"].delivered is None
    assert [departure.offset for departure in result.departures] == pytest.approx([-10] * 4)
