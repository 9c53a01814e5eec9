"""GUI tests of the Flame panel."""

import pandas as pd
from PySide6.QtWidgets import QDialog, QDialogButtonBox

from workbench.gui.forms.settings_form import SettingsForm
from workbench.plants import flame_camera
from workbench.project.steps.flame import FLAME


def test_from_adding_a_clip_to_saved_readings(
    window, wait_for_jobs, choose_files, qtbot, flame_study, tmp_path
):
    session, video = window.session, flame_study.recipe.flame.clips[0].file
    flame_study.edit(flame={"targets": ["NOx"], "epochs": 3})
    session.set_study(flame_study)
    panel = window.open_panel("Flame")
    choose_files(video)
    panel.clips.add_button.click()
    panel.main_button.click()
    wait_for_jobs()
    assert "start of burner.mp4 is not known" in window.status_bar.error_label.text()

    panel.clips.timing_button.click()
    dialog = window.findChild(QDialog)
    dialog.findChild(SettingsForm).editors["start"].widget.setText(str(flame_camera.START))
    dialog.findChild(QDialogButtonBox).accepted.emit()
    qtbot.keyClicks(panel.lags.minutes, "7,5\r")
    panel.main_button.click()
    wait_for_jobs()
    assert session.snapshot[FLAME].tags["NOx"].lag.minutes == 7.5
    assert "last fifth of the video" in panel.headline.text()
    assert panel.accuracy.isVisible() and panel.accuracy.scatter.chart
    panel.accuracy.methods_checkbox.click()
    labels = [mark.label for mark in panel.accuracy.trend.chart.marks]
    assert labels[1:] == ["Pixels with PCA", "GLCM without Gabor", "Gabor-GLCM (the sensor)"]
    for index in range(panel.tabs.count()):
        panel.tabs.setCurrentIndex(index)
    assert panel.trends.charts.views[1].chart.y.label == "Flame PC1"

    flame_camera.write_video(flame_camera.simulate_history(10).true, new := tmp_path / "new.mp4")
    choose_files(new)
    panel.new_video.open_button.click()
    wait_for_jobs()
    choose_files(out := tmp_path / "readings.csv")
    panel.new_video.save_button.click()
    wait_for_jobs()
    assert pd.read_csv(out).NOx.between(200, 460).sum() == 9  # One sample is black.


def test_the_player_scrubs_plays_and_draws_the_region(window, wait_for_jobs, qtbot, flame_study):
    window.session.set_study(flame_study)
    panel = window.open_panel("Flame")
    player = panel.player
    wait_for_jobs()
    player.scrubber.setValue(242)
    wait_for_jobs()
    assert player.display.readout.text() == (
        "Frame 243 of 1,200 · 2026-01-05 00:24:00 · 120 × 80 pixels · Black"
    )
    player.play_button.click()
    qtbot.waitUntil(lambda: player.scrubber.value() > 243)
    player.play_button.click()
    player.display.region.setSize((60.3, 40))
    wait_for_jobs()
    assert window.session.recipe.flame.region == (0, 0, 60, 40) and panel.stale_notice.isVisible()
    player.view.setCurrentIndex(2)
    player.view.picked.emit()
    wait_for_jobs()
    assert [tile.image.shape for tile in player.display.tiles] == [(40, 60)] * 12

    flame = window.session.recipe.flame
    window.session.edit_study(flame=flame.relocate_paths(lambda path: path.with_name("gone.mp4")))
    wait_for_jobs()
    assert "gone.mp4" in player.note.text() and "last fifth" in panel.headline.text()


def test_removing_component_tags_removes_their_roles(window, wait_for_jobs, qtbot, flame_study):
    tags = flame_study.recipe.tags.changed("Flame PC1", "Flame PC2", role="condition")
    flame_study.edit(flame=flame_study.recipe.flame.changed(components_as_tags=2), tags=tags)
    window.session.set_study(flame_study)
    box = window.open_panel("Flame").form.editors["components_as_tags"].widget
    box.clear()
    qtbot.keyClicks(box, "1\r")
    wait_for_jobs()
    assert window.session.recipe.tags.conditions == ["Flame PC1"]
