"""The page that shows a running search, and then its options."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QWidget

from workbench.data.tags import Tags
from workbench.gui.plots import ChartView
from workbench.gui.services.session import Session
from workbench.gui.tables import TableView, save_table
from workbench.gui.widgets.adaptive_splitter import AdaptiveSplitter
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.layouts import make_column, make_row, set_column_layout
from workbench.gui.widgets.selectors import ComboBox
from workbench.optimise.optimisation import Convergence, SearchProgress
from workbench.project.recipe import Recipe
from workbench.project.steps.optimise import OPTIMISE
from workbench.views.blocks import Table
from workbench.views.optimise import messages, tables
from workbench.views.optimise.charts import (
    FrontView,
    build_convergence_chart,
    build_target_chart,
    has_feasible_point,
)
from workbench.views.optimise.recommendation import RecommendationView

NO_COLOUR, ALL_TARGETS = "(none)", "Convergence"


class TradeOffPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._front: FrontView | None = None
        #: The selected option; None while a search runs.
        self.selected: RecommendationView | None = None
        self.chart_type = ComboBox(
            ["Two axes and colour", "All targets side by side"], min_characters=19
        )
        self.x_choice, self.y_choice, self.colour_choice = ComboBox(), ComboBox(), ComboBox()
        for choice in (self.chart_type, self.x_choice, self.y_choice, self.colour_choice):
            choice.picked.connect(self._draw_front)
        self._axes = make_row(
            "X axis", self.x_choice, "Y axis", self.y_choice, "Colour", self.colour_choice
        )
        self._choices = make_row(self.chart_type, self._axes)
        self._outputs: tuple[list[str], list[str]] = ([], [])
        self.progress_choice = ComboBox(on_pick=lambda: self._draw_convergence(*self._shown_runs))
        self.progress_choice.setToolTip("Plots the whole search's progress, or one target's.")
        self.front, self.convergence = ChartView(), ChartView()
        self.front.point_clicked.connect(self._on_point_clicked)
        self._charts = make_column(
            make_row(self._choices, None, self.progress_choice),
            (make_row((self.front, 3), (self.convergence, 2)), 1),
        )
        self.description = make_label()
        self.recommend_button = make_button("Recommend this option", self._recommend_selected)
        self.save_button = make_button("Save side by side…", self._save_side_by_side)
        self.save_button.setToolTip(
            "Saves the set-points of every option, or of those that you select with Ctrl."
        )
        self.options, self.moves = TableView(session), TableView(session)
        self.moves.view.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # Names differ at the end.
        self.options.picked.connect(self.select_option)
        lists = make_row((self.options, 3), (self.moves, 2))
        self._details = make_column(
            make_row((self.description, 1), self.recommend_button, self.save_button), (lists, 1)
        )
        set_column_layout(
            self, AdaptiveSplitter(("Charts", self._charts, 5), ("Options", self._details, 4))
        )

    def show_search(self, search: SearchProgress, recipe: Recipe) -> None:
        """Draw the front and the convergence of the running `search`."""
        self.selected = None
        self._details.hide()
        self._charts.show()
        self._draw_convergence(search.convergence, recipe)
        self._show_front(FrontView(recipe.tags, search.changes))

    def show_recommendation(self, recommendation: RecommendationView) -> None:
        """Show the finished search, with `recommendation` selected."""
        self.selected = recommendation
        snapshot, result = recommendation.snapshot, recommendation.result
        front = FrontView.from_snapshot(snapshot)
        self._draw_convergence(result.convergence, snapshot.recipe)
        self._charts.setVisible(
            has_feasible_point(result.convergence) or self._has_trade_off(front)
        )
        self.options.show_table(replace(tables.build_options_table(snapshot), note=""))
        self.options.title.setText("Options: expected changes")
        self.options.setVisible(len(result.options) > 1)
        self.save_button.setVisible(len(result.options) > 1)
        self._details.show()
        self._show_front(front)
        self._show_option(recommendation)

    def select_option(self, index: int) -> None:
        """Highlight option `index` and show its set-points."""
        if self.selected and index != self.selected.option_index:
            self.selected = RecommendationView(self.selected.snapshot, index)
            self._draw_front(keep_view=True)
            self._show_option(self.selected)

    def _show_option(self, selected: RecommendationView) -> None:
        self.options.select_row(selected.option_index)
        name = f"Option {selected.option_index + 1}"
        text = ""
        if selected.option_index:
            headline = messages.format_headline(selected)
            text = f"{name}. {headline} {selected.option.extrapolation_warning}"
        elif self._charts.isHidden():
            text = "The search found no set-points that keep every limit with a safe margin."
        elif len(selected.result.options) > 1:
            text = "Option 1 is the recommendation. Click another to see its set-points."
        self.description.show_lines(text)
        self.recommend_button.setVisible(bool(selected.option_index and selected.moved_setpoints))
        header = ["Set-point", "Present", "New", "Change"]
        rows = [
            [selected.tags.format_label(str(tag)), *cells[:3]]
            for tag, _, *cells in tables.build_parameter_table(selected).rows
        ]
        self.moves.show_table(Table(f"{name}: set-points", header, rows))
        # A long name is elided, so that the numbers stay in view.
        self.moves.view.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    def _draw_convergence(self, runs: tuple[Convergence, ...], recipe: Recipe) -> None:
        self._shown_runs = runs, recipe
        targets = recipe.tags.targets if any(run.changes is not None for run in runs) else []
        self.progress_choice.set_options([ALL_TARGETS, *targets])
        index = self.progress_choice.currentIndex()
        self.convergence.show_chart(
            build_target_chart(runs, recipe, targets[index - 1])
            if index
            else build_convergence_chart(runs, recipe)
        )

    def _show_front(self, front: FrontView) -> None:
        self._front = front
        self._populate_axes(front.tags)
        is_visible = self._has_trade_off(front)
        self.front.setVisible(is_visible)
        self._choices.setVisible(is_visible)
        if is_visible:
            self._draw_front()

    def _has_trade_off(self, front: FrontView) -> bool:
        """One target has no trade-off, and neither have options that move nothing."""
        return len(front.tags.targets) > 1 and (not self.selected or bool(front.changes.any()))

    def _populate_axes(self, tags: Tags) -> None:
        targets, outputs = tags.targets, tags.outputs
        if (targets, outputs) == self._outputs:
            return
        self._outputs = targets, outputs
        for index, choice in enumerate((self.x_choice, self.y_choice)):
            choice.set_options(outputs)
            choice.setCurrentIndex(index)
        self.colour_choice.set_options([NO_COLOUR, *outputs])
        self.colour_choice.setCurrentIndex(3 if len(targets) > 2 else 0)
        self.chart_type.setCurrentIndex(int(len(targets) > 3))
        self.chart_type.setVisible(len(targets) > 2)

    def _draw_front(self, keep_view: bool = False) -> None:
        assert self._front
        index = self.selected.option_index if self.selected else 0
        self._axes.setVisible(not self.chart_type.currentIndex())
        if self.chart_type.currentIndex():
            chart = self._front.build_parallel_chart(index)
        else:
            colour_output = (
                self.colour_choice.currentText() if self.colour_choice.currentIndex() else ""
            )
            chart = self._front.build_scatter_chart(
                self.x_choice.currentText(), self.y_choice.currentText(), colour_output, index
            )
        self.front.show_chart(chart, keep_view)

    def _on_point_clicked(self, mark: int, point: int) -> None:
        assert self._front
        if self.chart_type.currentIndex():
            self.select_option(point // len(self._front.tags.targets))
        elif mark == 0:
            self.select_option(point)

    def _save_side_by_side(self) -> None:
        assert self.selected
        snapshot, indices = self.selected.snapshot, sorted(self.options.get_selected_rows())
        save_table(
            self,
            self.session,
            "Save options side by side",
            "options",
            lambda: tables.build_side_by_side_table(snapshot, indices * (len(indices) > 1)),
        )

    def _recommend_selected(self) -> None:
        """Save a sweep option's weights, or a front option's changes as the aim, and rerun."""
        assert self.selected
        option, recipe = self.selected.option, self.session.recipe
        target_indices = dict(
            zip(self.selected.tags.targets, self.selected.target_indices, strict=True)
        )
        if recipe.optimise.method == "pso":
            tags = recipe.tags
            for name, output in target_indices.items():
                tags = tags.changed(name, weight=round(float(option.weights[output]), 10))
            self.session.edit_study(tags=tags)
        else:
            aim = {
                name: float(f"{option.change[output]:.6g}")
                for name, output in target_indices.items()
            }
            self.session.edit_study(optimise=recipe.optimise.changed(aim=aim))
        self.session.run_steps(OPTIMISE)
