"""The dialog that issues the curves or the recommendation as a revision."""

from datetime import date

from PySide6.QtWidgets import QDialog, QWidget

from workbench.core.errors import WorkbenchError
from workbench.gui.forms.settings_form import SettingsForm
from workbench.gui.services.jobs import Job
from workbench.gui.services.session import Session
from workbench.gui.widgets.controls import make_label
from workbench.gui.widgets.dialogs import show_input_dialog
from workbench.gui.widgets.layouts import make_column
from workbench.monitor.revision import Revision
from workbench.monitor.settings import IssueSettings, RevisionKind
from workbench.project.revisions import add_revision, draft_revision
from workbench.project.steps.curves import CURVES
from workbench.project.steps.optimise import OPTIMISE

EXPLANATION = (
    "A revision is frozen in the project, with its promise and its baseline period. New data, "
    "other settings and later versions never change it. The Monitor checks the plant against it."
)


def show_issue_dialog(parent: QWidget, session: Session, kind: RevisionKind = "curves") -> QDialog:
    """Ask for a revision's details, starting from `kind`, and issue it in a background job."""
    recipe, form = session.recipe, SettingsForm(IssueSettings)
    name = f"Tuning of {date.today():%Y-%m}"
    author = recipe.report.author[:80]
    form.show_settings(IssueSettings(kind=kind, name=name, date=date.today(), author=author))

    def start_issuing() -> None:
        details, snapshot = form.get_settings(), session.snapshot
        assert isinstance(details, IssueSettings)
        # Nobody may sign values that they have not seen.
        step, title = (CURVES, "Curves") if details.kind == "curves" else (OPTIMISE, "Optimise")
        if not snapshot.has_result(step):
            raise WorkbenchError(f"There is no current result to issue. Run {title} and check it.")

        def store_revision(draft: Revision) -> None:
            session.edit_study(**add_revision(session.recipe, draft, details))
            number = len(session.recipe.revisions)
            text = f'Issued revision {number}, "{details.name}". Save the project to keep it.'
            session.message_posted.emit(text, False)

        session.jobs.start_job(
            Job(
                "Issuing",
                lambda progress: draft_revision(snapshot, details.kind, progress),
                store_revision,
            )
        )

    body = make_column(make_label(EXPLANATION, "hint"), form, None)
    return show_input_dialog(parent, "Issue a revision", body, start_issuing)
