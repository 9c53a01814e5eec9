"""An appraisal in tables and a chart."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from workbench.core.records import Array
from workbench.core.text import FixedPrecision, count_decimals, format_label
from workbench.economics.appraisal import Appraisal
from workbench.economics.finance import Returns
from workbench.views.blocks import Cell, Table
from workbench.views.charts import GREY, Axis, Band, Chart, Line, Mark, ReferenceLine
from workbench.views.economics.messages import format_title

#: Per cent. Beyond it, the rate says only that the investment is slight.
MAX_IRR_PERCENT = 1000


def build_value_table(appraisal: Appraisal) -> Table:
    """Tabulate the savings and returns of `appraisal`, with their intervals."""
    header = ["Figure", "Unit", "Expected", *["Worse case", "Better case"] * appraisal.has_interval]
    note = "A negative saving is a loss."
    if appraisal.has_interval and appraisal.gain.source != "typed":
        note += (
            " The worse and better cases are the ends of the gain's "
            f"{appraisal.gain.confidence:g} % interval; prices are taken as certain."
        )
        if appraisal.priced_side_savings:
            note += " The total's cases take every item at its own worse or better end."
    return Table(
        "What it is worth",
        header,
        [row[: len(header)] for row in _build_value_rows(appraisal)],
        note,
    )


def build_comparison_table(appraisals: Sequence[Appraisal]) -> Table:
    """Tabulate the saving of each of `appraisals`, and the evidence for it."""
    primary = appraisals[0]
    is_power = primary.is_valued_as_power
    money_header = format_label(
        "Gained a year" if is_power else "Saved a year", primary.settings.currency
    )
    is_priced = primary.annual.money is not None
    gain_header = "Extra power (%)" if is_power else "Fuel saved (%)"
    header = ["Recommendation", gain_header, "Worse case", "Better case"]
    rows: list[list[Cell]] = []
    nox_savings = list(map(_get_nox_saved, appraisals))
    has_nox = not np.isnan(nox_savings).all()
    header += ["NOx saved a year (t)"] * has_nox
    for appraisal, nox_saved in zip(appraisals, nox_savings, strict=True):
        if (percentages := appraisal.percent_gain) is None:
            percentages = np.full(3, math.nan)
        saved = math.nan if appraisal.annual.money is None else appraisal.annual.money[0]
        row: list[Cell] = [
            format_title(appraisal),
            *(FixedPrecision(percentage, 3) for percentage in percentages),
            *[FixedPrecision(nox_saved, count_decimals(nox_saved, 3))] * has_nox,
        ]
        rows.append([*row, *[FixedPrecision(saved, 0)] * is_priced, _describe_evidence(appraisal)])
    return Table(
        "Every recommendation",
        [*header, *[money_header] * is_priced, "Evidence"],
        rows,
        "They overlap, so their savings cannot be added up. A gain at one operating point is "
        "extrapolated to the whole year.",
    )


def build_cash_flow_table(appraisal: Appraisal) -> Table:
    """Tabulate the expected cash flows of `appraisal` by year."""
    header, columns = ["Year"], []
    for tax, cases in _list_tax_cases(appraisal):
        header += [f"Cash flow {tax}", f"Discounted {tax}", f"NPV so far {tax}"]
        columns += [cases[0].flows, cases[0].discounted, cases[0].discounted.cumsum()]
    rows = [
        [year, *(FixedPrecision(value, 0) for value in row)]
        for year, row in enumerate(np.transpose(columns))
    ]
    name = format_label("Expected cash flows", appraisal.settings.currency)
    return Table(name, header, rows, workbook_only=True)


def build_npv_chart(appraisal: Appraisal) -> Chart:
    """Chart the cumulative discounted cash flow of `appraisal`."""
    years = np.arange(appraisal.settings.years + 1.0)
    totals = {
        tax: [case.discounted.cumsum() for case in cases]
        for tax, cases in _list_tax_cases(appraisal)
    }
    largest = max(np.abs(cases).max() for cases in totals.values())
    scales = ((1e9, "billion"), (1e6, "million"), (1e3, "thousand"))
    scale, scale_name = next((pair for pair in scales if largest >= 2 * pair[0]), (1, ""))
    marks: list[Mark] = [ReferenceLine(0, colour=GREY)]
    for colour, (tax, (expected, *ends)) in enumerate(totals.items()):
        if ends:
            marks.append(Band(years, ends[0] / scale, ends[1] / scale, colour=colour))
        marks.append(Line(years, expected / scale, label=tax.capitalize(), colour=colour, width=2))
    unit = f"{scale_name} {appraisal.settings.currency}".strip()
    return Chart(
        "Net present value, year by year", Axis("Year"), Axis(format_label("NPV", unit)), marks
    )


def _build_value_rows(appraisal: Appraisal) -> Iterator[list[Cell]]:
    annual, currency = appraisal.annual, appraisal.settings.currency
    is_power = appraisal.is_valued_as_power
    percentage_label = (
        "Extra power from the same fuel" if is_power else "Fuel saved at the same output"
    )
    sides, is_itemised = appraisal.side_savings, bool(appraisal.priced_side_savings)
    fuel_label = "Extra power: value" if is_power else "Fuel: value of the saving"
    for name, unit, values in (
        (percentage_label, "%", appraisal.percent_gain),
        ("Extra power a year" if is_power else "Fuel saved a year", annual.unit, annual.amount),
        ("CO₂ saved a year", "t", annual.co2),
        *((f"{side.kind} saved a year", side.unit, side.amount) for side in sides),
        (fuel_label, currency, appraisal.fuel_money if is_itemised else None),
        *((f"{side.kind}: value of the saving", currency, side.money) for side in sides),
        ("Money gained a year" if is_power else "Money saved a year", currency, annual.money),
    ):
        if values is not None:
            yield [name, unit, *_format_with_common_decimals(values)]
    for tax, cases in _list_tax_cases(appraisal):
        yield [
            f"NPV {tax}",
            currency,
            *_format_with_common_decimals(np.array([case.npv for case in cases])),
        ]
        yield [f"IRR {tax}", "%", *map(_format_irr, cases)]
        yield [f"Payback {tax}", "years", *_format_paybacks(case.payback for case in cases)]
        discounted = _format_paybacks(case.discounted_payback for case in cases)
        yield [f"Discounted payback {tax}", "years", *discounted]


def _get_nox_saved(appraisal: Appraisal) -> float:
    """Return the expected tonnes of NOx saved in a year, or NaN."""
    amounts = (saving.amount for saving in appraisal.side_savings if saving.kind == "NOx")
    return next((amount[0] for amount in amounts if amount is not None), math.nan)


def _list_tax_cases(appraisal: Appraisal) -> list[tuple[str, tuple[Returns, ...]]]:
    both = [("before tax", appraisal.before_tax), ("after tax", appraisal.after_tax)]
    return [(tax, cases) for tax, cases in both if cases]


def _format_with_common_decimals(values: Array) -> list[Cell]:
    return [FixedPrecision(value, count_decimals(np.nanmax(np.abs(values)), 3)) for value in values]


def _format_irr(case: Returns) -> Cell:
    if not case.flows[0]:
        return "no investment"
    if math.isnan(case.irr):
        return "none"
    return (
        f"over {MAX_IRR_PERCENT:,}"
        if case.irr * 100 > MAX_IRR_PERCENT
        else FixedPrecision(case.irr * 100, 1)
    )


def _format_paybacks(paybacks: Iterable[float]) -> list[Cell]:
    return [
        "not in its life" if math.isinf(years) else FixedPrecision(years, 2) for years in paybacks
    ]


def _describe_evidence(appraisal: Appraisal) -> str:
    if appraisal.error_message:
        return "No figure"
    return {
        "trial": "Measurement" if appraisal.is_significant else "Measurement, not proven",
        "curves": "All loads",
        "burners": "Replayed history",
    }.get(appraisal.gain.source, "One operating point")
