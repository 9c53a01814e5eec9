"""The Optimise panel, driven as a user would."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from workbench.data.plant_data import PlantData
from workbench.data.tags import Tags
from workbench.gui.widgets.adaptive_splitter import AdaptiveSplitter
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.optimise import OPTIMISE, POINT
from workbench.project.steps.states import STATES
from workbench.views.optimise.operating_point import OVERRIDE_COLUMN

pytestmark = pytest.mark.usefixtures("cached_steps")

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def panel(window, damper_study, wait_for_jobs):
    window.session.set_study(damper_study)
    panel = window.open_panel("Optimise")
    wait_for_jobs()
    return panel


@pytest.fixture
def run_optimise(qtbot, panel, wait_for_jobs):
    def press_button():
        qtbot.mouseClick(panel.main_button, LEFT)
        wait_for_jobs()
        return panel.session.snapshot[OPTIMISE]

    return press_button


@pytest.fixture
def messages(window):
    lines = []
    window.session.message_posted.connect(lambda text, problem: text and lines.append(text))
    return lines


@pytest.fixture
def click_chart(qtbot):
    def click_at(view, x, y):
        qtbot.wait(30)  # The axes take their range when first painted.
        position = view.canvas.mapFromScene(view.view_box.mapViewToScene(QPointF(x, y)))
        qtbot.mouseClick(view.canvas.viewport(), LEFT, pos=position)

    return click_at


def edit_settings(panel, **settings):
    panel.session.edit_study(optimise=panel.session.recipe.optimise.changed(**settings))


def edit_cell(table, name, column, text):
    model = table.model
    row = [model.table.rows[index][0] for index in model.order].index(name)
    if isinstance(column, str):
        column = model.table.header.index(column)
    model.setData(model.index(row, column), text)


def enter_time(qtbot, page, text):
    page.time_edit.selectAll()
    qtbot.keyClicks(page.time_edit, text)
    qtbot.keyClick(page.time_edit, Qt.Key.Key_Return)


def start_long_search(qtbot, panel, method):
    edit_settings(panel, method=method, **{method: {"iterations": 5000}})
    qtbot.mouseClick(panel.main_button, LEFT)
    qtbot.waitUntil(lambda: panel.trade_off_page.convergence.chart is not None, timeout=60_000)


def test_one_press_gives_the_advice(panel, run_optimise):
    assert panel.point_page.isVisible()
    assert not panel.tabs.isTabEnabled(panel.tabs.indexOf(panel.advice_page))
    best = run_optimise().options[0]
    assert panel.advice_page.isVisible()
    assert "Expect NOx to fall by" in panel.headline.text()
    shown = {row[0]: row[3] for row in panel.advice_page.parameters.model.table.rows}
    assert shown == dict(zip(panel.session.recipe.tags.adjustables, best.setpoints, strict=True))
    panel.tabs.setCurrentWidget(panel.evidence_page)
    assert "the set-points act at all" in panel.evidence_page.validation.text()
    assert panel.evidence_page.untested.isVisible()


@pytest.mark.parametrize("page_name", ["point_page", "limits_table", "data"])
def test_extremes_beside_the_limits_leave_out_what_cleaning_masked(
    window, panel, wait_for_jobs, page_name
):
    session = panel.session
    name, values = session.recipe.tags.adjustables[0], session.snapshot.data.values.copy()
    values.loc[values.index[100], name] = -9999.0
    session.edit_study(PlantData(values=values))
    if page_name == "data":
        data = window.open_panel("Data")
        data.tabs.setCurrentIndex(1)
        table = data.table
    else:
        panel.tabs.setCurrentWidget(getattr(panel, page_name))
        table = panel.point_page.table if page_name == "point_page" else panel.limits_table

    def read_extremes():
        wait_for_jobs()
        shown = table.model.table
        row = next(row for row in shown.rows if row[0] == name)
        return {shown.header[index]: row[index] for index in table.get_visible_columns()[-2:]}

    assert read_extremes()["Lowest uncleaned"] == -9999
    session.run_steps(CLEAN)
    wait_for_jobs()
    kept = session.snapshot[CLEAN].values[name]
    assert kept.min() > -9999
    assert read_extremes() == {"Lowest cleaned": kept.min(), "Highest cleaned": kept.max()}


def test_out_of_date_advice_does_not_leave_the_window(
    panel, run_optimise, messages, wait_for_jobs, choose_files, tmp_path
):
    run_optimise()
    clipboard, table = QApplication.clipboard(), panel.advice_page.parameters
    clipboard.setText("mine")
    edit_settings(panel, pso={"iterations": 7})
    table.copy_to_clipboard()
    assert clipboard.text() == "mine"
    assert messages[-1] == "This table is out of date. Run the step, then copy it."
    choose_files(tmp_path / "front.png")
    panel.trade_off_page.front.save_picture()
    wait_for_jobs()
    assert not (tmp_path / "front.png").exists()
    panel.point_page.table.copy_to_clipboard()  # It shows the study as it stands.
    assert "Typed value" in clipboard.text()
    panel.session.undo_edit()
    table.copy_to_clipboard()
    assert "Recommended" in clipboard.text()


def test_a_click_on_the_trend_selects_the_nearest_complete_row(
    qtbot, panel, wait_for_jobs, click_chart
):
    session, page = panel.session, panel.point_page
    inputs = session.snapshot[CLEAN].values[session.recipe.tags.inputs]
    line = page.trend.chart.marks[0]
    click_chart(page.trend, line.x[700], np.nanmean(line.y))
    qtbot.waitUntil(lambda: session.recipe.optimise.point.time is not None)
    wait_for_jobs()
    point = session.snapshot[POINT]
    assert abs(point.row_index - 700) < 10
    assert point.values == inputs.iloc[point.row_index].to_dict()
    assert page.time_edit.text() == point.row_label
    assert page.table.model.table.rows[0][OVERRIDE_COLUMN - 1] == point.values["Load"]


def test_without_timestamps_a_click_selects_a_row(qtbot, panel, wait_for_jobs, click_chart):
    session = panel.session
    values = session.snapshot.data.values.reset_index(drop=True)
    values.loc[1000:1099, "Load"] = np.nan
    session.edit_study(PlantData(values=values))
    click_chart(panel.point_page.trend, 1085, 225)
    qtbot.waitUntil(lambda: session.recipe.optimise.point.row is not None)
    wait_for_jobs()
    assert session.snapshot[POINT].row_label == "row 1,101"


def test_a_point_is_typed_as_a_time_a_row_or_values(qtbot, panel, wait_for_jobs, messages):
    session, page = panel.session, panel.point_page
    timestamps = session.snapshot.data.values.index
    for text, row_index in [(f"{timestamps[40]:%Y-%m-%d %H:%M}", 40), ("row 1,201", 1200)]:
        enter_time(qtbot, page, text)
        wait_for_jobs()
        assert session.snapshot[POINT].row_index == row_index
    edit_cell(page.table, "Load", OVERRIDE_COLUMN, "251,5")
    wait_for_jobs()
    assert (session.snapshot[POINT].row_index, session.snapshot[POINT].values["Load"]) == (
        1200,
        251.5,
    )
    assert "typed values of Load" in panel.point_label.text()
    kept = session.recipe
    edit_cell(page.table, "Load", OVERRIDE_COLUMN, "high")
    assert '"high" is not a number' in messages[-1]
    enter_time(qtbot, page, "yesterday")
    assert "neither a time nor a row" in messages[-1]
    assert session.recipe == kept
    enter_time(qtbot, page, "999999")
    wait_for_jobs()
    assert "there is no row 999,999" in messages[-1]
    assert not session.recipe.optimise.point.values


def test_a_point_is_taken_from_a_state(panel, wait_for_jobs):
    session, source = panel.session, panel.point_page.source_choice
    for _ in range(2):  # The first pick finds the states, and the second takes state 1.
        source.setCurrentIndex(2)
        source.activated.emit(2)
        wait_for_jobs()
        source.hidePopup()
    assert source.currentText().startswith("State 1: ")
    assert session.snapshot[STATES].row_states[session.snapshot[POINT].row_index] == 1


def test_limits_and_locks_typed_here_hold(panel, run_optimise):
    edit_settings(panel, sweep=())
    run_optimise()
    largest, second = (row[0] for row in panel.advice_page.parameters.model.table.rows[:2])
    panel.tabs.setCurrentWidget(panel.limits_table)
    assert "Load" not in [row[0] for row in panel.limits_table.model.table.rows]
    edit_cell(panel.limits_table, largest, "Locked", "Yes")
    edit_cell(panel.limits_table, second, "Max move", "2")
    assert panel.stale_notice.isVisible()
    assert panel.limits_table.isVisible()
    run_optimise()
    rows = {row[0]: row for row in panel.advice_page.parameters.model.table.rows}
    assert (rows[largest][4], rows[largest][-1]) == (0, "Locked")
    assert abs(rows[second][4]) <= 2
    assert not panel.stale_notice.isVisible()


@pytest.mark.parametrize("method", ["pso", "mmtlbo"])
def test_a_clicked_option_shows_its_setpoints_and_can_be_recommended(
    qtbot, panel, run_optimise, wait_for_jobs, click_chart, method
):
    edit_settings(panel, method=method)
    options, page = run_optimise().options, panel.trade_off_page
    panel.tabs.setCurrentWidget(page)
    expected = options[-1]
    assert not np.array_equal(expected.setpoints, options[0].setpoints)
    click_chart(page.front, *expected.change[:2])
    assert page.options.get_selected_rows() == [len(options) - 1]
    assert sorted(row[2] for row in page.moves.model.table.rows) == sorted(expected.setpoints)
    page.options.view.selectRow(0)
    assert not page.recommend_button.isVisible()
    page.options.view.selectRow(len(options) - 1)
    qtbot.mouseClick(page.recommend_button, LEFT)
    wait_for_jobs()
    assert np.array_equal(panel.session.snapshot[OPTIMISE].options[0].setpoints, expected.setpoints)
    assert panel.clear_aim_button.isVisible() == (method == "mmtlbo")
    if method == "mmtlbo":
        qtbot.mouseClick(panel.clear_aim_button, LEFT)
        assert np.array_equal(
            panel.shown_snapshot[OPTIMISE].options[0].setpoints, options[0].setpoints
        )


def test_three_targets_show_as_colour_or_parallel_coordinates(panel, run_optimise, click_chart):
    panel.session.edit_study(tags=panel.session.recipe.tags.changed("CO", role="target"))
    edit_settings(panel, method="mmtlbo")
    options, page = run_optimise().options, panel.trade_off_page
    panel.tabs.setCurrentWidget(page)
    assert page.front.chart.colour_axis.label == "CO (ppm)"
    page.x_choice.setCurrentText("CO")
    page.x_choice.activated.emit(2)
    assert page.front.chart.marks[0].x.tolist() == [option.change[2] for option in options]
    page.chart_type.setCurrentIndex(1)
    page.chart_type.activated.emit(1)
    points = page.front.chart.marks[-1]
    worst_co = int(np.argmax([option.change[2] for option in options]))
    click_chart(page.front, 2, points.y[3 * worst_co + 2])
    assert options[page.selected.option_index].change[2] == pytest.approx(
        options[worst_co].change[2], abs=2
    )


@pytest.mark.parametrize("method", ["pso", "mmtlbo"])
def test_the_search_draws_live_and_an_edit_stops_it(qtbot, panel, wait_for_jobs, method):
    start_long_search(qtbot, panel, method)
    page = panel.trade_off_page
    assert page.front.isVisible()
    assert len(page.front.chart.marks[0].x)
    drawn = len(page.convergence.chart.marks[0].x)
    qtbot.waitUntil(lambda: len(page.convergence.chart.marks[0].x) > drawn, timeout=60_000)
    edit_settings(panel, most_moves=2)
    wait_for_jobs()
    assert panel.session.get_status(OPTIMISE) == "not run"
    assert panel.main_button.isEnabled()
    assert panel.point_page.isVisible()


def test_cancelling_a_search_restores_the_last_result(qtbot, panel, run_optimise, wait_for_jobs):
    options, page = run_optimise().options, panel.trade_off_page
    panel.tabs.setCurrentWidget(page)
    headline = panel.headline.text()
    page.convergence.chart = None
    start_long_search(qtbot, panel, "mmtlbo")
    panel.session.jobs.cancel_jobs()
    wait_for_jobs()
    assert panel.stale_notice.isVisible()
    assert panel.headline.text() == headline
    panel.tabs.setCurrentWidget(page)
    assert len(page.front.chart.marks[0].x) == len(options)
    assert not page.recommend_button.isEnabled()


def test_closing_the_window_in_a_search_is_safe(qtbot, window, panel, monkeypatch):
    start_long_search(qtbot, panel, "pso")
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Discard)
    assert window.close()
    assert not panel.session.jobs.is_busy
    assert not panel.session.snapshot.has_result(OPTIMISE)


def test_with_no_adjustable_tag_it_says_what_to_do(qtbot, panel, wait_for_jobs, messages):
    tags = panel.session.recipe.tags
    panel.session.edit_study(tags=tags.changed(*tags.adjustables, role="unused"))
    qtbot.mouseClick(panel.main_button, LEFT)
    wait_for_jobs()
    assert 'No tag has the role "adjustable"' in messages[-1]


def test_a_page_shows_one_pane_at_a_time_only_in_a_short_window(qtbot, window, panel, run_optimise):
    run_optimise()
    outcome, moves = panel.advice_page.outcome, panel.advice_page.parameters
    assert outcome.isVisible() and moves.isVisible()
    sizes = moves.view.font().pointSizeF(), panel.headline.font().pointSizeF()
    window.resize(910, 485)
    qtbot.waitUntil(lambda: moves.isVisible() and not outcome.isVisible())
    qtbot.mouseClick(panel.advice_page.findChild(AdaptiveSplitter).buttons[0], LEFT)
    assert outcome.isVisible() and not moves.isVisible()
    window.resize(1366, 728)
    qtbot.waitUntil(lambda: moves.isVisible() and outcome.isVisible())
    assert (moves.view.font().pointSizeF(), panel.headline.font().pointSizeF()) == sizes


def test_the_verdict_column_is_fully_visible(qtbot, panel, run_optimise):
    run_optimise()
    panel.tabs.setCurrentWidget(panel.trade_off_page)
    qtbot.wait(20)
    view, table = panel.trade_off_page.options.view, panel.trade_off_page.options.model.table
    index = table.header.index("Verdict")
    assert view.columnViewportPosition(index) + view.columnWidth(index) <= view.viewport().width()


def test_the_stages_and_the_chosen_options_are_shown_and_saved(
    qtbot, panel, run_optimise, wait_for_jobs, monkeypatch, tmp_path
):
    result = run_optimise()
    panel.tabs.setCurrentWidget(panel.stages_page)
    assert len(panel.stages_page.moves.model.table.rows) == np.count_nonzero(
        result.options[0].gain_fractions
    )
    assert not panel.tabs.isTabVisible(panel.tabs.indexOf(panel.oxygen_page))
    page, path = panel.trade_off_page, tmp_path / "options.csv"
    panel.tabs.setCurrentWidget(page)
    selection = page.options.view.selectionModel()
    selection.select(page.options.model.index(2, 0), selection.SelectionFlag.Select)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (str(path), ""))
    page.save_button.click()
    wait_for_jobs()
    assert path.read_text("utf-8-sig").splitlines()[0] == "Tag,Unit,Present,Option 1,Option 3"


@pytest.mark.parametrize(("answer", "role"), [("Yes", "response"), ("No", "condition")])
def test_a_copy_of_an_output_is_asked_about(window, panel, wait_for_jobs, answer, role):
    session = panel.session
    values = session.snapshot.data.values.assign(Copy=lambda rows: 2 * rows.NOx)[:1200]
    tags = session.recipe.tags.changed("Copy", role="condition")
    session.edit_study(PlantData(values=values), tags=tags)
    edit_settings(panel, sweep=())
    session.run_steps(OPTIMISE)
    wait_for_jobs()
    box = window.findChild(QMessageBox)
    assert '"Copy" seems to be a measured copy of "NOx"' in box.text()
    next(button for button in box.buttons() if button.text().startswith(answer)).click()
    wait_for_jobs()
    assert session.recipe.tags["Copy"].role == role
    assert session.snapshot.has_result(OPTIMISE)


def test_a_refusal_stays_on_display_after_the_first_press(window, damper_study, wait_for_jobs):
    session = window.session
    session.set_study(damper_study)
    values = damper_study.now.data.values.copy()
    values.loc[values.index[:-2], "NOx"] = np.nan
    session.edit_study(PlantData(values=values, simulated=True))
    window.open_panel("Optimise").main_button.click()
    wait_for_jobs()
    assert "Too few rows" in window.status_bar.error_label.text()
    assert session.snapshot.has_result(POINT)


def test_each_target_is_plotted_by_iteration(panel, run_optimise):
    edit_settings(panel, method="mmtlbo", mmtlbo={"iterations": 5})
    result, page = run_optimise(), panel.trade_off_page
    panel.tabs.setCurrentWidget(page)
    for name, sign in (("NOx", -1), ("Efficiency", 1)):
        page.progress_choice.setCurrentText(name)
        page.progress_choice.picked.emit()
        (line,) = page.convergence.chart.marks
        assert page.convergence.chart.title == f"{name} by iteration"
        assert len(line.y) == len(result.convergence[0].values) and sign * line.y[-1] > 0


def test_the_operating_point_names_the_load_first(window, study, wait_for_jobs):
    tags = study.recipe.tags
    study.edit(tags=Tags(dict(reversed(tags.root.items()))))
    window.session.set_study(study)
    window.session.run_steps(POINT)
    wait_for_jobs()
    assert "(Load " in window.open_panel("Optimise").point_label.text()
