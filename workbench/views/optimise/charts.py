"""Charts of the Pareto front and of convergence, for a running or finished search."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.records import Array
from workbench.data.tags import Tags
from workbench.optimise.optimisation import Convergence
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.optimise import OPTIMISE
from workbench.stats.sampling import subsample_evenly
from workbench.views.charts import (
    GREY,
    PALETTE,
    SEQUENTIAL_COLOURS,
    Axis,
    Chart,
    Line,
    Mark,
    Points,
)
from workbench.views.optimise.recommendation import format_change_label
from workbench.views.optimise.tables import format_weights

RECOMMENDED_COLOUR, SELECTED_COLOUR, FAINT_COLOUR = 5, 3, f"{GREY}55"
#: More lines than this hide each other.
MAX_LINES = 150
#: The characters that fit along an axis.
MAX_AXIS_CHARACTERS = 56


@dataclass(frozen=True)
class FrontView:
    """A row per option and a column per output. Each chart's first `Points` are the options."""

    tags: Tags
    changes: Array
    #: The ends of each change's 90 % interval; a running search has none yet.
    low: Array | None = None
    high: Array | None = None

    @classmethod
    def from_snapshot(cls, snapshot: Snapshot) -> FrontView:
        """Collect the options' changes and intervals from the result in `snapshot`."""
        intervals = [
            (option.change, option.low, option.high) for option in snapshot[OPTIMISE].options
        ]
        return cls(snapshot.recipe.tags, *np.transpose(intervals, (1, 0, 2)))

    def build_scatter_chart(
        self, x_output: str, y_output: str, colour_output: str = "", selected: int = 0
    ) -> Chart:
        """Plot the options by two outputs, optionally coloured by a third, marking `selected`."""
        columns = [self.tags.outputs.index(name) for name in (x_output, y_output)]
        x, y = self.changes[:, columns].T
        colour_values = (
            self.changes[:, self.tags.outputs.index(colour_output)] if colour_output else None
        )
        marks: list[Mark] = [
            Points(x, y, 8, colour_values),
            Points(np.zeros(1), np.zeros(1), 11, label="Present", colour=GREY),
            *(
                Points(x[[index]], y[[index]], 13, label=label, colour=colour)
                for index, label, colour in self._list_highlights(selected)
            ),
        ]
        if self.low is not None and self.high is not None:
            (left, bottom), (right, top) = self.low[selected, columns], self.high[selected, columns]
            error_bars = [(left, y[selected]), (right, y[selected]), (np.nan, np.nan)]
            error_bars += [(x[selected], bottom), (x[selected], top)]
            colour = SELECTED_COLOUR if selected else RECOMMENDED_COLOUR
            marks.append(Line(*np.transpose(error_bars), label="90 % interval", colour=colour))
        axes = [
            Axis(format_change_label(name, self.tags))
            for name in (x_output, y_output, colour_output)
        ]
        # The scale's darkest colour would be invisible in the dark theme.
        return Chart(
            self._title,
            axes[0],
            axes[1],
            marks,
            axes[2] if colour_output else None,
            SEQUENTIAL_COLOURS[1:],
        )

    def build_parallel_chart(self, selected: int = 0) -> Chart:
        """Plot the options in parallel coordinates, with one axis per target."""
        targets = self.tags.targets
        signs = [1 if self.tags[name].goal == "maximise" else -1 for name in targets]
        gains = self.changes[:, : len(targets)] * signs
        max_gain = np.abs(gains).max(0)
        y, x = 100 * gains / np.where(max_gain, max_gain, 1), np.arange(len(targets), dtype=float)
        sampled = subsample_evenly(y, MAX_LINES)
        polyline = np.column_stack([sampled, np.full(len(sampled), np.nan)]).ravel()
        marks: list[Mark] = [
            Line(np.tile([*x, np.nan], len(sampled)), polyline, width=1, colour=FAINT_COLOUR),
            Line(x, 0 * x, dashed=True, label="Present", colour=GREY),
            *(
                Line(x, y[index], width=3.5, label=label, colour=colour)
                for index, label, colour in self._list_highlights(selected)
            ),
            Points(np.tile(x, len(y)), y.ravel()),
        ]
        max_length = max(MAX_AXIS_CHARACTERS // len(targets), 4)
        names = [
            name if len(name) <= max_length else f"{name[: max_length - 1]}…" for name in targets
        ]
        x_axis = Axis("", categories=names, limits=(-0.5, len(targets) - 0.5))
        return Chart(self._title, x_axis, Axis("Gain (% of the largest)"), marks)

    def build_default_chart(self) -> Chart:
        """Plot a scatter chart for up to three targets, and parallel coordinates for more."""
        targets = self.tags.targets
        if len(targets) > 3:
            return self.build_parallel_chart()
        return self.build_scatter_chart(targets[0], targets[1], "".join(targets[2:]))

    @property
    def _title(self) -> str:
        return "Best changes so far" if self.low is None else "Trade-off: expected changes"

    def _list_highlights(self, selected: int) -> list[tuple[int, str, int]]:
        if self.low is None:
            return []
        other = [(selected, f"Option {selected + 1}", SELECTED_COLOUR)] if selected else []
        return [(0, "Recommended", RECOMMENDED_COLOUR), *other]


def build_convergence_chart(runs: Sequence[Convergence], recipe: Recipe) -> Chart:
    """Plot each of `runs` against evaluations: PSO's best gain, or MMTLBO's hypervolume."""
    if recipe.optimise.method == "pso":
        gain = "Weighted" if recipe.optimise.model == "effects" else "Claimed"
        scale, y_axis = -100.0, Axis(f"{gain} gain (% of range)")
    else:
        # A hypervolume has no unit, and its last digits are not worth an axis.
        hypervolumes = runs[0].values[runs[0].values > 0]
        scale = 100 / hypervolumes.max() if len(hypervolumes) else 1.0
        lowest = (scale * hypervolumes).min(initial=95)
        y_axis = Axis("Hypervolume (% of largest)", limits=(lowest - 1, 101))
    lines = [
        Line(run.evaluations, scale * run.values, label=label, colour=index)
        for index, (run, label) in enumerate(zip(runs, _label_runs(runs, recipe), strict=True))
    ]
    title = "Convergence, by weights" if any(line.label for line in lines) else "Convergence"
    if not has_feasible_point(runs):
        title = "Nothing found keeps every limit"
    return Chart(title, Axis("Evaluations"), y_axis, lines)


def build_target_chart(runs: Sequence[Convergence], recipe: Recipe, name: str) -> Chart:
    """Plot the best expected change of the target `name` in each of `runs`, by iteration."""
    column = recipe.tags.outputs.index(name)
    lines = [
        Line(np.arange(len(run.changes)), run.changes[:, column], label=label, colour=index)
        for index, (run, label) in enumerate(zip(runs, _label_runs(runs, recipe), strict=True))
        if run.changes is not None
    ]
    y_axis = Axis(format_change_label(name, recipe.tags))
    return Chart(f"{name} by iteration", Axis("Iteration"), y_axis, lines)


def _label_runs(runs: Sequence[Convergence], recipe: Recipe) -> list[str]:
    """Return the weights of each of `runs`, or empty labels if a legend would not help."""
    has_legend, target_count = 1 < len(runs) <= len(PALETTE), len(recipe.tags.targets)
    return [format_weights(run.weights[:target_count]) if has_legend else "" for run in runs]


def has_feasible_point(runs: Sequence[Convergence]) -> bool:
    """Return whether any of `runs` found a feasible point."""
    return any(np.isfinite(run.values).any() for run in runs)
