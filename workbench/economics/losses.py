"""Values a change in the outputs that lasted for some hours."""

from collections.abc import Mapping

from workbench.data.tags import Tags
from workbench.economics.appraisal import appraise_gain
from workbench.economics.gains import Gain, OutputChange
from workbench.economics.settings import EconomicsSettings


def compute_money_lost(
    levels: Mapping[str, float],
    changes: Mapping[str, float],
    hours: float,
    tags: Tags,
    settings: EconomicsSettings,
) -> float | None:
    """Return what `changes` from `levels` cost over `hours`; None if `settings` lack a price."""
    gain = Gain(
        source="curves",
        changes={
            name: OutputChange(level=levels[name], change=change, low=change, high=change)
            for name, change in changes.items()
        },
    )
    money = appraise_gain(gain, tags, settings.changed(realised=100), hours).annual.money
    return None if money is None else -float(money[0]) + 0
