"""User-defined cleaning rules."""

from threading import Event

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.progress import Progress
from workbench.data.cleaning import MaskReason
from workbench.data.cleaning.settings import CleanSettings
from workbench.project.recipe import Recipe
from workbench.project.steps.clean import CLEAN
from workbench.project.study_file import read_recipe
from workbench.study import Study

#: NIST's example, in which the largest z is 2.469 and the largest robust score 29.96.
NIST = pd.DataFrame({"NOx": [199.31, 199.53, 200.19, 200.82, 201.92, 201.95, 202.18, 245.57]})
ROLES = {"Load": "condition", "O2": "adjustable", "NOx": "target"}


def parse_derived_tags(**texts):
    return Recipe.parse(
        {"derived": {name: {"formula": formula} for name, formula in texts.items()}}
    ).derived


@pytest.mark.parametrize(
    ("method", "limit", "kept"),
    [
        ("z-score", None, 8), ("z-score", 2.470, 8), ("z-score", 2.468, 7),
        ("robust z-score", None, 7), ("robust z-score", 29.97, 8), ("robust z-score", 29.95, 7),
        ("iqr", None, 7),
    ],
)  # fmt: skip
def test_outlier_scores_match_nist_example(clean_table, method, limit, kept):
    cleaned = clean_table(NIST, {"NOx": "target"}, outliers=[{"method": method, "limit": limit}])
    assert cleaned.values["NOx"].count() == kept


def test_clipping_loses_no_row(clean_table):
    cleaned = clean_table(NIST, {"NOx": "target"}, outliers=[{"method": "iqr", "action": "clip"}])
    fence = np.percentile(NIST, 75) + 1.5 * stats.iqr(NIST)
    assert cleaned.values["NOx"].iloc[-1] == pytest.approx(fence)
    (loss,) = cleaned.losses
    assert (loss.reason, loss.row_count, loss.repaired) == (MaskReason.IQR, 0, {"NOx": 1})


def test_outlier_rule_with_zero_scale_masks_nothing(clean_table, unit_history):
    unit_history["O2"] = np.where(np.arange(len(unit_history)) < 2700, 4.0, 3.5)
    rules = [{"method": method, "tags": ["O2"]} for method in ("robust z-score", "iqr")]
    assert not clean_table(unit_history, outliers=rules).losses


def test_valid_ranges_remove_or_clip_and_limits_for_advice_do_neither(clean_table, unit_history):
    tags = ROLES | {"Load": {"role": "condition", "valid_min": 400, "max": 500}}
    assert (
        clean_table(unit_history, tags)
        .values["Load"]
        .equals(unit_history["Load"].where(unit_history["Load"] >= 400))
    )
    assert (
        clean_table(unit_history, tags, out_of_range="clip")
        .values["Load"]
        .equals(unit_history["Load"].clip(400))
    )


def test_custom_error_codes_and_trusted_tags(clean_table, unit_history, find_masked_rows):
    unit_history.iloc[100, 1] = 4.321
    unit_history.iloc[500:600, 2] = 320
    cleaned = clean_table(unit_history, sentinels=[4.321], trusted=["NOx"])
    assert find_masked_rows(cleaned, "O2", MaskReason.SENTINEL) == [100]
    assert cleaned.values["NOx"].notna().all()


def test_daily_calibration_may_pass_midnight(clean_table, unit_history):
    calibration = {"daily_at": "23:50", "minutes": 15, "recovery_minutes": 5}
    is_masked = clean_table(unit_history, calibrations=[calibration]).values.isna()
    assert set(unit_history.index[is_masked["NOx"]].strftime("%H:%M")) == {
        "23:50",
        "23:55",
        "00:00",
        "00:05",
    }
    assert not is_masked["Load"].any()


def test_calibration_by_a_status_stored_only_when_it_changes(
    clean_table, unit_history, find_masked_rows
):
    unit_history["Valid"] = np.nan
    unit_history.iloc[[0, 100, 104], 3] = [1, 0, 1]
    calibration = {"status_tag": "Valid", "status_normal": 1, "recovery_minutes": 10}
    assert find_masked_rows(
        clean_table(unit_history, calibrations=[calibration]), "NOx", MaskReason.CALIBRATION
    ) == [*range(100, 106)]


def test_a_running_tag_and_start_up(clean_table, unit_history, find_masked_rows):
    unit_history["Flame"] = 1.0
    unit_history.iloc[100:110, 3] = 0
    cleaned = clean_table(unit_history, running_tag="Flame", start_up_minutes=30, fill_minutes=600)
    assert find_masked_rows(cleaned, "Load", MaskReason.UNIT_OFF) == [*range(100, 116)]
    assert cleaned.values.iloc[100:116].isna().all().all()


def test_steady_running_spans_no_move_gap_or_switch(clean_table, unit_history, find_masked_rows):
    rows = np.arange(len(unit_history))
    table = unit_history.assign(
        Demand=np.where(rows < 100, 400, 500.0), Mill=(rows > 299) * unit_history["Load"]
    )
    table = table.drop(table.index[200:210])
    cleaned = clean_table(table, steady=[{"tag": "Demand", "band": 5}], switches=["Mill"])
    expected = [*range(4), *range(100, 104), *range(200, 204), *range(290, 296)]
    assert find_masked_rows(cleaned, "NOx", MaskReason.UNSTEADY) == expected


def test_short_gaps_are_filled_and_keep_their_reason(clean_table, unit_history, find_masked_rows):
    unit_history.iloc[100:102], unit_history.iloc[200:203] = np.nan, np.nan
    unit_history.iloc[102, 1] += 0.1
    cleaned = clean_table(unit_history, fill_minutes=10)
    filled = cleaned.values.iloc[100:102]
    assert np.allclose(filled["Load"], unit_history["Load"].interpolate().iloc[100:102])
    assert (filled["O2"] == unit_history["O2"].iloc[99]).all()
    assert find_masked_rows(cleaned, "Load", MaskReason.MISSING) == [100, 101, 200, 201, 202]
    assert [loss.row_count for loss in cleaned.losses] == [3]


def test_probes_average_without_a_jump_when_one_fails(clean_table, unit_history):
    truth = unit_history["NOx"].copy()
    table = unit_history.assign(NOx=truth + 20, B=truth - 30, C=truth + 10)
    table.iloc[100:160, 2] = table.iloc[100, 2]
    table.iloc[500:700, 3] += 40
    table.iloc[900, 4] = -9999
    cleaned = clean_table(table, probes=[{"tag": "NOx", "others": ["B", "C"], "tolerance": 10}])
    assert np.allclose(cleaned.values["NOx"], truth)
    assert list(cleaned.values) == ["Load", "O2", "NOx"]


def test_exclusions_by_timestamp_or_row(clean_table, unit_history, find_masked_rows):
    by_time = {"start": "2026-01-05 01:00", "end": "2026-01-05 01:10", "tags": ["NOx"]}
    cleaned = clean_table(unit_history, exclusions=[by_time])
    assert find_masked_rows(cleaned, "NOx", MaskReason.EXCLUDED) == [12, 13, 14]
    assert cleaned.values["Load"].notna().all()
    by_row = clean_table(unit_history.reset_index(drop=True), exclusions=[{"start": "1", "end": 2}])
    assert find_masked_rows(by_row, "Load", MaskReason.EXCLUDED) == [0, 1]


def test_derived_tags_use_cleaned_sources(clean_table, unit_history, find_masked_rows):
    unit_history["Mill"] = np.where(
        np.arange(len(unit_history)) // 500 == 2, 0, unit_history["Load"] / 10
    )
    unit_history.iloc[100, 2] += 300
    unit_history.iloc[200, 2] = -9999
    unit_history["NOx"] = unit_history["NOx"].shift(2).bfill()
    tags = {"Load": "condition", "O2": "adjustable", "Twice": {"role": "target", "valid_max": 740}}
    cleaned = clean_table(unit_history, tags, parse_derived_tags(Twice="2 * NOx + 0 * Mill"))
    assert find_masked_rows(cleaned, "Twice", MaskReason.SPIKE) == [102]
    assert find_masked_rows(cleaned, "Twice", MaskReason.SENTINEL) == [202]
    assert not find_masked_rows(cleaned, "Twice", MaskReason.FROZEN)
    expected = (2 * unit_history["NOx"]).shift(-2)
    assert cleaned.values["Twice"].equals(expected.where(expected.between(0, 740)))


def test_a_derived_running_tag(clean_table, unit_history):
    cleaned = clean_table(
        unit_history, None, parse_derived_tags(Spare="Load - 400"), running_tag="Spare"
    )
    assert cleaned.values["NOx"].notna().equals(unit_history["Load"] > 400)


@pytest.mark.parametrize(
    ("tags", "settings", "message"),
    [
        ({"O2": {"role": "adjustable", "valid_min": 50}}, {}, '"Outside valid range" in "O2"'),
        ({}, {"steady": [{"tag": "Load", "band": 0}]}, "Not steady.*Widen"),
        ({}, {"lags": {"NOx": 10_000}}, '"NOx".*Shorten its lag'),
        ({}, {"running_tag": "Load", "running_above": 999}, "Unit off.*running tag"),
        ({}, {"exclusions": [{"start": 1, "end": 5}]}, "Give times"),
        (dict.fromkeys(ROLES, "unused"), {}, "No tag has a role"),
    ],
)
def test_error_names_the_rule_that_leaves_no_rows(
    clean_table, unit_history, tags, settings, message
):
    with pytest.raises(WorkbenchError, match=message):
        clean_table(unit_history.iloc[:500], ROLES | tags, **settings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"exclusions": [{"start": 5, "end": 1}]}, "after the end"),
        ({"exclusions": [{"start": 5, "end": "2026-01-01"}]}, "one of each"),
        ({"calibrations": [{}]}, "status tag or a daily time"),
        ({"lags": {"NOx": -1}}, "lags.NOx"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(WorkbenchError, match=message):
        CleanSettings.parse(settings)


def test_settings_and_results_are_saved(study, tmp_path):
    settings = {
        "exclusions": [{"start": "2026-01-06 01:00", "end": "2026-01-06 09:00"}],
        "calibrations": [{"daily_at": "06:00"}],
        "lags": {"CO": 10},
    }
    study.edit(clean=CleanSettings.parse(settings))
    cleaned = study.now.run(CLEAN)
    study.save(tmp_path / "a.cwb")
    study.write_study_file(tmp_path / "a.toml")
    reopened = Study.open(tmp_path / "a.cwb").now[CLEAN]
    assert reopened.values.equals(cleaned.values)
    assert reopened.reasons.equals(cleaned.reasons)
    assert reopened.losses == cleaned.losses
    assert read_recipe(tmp_path / "a.toml").clean == study.recipe.clean


def test_only_roles_quantities_and_valid_ranges_invalidate_the_result(study):
    study.edit(tags=study.recipe.tags.changed("Burner tilt", role="unused"))
    study.now.run(CLEAN)
    study.edit(tags=study.recipe.tags.changed("Load", "Burner tilt", unit="x", max=900))
    assert study.now.has_result(CLEAN)
    study.edit(tags=study.recipe.tags.changed("Burner tilt", valid_max=900))
    assert study.now.has_result(CLEAN)  # An unused tag is not cleaned.
    for fields in ({"valid_max": 900}, {"quantity": "other"}):
        study.edit(tags=study.recipe.tags.changed("Load", **fields))
        assert not study.now.has_result(CLEAN)
        study.undo()


def test_cleaning_can_be_cancelled(study):
    stop = Event()
    with pytest.raises(Cancelled):
        study.now.run(CLEAN, Progress(lambda done, _: done > 0.5 and stop.set(), cancel_event=stop))
