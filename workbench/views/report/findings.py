"""Collects each result's contribution to the summary page."""

from dataclasses import dataclass, field

import numpy as np

from workbench.core.text import FixedPrecision, count_decimals, format_count, format_number
from workbench.economics.appraisal import select_headline_appraisals
from workbench.project.snapshot import Snapshot
from workbench.project.steps.burners import BURNERS
from workbench.project.steps.campaign_fit import CAMPAIGN_FIT, is_campaign
from workbench.project.steps.curves import CURVES
from workbench.project.steps.economics import ECONOMICS, appraisals
from workbench.project.steps.flame import FLAME, FLAME_FEATURES
from workbench.project.steps.models import MODELS
from workbench.project.steps.optimise import OPTIMISE
from workbench.project.steps.trial import TRIAL
from workbench.views import trial
from workbench.views.blocks import Cell, Table, Text
from workbench.views.burners import messages as burners
from workbench.views.burners.view_model import BurnerView
from workbench.views.curves import messages as curves
from workbench.views.economics import messages as economics
from workbench.views.flame import messages as flame
from workbench.views.models import messages as models
from workbench.views.models import tables as model_tables
from workbench.views.optimise import evidence, messages, operating_point, oxygen, stages, tables
from workbench.views.optimise.recommendation import RecommendationView, get_change_unit
from workbench.views.tests import summary as campaign
from workbench.views.tests.view_model import CampaignView


@dataclass
class Findings:
    headlines: list[str] = field(default_factory=list)
    actions: list[Text | Table] = field(default_factory=list)
    gains: list[Text | Table] = field(default_factory=list)
    valuations: list[Text | Table] = field(default_factory=list)
    #: A check, and what it found.
    validation_checks: list[list[Cell]] = field(default_factory=list)
    #: For a study that gives no advice.
    accuracy: list[Table] = field(default_factory=list)


def collect_findings(snapshot: Snapshot, max_rows: int) -> Findings:
    """Collect the findings of each result in `snapshot`, with tables of up to `max_rows`."""
    findings = Findings()
    for step, add_findings in (
        (OPTIMISE, _add_recommendation),
        (CAMPAIGN_FIT, _add_tests),
        (CURVES, _add_curves),
        (BURNERS, _add_burners),
        (TRIAL, _add_trial),
        (FLAME, _add_flame),
        (MODELS, _add_models),
        (ECONOMICS, _add_economics),
    ):
        if snapshot.has_result(step):
            add_findings(snapshot, findings, max_rows)
    return findings


def _add_recommendation(snapshot: Snapshot, findings: Findings, max_rows: int) -> None:
    view = RecommendationView(snapshot)
    findings.headlines += filter(
        None, [messages.format_headline(view), evidence.describe_extrapolation_risk(view)]
    )
    if claim := messages.describe_published_claim(view):
        findings.validation_checks.append(["Trained model", claim])
    findings.validation_checks += map(list, evidence.build_validation_table(view).rows)
    point_description = operating_point.describe_operating_point(snapshot, 2)
    move_count = len(view.moved_setpoints)
    if not view.is_actionable:
        findings.actions.append(Text(f"No move is recommended. {point_description}"))
        return
    if len(view.stages) > 1:
        printed = "optimise" in snapshot.recipe.report.sections
        note = f"{stages.describe_first_stage(view)} " + (
            'The later stages are under "Recommendation".'
            if printed
            else "This report leaves out the later stages."
        )
        table = stages.build_first_stage_table(view, note)
    else:
        note = "Leave the rest as they are." if move_count < len(view.present_setpoints) else ""
        table = tables.build_moves_table(view, "", move_count, note)
    findings.actions += [Text(point_description), table]
    if margin := oxygen.describe_oxygen_margin(view):
        findings.actions.append(Text(margin))
    findings.gains.append(_build_gains_table(view, max(max_rows, 5)))


def _build_gains_table(view: RecommendationView, max_rows: int) -> Table:
    """Tabulate the targets, then the responses that have limits."""
    monitored_rows = tables.build_outcome_table(view).rows[: len(view.monitored_outputs)]
    monitored_rows = sorted(monitored_rows, key=lambda row: row[0] not in view.tags.targets)
    rows = [[*row[:3], *row[4:9]] for row in monitored_rows[:max_rows]]
    notes = ["The change has a 90 % chance of lying between From and To."]
    if any(get_change_unit(str(row[1])) != row[1] for row in rows):
        notes.append("Changes in % are percentage points.")
    if len(monitored_rows) > max_rows:
        notes.append(
            f"{format_count(len(monitored_rows) - max_rows, 'more output')} did not fit here."
        )
    header = ["Output", "Unit", "Aim", "Predicted now", "Expected", "Change", "From", "To"]
    return Table("", header, rows, " ".join(notes))


def _has_actionable_advice(snapshot: Snapshot) -> bool:
    return snapshot.has_result(OPTIMISE) and RecommendationView(snapshot).is_actionable


def _add_tests(snapshot: Snapshot, findings: Findings, max_rows: int) -> None:
    if not is_campaign(snapshot.recipe):
        return
    view = CampaignView(snapshot)
    if confirmations := campaign.describe_confirmations(view):
        findings.gains.append(Text(f"Measured in the tests. {confirmations}"))
    if sweeps := campaign.describe_sweeps(view):
        findings.validation_checks.append(["O2 sweep", sweeps])
    if not findings.headlines:
        findings.headlines.append(f"Plant tests. {campaign.summarise_campaign(view)}")
    elif view.plan and view.plan.stage != "finished":
        findings.validation_checks.append(["Plant tests", campaign.summarise_campaign(view)])


def _add_curves(snapshot: Snapshot, findings: Findings, max_rows: int) -> None:
    if has_new_curves := snapshot[CURVES].changed_count > 0:
        findings.gains.append(Text(curves.summarise_curves(snapshot)))
        if not _has_actionable_advice(snapshot):
            findings.actions.append(Text('For other loads, see the new "Set-point curves".'))
    if violations := curves.describe_violations(snapshot):
        findings.validation_checks.append(
            ["New curves" if has_new_curves else "Present curves", violations]
        )


def _add_burners(snapshot: Snapshot, findings: Findings, max_rows: int) -> None:
    view, guidance = BurnerView.from_snapshot(snapshot), snapshot[BURNERS]
    latest = guidance.advice.latest_index
    is_recommended = guidance.saving.is_gain
    findings.headlines.append(f"Burner patterns. {burners.describe_saving(view, guidance.saving)}")
    findings.actions.append(
        Text(
            "Follow the burner guidance, which changes with the load and the fuels. Its latest "
            f"advice, at {burners.describe_advice(view, guidance.advice, latest)}"
            if is_recommended
            else "Go on choosing burner patterns as now."
        )
    )
    if is_recommended:
        saving = guidance.saving
        rates = (saving.heat_rate, saving.heat_rate - saving.reduction)
        before, after = (format_number(round(rate), view.unit) for rate in rates)
        ends = (round(rates[0] - fall) for fall in (saving.reduction_high, saving.reduction_low))
        text = f"With burner guidance, the gross heat rate falls from {before} to {after}"
        findings.gains.append(
            Text(f"{text} (90 % interval {' to '.join(map(format_number, ends))}).")
        )
    findings.validation_checks.append(["Burner patterns", burners.describe_evidence(view)])
    if is_recommended and not snapshot.has_result(OPTIMISE):
        scope = "The gain comes from history, not from a test: confirm it on the plant."
        findings.validation_checks.append(["Scope", scope])


def _add_trial(snapshot: Snapshot, findings: Findings, max_rows: int) -> None:
    message = f"Measured in the plant trial. {trial.summarise_trial(snapshot)}"
    if findings.headlines:
        findings.gains.append(Text(message))
    else:
        findings.headlines.append(message)
    if warnings := " ".join(trial.list_warnings(snapshot)):
        findings.validation_checks.append(["Plant trial", warnings])


def _add_flame(snapshot: Snapshot, findings: Findings, max_rows: int) -> None:
    sensor = snapshot[FLAME]
    message = flame.describe_accuracy(sensor, snapshot.recipe.tags)
    if snapshot.recipe.flame.simulate:
        message += " The video is simulated."
    if findings.headlines:
        findings.validation_checks.append(["Flame sensor", message])
    else:
        findings.headlines.append(f"Flame soft sensor. {message}")
        rows: list[list[Cell]] = [
            [
                name,
                snapshot.recipe.tags[name].unit,
                *_format_errors(tag.scores["gabor"].mae, tag.scores["mean"].mae),
            ]
            for name, tag in list(sensor.tags.items())[:max_rows]
        ]
        header = ["Tag", "Unit", "Average error from the flame", "Of guessing the mean"]
        findings.accuracy.append(Table("", header, rows))
        findings.validation_checks.append(
            ["Flame sensor", flame.describe_training(sensor, snapshot[FLAME_FEATURES])]
        )


def _format_errors(*errors: float) -> list[FixedPrecision]:
    return [FixedPrecision(error, count_decimals(error, 2)) for error in errors]


def _add_models(snapshot: Snapshot, findings: Findings, max_rows: int) -> None:
    """Report the prediction models only if there is no advice, which does not depend on them."""
    if snapshot.has_result(OPTIMISE) or snapshot.has_result(BURNERS):
        return
    findings.headlines.append(f"Prediction models. {models.describe_accuracy(snapshot)}")
    full_table = model_tables.build_summary_table(snapshot)
    columns = [full_table.header.index(name) for name in ("Output", "Unit", "MAE", "Baseline MAE")]
    rows = [[row[index] for index in columns] for row in full_table.rows[:max_rows]]
    header = ["Output", "Unit", "Average error", "Average error of the baseline"]
    truncation_note = f" The first {max_rows} of {len(full_table.rows)} are shown." * (
        len(full_table.rows) > max_rows
    )
    findings.accuracy.append(Table("", header, rows, full_table.note + truncation_note))
    if warning := models.describe_warnings(snapshot):
        findings.validation_checks.append(["Models", warning])
    scope = "Predictions hold only for operating modes in the data. They prove no cause."
    findings.validation_checks.append(["Scope", scope])


def _add_economics(snapshot: Snapshot, findings: Findings, max_rows: int) -> None:
    """Report the primary appraisal and, if it is another, that of the headline recommendation."""
    shown = select_headline_appraisals(appraisals(snapshot), _has_actionable_advice(snapshot))
    for appraisal in shown:
        summary = economics.summarise_appraisal(appraisal, snapshot.recipe)
        significance = economics.describe_significance(appraisal)
        findings.valuations.append(Text(f"{summary} {significance}".strip()))
        # Omit warnings that the headline already contains.
        headlines = " ".join(findings.headlines)
        warnings = () if appraisal.error_message else appraisal.gain.warnings
        notes = [warning for warning in warnings if warning not in headlines]
        if appraisal is shown[-1]:
            notes += economics.describe_omissions(appraisal)
            if appraisal.annual.money is not None:
                notes += economics.describe_adjustments(appraisal)
            if len(shown) > 1:
                notes.append("The two figures overlap, so they cannot be added.")
            if appraisal.annual.money is None and np.any(appraisal.fuel_fraction):
                notes.append("No money is shown, as the fuel's use or price was not entered.")
        if notes:
            findings.valuations.append(Text(" ".join(notes), small=True))
