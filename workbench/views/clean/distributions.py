"""Distribution, correlation and scatter charts of the cleaned data."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from workbench.core.records import Array
from workbench.data.cleaning.series import subsample_finite
from workbench.data.timeline import has_timestamps
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.stats.sampling import sample_indices, subsample_evenly
from workbench.views.charts import (
    DIVERGING_COLOURS,
    GREY,
    MAX_SCATTER_POINTS,
    Axis,
    Bars,
    Chart,
    Heatmap,
    Line,
    Mark,
    Points,
)
from workbench.views.clean.trends import get_raw_values

PERIOD_COUNT, MAX_CORRELATION_TAGS = 8, 20


def build_histogram(snapshot: Snapshot, name: str) -> Chart:
    """Plot the histogram of tag `name` before and after cleaning."""
    before, after = _get_values_before_and_after(snapshot, name)
    edges = np.histogram_bin_edges(np.append(before, after), 60)
    centres, width = (edges[1:] + edges[:-1]) / 2, edges[1] - edges[0]
    marks = [
        Bars(
            centres,
            100
            * np.histogram(values, len(centres), (edges[0], edges[-1]))[0]
            / max(len(values), 1),
            width_fraction * width,
            label=label,
            colour=colour,
        )
        for values, width_fraction, label, colour in (
            (before, 1, "Before", GREY),
            (after, 0.55, "After", 0),
        )
    ]
    return Chart(
        "Histogram", Axis(snapshot.recipe.tags.format_label(name)), Axis("Readings (%)"), marks
    )


def build_box_plots(snapshot: Snapshot, name: str) -> Chart:
    """Plot Tukey boxes of tag `name` before and after cleaning."""
    before, after = _get_values_before_and_after(snapshot, name)
    marks = [*_build_box_marks([before], GREY), *_build_box_marks([after], 0, first_position=1)]
    y = Axis(snapshot.recipe.tags.format_label(name))
    return Chart("Box plot", Axis("Cleaning", ["Before", "After"], limits=(-0.6, 1.6)), y, marks)


def build_period_box_plots(snapshot: Snapshot, name: str) -> Chart:
    """Plot a box of tag `name` for each of `PERIOD_COUNT` periods, which shows drift."""
    values = snapshot[CLEAN].values[name]
    starts = np.unique(np.arange(PERIOD_COUNT) * len(values) // PERIOD_COUNT)
    start_times = values.index[starts]
    if has_timestamps(start_times):
        days = (values.index[-1] - values.index[0]).days
        date_format = "%Y-%m-%d" if days > 2 * PERIOD_COUNT else "%d %b %H:%M"
        x = Axis("From", list(start_times.strftime(date_format)))
    else:
        x = Axis("From row", [f"{row + 1:,}" for row in start_times])
    marks = _build_box_marks(
        [
            subsample_finite(period_values)
            for period_values in np.split(values.to_numpy(), starts[1:])
        ],
        0,
    )
    y = Axis(snapshot.recipe.tags.format_label(name))
    return Chart("After cleaning, period by period", x, y, marks)


def compute_correlations(
    snapshot: Snapshot, name: str, max_tags: int = MAX_CORRELATION_TAGS
) -> pd.DataFrame:
    """Return the correlation matrix of `name`, the first outputs and its most correlated tags."""
    values = snapshot[CLEAN].values
    rows = values.iloc[sample_indices(len(values), 2000)]
    centred = np.nan_to_num((rows - rows.mean()).to_numpy())
    norms = np.linalg.norm(centred, axis=0)
    similarity = np.abs(centred[:, rows.columns.get_loc(name)] @ centred) / np.where(
        norms, norms, 1
    )
    ranked_names = rows.columns[np.argsort(-similarity, kind="stable")]
    names = dict.fromkeys([name, *snapshot.recipe.tags.outputs[:4], *ranked_names])
    return rows[list(names)[:max_tags]].corr()


def build_correlation_map(table: pd.DataFrame) -> Chart:
    """Plot the correlation matrix `table` as a heat map, with its first tag at the top."""
    names = [f"{name}  {index}" for index, name in enumerate(table, 1)]
    return Chart(
        f"{table.columns[0]} and its most correlated tags",
        Axis("Tag number", [str(index + 1) for index in range(len(names))]),
        Axis("", names[::-1]),
        [Heatmap(table.to_numpy()[::-1])],
        Axis("Correlation", limits=(-1, 1)),
        DIVERGING_COLOURS,
    )


def build_scatter_chart(
    snapshot: Snapshot, x_tag: str, y_tag: str, colour_tag: str | None
) -> Chart:
    """Plot `y_tag` against `x_tag` on a subsample of rows, coloured by `colour_tag` if given."""
    values, tags = snapshot[CLEAN].values, snapshot.recipe.tags
    columns = [values[name].to_numpy() for name in (x_tag, y_tag, colour_tag or y_tag)]
    rows = np.flatnonzero(np.isfinite(columns).all(0))
    x, y, colour = (column[subsample_evenly(rows, MAX_SCATTER_POINTS)] for column in columns)
    title = f"{y_tag} against {x_tag}"
    if len(x) > 2 and x.std() and y.std():
        title += f": correlation {np.corrcoef(x, y)[0, 1]:z.2f}"
    if len(x) < len(rows):
        title += f" ({len(x):,} of {len(rows):,} rows)"
    return Chart(
        title,
        Axis(tags.format_label(x_tag)),
        Axis(tags.format_label(y_tag)),
        [Points(x, y, size=4, opacity=0.5, colour_values=colour if colour_tag else None)],
        Axis(tags.format_label(colour_tag)) if colour_tag else None,
    )


def _get_values_before_and_after(snapshot: Snapshot, name: str) -> list[Array]:
    both = get_raw_values(snapshot, name), snapshot[CLEAN].values[name].to_numpy()
    return [values[np.isfinite(values)] for values in both]


def _build_box_marks(
    groups: Sequence[Array], colour: int | str, first_position: int = 0
) -> list[Mark]:
    """Tukey's boxes: quartiles, whiskers within 1.5 interquartile ranges, and points beyond."""
    lines: list[tuple[float, float]] = []
    outliers: list[tuple[float, float]] = []
    for position, values in enumerate(groups, first_position):
        if not len(values):
            continue
        lower_quartile, median, upper_quartile = np.quantile(
            subsample_finite(values), [0.25, 0.5, 0.75]
        )
        is_inlier = np.abs(values - (lower_quartile + upper_quartile) / 2) <= 2 * (
            upper_quartile - lower_quartile
        )
        whiskers = (
            values[is_inlier].min(initial=lower_quartile),
            values[is_inlier].max(initial=upper_quartile),
        )
        left, right = position - 0.25, position + 0.25
        for stroke in (
            [
                (left, lower_quartile),
                (right, lower_quartile),
                (right, upper_quartile),
                (left, upper_quartile),
                (left, lower_quartile),
            ],
            [(left, median), (right, median)],
            [(position, whiskers[0]), (position, lower_quartile)],
            [(position, whiskers[1]), (position, upper_quartile)],
        ):
            lines += [*stroke, (position, np.nan)]
        outlier_values = np.sort(values[~is_inlier])
        outliers += [(position, value) for value in subsample_evenly(outlier_values, 150)]
    (x, y), (outlier_x, outlier_y) = (np.reshape(pairs, (-1, 2)).T for pairs in (lines, outliers))
    return [Line(x, y, colour=colour), Points(outlier_x, outlier_y, size=3, colour=colour)]
