"""Arranges a batch of the search for the optimum: its days, and its kinds of test. It also decides
when the search should stop.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import cycle

import numpy as np

from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.data.tags import Tags
from workbench.effects.campaign import CampaignFit
from workbench.experiments.design import ChangeRules, DayDesigner
from workbench.experiments.learning import count_missing_tests, get_shortfall_reason
from workbench.experiments.load_block import Day, LoadBlock
from workbench.experiments.log import CampaignLog
from workbench.experiments.optima import estimate_batch_value
from workbench.experiments.plan import Outlook, Stage
from workbench.experiments.settings import MAX_PLANNED_TESTS, CampaignSettings, Kind

#: A batch of fewer tests continues the day, and so needs no baseline of its own.
MIN_DAY_LENGTH = 4
#: Exploration stops when a day would add under this fraction of the present gain, or under this
#: fraction of the targets' ranges. After a confirmation, it takes this many times more to resume.
MIN_RELATIVE_VALUE, MIN_VALUE, RESUME_FACTOR = 0.02, 0.003, 3
#: The optimum is confirmed by this many tests, with the baseline between them.
CONFIRMATION_COUNT = 2


@dataclass
class SearchBatch:
    """The next batch at the loads of `blocks`."""

    blocks: list[LoadBlock]
    log: CampaignLog
    fit: CampaignFit
    tags: Tags
    settings: CampaignSettings
    rng: np.random.Generator
    progress: Progress

    def plan_days(self) -> tuple[list[Day], Stage, Outlook]:
        """Design a batch, value it, and turn it into a confirmation if it is not worth running."""
        settings = self.settings
        missing_count = count_missing_tests(self.log, self.tags, self.fit.has_history)
        count = max(settings.tests_per_day * len(self.blocks), missing_count)
        remaining = (settings.budget or 0) - sum(t.status != "duplicate" for t in self.log.tests)
        count = settings.count or min(
            count, remaining if remaining > 0 else count, MAX_PLANNED_TESTS
        )
        is_last = bool(settings.budget) and remaining <= count and self._can_advise
        days, observed = self._design_days(count, confirms=is_last)
        blocks = list(dict.fromkeys(day.block for day in days))
        values = [
            estimate_batch_value(
                each.surrogate, each.region, each.optima, observed, self.rng, self.progress
            )
            for each in blocks
        ]
        value = float(np.mean(values))
        if not self._can_advise:
            return days, "starting", self._build_outlook(blocks[0], 0, value)

        gain = float(np.mean([block.advised_gain for block in blocks]))
        is_confirmed = all(
            block.advised is None or block.confirmed_count >= CONFIRMATION_COUNT
            for block in self.blocks
        )
        threshold = max(MIN_RELATIVE_VALUE * gain, MIN_VALUE)
        threshold *= RESUME_FACTOR if is_confirmed and self._has_just_confirmed else 1
        # The rule is for a day at each load, whatever the size of this batch.
        daily_value = value * np.sqrt(max(settings.tests_per_day * len(blocks) / count, 1))
        is_converged = daily_value < threshold and self.log.used_tests
        stage: Stage = "exploring"
        if is_confirmed and (is_converged or (is_last and remaining <= 0)):
            stage = "finished"
        elif is_last or is_converged:
            stage = "confirming"
            if not is_last:
                count = settings.count or (2 * CONFIRMATION_COUNT + 1) * len(self.blocks)
                days = self._design_days(count, confirms=True)[0]
        return days, stage, self._build_outlook(blocks[0], gain, value)

    @cached_property
    def _can_advise(self) -> bool:
        return not get_shortfall_reason(self.log, self.fit, self.tags)

    @property
    def _has_just_confirmed(self) -> bool:
        kinds = [test.kind for test in self.log.used_tests[-2 * CONFIRMATION_COUNT :]]
        return kinds.count("confirmation") >= CONFIRMATION_COUNT

    @cached_property
    def _rules(self) -> ChangeRules:
        is_hard = np.isin(self.tags.adjustables, self.settings.hard_to_change)
        return ChangeRules(self.settings.most_changes, is_hard)

    def _find_open_block(self, count: int) -> LoadBlock | None:
        """Return the block whose last day a batch of `count` tests continues, if any."""
        for block in self.blocks if count < MIN_DAY_LENGTH else []:
            is_recent = block.is_baseline[1 - self.settings.tests_per_day :].any()
            if is_recent and block.is_logged[-1]:
                return block
        return None

    def _design_days(self, count: int, confirms: bool) -> tuple[list[Day], Array]:
        """Return the days of a batch of `count` tests, and the directions that they resolve."""
        open_block = self._find_open_block(count)
        day_count = -(-count // self.settings.tests_per_day)
        day_count = max(day_count, min(len(self.blocks), count // MIN_DAY_LENGTH))
        ordered = sorted(
            self.blocks, key=lambda each: (each is not open_block, each.is_logged.sum())
        )
        lengths = list(map(len, np.array_split(np.arange(count), day_count)))
        blocks = [block for block, _ in zip(cycle(ordered), lengths)]
        surrogate, days = blocks[0].surrogate, []
        observed = np.zeros((len(surrogate.responses), 0, surrogate.latent_count))
        for index, subprogress in self.progress.track_items(range(day_count)):
            block, baseline = blocks[index], blocks[index].region.baseline
            is_first, is_final = block not in blocks[:index], block not in blocks[index + 1 :]
            opens = bool(index) or block is not open_block
            kinds = self._list_kinds(block, lengths[index], opens, is_first, is_final, confirms)
            designer = DayDesigner(
                block.surrogate, block.trust_region, block.optima, self._rules, observed, self.rng
            )
            if is_first:
                designer.record_tests(block.pending_setpoints)
            fixed = [
                baseline
                if kind == "baseline"
                else block.advised
                if kind == "confirmation"
                else None
                for kind in kinds
            ]
            # Confirmations are exempt from the rules on changes, so those do not see them.
            is_exempt = "confirmation" in kinds and self._rules.is_restrictive
            ruled_count = kinds.index("confirmation") if is_exempt else len(kinds)
            previous = baseline if opens else block.last_setpoints
            following = baseline if blocks[index + 1 : index + 2] == [block] else None
            designed = designer.design_tests(fixed[:ruled_count], previous, following, subprogress)
            setpoints = np.array([*designed, *fixed[ruled_count:]])
            observed = designer.record_tests(setpoints)
            days.append(Day(block, kinds, setpoints, previous))
        return days, observed

    def _list_kinds(
        self,
        block: LoadBlock,
        length: int,
        opens: bool,
        is_first: bool,
        is_final: bool,
        confirms: bool,
    ) -> list[Kind]:
        """`is_first` and `is_final` mark the batch's first and last day at this load."""
        settings = self.settings
        opening: list[Kind] = ["baseline"] * opens
        closing: list[Kind] = []
        has_advice = (
            is_final
            and self._can_advise
            and (confirms or block.is_logged.any())
            and block.advised is not None
        )
        if confirms and has_advice:
            closing = list[Kind](("confirmation", "baseline")) * CONFIRMATION_COUNT
            if not opens and self.log.used_tests[-1].kind == "confirmation":
                del closing[0]
        elif length >= MIN_DAY_LENGTH:
            if has_advice and not self._rules.is_restrictive:
                closing.append("confirmation")
            if settings.closing_baseline or (is_first and not block.is_baseline.any()):
                closing.append("baseline")
        exploration: list[Kind] = ["exploration"] * (length - len(opening) - len(closing))
        return [*opening, *exploration, *closing][:length]

    def _build_outlook(self, block: LoadBlock, gain: float, value: float) -> Outlook:
        problem, diagnostics, changes = block.surrogate.problem, self.fit.diagnostics, {}
        index = int(np.argmax(problem.weights > 0))
        unit = abs(problem.weights[index] * problem.objective_scales[index])
        unit = unit if diagnostics[index].has_level else np.nan
        if self._can_advise and block.advised is not None:
            predicted = problem.predict(block.advised[None]).change[0]
            rows = zip(self.tags.outputs, predicted, diagnostics, strict=True)
            changes = {name: change for name, change, each in rows if each.has_level}
        return Outlook(
            present_gain=gain / unit,
            expected_gain=value / unit,
            present_changes=changes,
            target=self.tags.outputs[index],
        )
