"""The base class of panels, which binds a step and its settings to the shared layout."""

from typing import Any, ClassVar

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from workbench import __version__
from workbench.gui.forms.settings_form import SettingsForm
from workbench.gui.panels.layout import PanelLayout
from workbench.gui.services.session import Session
from workbench.gui.widgets.export_guard import OUTDATED_PROPERTY
from workbench.project.snapshot import Snapshot, Step

NO_DATA_TEXT = "The study has no data yet. Log results under Tests, or add a history under Data."


class Panel(PanelLayout):
    """The user interface of one step. It shows the latest result, marked unless it is current."""

    #: The panel's name in the step list.
    title: ClassVar[str]
    #: Its page under `docs/`, which F1 opens.
    manual_page: ClassVar[str]
    #: The main button's text.
    main_button_text: ClassVar[str] = ""
    #: What to do next, shown while there is no result.
    placeholder_text: ClassVar[str] = ""
    #: The step's prerequisites, shown instead of `placeholder_text` until the study meets them.
    prerequisite_text: ClassVar[str] = ""
    #: The step that the main button runs. With none, the panel shows the study as it stands.
    step: ClassVar[Step[Any] | None] = None
    #: The recipe section that its form edits.
    settings_section: ClassVar[str | None] = None
    #: Whether the central widget is shown without a result. The headline then shows
    #: `placeholder_text`.
    always_shows_centre: ClassVar[bool] = False

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        #: The snapshot on display, which is an earlier one while the result is out of date.
        self.shown_snapshot: Snapshot | None = None
        self.main_button.setText(self.main_button_text)
        self.form: SettingsForm | None = None
        if self.settings_section:
            self.form = SettingsForm(
                type(getattr(session.recipe, self.settings_section)), self.get_tags_with_roles
            )
            self.form.edited.connect(
                lambda value: session.edit_study(**{str(self.settings_section): value})
            )
        self.build_layout(self.build_centre(), self.build_sidebar())
        self._shows_partial_result = False
        session.changed.connect(self.refresh_from_session)
        session.partial_result_ready.connect(self._on_partial_result)

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.manual_page = f"{cls.title.lower().replace(' ', '-')}.md"

    @classmethod
    def get_status(cls, session: Session) -> str:
        """Return the status that the step list shows under the panel's title."""
        if not cls.step:
            return ""
        status = session.get_status(cls.step)
        is_usable = cls.step.is_enabled(session.recipe) and not cls.get_skip_reason(session)
        return "not used" if status == "not run" and not is_usable else status

    @classmethod
    def get_skip_reason(cls, session: Session) -> str:
        """Return why the rows of a study with no history are too few for `step`, or ""."""
        if not cls.step or session.recipe.has_history:
            return ""
        snapshot = session.snapshot
        return snapshot.get_skip_reason(cls.step) or NO_DATA_TEXT * snapshot.data.values.empty

    def build_centre(self) -> QWidget:
        """Create and return the central widget."""
        raise NotImplementedError

    def build_sidebar(self) -> list[QWidget]:
        """Return the widgets that go under the main button."""
        return [self.form] if self.form else []

    def show_result(self, snapshot: Snapshot) -> None:
        """Fill the central widget and the headline from `snapshot` alone, tags included."""
        raise NotImplementedError

    def show_partial_result(self, partial: Any) -> bool:
        """Draw a running step's `partial` result. Return False if this panel ignores its type."""
        return False

    def show_settings(self, snapshot: Snapshot) -> None:
        """Update the sidebar from the recipe of the current `snapshot`."""
        if self.form and self.settings_section:
            self.form.show_settings(getattr(snapshot.recipe, self.settings_section))

    def run_main_action(self) -> None:
        """Run `step` and its dependencies."""
        assert self.step
        self.session.run_steps(self.step)

    def get_tags_with_roles(self, roles: tuple[str, ...]) -> list[str]:
        """Return the tags that have one of `roles`, or all tags if `roles` is empty."""
        return (
            self.session.recipe.tags.get_names_by_role(*roles)
            if roles
            else self.session.snapshot.tag_names
        )

    def refresh_from_session(self) -> None:
        """Update the settings, the result and its out-of-date notice, if the panel is visible."""
        session = self.session
        if not self.isVisible() or not session.study:
            return
        self.show_settings(session.snapshot)
        status = session.get_status(self.step) if self.step else "done"
        skip_reason = self.get_skip_reason(session)
        is_impossible = bool(skip_reason) and session.snapshot.data.is_from_tests
        self.main_button.setEnabled(status != "running" and not is_impossible)
        if status == "running" and self._shows_partial_result:
            return
        latest = session.study.find_latest_snapshot(self.step) if self.step else session.snapshot
        if self.step and latest and latest.data.values.empty:
            latest = None  # Planning the first tests runs steps on no rows.
        is_outdated = latest is not None and status != "done"
        self.stale_notice.show_lines(
            self._describe_outdated(latest, status) if latest and is_outdated else ""
        )
        self.setProperty(OUTDATED_PROPERTY, is_outdated)
        prerequisite = (
            self.prerequisite_text if self.step and not self.step.is_enabled(session.recipe) else ""
        )
        self.placeholder_label.setText(
            "Working…"
            if status == "running"
            else skip_reason or prerequisite or self.placeholder_text
        )
        shows_centre = self.always_shows_centre and not is_impossible
        self.set_centre_visible(latest is not None or shows_centre)
        if latest is None:
            self.headline.setText(self.placeholder_label.text() if shows_centre else "")
        elif latest is not self.shown_snapshot or self._shows_partial_result:
            self.shown_snapshot = latest
            self.show_result(latest)
        self.shown_snapshot, self._shows_partial_result = latest, False

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh_from_session()

    def _describe_outdated(self, snapshot: Snapshot, status: str) -> str:
        """Say why the result in `snapshot` is not current, and how to recompute it."""
        release = self.step and snapshot.get_outdated_release(self.step)
        if status == "running":
            origin = f", computed by version {release}" if release else ""
            return f"Working… Until it ends, this is the earlier result{origin}."
        reason = (
            f"version {release} computed this result, and version {__version__} may give another"
            if release
            else "the data or settings have changed since"
        )
        return f"Out of date: {reason}. Press {self.main_button.text()}."

    def _on_partial_result(self, partial: object) -> None:
        if self.isVisible() and self.show_partial_result(partial):
            self._shows_partial_result = True
            self.stale_notice.hide()
            self.set_centre_visible(True)
