"""Messages that describe the burner results."""

from workbench.burners.custom_pattern import evaluate_pattern
from workbench.burners.expected_saving import Saving
from workbench.burners.guidance import BurnerAdvice, Verdict
from workbench.burners.screening import FAULT_DESCRIPTIONS, IMBALANCE
from workbench.burners.wall import Pattern
from workbench.core.text import format_count, format_list, format_number
from workbench.views.blocks import format_cell
from workbench.views.burners.view_model import BurnerView, get_sample_time

NO_ESTIMATE_MESSAGES = {
    "bad reading": "A pattern cannot be evaluated without good readings.",
    "infeasible": "Your pattern may not be run: {violation}.",
    "no significant effect": (
        "Your pattern is allowed. The history shows no reliable effect of any pattern."
    ),
}


def describe_saving(view: BurnerView, saving: Saving) -> str:
    """State the expected `saving`, or that none is supported."""
    if not view.models.effects.shrinkage_factor:
        return (
            "The history shows no reliable effect of burner pattern on heat rate, so no gain is "
            "predicted. "
        ) + (
            "Guidance switches only when the present pattern breaks a rule."
            if view.settings.method == "effects"
            else "The forests and CART may still advise switches: do not expect a gain from them."
        )
    days = format_count(max(round(saving.days), 1), "day")
    subject = f"Over the last {days}, which were not trained on, following the guidance"
    noun = "switch" if saving.switch_count == 1 else "switches"
    switches = (
        f"{saving.switch_count:,} {noun} against the operators' {saving.operator_switch_count:,}"
    )
    if not saving.is_gain:
        return f"{subject} would have saved nothing, with {switches}."
    reduction = _format_with_interval(
        view, saving.reduction, saving.reduction_low, saving.reduction_high
    )
    return (
        f"{subject} is expected to lower the gross heat rate by {reduction}, or "
        f"{100 * saving.reduction / saving.heat_rate:.1f} %, with {switches}."
    )


def describe_evidence(view: BurnerView) -> str:
    """State how well the pattern effects were calibrated on the test data."""
    effects, changes = view.models.effects, format_count(view.models.switch_count, "change")
    text = f"Pattern effects were learnt from {changes} of pattern, with slow drift allowed for."
    if not effects.is_tested:
        return f"{text} The test period has too few changes to check them. Bring a longer history."
    return (
        f"{text} When the operators changed pattern in the test period, the heat rate moved by "
        f"{100 * effects.calibration_slope:z.0f} % of what was predicted (standard error "
        f"{100 * effects.slope_standard_error:.0f} %). "
    ) + (
        "The predicted gain allows for any shortfall."
        if effects.shrinkage_factor
        else "That could be chance."
    )


def describe_rule(view: BurnerView) -> str:
    """State the guidance rule under the view's settings."""
    settings = view.settings
    unavailable = [*settings.valves_out, *settings.fuels_off]
    return (
        f"A fuel's pattern is switched when {format_count(settings.agreeing, 'prediction')}, "
        f"{format_number(settings.interval_minutes, 'min')} apart, agree on a new one and the heat "
        f"rate falls by more than {view.format_heat_rate(settings.effective_deadband)}; or at once "
        "if the present pattern breaks a rule. This is advice only: nothing is written to the "
        "control system."
        + (f" Not to be used: {format_list(unavailable, 20)}." if unavailable else "")
    )


def describe_advice(view: BurnerView, advice: BurnerAdvice, index: int) -> str:
    """State the time and the verdict of sample `index` of `advice`."""
    return (
        f"{format_cell(get_sample_time(advice, index))}: {_describe_verdict(view, advice, index)}"
    )


def describe_custom_pattern(
    view: BurnerView, advice: BurnerAdvice, index: int, pattern: Pattern
) -> str:
    """State the predicted effect of the user's `pattern` at sample `index` of `advice`."""
    limits = view.get_limits(advice, index)
    evaluation = evaluate_pattern(pattern, advice, index, limits, view.wall, view.models.effects)
    if evaluation.status != "estimated":
        return NO_ESTIMATE_MESSAGES[evaluation.status].format(violation=evaluation.violation)
    reduction, low, high = evaluation.reduction
    change = (
        f"lower the heat rate by {_format_with_interval(view, reduction, low, high)}"
        if reduction >= 0
        else f"raise the heat rate by {_format_with_interval(view, -reduction, -high, -low)}"
    )
    untried = _describe_untried(view, advice.get_patterns(index)[0], pattern)
    return f"Against the {evaluation.baseline} pattern, yours would {change}.{untried}"


def _describe_verdict(view: BurnerView, advice: BurnerAdvice, index: int) -> str:
    present, advised = advice.get_patterns(index)
    violation = view.wall.describe_violation(present, view.get_limits(advice, index))
    reduction = view.format_heat_rate(max(advice.reductions[index], 0))
    fault = _describe_fault(view, advice, index)
    match advice.verdicts[index]:
        case Verdict.UNIT_OFF:
            return "Cannot advise: the unit is off."
        case Verdict.BAD_READING if not advice.samples.is_invalid[index]:
            return f"Cannot advise: {fault}, and the last good reading does not fit the valves."
        case Verdict.BAD_READING:
            bridge = format_number(view.settings.bridge_minutes, "min")
            return f"Cannot advise: {fault}, with no good reading for {bridge}."
        case Verdict.NO_PATTERN:
            return f"Cannot advise: {violation}, and no known pattern fits the valves available."
        case Verdict.MUST_SWITCH:
            text = f"Switch now, as {violation}: {view.wall.describe_moves(present, advised)}."
        case Verdict.SWITCH:
            text = f"Switch to save {reduction}: {view.wall.describe_moves(present, advised)}."
        case Verdict.WITHIN_DEADBAND:
            text = f"Keep the pattern. A switch would save only {reduction}."
        case Verdict.NO_AGREEMENT:
            text = "Keep the pattern. The predictions do not yet agree on a better one."
        case _:
            text = "Keep the pattern. None is known to be better."
    text += _describe_untried(view, present, advised)
    if advice.samples.fault[index]:
        text += f" The last good reading is held, as {fault}."
    return text


def _describe_untried(view: BurnerView, present: Pattern, pattern: Pattern) -> str:
    fuels = view.models.effects.find_untried_fuels(present, pattern)
    names = format_list(view.wall.fuels[fuel] for fuel in fuels)
    return f" This {names} pattern is untried: watch the flames." if fuels else ""


def _describe_fault(view: BurnerView, advice: BurnerAdvice, index: int) -> str:
    fault, tag = advice.samples.fault[index], advice.samples.fault_tag[index]
    subject = "the output" if fault == IMBALANCE else f'"{view.settings.boiler.guidance_tags[tag]}"'
    return f"{subject} {FAULT_DESCRIPTIONS[fault]}"


def _format_with_interval(view: BurnerView, value: float, low: float, high: float) -> str:
    return f"{view.format_heat_rate(value)} (90 % interval {low:z.1f} to {high:z.1f})"
