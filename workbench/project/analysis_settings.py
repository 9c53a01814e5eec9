"""The sections of a recipe that results depend on."""

from workbench.burners.settings import BurnerSettings
from workbench.core.settings import Settings, setting
from workbench.curves.settings import CurveSettings
from workbench.data.cleaning.settings import CleanSettings
from workbench.data.derived.settings import DerivedTag
from workbench.data.tags import Tags
from workbench.economics.settings import EconomicsSettings
from workbench.experiments.settings import CampaignSettings
from workbench.flame.settings import FlameSettings
from workbench.importing.settings import DataSettings
from workbench.models.settings import ModelSettings
from workbench.monitor.settings import MonitorSettings
from workbench.optimise.settings import OptimiseSettings
from workbench.states.settings import StatesSettings
from workbench.trial.settings import TrialSettings
from workbench.whatif.settings import WhatIfSettings


class AnalysisSettings(Settings):
    """One field for each section of a study file, in the order of the steps and of the report."""

    seed: int = setting(
        0, "Seed", "The same seed, data and settings give the same study.", ge=0, lt=2**31
    )
    data: DataSettings = setting(
        DataSettings(), "Data", "The files, and how to read them.", report_label="Data"
    )
    derived: dict[str, DerivedTag] = setting({}, "Derived tags", "Tags calculated from others.")
    tags: Tags = setting(Tags(), "Tags", "What each tag is. Tags not listed are not used.")
    clean: CleanSettings = setting(
        CleanSettings(), "Clean", "Which readings to exclude.", report_label="Cleaning"
    )
    states: StatesSettings = setting(
        StatesSettings(), "States", "The plant's operating states.", report_label="Process states"
    )
    models: ModelSettings = setting(
        ModelSettings(), "Models", "How outputs are predicted.", report_label="Models"
    )
    tests: CampaignSettings = setting(
        CampaignSettings(),
        "Tests",
        "The log of plant tests, and how the next are planned.",
        report_label="Plant tests",
    )
    optimise: OptimiseSettings = setting(
        OptimiseSettings(),
        "Optimise",
        "How better set-points are found.",
        report_label="Recommendation",
    )
    whatif: WhatIfSettings = setting(
        WhatIfSettings(), "What-if", "Named scenarios to compare.", report_label="What-if"
    )
    curves: CurveSettings = setting(
        CurveSettings(), "Curves", "Set-points against load.", report_label="Set-point curves"
    )
    trial: TrialSettings = setting(
        TrialSettings(), "Trial", "Periods to compare on the plant.", report_label="Trial check"
    )
    monitor: MonitorSettings = setting(
        MonitorSettings(), "Monitor", "Later running against the curves.", report_label="Monitor"
    )
    burners: BurnerSettings = setting(
        BurnerSettings(), "Burners", "Which burners to light.", report_label="Burner patterns"
    )
    flame: FlameSettings = setting(
        FlameSettings(), "Flame", "A soft sensor on flame video.", report_label="Flame soft sensor"
    )
    economics: EconomicsSettings = setting(
        EconomicsSettings(), "Economics", "What a gain is worth.", report_label="Economics"
    )
