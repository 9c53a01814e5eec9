"""Tables of what a campaign has shown."""

from collections.abc import Sequence

from workbench.core.text import FixedPrecision, count_decimals, format_list, format_number
from workbench.data.tags import Tags
from workbench.experiments.analysis import (
    CampaignAnalysis,
    Estimate,
    MainEffect,
    OutputAnalysis,
    SweepResult,
)
from workbench.experiments.sweep import require_sweep_tags
from workbench.project.campaign_edits import get_load_name
from workbench.views.blocks import Cell, Table
from workbench.views.optimise.recommendation import format_change_label

INTERVAL_NOTE = "From and To are the 90 % interval."


def format_estimate(estimate: Estimate) -> list[FixedPrecision]:
    """Return the value and the ends of `estimate`, with the digits that its interval supports."""
    decimals = count_decimals(estimate.high - estimate.low, 2)
    return [
        FixedPrecision(value, decimals, signed=True)
        for value in (estimate.value, estimate.low, estimate.high)
    ]


def format_load_phrase(tags: Tags, load: float) -> str:
    """Return a phrase such as " at 400 MW" for `load`, or "" if no tag is the load."""
    return f" at {format_number(load, tags[name].unit)}" if (name := get_load_name(tags)) else ""


def count_needed_decimals(values: Sequence[float]) -> int:
    """Return the fewest decimals that show all of `values` exactly, or else to four figures."""
    max_decimals = count_decimals(max(map(abs, values), default=0), 4)
    is_exact = (all(abs(round(x, n) - x) < 1e-9 for x in values) for n in range(max_decimals))
    return next((decimals for decimals, flag in enumerate(is_exact) if flag), max_decimals)


def build_effects_table(output: OutputAnalysis, tags: Tags) -> Table:
    """Tabulate each set-point's main effect on `output`, largest first."""
    rows: list[list[Cell]] = [
        [
            tags.format_label(effect.setpoint),
            _label_effect(effect),
            *(FixedPrecision(x, count_decimals(x, 3)) for x in effect.values[[0, -1]]),
            *format_estimate(effect.change),
            format_estimate(effect.slope)[0],
        ]
        for effect in output.main_effects
    ]
    return Table(
        f"Main effects on {format_change_label(output.name, tags)}",
        ["Set-point", "Finding", "Lowest", "Highest", "Change", "From", "To", "Per unit"],
        rows,
        "The change is from the lowest tested value to the highest, with the other set-points at "
        f"the baseline. {INTERVAL_NOTE}",
    )


def build_interactions_table(output: OutputAnalysis, tags: Tags) -> Table:
    """Tabulate the largest interactions in `output`."""
    rows: list[list[Cell]] = [
        [
            *each.setpoints,
            "Proven" if each.change.is_significant else "Not proven",
            *format_estimate(each.change),
        ]
        for each in output.interactions
    ]
    return Table(
        f"Interactions in {format_change_label(output.name, tags)}",
        ["Set-point", "With", "Finding", "Change", "From", "To"],
        rows,
        "The change is in one set-point's main effect, as the other goes from its lowest value to "
        f"its highest. {INTERVAL_NOTE}",
    )


def build_confirmation_table(analysis: CampaignAnalysis, tags: Tags) -> Table:
    """Tabulate each confirmation's measured change from the baseline, beside the model's."""
    rows: list[list[Cell]] = [
        [
            format_change_label(name, tags),
            format_list(map(str, confirmation.numbers))
            + format_load_phrase(tags, confirmation.values.get(get_load_name(tags), 0)),
            *format_estimate(measured),
            FixedPrecision(
                confirmation.predicted[name].value, format_estimate(measured)[0].decimals, True
            ),
        ]
        for confirmation in analysis.confirmations
        for name, measured in confirmation.measured.items()
    ]
    return Table(
        "Confirmation against the baseline",
        ["Output", "Tests", "Measured change", "From", "To", "Model's change"],
        rows,
        f"The measured change rests on these tests and the baselines alone. {INTERVAL_NOTE}",
    )


def build_sweep_table(sweeps: Sequence[SweepResult], tags: Tags) -> Table:
    """Tabulate the knee and the O2 floor that each of `sweeps` has found."""
    (oxygen, co), load = require_sweep_tags(tags), get_load_name(tags)
    rows: list[list[Cell]] = [
        [
            sweep.load if load else None,
            FixedPrecision(sweep.oxygen[-1], 2),
            FixedPrecision(sweep.co[-1], 0),
            *(
                "Not reached" if level is None else FixedPrecision(level, 2)
                for level in (sweep.knee, sweep.floor)
            ),
        ]
        for sweep in sweeps
    ]
    header = [
        tags.format_label(load) or "Load",
        f"Lowest {tags.format_label(oxygen)}",
        f"{tags.format_label(co)} there",
        "Knee",
        "Floor",
    ]
    note = "The floor is the knee plus the margin. Optimise, Curves and later tests stay above it."
    return Table("O2 floor", header, rows, note)


def _label_effect(effect: MainEffect) -> str:
    level, low, high = effect.curve
    if effect.change.is_significant:
        return "Raises it" if effect.change.value > 0 else "Lowers it"
    if (low > 0).any() or (high < 0).any():
        return "Has a trough" if level[[0, -1]].mean() > level[len(level) // 2] else "Has a peak"
    return "Not proven"
