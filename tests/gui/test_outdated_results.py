"""Results that an older release computed: readable and labelled, but never current."""

from pathlib import Path

import pytest
from PySide6.QtWidgets import QApplication, QTabBar

from workbench import Study
from workbench.gui.panels import PANELS
from workbench.gui.tables import TableView
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.optimise import OPTIMISE

FORMATS = Path(__file__).parents[1] / "project" / "formats"

# A panel that reads an outdated result from the current snapshot would show it unlabelled.
pytestmark = pytest.mark.filterwarnings("error::workbench.project.provenance.OutdatedResultWarning")


def get_step_status(window, title):
    index = [panel_class.title for panel_class in PANELS].index(title)
    return window.step_list.item(index).text().partition("\n")[2]


@pytest.mark.parametrize(
    ("name", "main_title"), [("advice", "Optimise"), ("burners", "Burners"), ("flame", "Flame")]
)
def test_every_panel_labels_an_old_result_and_refuses_to_copy_it(
    window, wait_for_jobs, name, main_title
):
    window.open_files([FORMATS / "0.1.0" / f"{name}.cwb"])
    wait_for_jobs()
    snapshot, labelled_titles = window.session.snapshot, []
    for panel_class in PANELS:
        panel = window.open_panel(panel_class.title)
        wait_for_jobs()
        if not (panel.step and snapshot.get_outdated_release(panel.step)):
            assert not panel.stale_notice.isVisible(), panel.title
            continue
        labelled_titles.append(panel.title)
        assert get_step_status(window, panel.title) == "out of date"
        assert panel.headline.text() and not panel.placeholder_label.isVisible(), panel.title
        for _ in range(max((bar.count() for bar in panel.findChildren(QTabBar)), default=1)):
            panel.cycle_tab(1)
            wait_for_jobs()
            assert panel.stale_notice.isVisible(), panel.title
            assert "version 0.1.0 computed" in panel.stale_notice.text()
    assert {"Clean", main_title} <= set(labelled_titles)

    QApplication.clipboard().setText("unchanged")
    tables = window.open_panel(main_title).findChildren(TableView)
    result_table = next(table for table in tables if table.model.rowCount() and is_guarded(table))
    result_table.copy_to_clipboard()
    assert QApplication.clipboard().text() == "unchanged"
    assert "out of date" in window.status_bar.error_label.text()
    assert not window.session.has_unsaved_changes


def is_guarded(widget):
    """Return False for a table of inputs, which is current even in an outdated panel."""
    while widget.property("outdated") is None:
        widget = widget.parentWidget()
    return widget.property("outdated")


def test_main_button_recomputes_an_old_result_and_run_all_the_rest(window, wait_for_jobs):
    window.open_files([FORMATS / "0.1.0" / "advice.cwb"])
    wait_for_jobs()
    panel, snapshot = window.open_panel("Optimise"), window.session.snapshot
    old_result = panel.shown_snapshot[OPTIMISE]
    panel.main_button.click()
    assert "Working" in panel.stale_notice.text() and "0.1.0" in panel.stale_notice.text()
    wait_for_jobs()
    assert not panel.stale_notice.isVisible() and get_step_status(window, "Optimise") == "done"
    assert panel.shown_snapshot is snapshot and snapshot[OPTIMISE] is not old_result
    assert window.session.has_unsaved_changes

    window.menus.run_action.trigger()
    wait_for_jobs()
    steps = window.session.study.steps
    assert len(steps) > 5 and not [s.name for s in steps if snapshot.get_outdated_release(s)]


def test_results_of_an_unchanged_step_version_stay_current(window, wait_for_jobs, tmp_path):
    study = Study.open(FORMATS / "0.2.0" / "advice.cwb")
    study.now.run(CLEAN)
    study.save(tmp_path / "advice.cwb")
    window.open_files([tmp_path / "advice.cwb"])
    wait_for_jobs()
    panel = window.open_panel("Clean")
    assert get_step_status(window, "Clean") == "done"
    assert panel.headline.text() and not panel.stale_notice.isVisible()
    assert window.session.snapshot.get_outdated_release(OPTIMISE) == "0.2.0"
