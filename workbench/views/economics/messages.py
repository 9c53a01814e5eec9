"""Messages that describe an appraisal."""

import math
from collections.abc import Iterator

import numpy as np

from workbench.core.records import Array
from workbench.core.text import FixedPrecision, format_list, format_number
from workbench.economics.annual import is_heat_unit
from workbench.economics.appraisal import Appraisal, UnprovenReason
from workbench.economics.settings import SOURCE_LABELS, EconomicsSettings
from workbench.economics.side_savings import SideSaving
from workbench.project.recipe import Recipe

_BASIS_SUFFIXES = {
    "HHV": " on the higher heating value",
    "LHV": " on the lower heating value",
    "": "",
}
_UNPROVEN_MESSAGES: dict[UnprovenReason, str] = {
    "spans zero": "the interval holds both a saving and a loss",
    "no interval": "this change has no interval",
}


def format_title(appraisal: Appraisal) -> str:
    """Name the source of `appraisal`."""
    gain = appraisal.gain
    return f'Scenario "{gain.name}"' if gain.name else SOURCE_LABELS[gain.source]


def summarise_appraisal(appraisal: Appraisal, recipe: Recipe) -> str:
    """State the saving or cost of `appraisal`, and its payback."""
    values, annual, settings = appraisal.saving, appraisal.annual, appraisal.settings
    if appraisal.gain.refusal:
        return f"{format_title(appraisal)} is not valued. {appraisal.gain.refusal}"
    if values is None:
        return f"{format_title(appraisal)} cannot be valued yet. {appraisal.error_message}"
    if not np.nan_to_num(values).any():
        return f"{format_title(appraisal)}: no change in fuel use, so nothing is saved."
    sign, clauses = _get_sign(values), []
    if appraisal.is_valued_as_power:
        quantity, better, worse, saving = "power from the same fuel", "more", "less", "worth"
    else:
        quantity, better, worse, saving = "fuel for the same output", "less", "more", "a saving of"
    if (percentages := appraisal.percent_gain) is not None:
        fuel_sign = _get_sign(percentages)
        percent_text = _format_with_interval(fuel_sign * percentages, "%")
        clauses.append(f"{better if fuel_sign > 0 else worse} {quantity}, by {percent_text}")
    side_clauses, total = list(_describe_side_amounts(appraisal)), ""
    if annual.money is not None:
        money = _format_with_interval(sign * annual.money, f"{settings.currency} a year".strip())
        worth = f"{saving if sign > 0 else 'a cost of'} {money}"
        if priced := [_format_kind(side) for side in appraisal.priced_side_savings]:
            total = f" With {format_list(['fuel'] * bool(clauses) + priced)} priced, it is {worth}."
        else:
            clauses.append(worth)
    findings = "; ".join(filter(None, [", which is ".join(clauses), *side_clauses]))
    text = f"{format_title(appraisal)}: {findings}.{total}"
    if sign < 0:
        return text + ("" if side_clauses else _describe_trade_off(appraisal, recipe))
    if appraisal.before_tax and settings.investment:
        years = (appraisal.after_tax or appraisal.before_tax)[0].payback
        tax = "after tax" if appraisal.after_tax else "before tax"
        if math.isinf(years):
            return f"{text} It does not pay back within its life, {tax}."
        text += f" It pays back in {_format_duration(years)}, {tax}."
    return text


def describe_significance(appraisal: Appraisal) -> str:
    """State why the saving of `appraisal` is not proven; empty if there is no such reason."""
    if not (reason := appraisal.unproven_reason):
        return ""
    subject = ""
    if any(saving.amount is not None for saving in appraisal.side_savings):
        is_fuel = appraisal.saving is appraisal.fuel_fraction
        is_money = appraisal.saving is appraisal.annual.money
        subject = " for fuel" if is_fuel else " for money" * is_money
    return f"Not proven{subject}: {_UNPROVEN_MESSAGES[reason]}."


def list_warnings(appraisal: Appraisal) -> list[str]:
    """Return the warnings that qualify `appraisal`."""
    warnings = [
        describe_significance(appraisal),
        *appraisal.gain.warnings,
        *describe_omissions(appraisal),
    ]
    return [] if appraisal.saving is None else list(filter(None, warnings))


def describe_omissions(appraisal: Appraisal) -> Iterator[str]:
    """Yield each item that the user would expect in the money of `appraisal`, but that is not."""
    if appraisal.side_savings and appraisal.fuel_fraction is None:
        yield "Fuel is not counted, since no tag measures it. The advice may cost fuel."
    for saving in appraisal.side_savings:
        if saving.price and saving.amount is None:
            yield f"{saving.kind} is not counted: {saving.remedy}."


def describe_assumptions(appraisal: Appraisal, recipe: Recipe) -> str:
    """State the fuel metric, running hours and investment terms behind `appraisal`."""
    metric, change = appraisal.metric, appraisal.change
    annual, settings = appraisal.annual, appraisal.settings
    sentences = []
    if metric and change and metric.name:
        in_points = metric.measure == "efficiency" and (change.level > 1.2 or "%" in metric.unit)
        change_text = format_number(
            change.change, "percentage points" if in_points else metric.unit, 3, True
        )
        measure_note = (
            "" if metric.measure in metric.name.casefold() else f", read as the {metric.measure},"
        )
        level = f"{format_number(change.level, metric.unit)}{_BASIS_SUFFIXES[metric.basis]}"
        sentences.append(f"{metric.name}{measure_note} changes by {change_text} from {level}.")
        if change is appraisal.gain.load_weighted_changes.get(metric.name):
            sentences.append(f"The hours are weighted by {appraisal.gain.load_tag}.")
    if annual.hourly_amount is not None:
        hours = format_number(recipe.curves.hours_per_year)
        is_power = settings.valued_as == "power"
        rate = format_number(annual.hourly_amount, "MW" if is_power else f"{annual.unit} an hour")
        sentences.append(f"The year is {hours} running hours at {rate}.")
        if not is_power and is_heat_unit(settings.fuel_unit) and not settings.price_basis:
            sentences.append("The price is taken to be on the same heating value as the fuel use.")
    sentences += _describe_side_sources(appraisal, recipe)
    sentences += describe_adjustments(appraisal)
    if appraisal.before_tax:
        sentences.append(
            f"{format_number(settings.investment or 0, settings.currency)} is invested, for a "
            f"{settings.years}-year life discounted at {settings.discount_rate:g} %."
        )
    return " ".join(sentences)


def describe_adjustments(appraisal: Appraisal) -> Iterator[str]:
    """Yield each reason why the money differs from the fuel saved times its price."""
    annual, settings = appraisal.annual, appraisal.settings
    if annual.hourly_amount is not None and settings.valued_as == "power":
        yield "The gain is taken as extra power from the same fuel."
    if settings.realised < 100 and appraisal.has_annual_figures:
        yield f"The year's figures count {settings.realised:g} % of the gain as realised."


def describe_missing_settings(appraisal: Appraisal) -> str:
    """Name the settings that the missing figures of `appraisal` need."""
    if appraisal.error_message:
        return ""
    metadata = EconomicsSettings.get_metadata()
    labels = [f'"{metadata[name].label}"' for name in appraisal.missing_settings]
    missing_figures = {
        "money": appraisal.annual.money is None,
        "CO₂": appraisal.annual.co2 is None and appraisal.fuel_fraction is not None,
        "payback": not appraisal.before_tax,
        "tax": not appraisal.after_tax,
    }
    figures = format_list(name for name, absent in missing_figures.items() if absent)
    sentences = [f"For the figures on {figures}, enter {format_list(labels)}."] * bool(labels)
    sentences += [
        f"For NOx in tonnes a year, {saving.remedy}."
        for saving in appraisal.side_savings
        if saving.kind == "NOx" and saving.amount is None and not saving.price
    ]
    return " ".join(sentences)


def _describe_side_amounts(appraisal: Appraisal) -> Iterator[str]:
    for saving in appraisal.side_savings:
        if saving.amount is not None and saving.amount[0]:
            sign = _get_sign(saving.amount)
            amount = _format_with_interval(sign * saving.amount, f"{saving.unit} a year")
            is_upstream = saving.kind == "NOx" and appraisal.settings.reagent_per_nox
            name = _format_kind(saving) + " from the furnace" * bool(is_upstream)
            yield f"{'less' if sign > 0 else 'more'} {name}, by {amount}"


def _describe_side_sources(appraisal: Appraisal, recipe: Recipe) -> Iterator[str]:
    """Yield the tags and factors behind each side saving that has an amount."""
    settings, hours = appraisal.settings, format_number(recipe.curves.hours_per_year)
    for saving in appraisal.side_savings:
        if saving.amount is None:
            continue
        if saving.present_amount is not None:
            yield (
                f"{saving.names[0]} is now {format_number(saving.present_amount, 't', 3)} a year, "
                f"in {hours} running hours, and its mass is taken to change in proportion."
            )
        elif saving.kind == "Reagent" and settings.reagent_per_nox:
            yield (
                f"A tonne of NOx takes {settings.reagent_per_nox:g} {saving.unit} of reagent. The "
                "stack's NOx is taken as unchanged, so NOx itself is not priced."
            )
        else:
            yield f"{saving.kind} is measured by {format_list(saving.names)}."


def _format_kind(saving: SideSaving) -> str:
    return saving.kind if saving.kind == "NOx" else saving.kind.lower()


def _get_sign(values: Array) -> int:
    """Return -1 if the expected one of `values` is negative, and otherwise 1."""
    return -1 if values[0] < 0 else 1


def _describe_trade_off(appraisal: Appraisal, recipe: Recipe) -> str:
    """Describe the targets that improve in exchange for more fuel."""
    tags, changes = recipe.tags, appraisal.gain.changes
    improvements = [
        f"{name} changes by {format_number(changes[name].change, tags[name].unit, 3, signed=True)}"
        for name in appraisal.gain.find_improved_targets(tags)
    ]
    return f" In return, {format_list(improvements, 3)}." if improvements else ""


def _format_with_interval(values: Array, unit: str) -> str:
    """Format an estimate and its interval to three significant figures."""
    decimals = 2 - math.floor(math.log10(np.nanmax(np.abs(values)) or 1))
    expected, *ends = (
        FixedPrecision(round(value, decimals), min(max(decimals, 0), 6)) for value in values
    )
    if math.isnan(ends[0]):
        return format_number(expected, unit)
    low, high = map(format_number, sorted(ends))
    return f"{format_number(expected, unit)} ({low} to {high})"


def _format_duration(years: float) -> str:
    if years < 1 / 12:
        return "under a month"
    return f"{years * 12:.1f} months" if years < 1 else f"{years:.1f} years"
