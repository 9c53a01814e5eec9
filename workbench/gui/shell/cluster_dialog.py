"""The dialog for the cluster address, which is stored per user and never in a project."""

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QDialog, QLineEdit, QMenu, QWidget

from workbench.core.cluster import get_cluster, on_cluster, parse_scheduler_address
from workbench.core.errors import WorkbenchError
from workbench.core.log import log_unexpected_error
from workbench.core.progress import Progress
from workbench.core.text import format_count
from workbench.gui.services.jobs import Job
from workbench.gui.services.session import Session
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.dialogs import make_dialog_buttons
from workbench.gui.widgets.layouts import STYLE_MARGINS, make_row, set_column_layout

SETTINGS_KEY = "cluster"
INTRODUCTION = (
    "Long work can spread over other computers. Type the address that “dask scheduler” prints, "
    "or leave it empty to work on this PC alone. It is kept for you on this PC, not in projects."
)
SECURITY_WARNING = (
    "Plant data goes to the cluster, and the cluster can run code on this PC. Name only one that "
    "you trust, on a trusted network or with TLS."
)


def add_cluster_action(menu: QMenu, session: Session) -> None:
    """Restore the stored address into `session`, and add the dialog's action to `menu`."""
    session.jobs.cluster_address = str(QSettings().value(SETTINGS_KEY, ""))
    menu.addAction("&Cluster…", lambda: ClusterDialog(menu.parentWidget(), session).open())


class ClusterDialog(QDialog):
    """Edits and tests the address of a Dask scheduler."""

    def __init__(self, parent: QWidget | None, session: Session) -> None:
        super().__init__(parent)
        self.setWindowTitle("Cluster")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session = session
        self._test_job: Job | None = None
        self.address = QLineEdit(
            session.jobs.cluster_address,
            placeholderText="None: work on this PC",
            clearButtonEnabled=True,
        )
        self.address.textChanged.connect(self._on_address_changed)
        self.test_button = make_button("&Test connection", self._start_test)
        self.result_label = make_label()
        self.result_label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.result_label.setMinimumHeight(4 * self.fontMetrics().lineSpacing())
        self.buttons = make_dialog_buttons(self, self.accept)
        self.finished.connect(self._cancel_test)
        set_column_layout(
            self,
            make_label(INTRODUCTION),
            make_row("Address", (self.address, 1), self.test_button),
            make_label(SECURITY_WARNING, "hint"),
            self.result_label,
            self.buttons,
            margins=STYLE_MARGINS,
            spacing=10,
        )
        self.setMinimumWidth(560)
        self._on_address_changed()

    def accept(self) -> None:
        """Store the address and close, or show why it is invalid."""
        try:
            text = self.address.text().strip()
            self._session.jobs.cluster_address = text and parse_scheduler_address(text)
        except WorkbenchError as error:
            self._show_error(error)
            return
        QSettings().setValue(SETTINGS_KEY, self._session.jobs.cluster_address)
        super().accept()

    def _on_address_changed(self) -> None:
        self._cancel_test()
        self.result_label.clear()
        self.test_button.setEnabled(bool(self.address.text().strip()))

    def _start_test(self) -> None:
        address = self.address.text()
        self.result_label.setText("Connecting…")
        self._test_job = self._session.jobs.start_job(
            Job(
                "Testing the cluster",
                lambda progress: _describe_cluster(address, progress),
                self.result_label.setText,
                on_failed=self._show_error,
                queue="preview",
            )
        )

    def _cancel_test(self) -> None:
        if self._test_job:
            self._test_job.cancel_event.set()

    def _show_error(self, error: Exception) -> None:
        is_expected = isinstance(error, WorkbenchError)
        self.result_label.setText(str(error) if is_expected else log_unexpected_error(error))


def _describe_cluster(address: str, progress: Progress) -> str:
    with on_cluster(address, lazily=True):
        connection = get_cluster(progress)
        assert connection
        return (
            f"Connected: {format_count(len(connection.workers), 'worker')} with "
            f"{format_count(connection.thread_count, 'thread')} in all, ready for work."
        )
