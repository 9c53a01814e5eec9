"""The report's heading, text and sections. No result depends on them."""

from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Literal, Self

from workbench.core.settings import Settings, setting
from workbench.project.analysis_settings import AnalysisSettings
from workbench.project.handover.settings import TuneUpSettings, declare_text
from workbench.project.logo import DATA_URI_PREFIX, encode_logo

#: The results, which lead the report in this order. Every other section is an appendix.
MAIN_SECTIONS = (
    *("optimise", "curves", "burners", "card", "flame"),
    *("economics", "trial", "tune_up", "monitor"),
)
_LABELS = {
    name: metadata.report_label
    for name, metadata in AnalysisSettings.get_metadata().items()
    if metadata.report_label
} | {"card": "Operator card", "tune_up": "Tune-up record", "settings": "How the study was made"}
#: The report's sections in order, with their labels.
SECTION_LABELS = {name: _LABELS[name] for name in MAIN_SECTIONS} | _LABELS

if TYPE_CHECKING:
    Section = str
else:
    Section = Literal[*SECTION_LABELS]


class ReportSettings(Settings):
    title: str = setting("Combustion study", "Title", "Printed at the head of the report.")
    plant: str = setting("", "Plant", "The power station or works.")
    unit: str = setting("", "Unit", 'Which boiler the study is of, such as "Unit 3".')
    author: str = setting("", "Author", "Who prepared the study.")
    checker: str = setting("", "Checked by", "Who is to sign the report as checked.")
    approver: str = setting("", "Approved by", "Who is to sign the report as approved.")
    sign_off: bool = setting(True, "Sign-off box", "A box for names, dates and signatures.")
    conclusions: str = declare_text(
        "Conclusions",
        "In your own words. They are on page one if short, and otherwise the first section. An "
        "empty line starts a paragraph.",
    )
    notes: str = declare_text("Notes", "Anything else that the reader needs, after the results.")
    operator_notes: str = declare_text(
        "Notes for operators", "A few lines for the foot of the operator card, such as who to call."
    )
    tune_up: TuneUpSettings = setting(
        TuneUpSettings(), "Tune-up record", "What the tune-up record holds.", in_form=False
    )
    logo: str = setting(
        "",
        "Logo",
        "A PNG, JPEG, BMP or GIF file of up to 10 MB. The picture itself goes into the project.",
        in_form=False,
    )
    sections: tuple[Section, ...] = setting(
        tuple(SECTION_LABELS),
        "Sections",
        "What follows page one, each where the study has it.",
        in_form=False,
        choices=SECTION_LABELS,
    )

    def with_logo(self, path: str | Path) -> Self:
        """Return a copy with the image at `path` embedded as the logo."""
        return self.changed(logo=encode_logo(Path(path)))

    def strip_logo_directory(self) -> Self:
        """Reduce a `logo` that names an unread file to its file name, for saving in a project."""
        is_embedded = self.logo.startswith(DATA_URI_PREFIX)
        return self if is_embedded else self.changed(logo=PureWindowsPath(self.logo).name)

    def relocate_paths(self, relocate: Callable[[Path], Path]) -> Self:
        """Embed a logo that a study file names by path, after applying `relocate` to that path."""
        is_path = self.logo and not self.logo.startswith(DATA_URI_PREFIX)
        return self.with_logo(relocate(Path(self.logo))) if is_path else self
