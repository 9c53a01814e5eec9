"""The Trial panel."""

import numpy as np
import pytest

from tests.fixtures.trial import create_trial_study
from workbench.data.plant_data import PlantData
from workbench.trial.periods import label_sides


@pytest.mark.parametrize("has_timestamps", [True, False])
def test_marking_periods_on_the_trend(window, wait_for_jobs, has_timestamps):
    study = create_trial_study()
    if not has_timestamps:
        study.edit(PlantData(values=study.now.data.values.reset_index(drop=True)))
    window.session.set_study(study)
    panel = window.open_panel("Trial")
    assert panel.trend_chart.isVisible()
    x = panel.trend_chart.chart.marks[0].x
    panel.trend_chart.dragged.emit(x[2000], x[2999])
    panel.trend_chart.dragged.emit(x[2950], x[-1] + 500)
    sides = label_sides(study.now.data.values.index, study.recipe.trial)
    assert list(np.bincount(sides)) == [2000, 1000, 1000]
    panel.main_button.click()
    wait_for_jobs()
    assert (
        panel.headline.text().startswith("At equal conditions, NOx fell by")
        and panel.adjusted_chart.isVisible()
    )
    assert panel.setpoints_table.model.table.rows[0][:2] == ["Air", "Yes"]
    panel.trend_chart.dragged.emit(x[0], x[100])
    assert panel.stale_notice.isVisible()
