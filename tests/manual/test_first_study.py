import re

import pypdf
from PySide6.QtWidgets import QAbstractButton, QLabel, QTabBar, QTableView

from tests.manual.pages import DOCS, read_prose
from tests.manual.plant import apply_fast_settings
from workbench.gui.importing.preview_dialog import ImportPreview
from workbench.project.steps.optimise import OPTIMISE
from workbench.study import Study


def find_visible_widgets(window, widget_type):
    return [widget for widget in window.findChildren(widget_type) if widget.isVisible()]


def collect_labels(window):
    texts = {
        widget.text()
        for widget_type in (QAbstractButton, QLabel)
        for widget in find_visible_widgets(window, widget_type)
    }
    texts |= {
        bar.tabText(index)
        for bar in find_visible_widgets(window, QTabBar)
        for index in range(bar.count())
    }
    for model in (view.model() for view in find_visible_widgets(window, QTableView)):
        texts |= set(model.table.header)
    return {" ".join(text.split()) for text in texts}


def test_the_first_study_can_be_followed(
    example_directory, window, wait_for_jobs, choose_files, qtbot
):
    named, seen = set(re.findall(r"\*\*(.+?)\*\*", read_prose(DOCS / "first-study.md"))), set()

    def click_button(text):
        seen.update(collect_labels(window))
        buttons = find_visible_widgets(window, QAbstractButton)
        next(widget for widget in buttons if widget.text() == text and widget.isEnabled()).click()
        wait_for_jobs()
        seen.update(collect_labels(window))

    def open_panel(title):
        panel = window.open_panel(title)
        wait_for_jobs()
        return panel

    choose_files(example_directory / "unit3.csv")
    click_button("Open plant data…")
    qtbot.waitUntil(window.findChild(ImportPreview).main_button.isEnabled, timeout=60_000)
    click_button("Import")
    data = open_panel("Data")
    click_button(data.main_button.text())
    data.table.search.setText("Mill")
    data.table.view.selectAll()
    click_button("Adjustable")
    assert set(window.session.recipe.tags.adjustables) == {"O2 setpoint", "Mill A", "Mill B"}
    data.tabs.setCurrentIndex(1)
    data.table.set_field(["Mill A", "Mill B"], "max_move", "1")
    window.session.edit_study(**dict(apply_fast_settings(window.session.recipe)))
    click_button("Next: clean the data")
    open_panel("Clean")
    click_button("Clean the data")
    optimise = open_panel("Optimise")
    click_button("Optimise")
    assert "Expect" in optimise.headline.text()
    open_panel("Report")
    choose_files(example_directory / "report.pdf")
    click_button("Write PDF report…")
    assert (
        "O2 setpoint" in pypdf.PdfReader(example_directory / "report.pdf").pages[0].extract_text()
    )
    choose_files(example_directory / "unit3.cwb")
    window.file_actions.save_project()
    wait_for_jobs()
    assert Study.open(example_directory / "unit3.cwb").get_status(OPTIMISE) == "done"
    assert named - seen == set()
