"""The shared widgets, in isolation."""

from datetime import UTC, datetime

import numpy as np
from PySide6.QtCore import Qt

from workbench.data.plant_data import PlantData
from workbench.gui.plots import ChartView
from workbench.gui.widgets.search_popup import SearchPopup
from workbench.gui.widgets.selectors import ComboBox
from workbench.project.snapshot import Snapshot
from workbench.views.charts import Axis, Chart, Line, Points
from workbench.views.optimise.operating_point import build_trend_chart
from workbench.views.trial import build_periods_chart


def test_typing_narrows_a_long_drop_down_list(qtbot):
    combo_box = ComboBox([f"Mill {n} {what}" for n in range(20) for what in ("coal", "air [%]")])
    qtbot.addWidget(combo_box)
    combo_box.show()
    qtbot.keyClick(combo_box, "7")
    popup = combo_box.findChild(SearchPopup)
    qtbot.keyClicks(popup.search, " AIR [")
    assert popup.list.model().rowCount() == 2
    assert combo_box.currentText() == "Mill 0 coal"
    qtbot.keyClick(popup.search, Qt.Key.Key_Down)
    with qtbot.waitSignal(combo_box.picked):
        qtbot.keyClick(popup.search, Qt.Key.Key_Return)
    assert combo_box.currentText() == "Mill 17 air [%]"


def test_a_filter_that_matches_nothing_picks_nothing(qtbot):
    combo_box = ComboBox([f"Damper {n}" for n in range(30)])
    qtbot.addWidget(combo_box)
    combo_box.showPopup()
    popup = combo_box.findChild(SearchPopup)
    qtbot.keyClicks(popup.search, "mill")
    with qtbot.assertNotEmitted(combo_box.picked):
        qtbot.keyClick(popup.search, Qt.Key.Key_Return)
        qtbot.keyClick(popup.search, Qt.Key.Key_Escape)
    assert combo_box.currentIndex() == 0


def test_date_labels_do_not_overlap(qtbot):
    x = datetime(2025, 1, 6, tzinfo=UTC).timestamp() + np.array([0, 90 * 86400.0])
    view = ChartView()
    qtbot.addWidget(view)
    view.show_chart(Chart("", Axis("Time", is_time=True), Axis(""), [Line(x, x)]))
    view.grab()
    levels = view.canvas.x_axis.tickValues(*x, 800)
    pixels = np.sort([tick for _, ticks in levels for tick in ticks]) * 800 / np.ptp(x)
    assert len(pixels) > 10
    assert np.diff(pixels).min() > view.fontMetrics().horizontalAdvance("Apr")


def test_one_plot_alternates_between_time_and_numeric_axes(qtbot):
    view, x = ChartView(), 1.7e9 + np.array([0, 9 * 86400.0])
    qtbot.addWidget(view)
    view.show()
    for has_time_axis in [True, False] * 3:
        points = Points(x, x, colour_values=None if has_time_axis else x)
        shade = None if has_time_axis else Axis("Load")
        view.show_chart(
            Chart("", Axis("", is_time=has_time_axis), Axis(""), [points], colour_axis=shade)
        )
        qtbot.wait(1)
        view.grab()
        spacing, _ = view.canvas.x_axis.tickValues(*x, 800)[0]
        assert (spacing % 86400 == 0) == has_time_axis


def test_selection_trends_break_at_gaps_in_time(study):
    values = study.now.data.values.iloc[np.r_[:50, 3000:3050]][["Load"]].fillna(500)
    point = build_trend_chart(Snapshot(study.recipe, PlantData(values=values)), "Load")
    trial = build_periods_chart(values["Load"], "Load", study.recipe.trial)
    for chart in (point, trial):
        assert np.flatnonzero(np.isnan(chart.marks[0].y)).tolist() == [50]


def test_category_labels_are_staggered_before_any_is_omitted(qtbot):
    names = [f"{448 + index}+63" for index in range(8)]
    qtbot.addWidget(view := ChartView())
    view.show_chart(Chart("", Axis("Code", names), Axis("Count"), []))
    view.show()
    label_width = view.fontMetrics().horizontalAdvance(names[0]) + 6

    def get_labels(labels_per_line):
        view.resize(labels_per_line * label_width + 80, 300)
        view.grab()
        return [label for _, label in view.canvas.x_axis._tickLevels[0]]

    assert get_labels(9) == names
    assert get_labels(5) == ["\n" * (index % 2) + name for index, name in enumerate(names)]
    assert [label.strip() for label in get_labels(3)] == names[::2]
