"""The window on a 1366 × 768 laptop at 150 %."""

import pytest
from PySide6.QtWidgets import QScrollArea, QTabBar

from workbench.gui.tables import TableView
from workbench.gui.widgets.adaptive_splitter import AdaptiveSplitter
from workbench.project.steps.models import MODELS
from workbench.views.blocks import Table


@pytest.fixture
def small_window(window, study):
    window.resize(910, 485)
    window.session.set_study(study)
    return window


def test_no_page_needs_vertical_scrolling(qtbot, small_window, wait_for_jobs):
    session = small_window.session
    session.edit_study(tags=session.recipe.tags.changed("CO", "Exhaust temperature", role="unused"))
    session.run_steps(MODELS)
    wait_for_jobs()
    for title in ("Data", "Clean", "Models", "Optimise", "Trial", "Flame", "Report"):
        panel = small_window.open_panel(title)
        centre = next(
            a for a in panel.findChildren(QScrollArea) if a.isAncestorOf(panel.placeholder_label)
        )
        qtbot.wait(20)
        bar = next((bar for bar in panel.findChildren(QTabBar) if bar.isVisible()), QTabBar())
        for tab in [index for index in range(bar.count()) if bar.isTabEnabled(index)] or [0]:
            bar.setCurrentIndex(tab)
            qtbot.wait(20)
            selectors = [
                b for p in panel.findChildren(AdaptiveSplitter) for b in p.buttons if b.isVisible()
            ]
            for selector in selectors or [None]:
                if selector:
                    selector.click()
                wait_for_jobs()
                qtbot.wait(20)
                assert centre.verticalScrollBar().maximum() == 0, (title, bar.tabText(tab))


def test_statistics_tab_uses_the_width_of_the_role_buttons(qtbot, small_window):
    panel = small_window.open_panel("Data")
    panel.tabs.setCurrentIndex(2)
    qtbot.wait(20)
    view, index = panel.table.view, panel.table.model.table.header.index("Highest")
    assert view.columnViewportPosition(index) + view.columnWidth(index) <= view.viewport().width()
    assert not panel.trends.isVisible()
    panel.tabs.setCurrentIndex(3)
    assert panel.trends.isVisible() and panel.role_buttons["Target"].isVisible()


@pytest.mark.parametrize(
    ("title", "action"), [("Flame", "Add video…"), ("Burners", "Describe the boiler…")]
)
def test_an_empty_panel_offers_its_first_action(qtbot, small_window, title, action):
    panel = small_window.open_panel(title)
    qtbot.waitUntil(panel.main_button.isVisible)
    assert panel.main_button.text() == action


def test_roles_fit_without_scrolling_sideways(qtbot, small_window):
    panel = small_window.open_panel("Data")
    view = panel.table.view
    qtbot.waitUntil(lambda: "F9" in panel.table.title.text())
    qtbot.waitUntil(lambda: view.horizontalScrollBar().maximum() == 0)
    panel.sidebar_toggle.click()
    qtbot.waitUntil(lambda: len(panel.table.get_visible_columns()) == 7)
    qtbot.waitUntil(lambda: view.horizontalScrollBar().maximum() == 0)


@pytest.mark.parametrize("title", ["Clean", "Optimise", "Trial", "Report"])
def test_open_settings_cause_no_sideways_scrolling(qtbot, small_window, title):
    panel = small_window.open_panel(title)
    qtbot.waitUntil(panel.sidebar_toggle.isChecked)
    panel.sidebar_toggle.click()
    qtbot.wait(20)
    areas = [area for area in panel.findChildren(QScrollArea) if area.isVisible()]
    assert {area.horizontalScrollBar().maximum() for area in areas} == {0}


def test_a_long_note_never_covers_its_table(qtbot, window):
    table = TableView(window.session)
    qtbot.addWidget(table)
    table.show_table(Table("Title", ["Value"], [[1]], "A long note. " * 60))
    table.setFixedSize(400, 230)
    table.show()
    qtbot.wait(20)
    assert table.view.geometry().bottom() < table.note.y() and "long note" in table.note.toolTip()
