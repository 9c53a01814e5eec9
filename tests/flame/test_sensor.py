"""The sensor in a study, on the simulated camera."""

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.progress import Progress
from workbench.data.plant_data import PlantData
from workbench.flame.features import TEST, TRAINING
from workbench.flame.frame_features import FrameFlag
from workbench.flame.sensor import OUT_OF_DISTRIBUTION
from workbench.flame.settings import Clip
from workbench.plants import flame_camera
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.flame import FLAME, FLAME_FEATURES
from workbench.study import Study, samples
from workbench.views.blocks import Table
from workbench.views.flame import build_blocks, messages


def edit_flame_settings(study, **values):
    study.edit(flame=study.recipe.flame.changed(**values))
    return study.now


def test_sensor_finds_the_lags_and_beats_the_mean(flame_snapshot):
    sensor = flame_snapshot[FLAME]
    assert {name: tag.lag.minutes for name, tag in sensor.tags.items()} == {"O2": 0.5, "NOx": 8}
    for tag in sensor.tags.values():
        assert set(tag.scores) == {"gabor", "glcm", "pixels", "mean"}
        assert tag.scores["gabor"].mape < 0.5 * tag.scores["mean"].mape
    assert set(flame_snapshot[FLAME_FEATURES].flags) == set(FrameFlag)


def test_components_come_from_the_training_samples_alone(flame_snapshot):
    features, projection = flame_snapshot[FLAME_FEATURES], flame_snapshot[FLAME].projection
    training_values = features.get_valid_values("gabor")[features.splits == TRAINING]
    peer = PCA(0.999).fit(
        (training_values - training_values.mean(axis=0)) / training_values.std(axis=0)
    )
    assert projection.count == peer.n_components_
    assert projection.components.variance_ratios[:5] == pytest.approx(
        peer.explained_variance_ratio_[:5]
    )
    assert (features.splits == TEST).mean() == pytest.approx(0.2, abs=0.005)


@pytest.mark.parametrize(("cleaning", "override"), [(8, None), (8, 8), (3, 8), (None, 8)])
def test_a_lag_is_applied_once(flame_study, cleaning, override):
    flame_study.edit(
        clean=flame_study.recipe.clean.changed(lags={"NOx": cleaning} if cleaning else {})
    )
    snapshot = edit_flame_settings(
        flame_study, targets=["NOx"], lags={"NOx": override} if override else {}, epochs=1
    )
    assert snapshot.has_result(FLAME_FEATURES)
    expected = snapshot.data.values.NOx.shift(-16).to_numpy()[snapshot[FLAME_FEATURES].is_valid]
    np.testing.assert_allclose(snapshot.run(FLAME).tags["NOx"].measured, expected)


def test_test_split_does_not_leak_and_unreliable_sensor_is_reported(flame_study):
    before = (
        edit_flame_settings(flame_study, targets=["O2"], lags={"O2": 0.5}, epochs=2)
        .run(FLAME)
        .tags["O2"]
    )
    values = flame_study.now.data.values.copy()
    values.loc[values.index[198:], "O2"] = 7 - values.O2.iloc[198:]
    flame_study.edit(
        PlantData(values=values), clean=flame_study.recipe.clean.changed(find_spikes=False)
    )
    after = flame_study.now.run(FLAME)
    assert (after.tags["O2"].predicted["gabor"] == before.predicted["gabor"]).all()
    assert "Do not rely on it" in messages.describe_accuracy(after, flame_study.recipe.tags)


def test_too_little_overlap_is_explained(flame_study):
    flame_study.edit(PlantData(values=flame_study.now.data.values[:20]))
    with pytest.raises(WorkbenchError, match="Only 20 plant samples can be matched"):
        flame_study.now.run(FLAME)


def test_saved_sensor_predicts_without_its_training_video(flame_study, run_cli, tmp_path, request):
    (clip,) = flame_study.recipe.flame.clips
    flame_study.save(project := tmp_path / "unit.cwb")
    moved = clip.file.rename(tmp_path / "moved.mp4")
    request.addfinalizer(lambda: moved.rename(clip.file))
    opened = Study.open(project)
    assert opened.now.has_result(FLAME) and edit_flame_settings(
        opened, targets=["O2"], epochs=1
    ).run(FLAME)

    true = flame_camera.simulate_history(rows=240, seed=1).true[100:160]
    flame_camera.write_video(true, new := tmp_path / "new.mp4", seed=5)
    out, start = tmp_path / "out.csv", "2026-02-01 10:00:00"
    code, printed = run_cli("flame", "predict", project, new, "--out", out, "--start", start)
    table = pd.read_csv(out)
    assert code == 0 and "black" in printed and table.Time[1] == "2026-02-01 10:00:32"
    assert (table.NOx.isna() == table.Flag.isin(["black", "saturated", "frozen"])).all()
    assert (table.NOx - true.NOx.to_numpy()).abs().mean() < 0.4 * true.NOx.std()


def test_other_video_is_flagged_or_refused(flame_snapshot, make_flame_frames, write_video):
    sensor = flame_snapshot[FLAME]
    assert list(
        sensor.predict_clips([Clip(file=write_video(make_flame_frames(4, 80, 120)))]).Flag
    ) == [OUT_OF_DISTRIBUTION]
    dark = sensor.predict_clips([Clip(file=write_video(0 * make_flame_frames(4, 80, 120)))])
    assert list(dark.Flag) == ["black"] and dark.NOx.isna().all()
    with pytest.raises(WorkbenchError, match="the sensor's video is 120 × 80"):
        sensor.predict_clips([Clip(file=write_video(make_flame_frames(4)))])


def test_cancelled_extraction_is_saved_with_the_project(flame_study, tmp_path):
    snapshot = edit_flame_settings(flame_study, region=(40, 20, 16, 16), window=0.5)
    cancelling = Progress(lambda done, text: done > 0.3 and cancelling.cancel_event.set())
    with pytest.raises(Cancelled):
        snapshot.run(FLAME_FEATURES, cancelling)
    flame_study.save(tmp_path / "unit.cwb")
    opened = Study.open(tmp_path / "unit.cwb").now
    partial_clip = opened.checkpoints[FLAME_FEATURES.name].clips[0]
    assert 0 < len(partial_clip.times) < 240
    partial_clip.values[0] = 7  # It would be overwritten if that sample were measured again.
    complete_clip = opened.run(FLAME_FEATURES).clips[0]
    assert len(complete_clip.times) == 240 and (complete_clip.values[0] == 7).all()


def test_components_join_the_plant_table(flame_study):
    edit_flame_settings(flame_study, components_as_tags=2)
    flame_study.edit(tags=flame_study.recipe.tags.changed("Flame PC1", role="condition"))
    features = flame_study.now[FLAME_FEATURES]
    column = flame_study.now.run(CLEAN).values["Flame PC1"]
    assert "Flame PC2" in flame_study.now.tag_names
    assert column[~features.is_valid].isna().all() and column.notna().mean() > 0.9
    values, is_training = features.get_valid_values("gabor"), features.splits == TRAINING
    peer = make_pipeline(StandardScaler(), PCA(1)).fit(values[is_training]).transform(values)[:, 0]
    assert (
        abs(column[features.is_valid].corr(pd.Series(peer, column.index[features.is_valid])))
        > 0.999
    )


def test_study_files_keep_paths_relative(flame_study, tmp_path):
    edit_flame_settings(flame_study, clips=[tmp_path / "video" / "a.mp4"])
    flame_study.edit(data={"simulate": "flame-camera"})
    flame_study.write_study_file(path := tmp_path / "study.toml")
    assert str(tmp_path) not in path.read_text()
    assert Study.open(path).recipe.flame.clips[0].file == tmp_path / "video" / "a.mp4"


def test_the_steps_and_the_section_need_video(flame_snapshot, study):
    assert FLAME in Study.open(samples()["flame-camera"]).steps
    assert FLAME_FEATURES not in study.steps and not list(build_blocks(study.now))
    comparison = next(block for block in build_blocks(flame_snapshot) if isinstance(block, Table))
    assert len(comparison.rows) == 8
