"""Time-series charts of the heat rate and the advice."""

import numpy as np

from workbench.burners.guidance import BurnerAdvice
from workbench.data.cleaning.series import find_runs
from workbench.views.burners.view_model import BurnerView, build_time_axis
from workbench.views.charts import GREY, Axis, Chart, Line, Mark, ReferenceLine, Spans


def build_heat_rate_chart(view: BurnerView) -> Chart:
    """Chart the measured heat rate of `view`, with the test period shaded."""
    models = view.models
    axis, x = build_time_axis(models.minutes, view.has_timestamps)
    test_span = Spans(
        [(x[models.minutes >= models.test_start][0], x[-1])], label="Test period", colour=GREY
    )
    line = Line(x, models.heat_rate.astype(float), width=1)
    return Chart("Gross heat rate", axis, Axis(f"Heat rate ({view.unit})"), [test_span, line])


def build_timeline_chart(view: BurnerView, advice: BurnerAdvice) -> Chart:
    """Chart the predicted reductions of `advice` against the deadband."""
    axis, x = build_time_axis(advice.samples.minutes, advice.samples.has_timestamps)

    reductions = advice.reductions.astype(float)
    marks: list[Mark] = [
        Line(x, np.where(mask, reductions, np.nan), label=label, colour=colour, width=1)
        for mask, label, colour in (
            (advice.is_switch, "Switch", 0),
            (advice.is_given & ~advice.is_switch, "Keep", 2),
        )
        if mask.any()
    ]
    marks.append(ReferenceLine(view.settings.effective_deadband, label="Deadband", colour=GREY))
    starts, ends = find_runs(~advice.is_given)
    if len(starts):
        spans = zip(x[starts], x[np.minimum(ends, len(x) - 1)], strict=True)
        marks.append(Spans(list(spans), label="No advice", colour=5))
    return Chart("Timeline of advice", axis, Axis(f"Saving ({view.unit})"), marks)
