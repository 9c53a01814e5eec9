"""The report's What-if section: saved scenarios and the main response curves."""

from collections.abc import Iterator

from workbench.core.text import format_count
from workbench.project.snapshot import Snapshot
from workbench.project.steps.optimise import POINT
from workbench.project.steps.whatif import WHATIF, build_baseline
from workbench.views.blocks import Block, ChartGrid, Heading, Text
from workbench.views.whatif.charts import build_curve_chart, build_surface_chart
from workbench.views.whatif.comparison import ScenarioComparison
from workbench.whatif.response_curves import compute_response_curves
from workbench.whatif.response_surface import compute_response_surface

#: Limits that keep the tables and charts within the printed pages.
SCENARIOS_PER_TABLE, MAX_SCENARIOS, MAX_INPUTS, MAX_CURVES = 4, 8, 16, 3


def build_blocks(snapshot: Snapshot) -> Iterator[Block]:
    """Yield the section's blocks, if `snapshot` has a what-if result."""
    if snapshot.has_result(WHATIF):
        blocks = [*_build_scenario_blocks(snapshot), *_build_response_blocks(snapshot)]
        yield from [Heading("What-if"), *blocks] if blocks else ()


def _build_scenario_blocks(snapshot: Snapshot) -> Iterator[Block]:
    if not snapshot.recipe.whatif.scenarios:
        return
    comparison = ScenarioComparison.from_snapshot(snapshot)
    names = list(comparison.cases)
    shown = names[:MAX_SCENARIOS]
    yield Text(
        f"{format_count(len(names), 'scenario')}, beside the operating point at "
        f"{snapshot[POINT].row_label}"
        + ("." if shown == names else f". The first {len(shown)} are shown here.")
    )
    for index in range(0, len(shown), SCENARIOS_PER_TABLE):
        yield comparison.select_scenarios(
            shown[index : index + SCENARIOS_PER_TABLE]
        ).build_summary_table(MAX_INPUTS)
    yield ChartGrid(comparison.select_scenarios(shown).build_charts())
    if (warnings := comparison.select_scenarios(shown).build_warnings_table()).rows:
        yield warnings
    yield comparison.build_full_table()


def _build_response_blocks(snapshot: Snapshot) -> Iterator[Block]:
    case, analysis = build_baseline(snapshot), snapshot[WHATIF]
    main_setpoints = analysis.rank_identifiable_setpoints(case)[:MAX_CURVES]
    is_significant = [response.is_significant for response in case.effects.responses]
    targets = [index for index in range(len(case.tags.targets)) if is_significant[index]][:2]
    if not main_setpoints or not targets:
        return
    yield Heading("The most influential set-points", 2)
    yield Text(
        "Each curve moves one set-point from the operating point and holds the rest. The band is "
        "the 90 % interval of the change from the large dot, which is that point. The small dots "
        "are the recorded readings most similar to it in the other inputs. Shaded ranges have not "
        "been recorded at these conditions."
    )
    indexed_curves = zip(
        main_setpoints,
        compute_response_curves(case, analysis, main_setpoints, targets, 60),
        strict=True,
    )
    yield ChartGrid(
        [
            build_curve_chart(case, index, curves, output)
            for index, curves in indexed_curves
            for output in targets
        ]
    )
    if len(main_setpoints) > 1:
        yield build_surface_chart(
            case,
            compute_response_surface(
                case, analysis, main_setpoints[0], main_setpoints[1], targets[0]
            ),
        )
