"""The start page: the three jobs, samples, recent projects and crash recovery."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import (
    QCommandLinkButton,
    QGridLayout,
    QListWidgetItem,
    QWidget,
)

from workbench.core.errors import WorkbenchError
from workbench.gui.services.autosave import RecoverableSession, find_recoverable_sessions
from workbench.gui.services.recent_projects import MAX_RECENT_PROJECTS, get_recent_projects
from workbench.gui.shell.file_actions import FileActions
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.dialogs import show_message_box
from workbench.gui.widgets.layouts import make_column, make_row, make_scroll_area, set_column_layout
from workbench.gui.widgets.selectors import TextList
from workbench.gui.widgets.theme import load_application_icon
from workbench.study import samples

JOBS = {
    "Study a history": "Find better set-points in months of historian exports.",
    "Run plant tests": "Plan safe tests and log their results. It needs no data.",
    "Check a month": "See whether the issued curves are kept, and the gain has lasted.",
}
#: Each sample's title and description.
SAMPLES = {
    "coal-boiler": ("Coal boiler", "Less NOx and fuel from 47 set-points. Start here."),
    "test-campaign": ("Test campaign", "Plan tests, run them, and reach the optimum."),
    "cfb-boiler": ("CFB boiler", "What hides inside the states of a fluidised bed."),
    "steel-mill-gas": ("Steel mill gas", "Which burners to light, with three fuel gases."),
    "flame-camera": ("Flame camera", "O₂ and NOx, read from flame video."),
}


class StartPage(QWidget):
    """Passes the user's choice of what to open to `file_actions`."""

    def __init__(self, file_actions: FileActions) -> None:
        super().__init__()
        self._file_actions = file_actions
        self.sample_buttons: dict[str, QCommandLinkButton] = {}
        cards = QWidget()
        grid = QGridLayout(cards)
        grid.setContentsMargins(0, 0, 0, 0)
        for index, (name, texts) in enumerate(SAMPLES.items()):
            self.sample_buttons[name] = card = QCommandLinkButton(*texts)
            card.setIcon(QIcon())
            card.setAutoDefault(True)  # Enter presses it.
            card.clicked.connect(
                lambda _=False, name=name: file_actions.open_files([samples()[name]])
            )
            grid.addWidget(card, *divmod(index, 3))
        self.recent_list = TextList(style="links")
        self.recent_list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent_list.itemClicked.connect(self._open_recent)
        self.recent_list.itemActivated.connect(self._open_recent)
        self._recent_box = make_column(make_label("\nRecent projects", "heading"), self.recent_list)
        self.recovery_list = TextList()
        self.recovery_list.itemActivated.connect(self._request_recovery)
        self._recoverable_sessions: list[RecoverableSession] = []
        self.recover_button = make_button("Recover", self._request_recovery, "main")
        self.discard_button = make_button("Discard…", self._confirm_discard)
        self._recovery_box = make_column(
            make_label(
                "The program stopped before this work was saved. You can get it back.", "notice"
            ),
            self.recovery_list,
            make_row(self.recover_button, self.discard_button, None),
            make_label(),
        )
        logo, title = make_label(), make_label("Combustion Workbench", "title")
        logo.setPixmap(load_application_icon().pixmap(64))
        tagline = make_label(
            "From plant data and tests to set-points that cut NOx and fuel.", "headline"
        )
        self.data_button = make_button("Open plant data…", file_actions.prompt_for_data, "main")
        self.tests_button = make_button("Start a campaign", file_actions.start_campaign, "main")
        self.monitor_button = make_button(
            "Open the project…",
            lambda: file_actions.prompt_for_project(panel_title="Monitor"),
            "main",
        )
        buttons = (self.data_button, self.tests_button, self.monitor_button)
        jobs = make_row(
            *(
                (
                    make_column(
                        make_label(job, "headline"), make_label(text, "hint"), None, button
                    ),
                    1,
                )
                for (job, text), button in zip(JOBS.items(), buttons, strict=True)
            ),
            spacing=18,
        )
        jobs.setContentsMargins(0, 0, 0, 10)
        page = make_column(
            None,
            make_row(logo, " ", (make_column(title, tagline), 1)),
            make_label(),
            self._recovery_box,
            jobs,
            make_row(
                make_button("Open a project or study…", file_actions.prompt_for_project),
                (make_label("Or drop projects, CSV or Excel files on this window.", "hint"), 1),
            ),
            make_label("\nPractise on a simulated plant", "heading"),
            cards,
            self._recent_box,
            None,
            margins=(0, 12, 0, 0),
        )
        page.setFixedWidth(720)
        set_column_layout(self, make_scroll_area(make_row(None, page, None)))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.recent_list.set_texts(get_recent_projects())
        self.recent_list.fit_height(MAX_RECENT_PROJECTS)
        self._recent_box.setVisible(self.recent_list.count() > 0)
        self._show_recoverable_sessions()
        (self.recover_button if self._recoverable_sessions else self.data_button).setFocus()

    def _show_recoverable_sessions(self) -> None:
        self._recoverable_sessions = find_recoverable_sessions()
        self.recovery_list.set_texts(list(map(str, self._recoverable_sessions)))
        self.recovery_list.setCurrentRow(0)
        self.recovery_list.fit_height(4)
        self._recovery_box.setVisible(bool(self._recoverable_sessions))

    def _request_recovery(self) -> None:
        self._file_actions.recover_session(
            self._recoverable_sessions[self.recovery_list.currentRow()]
        )

    def _confirm_discard(self) -> None:
        recoverable = self._recoverable_sessions[self.recovery_list.currentRow()]

        def discard_work() -> None:
            with suppress(WorkbenchError):  # Another window was first.
                recoverable.discard_work()
            self._show_recoverable_sessions()

        callbacks = {"Discard": discard_work, "Keep": lambda: None}
        show_message_box(
            self,
            "Discard work",
            f"Discard {recoverable}? It cannot be brought back.",
            callbacks,
            default_index=-1,
        )

    def _open_recent(self, item: QListWidgetItem) -> None:
        self._file_actions.open_files([Path(item.text())])
