"""The table of analyser lags, and the correlation chart of each."""

from collections.abc import Mapping

from workbench.core.text import FixedPrecision, format_number
from workbench.data.timeline import has_timestamps
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.views.blocks import Cell, Table
from workbench.views.charts import Axis, Chart, Line, Mark, Points, ReferenceLine

MANUAL_LAG_COLUMN = 3


def get_lag_unit(snapshot: Snapshot) -> str:
    """Return "min", or "rows" if the data of `snapshot` has no timestamps."""
    return "min" if has_timestamps(snapshot.data.values.index) else "rows"


def build_lag_table(snapshot: Snapshot, manual_lags: Mapping[str, float]) -> Table:
    """Tabulate each output's lag. `manual_lags` may be newer than the result, during editing."""
    cleaned, unit = snapshot[CLEAN], get_lag_unit(snapshot)
    rows: list[list[Cell]] = [
        [
            name,
            "Not identifiable" if lag.estimated_minutes is None else lag.estimated_minutes,
            FixedPrecision(lag.correlation.max(), 2),
            manual_lags.get(name),
            lag.minutes,
            cleaned.usable_rows[name],
        ]
        for name, lag in cleaned.lags.items()
    ]
    estimated_header, manual_header, applied_header = (
        f"{word} ({unit})" for word in ("Estimated lag", "Manual lag", "Shift")
    )
    return Table(
        "Analyser lags",
        ["Tag", estimated_header, "Peak correlation", manual_header, applied_header, "Usable rows"],
        rows,
        "The lag is where the tag's changes best match the joint effect of the inputs' changes. "
        "Usable rows have the tag and every input.",
        workbook_only=len(rows) > 40,
    )


def build_lag_chart(snapshot: Snapshot, name: str) -> Chart:
    """Plot the correlation of the output `name` with the inputs against the lag."""
    lag, unit = snapshot[CLEAN].lags[name], get_lag_unit(snapshot)
    marks: list[Mark] = [
        Line(lag.candidate_lags, lag.correlation),
        Points(lag.candidate_lags, lag.correlation, size=4),
        ReferenceLine(
            lag.minutes, vertical=True, colour=5, label=f"Shift: {format_number(lag.minutes, unit)}"
        ),
    ]
    title = f"Lag of {name}" + (": no clear peak" if lag.estimated_minutes is None else "")
    return Chart(title, Axis(f"Lag ({unit})"), Axis("Correlation of changes"), marks)
