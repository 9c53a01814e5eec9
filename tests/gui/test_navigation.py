"""End-to-end use of the window by mouse, by keyboard and on a small screen."""

import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QScrollArea, QTabBar

from tests.helpers import copy_study
from workbench.gui.panels import PANELS
from workbench.gui.shell.start_page import SAMPLES
from workbench.gui.widgets.selectors import CheckList
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.models import MODELS
from workbench.project.steps.optimise import OPTIMISE
from workbench.project.steps.states import STATE_DETAILS
from workbench.project.study_file import read_recipe
from workbench.study import Study, samples

TITLES = [panel_class.title for panel_class in PANELS]
LEFT, CTRL, Key = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier, Qt.Key


def get_step_statuses(window):
    texts = (window.step_list.item(index).text() for index in range(window.step_list.count()))
    return dict(text.split("\n") for text in texts)


@pytest.fixture
def press_key(window, finished_snapshot, qtbot):
    """Presses a key wherever the focus is, in a finished study."""
    window.session.set_study(copy_study(finished_snapshot))
    with qtbot.waitActive(window):
        window.activateWindow()
    return lambda *keys: qtbot.keyClick(QApplication.focusWidget(), *keys)


def test_a_recommendation_is_three_clicks_from_the_start_page(
    window, qtbot, wait_for_jobs, finished_snapshot, monkeypatch
):
    assert set(SAMPLES) == set(samples())
    # Replaces the sample, so that only the search is left to run.
    small = copy_study(finished_snapshot)
    del small.now.results[small.now.compute_key(OPTIMISE)]
    monkeypatch.setattr(Study, "open", lambda *_: small)
    qtbot.mouseClick(window.start_page.sample_buttons["coal-boiler"], LEFT)
    wait_for_jobs()
    entry = window.step_list.visualItemRect(window.step_list.item(TITLES.index("Optimise")))
    qtbot.mouseClick(window.step_list.viewport(), LEFT, pos=entry.center())
    qtbot.waitUntil(lambda: window.current_panel.title == "Optimise")
    qtbot.mouseClick(window.current_panel.main_button, LEFT)
    wait_for_jobs()
    advice = window.current_panel.advice_page.parameters
    assert advice.isVisible() and "Damper" in str(advice.model.table.rows)
    assert window.current_panel.headline.text().startswith("Move ")


@pytest.mark.parametrize(
    ("sample", "title"), [("steel-mill-gas", "Burners"), ("flame-camera", "Flame")]
)
def test_a_study_of_burners_or_flame_alone_leads_to_its_own_panel(window, coal_data, sample, title):
    recipe = read_recipe(samples()[sample])
    values = coal_data.values.iloc[:, : len(recipe.tags.used)].set_axis(recipe.tags.used, axis=1)
    window.session.set_study(Study(Snapshot(recipe, type(coal_data)(values=values))))
    to_run = {name for name, status in get_step_statuses(window).items() if status == "not run"}
    assert to_run - {"Economics"} == {"Clean", "States", title}
    assert (
        get_step_statuses(window)["Data"] == "done"
        and get_step_statuses(window)["Optimise"] == "not used"
    )
    window.current_panel.main_button.click()
    assert window.current_panel.title == title
    assert "Give roles under Data" in window.open_panel("Optimise").headline.text()


def test_data_with_no_roles_is_marked_so(window, coal_data):
    window.session.set_study(Study(Snapshot(Recipe(), coal_data)))
    assert get_step_statuses(window)["Data"] == "needs roles"


def test_step_list_follows_a_long_run_step_by_step(window, finished_snapshot, qtbot, monkeypatch):
    release = threading.Event()

    def block_until_released(progress, **_):
        while not release.wait(0.005):
            progress.raise_if_cancelled()
        return finished_snapshot[STATE_DETAILS]

    monkeypatch.setitem(vars(STATE_DETAILS), "function", block_until_released)
    window.session.set_study(Study(Snapshot(finished_snapshot.recipe, finished_snapshot.data)))
    window.session.run_steps(STATE_DETAILS, MODELS)
    qtbot.waitUntil(lambda: get_step_statuses(window)["Clean"] == "done", timeout=60_000)
    assert (get_step_statuses(window)["States"], get_step_statuses(window)["Models"]) == (
        "running",
        "waiting",
    )
    window.menus.cancel_action.trigger()
    assert get_step_statuses(window)["Models"] == "not run"


def test_the_keyboard_reaches_every_panel_and_its_page_of_the_manual(window, press_key, qtbot):
    opened = []
    vars(window.help_menu)["manual"] = type("Manual", (), {"open_page": opened.append})
    for title in TITLES:
        qtbot.waitUntil(lambda title=title: window.current_panel.title == title, timeout=60_000)
        press_key(Key.Key_F1)
        press_key(Key.Key_PageDown, CTRL)
    assert opened == [f"{title.lower().replace(' ', '-')}.md" for title in TITLES]


def test_tab_key_cycles_through_each_panel_without_a_focus_trap(window, press_key, wait_for_jobs):
    for title in TITLES:
        panel = window.open_panel(title)
        wait_for_jobs()
        window.step_list.setFocus()
        visited = []
        while not visited or visited[-1] is not window.step_list:
            press_key(Key.Key_Tab)
            assert QApplication.focusWidget() not in visited, title
            visited.append(QApplication.focusWidget())
        assert visited[0] is panel.main_button


def test_shortcuts_switch_tabs_focus_the_filter_and_commit_a_typed_value(
    window, press_key, wait_for_jobs
):
    table = window.current_panel.table
    press_key(Key.Key_Tab, CTRL)
    assert table.page == "Limits"
    press_key(Key.Key_F, CTRL)
    assert table.search.hasFocus()
    window.open_panel("Clean").form.editors["fill_minutes"].widget.setFocus()
    press_key(Key.Key_7)
    press_key(Key.Key_Return, CTRL)
    wait_for_jobs()
    assert window.session.recipe.clean.fill_minutes and window.session.snapshot.has_result(CLEAN)
    assert (
        get_step_statuses(window)["Optimise"]
        == window.session.get_status(OPTIMISE)
        == "out of date"
    )


def test_a_coded_tag_is_found_by_its_description(window, press_key, wait_for_jobs):
    session = window.session
    name = session.recipe.tags.adjustables[0]
    session.edit_study(tags=session.recipe.tags.changed(name, description="Register, north wall"))
    table = window.open_panel("Optimise").advice_page.parameters
    table.search.setText("north")
    assert table.get_row_names(table.model.order) == [name]
    check_list = window.open_panel("Flame").findChild(CheckList)
    check_list.search.setText("north")
    [item] = [
        i for i in map(check_list.list.item, range(check_list.list.count())) if not i.isHidden()
    ]
    item.setCheckState(Qt.CheckState.Checked)
    assert check_list.checked == [name]


def test_limits_round_trip_through_the_clipboard(window, press_key):
    session, table, clipboard = window.session, window.current_panel.table, QApplication.clipboard()
    before, name = session.recipe.tags, session.recipe.tags.adjustables[0]
    window.current_panel.cycle_tab(1)
    table.view.setFocus()
    press_key(Key.Key_C, CTRL)
    header, *lines = (line.split("\t") for line in clipboard.text().splitlines())
    next(line for line in lines if line[0] == name)[header.index("Max move")] = "1,5"
    clipboard.setText("\r\n".join("\t".join(line) for line in [header, *reversed(lines)]))
    press_key(Key.Key_V, CTRL)
    changed = before.changed(name, max_move=1.5)
    assert [session.recipe.tags[n] for n in before.used] == [changed[n] for n in before.used]

    session.undo_edit()
    first, second = table.get_row_names([0, 1])
    table.view.setCurrentIndex(table.model.index(0, table.model.table.header.index("Min")))
    for text in ("-1\t900\r\n-2\tlots\r\n", "Tag\tMin\nNo such tag\t1"):
        clipboard.setText(text)
        press_key(Key.Key_V, CTRL)
        assert session.recipe.tags == before and window.status_bar.error_label.isVisible()
    clipboard.setText("-1\t900\r\n-2\t800\r\n")
    press_key(Key.Key_V, CTRL)
    assert (session.recipe.tags[first].max, session.recipe.tags[second].min) == (900, -2)


def test_advice_that_is_out_of_date_is_not_saved(
    window, press_key, wait_for_jobs, choose_files, tmp_path
):
    table = window.open_panel("Optimise").advice_page.parameters
    choose_files(file := tmp_path / "advice.csv")
    window.session.edit_study(seed=1)
    table.save_to_file()
    wait_for_jobs()
    assert not file.exists() and "out of date" in window.status_bar.error_label.text()
    window.session.undo_edit()
    table.save_to_file()
    wait_for_jobs()
    assert "Damper" in file.read_text("utf-8-sig")


def test_every_tab_fits_a_laptop_at_150_per_cent(window, finished_snapshot, wait_for_jobs, qtbot):
    window.resize(910, 460)
    window.session.set_study(copy_study(finished_snapshot))
    for title in TITLES:
        panel = window.open_panel(title)
        for _ in range(max([bar.count() for bar in panel.findChildren(QTabBar)], default=1)):
            wait_for_jobs()
            qtbot.wait(1)
            assert window.size().toTuple() == (910, 460), title
            assert panel.main_button.visibleRegion().boundingRect() == panel.main_button.rect()
            for area in filter(QScrollArea.isVisible, panel.findChildren(QScrollArea)):
                assert area.widget().minimumSizeHint().width() <= area.viewport().width(), title
            panel.cycle_tab(1)
    panel = window.open_panel("Optimise")
    assert not panel.form.isVisible()
    panel.sidebar_toggle.click()
    assert panel.form.isVisible() and panel.main_button.isVisible()
