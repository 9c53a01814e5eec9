import pandas as pd
import pytest
from pypdf import PdfReader

from workbench.core.progress import Progress
from workbench.data.plant_data import PlantData
from workbench.models.output_model import ValidationGrid
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.models import MODELS
from workbench.study import Study


@pytest.fixture
def panel(window, make_model_rows, model_tags, small_model_settings):
    tags = model_tags.changed("Flat", role="response").changed("CO", role="unused")
    data = PlantData(values=make_model_rows(600).assign(Flat=1.0))
    window.session.set_study(Study(Snapshot(Recipe(tags=tags, models=small_model_settings), data)))
    return window.open_panel("Models")


def test_train_read_predict_and_report(
    panel, window, wait_for_jobs, choose_files, make_model_rows, tmp_path
):
    panel.main_button.click()
    wait_for_jobs()
    assert "latest 20 %" in panel.headline.text() and "ppm for NOx" in panel.headline.text()
    board = panel.leaderboard.model.table
    assert {"RMSE", "MAE", "MRE (%)", "R²"} < set(board.header)
    assert board.rows[0][1] == "In use" and board.rows[-1][0] == "Conditions only"
    errors = dict(zip(board.header, board.rows[0], strict=True))
    assert 0 < errors["Training MAE"] < 2 * errors["MAE"] and errors["Training R²"] > 0.5
    for output in (1, 0):
        panel.output_selector.setCurrentIndex(output)
        panel.output_selector.picked.emit()
        for tab in range(panel.tabs.count()):
            panel.tabs.setCurrentIndex(tab)
    assert panel.tree.topLevelItem(0).child(0).text(0).startswith("Load ≤")
    fold_errors = panel.current_view.model.cp_search.errors
    assert len(fold_errors) == 1 or len(panel.cp.chart.marks[0].y) == fold_errors.size
    assert panel.importance.chart.y.categories[-1] == "Load"

    new = make_model_rows(400, seed=1)
    new.assign(NOx=new["NOx"] + 20).rename_axis("Time").to_csv(tmp_path / "new.csv")
    page = panel.evaluation_page
    choose_files(tmp_path / "new.csv")
    page.open_button.click()
    wait_for_jobs()
    assert "model of NOx has degraded" in page.summary_label.text()
    page.tabs.setCurrentIndex(1)
    assert len(page.range_table.model.table.rows) == 3
    page.delay.setValue(5)
    wait_for_jobs()
    choose_files(tmp_path / "out.csv")
    page.save_button.click()
    wait_for_jobs()
    saved = pd.read_csv(tmp_path / "out.csv", encoding="utf-8-sig")
    expected = window.session.study.predict(tmp_path / "new.csv", 5)["NOx"]
    assert saved["NOx, drift followed"].tolist() == pytest.approx(expected.tolist())

    window.session.study.write_report(tmp_path / "report.pdf")
    text = "".join(sheet.extract_text() for sheet in PdfReader(tmp_path / "report.pdf").pages)
    assert "Leaderboard: NOx" in text and "CART's rules: NOx" in text


def test_heat_map_fills_as_the_search_runs(panel, window, wait_for_jobs):
    grids = []
    window.session.snapshot.run(MODELS, Progress(on_partial=grids.append))
    first, second = [grid for grid in grids if isinstance(grid, ValidationGrid)][:2]
    assert pd.isna(first.errors).sum() == 2 and pd.isna(second.errors).sum() == 0
    window.session.partial_result_ready.emit(first)
    assert panel.live_grid.isVisible() and "NOx" in panel.live_grid.chart.title


def test_changing_a_setting_or_closing_mid_job_is_safe(panel, window, wait_for_jobs):
    window.session.snapshot.run(CLEAN)  # So that training is the step that the edit interrupts.
    panel.main_button.click()
    window.session.edit_study(models=window.session.recipe.models.changed(split="random"))
    wait_for_jobs()
    assert not window.session.snapshot.has_result(MODELS)
    panel.main_button.click()  # The fixture closes the window on this one.
    assert window.session.jobs.is_busy
