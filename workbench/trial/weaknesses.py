"""Finds the weaknesses in a trial's design that qualify its result."""

from typing import Literal

from workbench.trial.result import Trial
from workbench.trial.settings import TrialSettings

Weakness = Literal["poor overlap", "no conditions", "no set-point change", "unknown drift"]

#: With fewer history rows per trial row, the plant's slow drift cannot be estimated.
MIN_HISTORY_RATIO = 1
#: This many alternating periods cancel slow drift even without history.
MIN_ALTERNATING_PERIODS = 4


def find_weaknesses(trial: Trial, settings: TrialSettings) -> list[Weakness]:
    """Return the weaknesses of `trial`, which was checked with `settings`."""
    period_count = len(settings.before) + len(settings.after)
    checks: dict[Weakness, bool] = {
        "poor overlap": bool(trial.poorly_overlapping_conditions),
        "no conditions": not trial.conditions,
        "no set-point change": bool(trial.setpoint_changes) and not trial.changed_setpoints,
        "unknown drift": (
            trial.history_ratio < MIN_HISTORY_RATIO and period_count < MIN_ALTERNATING_PERIODS
        ),
    }
    return [weakness for weakness, applies in checks.items() if applies]
