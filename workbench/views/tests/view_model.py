"""One snapshot's campaign, as the tables and charts read it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.data.tags import Tags
from workbench.experiments.analysis import CampaignAnalysis, OutputAnalysis, SweepResult
from workbench.experiments.baseline import flag_baselines
from workbench.experiments.forecast import forecast_pending_tests
from workbench.experiments.learning import get_shortfall_reason
from workbench.experiments.log import CampaignLog
from workbench.experiments.plan import CampaignPlan, PlannedTest
from workbench.experiments.sweep import list_sweep_curves
from workbench.project.snapshot import Snapshot
from workbench.project.steps.campaign_fit import CAMPAIGN_FIT, TEST_LOG
from workbench.project.steps.tests import CAMPAIGN_ANALYSIS, PLAN


@dataclass(frozen=True)
class CampaignView:
    """`snapshot` must have a result for `CAMPAIGN_FIT`. The plan and the analysis are optional."""

    snapshot: Snapshot

    @property
    def tags(self) -> Tags:
        return self.snapshot.recipe.tags

    @property
    def log(self) -> CampaignLog:
        return self.snapshot[TEST_LOG]

    @property
    def plan(self) -> CampaignPlan | None:
        return self.snapshot[PLAN] if self.snapshot.has_result(PLAN) else None

    @property
    def analysis(self) -> CampaignAnalysis | None:
        has_analysis = self.snapshot.has_result(CAMPAIGN_ANALYSIS) and self.log.used_tests
        return self.snapshot[CAMPAIGN_ANALYSIS] if has_analysis else None

    @cached_property
    def pending_tests(self) -> list[PlannedTest]:
        """The planned tests in the log that await their results."""
        entries = self.snapshot.recipe.tests.entries
        return forecast_pending_tests(self.log, entries, self.snapshot[CAMPAIGN_FIT], self.tags)

    @property
    def next_tests(self) -> list[PlannedTest]:
        """The tests to run next: those that are pending, or else the plan's."""
        return self.pending_tests or list(self.plan.tests if self.plan else ())

    @cached_property
    def shortfall_reason(self) -> str:
        return get_shortfall_reason(self.log, self.snapshot[CAMPAIGN_FIT], self.tags)

    @cached_property
    def kinds(self) -> np.ndarray:
        """The kind of each used test. One with none is a baseline or an exploration."""
        tests = zip(self.log.used_tests, flag_baselines(self.log, self.tags), strict=True)
        return np.array(
            [test.kind or ("baseline" if flag else "exploration") for test, flag in tests], str
        )

    @cached_property
    def sweeps(self) -> list[SweepResult]:
        """The O2 sweeps, which need no model and so are known before there is an analysis."""
        settings = self.snapshot.recipe.tests
        return [
            SweepResult(
                load=load,
                oxygen=curve.oxygen,
                co=curve.co,
                knee=curve.knee,
                floor=None if curve.knee is None else curve.knee + settings.floor_margin,
            )
            for load, curve in list_sweep_curves(self.log, self.tags, settings.purpose == "sweep")
            if len(curve.co)
        ]

    def get_output(self, name: str) -> OutputAnalysis | None:
        """Return the analysis of the output `name`, if there is one."""
        outputs = self.analysis.outputs if self.analysis else ()
        return next((output for output in outputs if output.name == name), None)
