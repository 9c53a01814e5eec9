"""Tables of the heat rate and the guidance."""

import numpy as np

from workbench.burners.expected_saving import Saving
from workbench.burners.guidance import BurnerAdvice, Verdict
from workbench.burners.heat_rate import compute_efficiency
from workbench.burners.readings import find_most_frequent
from workbench.burners.replay import Guidance
from workbench.core.text import FixedPrecision
from workbench.views.blocks import Cell, Table
from workbench.views.burners.view_model import BurnerView, get_sample_time

VERDICT_LABELS = {
    Verdict.KEEP: "Keep: none is better",
    Verdict.NO_AGREEMENT: "Keep: predictions do not agree",
    Verdict.WITHIN_DEADBAND: "Keep: gain within the deadband",
    Verdict.SWITCH: "Switch",
    Verdict.MUST_SWITCH: "Switch: the pattern breaks a rule",
    Verdict.NO_PATTERN: "No advice: no pattern fits",
    Verdict.BAD_READING: "No advice: bad reading",
    Verdict.UNIT_OFF: "No advice: unit off",
}
#: The pattern table lists this many of the most frequent, as run and with guidance.
PATTERNS_PER_FUEL = 3


def build_performance_table(view: BurnerView, saving: Saving) -> Table:
    """Tabulate the heat rate's components and the efficiency, without and with `saving`."""
    boiler, measured = view.settings.boiler, view.models.performance
    rates = (saving.heat_rate, saving.heat_rate - saving.reduction)
    components = zip(("Fuel", "Auxiliary-power", "Cooling-water"), measured.components, strict=True)
    rows: list[list[Cell]] = [
        [f"{name} part", view.unit, FixedPrecision(component, 1), None]
        for name, component in components
    ]
    rows += [
        ["Gross heat rate", view.unit, *(FixedPrecision(rate, 1) for rate in rates)],
        [
            "Generation efficiency",
            "%",
            *(FixedPrecision(compute_efficiency(rate, boiler.heat_per_kwh), 2) for rate in rates),
        ],
    ]
    if boiler.oxygen:
        band = f"Time with O₂ from {boiler.oxygen_low:g} to {boiler.oxygen_high:g} %"
        rows.append([band, "%", FixedPrecision(100 * measured.oxygen_in_band, 1), None])
    note = f"Over {view.models.valid_row_count:,} valid rows. Heat rates are weighted by output."
    return Table("Heat rate", ["Figure", "Unit", "As run", "With guidance"], rows, note)


def build_verdict_table(advice: BurnerAdvice) -> Table:
    """Tabulate the frequency of each verdict in `advice`."""
    counts = np.bincount(advice.verdicts, minlength=len(Verdict))
    rows: list[list[Cell]] = [
        [label, counts[verdict], FixedPrecision(100 * counts[verdict] / counts.sum(), 1)]
        for verdict, label in VERDICT_LABELS.items()
        if counts[verdict]
    ]
    note = "Advice that the operators did not take is given again, and counted each time."
    return Table("Advice over the history", ["Advice", "Count", "Share (%)"], rows, note)


def build_pattern_table(view: BurnerView, guidance: Guidance) -> Table:
    """Tabulate the test period's most frequent patterns, without and with `guidance`."""
    wall, test_samples = view.wall, guidance.advice.samples[-len(guidance.closed_loop_patterns) :]
    rows: list[list[Cell]] = []
    for fuel in wall.piped_fuels:
        mask_series = [
            patterns[~test_samples.is_invalid, fuel]
            for patterns in (test_samples.readings.patterns, guidance.closed_loop_patterns)
        ]
        shown = [
            mask
            for masks in reversed(mask_series)
            for mask in find_most_frequent(masks[masks > 0], PATTERNS_PER_FUEL).tolist()
        ]
        for mask in dict.fromkeys(shown):
            percentages = [FixedPrecision(100 * np.mean(masks == mask), 1) for masks in mask_series]
            names = " ".join(wall.get_burner_names(mask))
            rows.append([wall.fuels[fuel], str(wall.get_code(fuel, mask)), names, *percentages])
    return Table(
        "Most frequent patterns in the test period",
        ["Fuel", "Code", "Burners", "As run (% of time)", "With guidance (% of time)"],
        rows,
        "A code is a sum of powers of two over the fuel's own burners, the first burner highest.",
    )


def build_flow_limit_table(view: BurnerView) -> Table:
    """Tabulate each fuel's flow limits per burner."""
    validity = view.models.validity
    tags = view.snapshot.recipe.tags
    fuels = view.settings.boiler.fuels
    levels = list(
        zip(validity.min_burner_flow, validity.max_burner_flow, validity.off_below, strict=True)
    )
    return Table(
        "Flow limits for guidance",
        ["Fuel", "Unit", "Minimum per burner", "Maximum per burner", "Off below"],
        [
            [fuels[index].name, tags[fuels[index].flow].unit, *levels[index]]
            for index in view.wall.piped_fuels
        ],
        "A limit that the boiler's description leaves empty is taken from the history.",
    )


def build_advice_log(view: BurnerView, advice: BurnerAdvice) -> Table:
    """Tabulate each change in `advice`."""
    rows: list[list[Cell]] = []
    for index in advice.find_changes():
        present, advised = advice.get_patterns(index)
        codes = (
            map(view.wall.format_codes, (present, advised))
            if advice.is_given[index]
            else (None, None)
        )
        reduction = (
            FixedPrecision(advice.reductions[index], 1)
            if advice.verdicts[index] == Verdict.SWITCH
            else None
        )
        rows.append(
            [
                get_sample_time(advice, index),
                VERDICT_LABELS[advice.verdicts[index]],
                *codes,
                reduction,
            ]
        )
    header = ["Time", "Advice", "Present", "Advised", f"Heat-rate reduction ({view.unit})"]
    return Table("Burner advice log", header, rows, workbook_only=True)
