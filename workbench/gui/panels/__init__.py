"""The registry of panels, in the order of the step list.

Listing a `Panel` subclass in `PANELS` is all that the window needs for a step. Its entry in the
step list, settings form, main button, status, shortcuts and manual page follow from the class.
"""

from workbench.gui.panels.base import Panel
from workbench.gui.panels.burners import BurnersPanel
from workbench.gui.panels.clean import CleanPanel
from workbench.gui.panels.curves import CurvesPanel
from workbench.gui.panels.data import DataPanel
from workbench.gui.panels.derived import DerivedPanel
from workbench.gui.panels.economics import EconomicsPanel
from workbench.gui.panels.flame import FlamePanel
from workbench.gui.panels.models import ModelsPanel
from workbench.gui.panels.monitor import MonitorPanel
from workbench.gui.panels.optimise import OptimisePanel
from workbench.gui.panels.report import ReportPanel
from workbench.gui.panels.states import StatesPanel
from workbench.gui.panels.tests import TestsPanel
from workbench.gui.panels.trial import TrialPanel
from workbench.gui.panels.whatif import WhatIfPanel

PANELS: list[type[Panel]] = [
    DataPanel,
    DerivedPanel,
    CleanPanel,
    StatesPanel,
    ModelsPanel,
    TestsPanel,
    OptimisePanel,
    WhatIfPanel,
    CurvesPanel,
    TrialPanel,
    MonitorPanel,
    BurnersPanel,
    FlamePanel,
    EconomicsPanel,
    ReportPanel,
]
#: The engineer's jobs, each by the first panel of its group. An empty heading is a rule.
GROUP_HEADINGS: dict[type[Panel], str] = {
    DataPanel: "Prepare",
    StatesPanel: "Analyse",
    TestsPanel: "Tune",
    TrialPanel: "Verify",
    BurnersPanel: "",
}
