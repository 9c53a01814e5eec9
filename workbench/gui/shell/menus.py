"""The menus and their keyboard shortcuts."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from workbench.gui.panels.base import Panel
from workbench.gui.services.recent_projects import get_recent_projects
from workbench.gui.services.session import Session
from workbench.gui.shell.cluster_dialog import add_cluster_action
from workbench.gui.shell.file_actions import FileActions


class Menus(QObject):
    """Fills the menu bar, and enables each action when the session allows it."""

    start_page_requested = Signal()
    run_all_requested = Signal()
    cancel_requested = Signal()
    #: The number of entries to move along the step list.
    panel_offset_requested = Signal(int)

    def __init__(
        self,
        window: QMainWindow,
        session: Session,
        file_actions: FileActions,
        get_current_panel: Callable[[], Panel | None],
    ) -> None:
        super().__init__(window)
        self._window, self._session, self._file_actions = window, session, file_actions
        self._get_current_panel = get_current_panel
        #: The actions that are enabled only while a study is open.
        self._study_actions: list[QAction] = []
        bar = window.menuBar()
        self._fill_file_menu(bar.addMenu("&File"))
        self._fill_edit_menu(bar.addMenu("&Edit"))
        self._fill_study_menu(bar.addMenu("&Study"))
        self._fill_view_menu(bar.addMenu("&View"))
        self._session.changed.connect(self._update_actions)
        self._update_actions()

    def _fill_file_menu(self, menu: QMenu) -> None:
        files = self._file_actions
        menu.addAction("Open plant &data…", QKeySequence("Ctrl+N"), files.prompt_for_data)
        menu.addAction("New test &campaign", files.start_campaign)
        menu.addAction("&Open project or study…", QKeySequence("Ctrl+O"), files.prompt_for_project)
        self.recent_menu = menu.addMenu("Open &recent")
        menu.aboutToShow.connect(self._fill_recent_menu)
        menu.addAction("Start &page", self.start_page_requested.emit)
        menu.addSeparator()
        self._study_actions += [
            menu.addAction("&Save", QKeySequence("Ctrl+S"), files.save_project),
            menu.addAction("Save &as…", QKeySequence("Ctrl+Shift+S"), files.save_project_as),
            menu.addAction("&Export study file…", files.export_study_file),
        ]
        menu.addSeparator()
        menu.addAction("E&xit", QKeySequence("Ctrl+Q"), self._window.close)

    def _fill_edit_menu(self, menu: QMenu) -> None:
        self.undo_action = menu.addAction("&Undo", QKeySequence("Ctrl+Z"), self._session.undo_edit)
        self.redo_action = menu.addAction("&Redo", QKeySequence("Ctrl+Y"), self._session.redo_edit)
        menu.addSeparator()
        self._add_panel_action(
            menu, "&Filter the list", "Ctrl+F", lambda panel: panel.focus_filter()
        )

    def _fill_study_menu(self, menu: QMenu) -> None:
        main_action = self._add_panel_action(
            menu, "Press the &main button", "Ctrl+Return", lambda panel: panel.click_main_button()
        )
        main_action.setShortcuts([main_action.shortcut(), QKeySequence("Ctrl+Enter")])
        self.run_action = menu.addAction(
            "&Run every step", QKeySequence("F5"), self.run_all_requested.emit
        )
        self._study_actions.append(self.run_action)
        self.cancel_action = menu.addAction(
            "C&ancel the running job", QKeySequence("Shift+F5"), self.cancel_requested.emit
        )
        menu.addSeparator()
        add_cluster_action(menu, self._session)

    def _fill_view_menu(self, menu: QMenu) -> None:
        cycle_panel = self.panel_offset_requested.emit
        self._study_actions += [
            menu.addAction("&Next step", QKeySequence("Ctrl+PgDown"), lambda: cycle_panel(1)),
            menu.addAction("&Previous step", QKeySequence("Ctrl+PgUp"), lambda: cycle_panel(-1)),
        ]
        self._add_panel_action(menu, "Next &tab", "Ctrl+Tab", lambda panel: panel.cycle_tab(1))
        self._add_panel_action(
            menu, "Previous t&ab", "Ctrl+Shift+Tab", lambda panel: panel.cycle_tab(-1)
        )
        menu.addSeparator()
        self._add_panel_action(
            menu, "Hide or show the &settings", "F9", lambda panel: panel.sidebar_toggle.click()
        )
        self.dark_action = menu.addAction("&Dark")
        self.dark_action.setCheckable(True)

    def _add_panel_action(
        self, menu: QMenu, text: str, shortcut: str, callback: Callable[[Panel], object]
    ) -> QAction:
        """Add an action that passes the current panel to `callback`."""
        action = menu.addAction(
            text,
            QKeySequence(shortcut),
            lambda: (panel := self._get_current_panel()) and callback(panel),
        )
        self._study_actions.append(action)
        return action

    def _fill_recent_menu(self) -> None:
        self.recent_menu.clear()
        for name in get_recent_projects():
            self.recent_menu.addAction(
                name.replace("&", "&&"), partial(self._file_actions.open_files, [Path(name)])
            )
        self.recent_menu.setEnabled(not self.recent_menu.isEmpty())

    def _update_actions(self) -> None:
        study = self._session.study
        for action in self._study_actions:
            action.setEnabled(study is not None)
        self.undo_action.setEnabled(bool(study and study.can_undo))
        self.redo_action.setEnabled(bool(study and study.can_redo))
        self.cancel_action.setEnabled(bool(self._session.jobs.active_jobs))
