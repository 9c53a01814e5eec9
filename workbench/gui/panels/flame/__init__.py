"""The Flame panel."""

import functools
from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QWidget

from workbench.flame.training import TrainingUpdate
from workbench.gui.panels.base import Panel
from workbench.gui.panels.flame.new_video_page import NewVideoPage
from workbench.gui.panels.flame.pages import AccuracyPage, TrendPage
from workbench.gui.panels.flame.player import VideoPlayer
from workbench.gui.panels.flame.sidebar import ClipList, LagEditor, apply_flame_settings
from workbench.gui.plots import ChartGrid
from workbench.gui.tables import TableView
from workbench.gui.widgets.export_guard import mark_always_current
from workbench.gui.widgets.layouts import LazyTabs
from workbench.project.snapshot import Snapshot
from workbench.project.steps.flame import FLAME, FLAME_FEATURES
from workbench.views.flame import charts, messages, tables

MAX_CHARTED_TAGS = 4


class FlamePanel(Panel):
    """Plays the flame video, trains the soft sensor, and shows its accuracy."""

    title = "Flame"
    main_button_text = "Train the sensor"
    placeholder_text = (
        "Drag the box around the flame, and press Train the sensor. It learns to read O2 or NOx "
        "from the picture, ahead of the analysers."
    )
    prerequisite_text = (
        "A flame camera can read O2 or NOx ahead of the analysers. Add video from the time of the "
        "plant data, and tick the tags to predict."
    )
    step = FLAME
    settings_section = "flame"
    always_shows_centre = True

    def build_centre(self) -> QWidget:
        session = self.session
        self.player, self.accuracy = VideoPlayer(session), AccuracyPage(session)
        mark_always_current(self.player)
        self.trends, self.new_video = TrendPage(), NewVideoPage(session)
        self.components, self.loss_curves = ChartGrid(), ChartGrid(2)
        self.frames = TableView(session)
        self.tabs = LazyTabs()
        self.tabs.add_page("Video", self.player)
        for title, page, draw in (
            ("Accuracy", self.accuracy, self.accuracy.show_snapshot),
            ("Feature trends", self.trends, self.trends.show_snapshot),
            ("Components", self.components, self._show_components),
            ("Learning", self.loss_curves, self._show_loss_curves),
            (
                "Frames read",
                self.frames,
                lambda snapshot: self.frames.show_table(
                    tables.build_clip_table(snapshot[FLAME_FEATURES])
                ),
            ),
            ("New video", self.new_video, self.new_video.show_snapshot),
        ):
            self.tabs.add_page(title, page, functools.partial(self._draw_page, draw))
        return self.tabs

    def build_sidebar(self) -> list[QWidget]:
        self.clips, self.lags = ClipList(self.session), LagEditor(self.session)
        self.clips.list.currentRowChanged.connect(self._show_clip)
        assert self.form
        self.form.edited.disconnect()
        self.form.edited.connect(lambda settings: apply_flame_settings(self.session, settings))
        return [self.clips, self.lags, *super().build_sidebar()]

    def run_main_action(self) -> None:
        self.player.stop_playback()
        if not self.session.recipe.flame.has_video:
            self.clips.add_button.click()
            return
        self.session.run_steps(FLAME, on_done=lambda: self.tabs.setCurrentWidget(self.accuracy))

    def get_tags_with_roles(self, roles: tuple[str, ...]) -> list[str]:
        component_tags = self.session.recipe.flame.tag_names
        return [name for name in super().get_tags_with_roles(roles) if name not in component_tags]

    def show_settings(self, snapshot: Snapshot) -> None:
        super().show_settings(snapshot)
        assert self.session.study
        has_video = snapshot.recipe.flame.has_video
        self.main_button.setText(
            self.main_button_text if has_video else self.clips.add_button.text()
        )
        self.clips.add_button.setVisible(has_video)
        self.clips.show_settings(snapshot.recipe.flame)
        self.lags.show_recipe(snapshot.recipe)
        self._show_clip()
        is_trained = self.session.study.find_latest_snapshot(FLAME) is not None
        is_training = self.session.get_status(FLAME) == "running" and self._shows_partial_result
        for index in range(1, self.tabs.count()):
            is_enabled = is_trained or (is_training and self.tabs.widget(index) is self.loss_curves)
            if not is_enabled and index == self.tabs.currentIndex():
                self.tabs.setCurrentIndex(0)
            self.tabs.setTabEnabled(index, is_enabled)

    def show_result(self, snapshot: Snapshot) -> None:
        self.headline.setText(messages.describe_accuracy(snapshot[FLAME], snapshot.recipe.tags))
        self.tabs.redraw_pages()

    def show_partial_result(self, partial: Any) -> bool:
        if not isinstance(partial, TrainingUpdate):
            return False
        if not self._shows_partial_result:
            self.tabs.setTabEnabled(self.tabs.indexOf(self.loss_curves), True)
            self.tabs.setCurrentWidget(self.loss_curves)
        self.loss_curves.show_charts(
            [charts.build_loss_chart(partial.tag, partial.method, partial.network)]
        )
        return True

    def _show_clip(self) -> None:
        self.player.show_clip(self.session.recipe.flame, max(self.clips.list.currentRow(), 0))

    def _draw_page(self, draw: Callable[[Snapshot], None]) -> None:
        if self.shown_snapshot:
            draw(self.shown_snapshot)

    def _show_components(self, snapshot: Snapshot) -> None:
        sensor = snapshot[FLAME]
        names = list(sensor.tags)[:MAX_CHARTED_TAGS]
        self.components.show_charts(
            [charts.build_scree_chart(sensor), charts.build_information_chart(sensor, names)]
        )

    def _show_loss_curves(self, snapshot: Snapshot) -> None:
        tag_models = list(snapshot[FLAME].tags.items())[:MAX_CHARTED_TAGS]
        self.loss_curves.show_charts(
            [charts.build_loss_chart(name, "gabor", tag.network) for name, tag in tag_models]
        )
