"""The Data panel: tag roles and limits, trends and the import summary."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QMessageBox, QPushButton, QTabBar, QWidget

from workbench.core.text import format_count, format_list
from workbench.data.quantities import is_goal_assumed
from workbench.data.roles import RoleSuggestion, apply_role_suggestions, suggest_roles
from workbench.gui.importing import actions
from workbench.gui.importing.preview_dialog import ImportLog
from workbench.gui.panels.base import Panel
from workbench.gui.panels.data.tag_table import PAGE_COLUMNS, TagTable
from workbench.gui.panels.data.trends import TagTrends
from workbench.gui.services.jobs import Job
from workbench.gui.services.session import Session
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.dialogs import show_message_box
from workbench.gui.widgets.layouts import PageStack, make_row, make_splitter, set_column_layout
from workbench.importing import summary
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot, Step
from workbench.project.steps.burners import BURNERS
from workbench.project.steps.campaign_fit import CAMPAIGN_FIT
from workbench.project.steps.flame import FLAME
from workbench.project.steps.models import MODELS
from workbench.views.data import (
    describe_doubtful_goals,
    describe_roles,
    find_missing_tags,
    resolve_all_tags,
)

MAX_TREND_CHARTS = 4
ROLE_HINTS = {
    "Condition": "Given: load, coal, weather",
    "Adjustable": "Set by the operator",
    "Response": "Follows, and may be limited",
    "Target": "To improve: NOx, efficiency",
    "Unused": "Left out of the study",
}


def _get_next_panel(recipe: Recipe) -> str:
    """Return the title of the next panel with an enabled step for `recipe`, or ""."""
    steps: dict[str, Step[Any]] = {"Clean": MODELS, "Burners": BURNERS, "Flame": FLAME}
    steps = steps if recipe.has_history else {"Tests": CAMPAIGN_FIT} | steps
    return next((title for title, step in steps.items() if step.is_enabled(recipe)), "")


class DataPanel(Panel):
    title = "Data"
    keeps_sidebar = True

    @classmethod
    def get_status(cls, session: Session) -> str:
        return (
            "done"
            if _get_next_panel(session.recipe) and not find_missing_tags(session.snapshot)
            else "needs roles"
        )

    def build_centre(self) -> QWidget:
        self.suggestions: dict[str, RoleSuggestion] = {}
        self._suggestion_key: object = None
        self.table = TagTable(self.session)
        self.trends = TagTrends(self.session)
        self.import_summary = ImportLog(self.session)
        # Dragging over rows changes the selection many times a second.
        self._trend_timer = QTimer(self, singleShot=True, interval=60)
        self._trend_timer.timeout.connect(self._draw_trends)
        self.table.selection_changed.connect(self._on_selection_changed)
        self._splitter = make_splitter((self.table, 3), (self.trends, 2))
        self._pages = PageStack(self._splitter, self.import_summary)
        self.tabs = QTabBar(documentMode=True, expanding=False, drawBase=False)
        for title in (*PAGE_COLUMNS, "How it was read"):
            self.tabs.addTab(title)
        self.tabs.currentChanged.connect(self._show_page)
        page = QWidget()
        set_column_layout(page, self.tabs, (self._pages, 1)).setSpacing(0)
        return page

    def build_sidebar(self) -> list[QWidget]:
        self._hint_label, self._selection_label = (
            make_label(style="hint"),
            make_label(style="heading"),
        )
        self.role_buttons = {role: self._create_role_button(role) for role in ROLE_HINTS}
        roles = [
            make_row(self.role_buttons[role], (make_label(text, "hint"), 1))
            for role, text in ROLE_HINTS.items()
        ]
        self.confirm_button = make_button(
            "Confirm quantities and units", self.table.confirm_inferred_values
        )
        session = self.session
        self.extend_button = make_button(
            "Add the next export…", lambda: actions.extend_study_data(self, session)
        )
        self.replace_button = make_button(
            "Replace the data…", lambda: actions.replace_study_data(self, session)
        )
        self.options_button = make_button(
            "Change how it is read…", lambda: actions.reload_study_data(self, session)
        )
        files = [self.extend_button, self.replace_button, self.options_button]
        rerun = make_label("Roles and settings are kept, and the study runs again.", "hint")
        self._on_selection_changed()
        return [
            self._hint_label,
            make_label(),
            self._selection_label,
            *roles,
            self.confirm_button,
            make_label(),
            make_label("Files", "heading"),
            *files,
            rerun,
        ]

    def run_main_action(self) -> None:
        if missing := find_missing_tags(self.session.snapshot):
            self.table.set_field(missing, "role", "unused")
        elif pending := self._get_pending_suggestions():
            self.session.edit_study(tags=apply_role_suggestions(self.session.recipe.tags, pending))
        elif name := self._find_target_without_goal():
            self._ask_for_goal(name)
        else:
            self.session.panel_requested.emit(self._get_next_title())

    def show_result(self, snapshot: Snapshot) -> None:
        data, tags = snapshot.data, snapshot.recipe.tags
        suggestion_key = (
            id(data),
            [
                (tag.quantity, tag.unit, tag.description)
                for tag in resolve_all_tags(snapshot).values()
            ],
        )
        if suggestion_key != self._suggestion_key:
            self._suggestion_key = suggestion_key
            job = Job(
                "Suggesting roles",
                lambda _: suggest_roles(data, tags),
                self._on_suggestions_ready,
                queue="preview",
            )
            self.session.jobs.start_job(job)
        simulated = "Simulated data: " if data.simulated else ""
        self.headline.setText(f"{simulated}{summary.describe_extent(data)} {describe_roles(tags)}")
        self.table.show_tags(snapshot, self.suggestions)
        has_files = not (data.simulated or data.is_from_tests)
        self.extend_button.setEnabled(has_files)
        self.options_button.setEnabled(has_files)
        self.replace_button.setText("Add a history…" if data.is_from_tests else "Replace the data…")
        self._show_page()
        self._on_selection_changed()

    def refresh_from_session(self) -> None:
        super().refresh_from_session()
        if not self.shown_snapshot:
            return
        tags, pending = self.shown_snapshot.recipe.tags, self._get_pending_suggestions()
        if missing := find_missing_tags(self.shown_snapshot):
            action = f"Leave out the {format_count(len(missing), 'missing tag')}"
            hint = f"The data lacks {format_list(missing)}. A missing tag must have no role."
        elif pending:
            action = f"Use the {format_count(len(pending), 'suggested role')}"
            hint = "They come from quantities, names and behaviour. Check them, then set the rest."
        elif name := self._find_target_without_goal():
            action, hint = "Say which way is better…", f"{name} has no goal, so it is minimised."
        elif (next_panel := self._get_next_title()) == "Tests":
            action, hint = "Next: Tests", "The rows of this study are its tests."
        elif next_panel not in ("", "Clean"):
            action, hint = f"Next: {next_panel}", "For set-point advice too, give more tags a role."
        elif not tags.outputs:
            action, hint = "", "Select what you want to improve, such as NOx, and press Target."
        elif not tags.inputs:
            action, hint = "", "Select the tags that drive it, and press Condition or Adjustable."
        elif not tags.adjustables:
            action, hint = "", "With no adjustable tag, the study gives models but no advice."
        else:
            action = ""
            hint = (
                describe_doubtful_goals(tags) or "Under Limits, say how far each set-point may go."
            )
        self.main_button.setText(action or "Next: clean the data")
        self.main_button.setEnabled(bool(action or (tags.outputs and tags.inputs)))
        self._hint_label.setText(hint)

    def _get_next_title(self) -> str:
        snapshot = self.session.snapshot
        return "Tests" if snapshot.data.is_from_tests else _get_next_panel(snapshot.recipe)

    def _on_suggestions_ready(self, suggestions: dict[str, RoleSuggestion]) -> None:
        self.suggestions, self.shown_snapshot = suggestions, None  # Forces a redraw.
        self.refresh_from_session()

    def _get_pending_suggestions(self) -> dict[str, RoleSuggestion]:
        """Return the suggestions that the main button applies, until the study has a step."""
        tags = self.session.recipe.tags
        if _get_next_panel(self.session.recipe):
            return {}
        unused = (name for name in self.suggestions if tags[name].role == "unused")
        return {
            name: suggestion
            for name in unused
            if (suggestion := self.suggestions[name]).role != "unused"
        }

    def _find_target_without_goal(self) -> str | None:
        """Return a target whose goal is only assumed, if there is a set-point to advise on."""
        tags = self.session.recipe.tags
        assumed = (name for name in tags.targets if is_goal_assumed(tags[name]))
        return next(assumed, None) if tags.adjustables else None

    def _ask_for_goal(self, name: str) -> None:
        set_goal = partial(self.table.set_field, [name], "goal")
        answers = {
            "Lower": lambda: set_goal("minimise"),
            "Higher": lambda: set_goal("maximise"),
            "Cancel": lambda: None,
        }
        question = f'Is "{name}" better lower or higher?'
        show_message_box(self, "Goal", question, answers, QMessageBox.Icon.Question, 2)

    def _create_role_button(self, role: str) -> QPushButton:
        widget = make_button(
            role, lambda: self.table.set_field(self.table.selected_names, "role", role)
        )
        widget.setFixedWidth(self.fontMetrics().horizontalAdvance("Adjustable") + 26)
        return widget

    def _show_page(self) -> None:
        page = self.tabs.tabText(self.tabs.currentIndex())
        self._pages.setCurrentIndex(int(page not in PAGE_COLUMNS))
        if page in PAGE_COLUMNS and page != self.table.page:
            self.table.show_page(page)
            is_side_by_side = page == "Trends"
            self._splitter.setOrientation(
                Qt.Orientation.Horizontal if is_side_by_side else Qt.Orientation.Vertical
            )
            self._splitter.setSizes([260, 740] if is_side_by_side else [600, 400])
            self._trend_timer.start()
        elif page not in PAGE_COLUMNS:
            self.import_summary.show_data(self.session.snapshot.data)

    def _on_selection_changed(self) -> None:
        count = len(self.table.selected_names)
        special_cases = {0: "Select tags, then their role", 1: "Make the selected tag"}
        self._selection_label.setText(special_cases.get(count, f"Make the {count} selected tags"))
        for widget in self.role_buttons.values():
            widget.setEnabled(bool(count))
        self.confirm_button.setEnabled(
            bool(self.shown_snapshot and self.table.get_unconfirmed_values())
        )
        self._trend_timer.start()

    def _draw_trends(self) -> None:
        if snapshot := self.shown_snapshot:
            # Missing tags and flame components have no readings to draw.
            drawable = [*snapshot.data.values.columns, *snapshot.recipe.derived]
            default_names = [
                name for name in snapshot.recipe.tags.targets if name in drawable
            ] or drawable
            names = [
                name for name in self.table.selected_names or default_names[:1] if name in drawable
            ]
            max_charts = MAX_TREND_CHARTS if self.table.page == "Trends" else 1
            self.trends.show_tags(snapshot, names[:max_charts])
