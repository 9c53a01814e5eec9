"""The report's section on the flame soft sensor."""

from collections.abc import Iterator

from workbench.project.snapshot import Snapshot
from workbench.project.steps.flame import FLAME, FLAME_FEATURES
from workbench.views.blocks import Block, ChartGrid, Heading, Text
from workbench.views.flame import charts, messages, tables

#: Only the first tags get charts. The tables list all of them.
MAX_CHARTED_TAGS = 3


def build_blocks(snapshot: Snapshot) -> Iterator[Block]:
    """Yield the section's blocks, or none if `snapshot` has no flame sensor."""
    if not snapshot.has_result(FLAME):
        return
    sensor, features, tags = snapshot[FLAME], snapshot[FLAME_FEATURES], snapshot.recipe.tags
    names = list(sensor.tags)[:MAX_CHARTED_TAGS]
    yield Heading("Flame soft sensor")
    yield Text(messages.describe_accuracy(sensor, tags))
    if snapshot.recipe.flame.simulate:
        yield Text("The video is simulated, with a texture made to follow these tags.", True)
    yield Text(messages.describe_training(sensor, features))
    yield tables.build_comparison_table(sensor, tags, list(sensor.tags))
    yield from (charts.build_prediction_chart(sensor, features, tags, name) for name in names)
    yield charts.build_methods_chart(sensor, features, tags, names[0])
    yield ChartGrid(
        [charts.build_scree_chart(sensor), charts.build_information_chart(sensor, names)]
    )
    yield ChartGrid(
        [charts.build_loss_chart(name, "gabor", sensor.tags[name].network) for name in names]
    )
    yield tables.build_clip_table(features)
    yield tables.build_prediction_table(sensor, features, tags)
