"""The periods of a plant trial."""

from workbench.core.settings import Settings, setting
from workbench.data.period import Period
from workbench.data.tags import INPUT_ROLES

MAX_PERIODS = 100


class TrialSettings(Settings):
    before: tuple[Period, ...] = setting(
        (), "Before", "Periods on the old set-points.", max_length=MAX_PERIODS
    )
    after: tuple[Period, ...] = setting(
        (),
        "After",
        "Periods on the new set-points. Start each once the plant has settled. Switching back and "
        "forth proves far more than one long period does.",
        max_length=MAX_PERIODS,
    )
    confidence: float = setting(
        95.0,
        "Confidence",
        "How often the interval holds the true change.",
        unit="%",
        ge=80,
        le=99.9,
        expert=True,
    )
    also_equal: tuple[str, ...] = setting(
        (),
        "Also compare at equal",
        "Set-points that were not part of the trial. Their effect is removed, like a condition's.",
        tags=INPUT_ROLES,
        expert=True,
    )
