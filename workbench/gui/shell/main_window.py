"""The main window: the step list, the current panel and the status bar."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow

from workbench.gui.panels import GROUP_HEADINGS, PANELS
from workbench.gui.panels.base import Panel
from workbench.gui.services.session import Session
from workbench.gui.shell.copy_question import ask_about_copied_output
from workbench.gui.shell.error_handler import UnexpectedErrorHandler
from workbench.gui.shell.file_actions import FileActions
from workbench.gui.shell.help_menu import HelpMenu
from workbench.gui.shell.menus import Menus
from workbench.gui.shell.start_page import StartPage
from workbench.gui.shell.status_bar import StatusBar
from workbench.gui.shell.step_list import StepList
from workbench.gui.shell.theme_switcher import ThemeSwitcher
from workbench.gui.widgets import theme
from workbench.gui.widgets.layouts import PageStack, find_tab_stops, make_column, make_row
from workbench.study import Study

#: The window starts maximised on a screen no wider than this, in pixels.
MAX_MAXIMISED_SCREEN_WIDTH = 1440


class MainWindow(QMainWindow):
    """Hosts the start page and the panels, each of which is built when it is first shown."""

    def __init__(self) -> None:
        super().__init__()
        self.session = Session(self)
        self.file_actions = FileActions(self, self.session)
        self.error_handler = UnexpectedErrorHandler(
            self, self.session, self.file_actions.save_project
        )
        self.start_page = StartPage(self.file_actions)
        self.step_list = StepList(
            [panel_class.title for panel_class in PANELS],
            {PANELS.index(first): heading for first, heading in GROUP_HEADINGS.items()},
        )
        self.status_bar = StatusBar(self.session)
        self._pages = PageStack(self.start_page)
        self._panels: dict[int, Panel] = {}
        self._is_close_confirmed = False
        body = make_column((self._pages, 1), self.status_bar, spacing=0)
        self.setCentralWidget(make_row(self.step_list, (body, 1), spacing=0))
        self.setWindowIcon(theme.load_application_icon())
        self.setAcceptDrops(True)
        self.resize((self.screen().availableSize() * 0.95).boundedTo(QSize(1500, 900)))
        self.menus = Menus(self, self.session, self.file_actions, lambda: self.current_panel)
        self.menus.start_page_requested.connect(self.show_start_page)
        self.menus.run_all_requested.connect(self.run_all_steps)
        self.menus.cancel_requested.connect(self.status_bar.cancel_jobs)
        self.menus.panel_offset_requested.connect(self.cycle_panel)
        is_system_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        self.menus.dark_action.setChecked(bool(QSettings().value("dark", is_system_dark, bool)))
        self.menus.dark_action.toggled.connect(lambda dark: QSettings().setValue("dark", dark))
        self.theme_switcher = ThemeSwitcher(self)
        self.menus.dark_action.toggled.connect(self.theme_switcher.set_dark)
        self.theme_switcher.set_dark(self.menus.dark_action.isChecked())
        for widget in (self.menuBar(), self.step_list, self.status_bar, self.start_page):
            self.theme_switcher.add_widget(widget)
        self.help_menu = HelpMenu(
            self, lambda: self.current_panel.manual_page if self.current_panel else ""
        )
        self.step_list.currentRowChanged.connect(self._show_panel)
        self.session.study_opened.connect(self._on_study_opened)
        self.session.changed.connect(self._on_session_changed)
        self.session.panel_requested.connect(self.open_panel)
        self.session.question_raised.connect(partial(ask_about_copied_output, self, self.session))
        self._on_session_changed()

    @property
    def current_panel(self) -> Panel | None:
        """The visible panel, or None on the start page."""
        page = self._pages.currentWidget()
        return page if isinstance(page, Panel) else None

    def show_with_saved_geometry(self) -> None:
        """Show the window where it was last closed, or maximised on a laptop's screen."""
        is_restored = self.restoreGeometry(QSettings().value("geometry", QByteArray()))  # type: ignore[arg-type]
        if not is_restored and self.screen().availableSize().width() <= MAX_MAXIMISED_SCREEN_WIDTH:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.show()

    def open_files(self, files: Sequence[Path]) -> None:
        """Open `files`: one project, one study file, or any number of historian exports."""
        self.file_actions.open_files(files)

    def open_panel(self, title: str) -> Panel:
        """Show and return the panel with `title`."""
        index = [panel_class.title for panel_class in PANELS].index(title)
        self.step_list.setCurrentRow(index)
        if index not in self._panels:
            self._show_panel(index)
        self._pages.setCurrentWidget(self._panels[index])
        return self._panels[index]

    def cycle_panel(self, offset: int) -> None:
        """Move `offset` entries along the step list, wrapping at its ends."""
        self.setFocus()  # Commits a value that is still being typed.
        self.step_list.setCurrentRow((self.step_list.currentRow() + offset) % len(PANELS))
        self.step_list.setFocus()

    def show_start_page(self) -> None:
        """Show the start page. The study stays open."""
        self.setFocus()  # Otherwise the step list gets the focus, and opens its first panel.
        self.step_list.setCurrentRow(-1)
        self._pages.setCurrentWidget(self.start_page)

    def run_all_steps(self) -> None:
        """Run every step that the study uses."""
        self.setFocus()
        with self.session.report_input_errors():
            self.session.run_steps(*Study(self.session.snapshot).steps)

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Follow reading order: Qt uses creation order, and many widgets are created lazily."""
        stops = (
            [self.step_list, *self.current_panel.get_tab_stops(), *find_tab_stops(self.status_bar)]
            if self.current_panel
            else []
        )
        if (focused := self.focusWidget()) not in stops:
            return super().focusNextPrevChild(forward)
        target = stops[(stops.index(focused) + (1 if forward else -1)) % len(stops)]
        target.setFocus(Qt.FocusReason.TabFocusReason)
        return True

    def closeEvent(self, event: QCloseEvent) -> None:
        self.setFocus()
        if any(job.queue == "file" for job in self.session.jobs.active_jobs):
            event.ignore()
            QTimer.singleShot(100, self, self.close)  # Retry after the file is complete.
            return
        if self._is_close_confirmed or not self.session.has_unsaved_changes:
            self._shut_down()
            return
        event.ignore()
        self.file_actions.confirm_unsaved_changes(self._confirm_close)
        event.setAccepted(self._is_close_confirmed)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open_files(
            [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        )

    def _confirm_close(self) -> None:
        self._is_close_confirmed = True
        self._shut_down()
        self.close()

    def _shut_down(self) -> None:
        QSettings().setValue("geometry", self.saveGeometry())
        self.session.jobs.shut_down_permanently()
        self.file_actions.autosave.shut_down()

    def _on_study_opened(self) -> None:
        # A previous study's panel must not be shown or start jobs, which would outlive it.
        self._pages.setCurrentWidget(self.start_page)
        for index, panel in enumerate(self._panels.values()):
            self._pages.removeWidget(panel)
            for timer in panel.findChildren(QTimer):
                timer.stop()
            QTimer.singleShot(50 * index, panel, panel.deleteLater)  # Staggered, to avoid a stall.
        self._panels.clear()
        self.open_panel("Tests" if self.session.snapshot.data.is_from_tests else PANELS[0].title)
        self.step_list.setFocus()

    def _show_panel(self, index: int) -> None:
        if index in self._panels:
            self._pages.setCurrentWidget(self._panels[index])
        elif index >= 0 and self.session.study:  # Built lazily, so that a study opens quickly.
            self._panels[index] = PANELS[index](self.session)
            self._pages.addWidget(self._panels[index])
            self.theme_switcher.add_widget(self._panels[index])
            # Shown in the next event-loop iteration, so that input is handled in between.
            QTimer.singleShot(1, self, lambda: self._show_panel(self.step_list.currentRow()))

    def _on_session_changed(self) -> None:
        session, study = self.session, self.session.study
        self.step_list.setVisible(study is not None)
        self.setWindowTitle("Combustion Workbench")
        if not study:
            return
        name = session.path.name if session.path else study.recipe.report.plant or "New study"
        simulated = " (simulated data)" if study.now.data.simulated else ""
        self.setWindowTitle(f"{name}[*]{simulated} – Combustion Workbench")
        self.setWindowModified(session.has_unsaved_changes)
        queued_steps = session.get_queued_steps()
        # A step without a panel counts as part of the next step that has one.
        panel_steps = [panel_class.step for panel_class in PANELS]
        running_step = next((step for step in queued_steps if step in panel_steps), None)
        for index, panel_class in enumerate(PANELS):
            is_waiting = panel_class.step in queued_steps and panel_class.step is not running_step
            self.step_list.set_status(
                index, "waiting" if is_waiting else panel_class.get_status(session)
            )
