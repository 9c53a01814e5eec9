"""Collects the gains to value from the other steps' results."""

from typing import Any

from workbench.core.errors import WorkbenchError, format_suggestion
from workbench.core.progress import SILENT, Progress
from workbench.economics import gains
from workbench.economics.gains import Gain, Gains
from workbench.economics.settings import SOURCE_LABELS, EconomicsSettings

#: What the study must have for each source.
_REQUIREMENTS = {
    "optimise": "an adjustable tag and a target",
    "curves": "a condition, an adjustable tag and a target",
    "scenario": "a scenario saved under What-if",
    "trial": "periods marked under Trial",
    "burners": "a boiler described under Burners",
}


def collect_gains(
    settings: EconomicsSettings, progress: Progress = SILENT, **results: Any
) -> Gains:
    """Convert each of `results`, keyed by source, to a `Gain`.

    "optimise" and "scenario" also need "effects", "point" and "tags"; "trial" needs "confidence",
    and "burners" needs "rate_unit". Raises `WorkbenchError` if there is no gain to value.
    """
    collected = [Gain(source="typed")] if settings.source == "typed" else []
    if "optimise" in results:
        collected.append(
            gains.convert_recommendation(results["optimise"], results["effects"], results["point"])
        )
    if "curves" in results:
        collected.append(gains.convert_curves(results["curves"]))
    if "trial" in results:
        collected.append(gains.convert_trial(results["trial"], results["confidence"]))
    if "burners" in results:
        collected.append(
            gains.convert_burner_saving(results["burners"].saving, results["rate_unit"])
        )
    if "scenario" in results:
        saved = list(
            gains.convert_scenarios(
                results["scenario"], results["effects"], results["point"], results["tags"]
            )
        )
        collected += [gain for gain in saved if settings.scenario in (None, gain.name)]
        if not collected:
            hint = format_suggestion(str(settings.scenario), [gain.name for gain in saved])
            hint = hint or " Choose another."
            raise WorkbenchError(f'Economics: there is no scenario "{settings.scenario}".{hint}')
    if not collected:
        problem = "the study has no recommendation to value yet. Set one up"
        if source := settings.source:
            label, requirement = SOURCE_LABELS[source], _REQUIREMENTS[source]
            problem = f'"{label}" needs {requirement}. Choose another gain'
        raise WorkbenchError(f"Economics: {problem}, or type a saving.")
    return Gains(gains=tuple(collected))
