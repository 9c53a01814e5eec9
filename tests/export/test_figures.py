"""Rendered charts: marks must appear at the pixels that their values imply."""

import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image

from workbench.export import fonts
from workbench.export.figures import render_images
from workbench.export.plotting import draw_chart
from workbench.views.blocks import ChartGrid, CustomFigure
from workbench.views.charts import (
    Axis,
    Band,
    Bars,
    Chart,
    Heatmap,
    Line,
    Points,
    ReferenceLine,
    Spans,
)

RED, BLUE = "#FF0000", "#0000FF"


def render_pixels(*marks, title="", x=None, **options):
    [image] = render_images(Chart(title, x or Axis("x"), Axis("y"), marks, **options))
    return np.asarray(Image.open(io.BytesIO(image.png))).astype(int)


def find_pixels(image, colour):
    """Return the rows, from the top, and the columns of `image` that have `colour`."""
    return np.nonzero(np.abs(image - list(bytes.fromhex(colour[1:]))).sum(2) < 60)


def test_a_map_has_its_first_row_at_the_bottom_under_the_points_on_it():
    values = np.array([[1.0, np.nan, 0], [0, 0, 0]])
    dot = Points(np.array([0.0]), np.array([0.0]), 12, colour=BLUE)
    image = render_pixels(Heatmap(values), dot, colour_map=("#00FF00", RED))
    for cell, point in zip(find_pixels(image, RED), find_pixels(image, BLUE), strict=True):
        assert cell.mean() == pytest.approx(point.mean(), abs=2)
    assert find_pixels(image, RED)[0].mean() > find_pixels(image, "#00FF00")[0].mean()


def test_bars_are_as_long_as_their_values():
    one, three = (
        Bars(np.array([x]), np.array([x]), colour=colour) for x, colour in ((1, RED), (3, BLUE))
    )
    image = render_pixels(one, three)
    assert np.ptp(find_pixels(image, BLUE)[0]) / np.ptp(
        find_pixels(image, RED)[0]
    ) == pytest.approx(3, 0.03)


def test_one_spike_in_a_year_of_minutes_is_drawn_where_it_was():
    x, y = np.arange(525_600) * 60.0, np.zeros(525_600)
    y[131_400] = 1
    rows, columns = find_pixels(
        render_pixels(Line(x, y, colour=RED), x=Axis("Time", is_time=True)), RED
    )
    spike = columns[rows < rows.mean() - 50].mean()
    assert (spike - columns.min()) / np.ptp(columns) == pytest.approx(0.25, abs=0.005)


@settings(max_examples=10)
@given(st.lists(st.floats(-1e12, 1e12) | st.sampled_from([np.nan, 5.0]), max_size=4))
def test_any_values_can_be_drawn(values):
    values = np.array(values)
    marks = (
        Line(values, values),
        Points(values, values, colour_values=values),
        Bars(values, values),
        Band(values, values, values),
        Spans([]),
        ReferenceLine(5.0),
    )
    assert render_pixels(*marks, colour_axis=Axis("z")).std() > 0


def draw_figure(chart):
    figure = Figure()
    draw_chart(chart, figure.subfigures(), 250, 180)
    figure.draw_without_rendering()
    return figure


@pytest.mark.parametrize(("low", "span"), [(0, 1), (93.41, 0.002), (-4e5, 9e5), (1000, 2.5)])
def test_a_tick_is_labelled_with_its_own_value(low, span):
    # The report's style, which has no offset, applies only while it renders.
    labels = {}

    def draw(figure):
        draw_chart(
            Chart("", Axis("", limits=(low, low + span)), Axis(""), []),
            figure.subfigures(),
            250,
            180,
        )
        figure.draw_without_rendering()
        for label in figure.axes[0].get_xticklabels():
            labels[label.get_position()[0]] = label.get_text()

    list(render_images(CustomFigure(draw)))
    values = [float(text.replace(",", "").replace("−", "-")) for text in labels.values()]
    assert len(values) >= 3 and values == pytest.approx(list(labels), abs=span * 1e-4)


def test_time_axis_shows_the_dates_of_the_data():
    start = pd.Timestamp("2026-03-01").timestamp()
    line = Line(start + 86400 * np.arange(5.0), np.arange(5.0))
    axes = draw_figure(Chart("", Axis("Time", is_time=True), Axis(""), [line])).axes[0]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["Mar", "02", "03", "04", "05"]


def test_long_legend_is_truncated_and_counts_the_omitted_entries():
    marks = [ReferenceLine(index, label=f"_State {index}") for index in range(40)]
    [legend] = draw_figure(Chart("States", Axis(""), Axis(""), marks)).subfigs[0].legends
    *labels, last = (text.get_text() for text in legend.get_texts())
    assert labels[0] == "_State 0" and last == f"and {40 - len(labels)} more"


@pytest.mark.filterwarnings("error")
def test_no_text_is_parsed_as_mathtext_or_collapses_the_layout():
    name = "$\\bad{$ 机组负荷 ก\x1b " + "very long name " * 20
    axis, mark = Axis(name, [name] * 30), Heatmap(np.eye(30), label=name)
    chart = Chart(name, axis, axis, [mark], Axis(name))
    with matplotlib.rc_context({"text.usetex": True}):
        [image] = render_images(ChartGrid([chart, chart]))
        assert matplotlib.rcParams["text.parse_math"]
    assert Image.open(io.BytesIO(image.png)).width == 1120


def test_cjk_characters_have_glyphs_and_missing_ones_become_code_points():
    drawn = {render_pixels(title=character).tobytes() for character in "炉锅보일ダ₂"}
    assert len(drawn) == 6
    assert fonts.measure_width("보일러") == pytest.approx(3, abs=0.1)
    assert "".join(run for _, run in fonts.split_font_runs("aก")) == "a[U+0E01]"


def test_a_long_name_keeps_both_its_ends():
    line = fonts.fit_text("Unit 3 secondary air damper position, rear wall B2", 14)
    assert line.startswith("Unit 3") and line.endswith("B2") and fonts.measure_width(line) <= 14
