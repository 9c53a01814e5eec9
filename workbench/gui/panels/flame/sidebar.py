"""The Flame panel's sidebar: the clip list and the analyser lag editor."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from workbench.core.text import parse_number
from workbench.flame.settings import Clip, FlameSettings
from workbench.gui.forms.settings_form import SettingsForm
from workbench.gui.services.session import Session
from workbench.gui.widgets.controls import format_tooltip, make_button, make_label
from workbench.gui.widgets.dialogs import show_input_dialog
from workbench.gui.widgets.file_dialogs import ask_directory, ask_open_paths
from workbench.gui.widgets.layouts import make_row, set_column_layout
from workbench.gui.widgets.selectors import ComboBox
from workbench.project.recipe import Recipe
from workbench.project.steps.flame import list_sensor_targets

VIDEO_FILE_FILTER = "Videos (*.mp4 *.avi *.mkv *.mov *.m4v *.mpg *.ts *.wmv *.asf);;All files (*)"


def apply_flame_settings(session: Session, settings: FlameSettings) -> None:
    """Set the flame `settings` of `session`, dropping the roles of removed component tags."""
    recipe = session.recipe
    removed = set(recipe.flame.tag_names) - set(settings.tag_names)
    tags = {name: tag for name, tag in recipe.tags.root.items() if name not in removed}
    session.edit_study(flame=settings, tags=tags)


def ask_videos(parent: QWidget) -> list[Path]:
    """Ask for video files, and return them sorted by path."""
    return sorted(ask_open_paths(parent, "Choose flame video", VIDEO_FILE_FILTER))


def ask_image_directory(parent: QWidget) -> list[Path]:
    """Ask for a directory of images. Returns an empty list if cancelled."""
    return ask_directory(parent, "Choose a folder of flame pictures")


def ask_timing(parent: QWidget, clip: Clip, accept: Callable[[Clip], object]) -> None:
    """Ask for the start and frame rate of `clip`, and pass the edited clip to `accept`."""
    form = SettingsForm(Clip)
    form.show_settings(clip)
    show_input_dialog(
        parent, clip.file.name, form, lambda: accept(Clip.model_validate(form.get_settings()))
    )


class ClipList(QWidget):
    """Lists the study's clips, with buttons that add, time and remove them."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.list = QListWidget()
        self.list.itemActivated.connect(self._ask_timing)
        self.add_button = make_button("Add video…", lambda: self._add_paths(ask_videos(self)))
        self.images_button = make_button(
            "Add pictures…", lambda: self._add_paths(ask_image_directory(self))
        )
        self.timing_button = make_button("Start and rate…", self._ask_timing)
        self.remove_button = make_button("Remove", self._remove_selected)
        self._edit_buttons = make_row(self.timing_button, self.remove_button)
        set_column_layout(
            self, make_row(self.add_button, self.images_button), self.list, self._edit_buttons
        )

    def show_settings(self, settings: FlameSettings) -> None:
        """List the clips of `settings`, keeping the selected row."""
        names = ["Simulated video"] if settings.simulate else list(map(str, settings.clips))
        if names != [self.list.item(index).text() for index in range(self.list.count())]:
            current_row = min(max(self.list.currentRow(), 0), len(names) - 1)
            with QSignalBlocker(self.list):
                self.list.clear()
                self.list.addItems(names)
                self.list.setCurrentRow(current_row)
        lines = min(len(names), 5) + 1.2  # Allows for a scroll bar.
        self.list.setFixedHeight(round(lines * (self.fontMetrics().height() + 4)))
        self.list.setVisible(bool(names))
        self._edit_buttons.setVisible(bool(settings.clips))

    @property
    def _clips(self) -> list[Clip]:
        return list(self._session.recipe.flame.clips)

    def _set_clips(self, clips: list[Clip]) -> None:
        apply_flame_settings(
            self._session, self._session.recipe.flame.changed(clips=clips, simulate=None)
        )

    def _add_paths(self, paths: list[Path]) -> None:
        """Append `paths`. One with the name of a missing clip replaces it and keeps its timing."""
        clips = self._clips
        for path in paths:
            files = [clip.file for clip in clips]
            missing = [
                index for index, f in enumerate(files) if f.name == path.name and not f.exists()
            ]
            if missing:
                clips[missing[0]] = clips[missing[0]].changed(file=path)
            elif path not in files:
                clips.append(Clip(file=path))
        if paths:
            self._set_clips(clips)

    def _remove_selected(self) -> None:
        clips = self._clips
        del clips[self.list.currentRow()]
        self._set_clips(clips)

    def _ask_timing(self) -> None:
        if clips := self._clips:
            index = self.list.currentRow()
            ask_timing(
                self,
                clips[index],
                lambda new: self._set_clips([*clips[:index], new, *clips[index + 1 :]]),
            )


class LagEditor(QWidget):
    """Edits the analyser lag of the selected tag."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.tag = ComboBox(on_pick=lambda: self.show_recipe(session.recipe))
        self.minutes = QLineEdit(placeholderText="automatic")
        self.minutes.editingFinished.connect(self._on_editing_finished)
        self.setToolTip(format_tooltip(FlameSettings.get_metadata()["lags"].help))
        set_column_layout(self, make_label("Analyser lag (min)"), make_row(self.tag, self.minutes))

    def show_recipe(self, recipe: Recipe) -> None:
        """Display the selected tag's lag from `recipe`, unless it is being edited."""
        self.tag.set_options(
            list(dict.fromkeys([*list_sensor_targets(recipe), *recipe.flame.lags]))
        )
        self.setVisible(self.tag.count() > 0)
        if not self.minutes.isModified():
            lag = recipe.flame.lags.get(self.tag.currentText())
            self.minutes.setText("" if lag is None else f"{lag:.6g}")

    def _on_editing_finished(self) -> None:
        if not self.minutes.isModified():
            return
        self.minutes.setModified(False)
        settings, name = self._session.recipe.flame, self.tag.currentText()
        lags = {tag: lag for tag, lag in settings.lags.items() if tag != name}
        with self._session.report_input_errors():
            if text := self.minutes.text().strip():
                lags[name] = parse_number(text)
            self._session.edit_study(flame=settings.changed(lags=lags))
