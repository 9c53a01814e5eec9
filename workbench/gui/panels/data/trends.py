"""The selected tags' trends, on one time axis."""

from workbench.data.derived import compute_columns
from workbench.gui.plots import ChartGrid
from workbench.gui.services.jobs import Job
from workbench.gui.services.session import Session
from workbench.project.snapshot import Snapshot
from workbench.views.charts import Axis, Chart, ReferenceLine, build_index_axis, build_trend_line


class TagTrends(ChartGrid):
    def __init__(self, session: Session) -> None:
        super().__init__(linked=True)
        self._session = session
        self._request_key: object = None
        self._shown_fingerprint = ""

    def show_tags(self, snapshot: Snapshot, names: list[str]) -> None:
        """Plot the tags `names` of `snapshot`, building the charts in the background."""
        data, recipe = snapshot.data, snapshot.recipe
        fields = {"unit", "description", "min", "max"}
        tag_fields = [(name, recipe.tags[name].model_dump(include=fields)) for name in names]
        if (request_key := (data.fingerprint, recipe.derived, tag_fields)) == self._request_key:
            return
        self._request_key = request_key

        def on_charts_ready(charts: list[Chart]) -> None:
            if request_key is self._request_key:
                self.show_charts(charts, keep_view=self._shown_fingerprint == data.fingerprint)
                self._shown_fingerprint = data.fingerprint

        job = Job(
            "Drawing the trends",
            lambda _: _build_charts(snapshot, names),
            on_charts_ready,
            queue="preview",
        )
        self._session.jobs.start_job(job)


def _build_charts(snapshot: Snapshot, names: list[str]) -> list[Chart]:
    values = compute_columns(snapshot.data.values, snapshot.recipe.derived, names)
    axis, x = build_index_axis(values.index)
    charts = []
    for colour, name in enumerate(names):
        tag = snapshot.recipe.tags[name]
        line = build_trend_line(x, values[name].to_numpy(), colour=colour)
        limits = [
            ReferenceLine(limit, colour=5) for limit in (tag.min, tag.max) if limit is not None
        ]
        title = f"{name}: {tag.description}" if tag.description else name
        charts.append(Chart(title, axis, Axis(tag.unit or "Value"), [line, *limits]))
    return charts
