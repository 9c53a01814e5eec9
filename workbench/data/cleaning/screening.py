"""Coordinates spike detection and lag estimation, each of which needs the other."""

from collections.abc import Sequence

import numpy as np

from workbench.core.mapreduce import map_blocks, split_rows
from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.data.cleaning.bursts import are_real_bursts
from workbench.data.cleaning.coincidence import CoincidenceTest, Delay, compute_explained_fraction
from workbench.data.cleaning.event_index import EventIndex
from workbench.data.cleaning.lags import LagEstimate, estimate_lags
from workbench.data.cleaning.result import AnalyserLag, LagSource, MaskReason
from workbench.data.cleaning.series import interpolate_missing, subsample_finite
from workbench.data.cleaning.settings import CleanSettings
from workbench.data.cleaning.spikes import Jumps, find_jumps, resolve_max_spike_rows
from workbench.data.cleaning.state import CleaningState
from workbench.data.quantities.groups import INTERMITTENT_EMISSIONS
from workbench.data.tags import INPUT_ROLES, OUTPUT_ROLES, Tags


class SpikeAndLagScreener:
    """Estimates lags with the jumps removed, then tests the jumps at those lags."""

    def __init__(self, state: CleaningState, tags: Tags, settings: CleanSettings) -> None:
        self.lags: dict[str, AnalyserLag] = {}
        self._state, self._tags, self._settings = state, tags, settings
        self._max_spike_rows = resolve_max_spike_rows(state.timeline, settings.spike_rows)
        self._jumps: dict[str, Jumps] = {}

    def screen_tags(self, names: Sequence[str], progress: Progress) -> None:
        """Estimate the lags of `names` and mask their spikes, using all tags screened so far."""
        state, settings = self._state, self._settings
        names = [name for name in names if state.roles[name] != "unused"]
        if not state.is_time_series:
            no_estimate = LagEstimate(np.zeros(1), np.zeros(1), None, np.zeros(0))
            for name in (name for name in names if state.roles[name] in OUTPUT_ROLES):
                self.lags[name] = self._select_lag(name, no_estimate)
            return
        jumps = map_blocks(self._find_jumps, names, progress.subprogress(0, 0.6))
        self._jumps |= dict(zip(names, jumps, strict=True))
        outputs = [name for name in names if state.roles[name] in OUTPUT_ROLES]
        estimates = estimate_lags(
            state.timeline,
            self._inputs,
            outputs,
            self._get_values_without_jumps,
            settings.longest_lag_minutes,
            progress.subprogress(0.6, 0.85),
        )
        self.lags |= {name: self._select_lag(name, estimates[name]) for name in outputs}
        tags_with_jumps = [
            name for name in names if len(self._jumps[name].rows) and name not in settings.trusted
        ]
        if tags_with_jumps and settings.find_spikes:
            self._mask_spikes(tags_with_jumps, estimates, progress.subprogress(0.85, 1))

    def _mask_spikes(
        self, names: list[str], estimates: dict[str, LagEstimate], progress: Progress
    ) -> None:
        state, inputs = self._state, self._inputs
        delays = {name: self._compute_delay(name) for name in self._jumps}
        coincidence_test = CoincidenceTest(self._jumps, delays, self._get_values_without_jumps)
        for name in (name for name in names if name not in estimates):
            progress.raise_if_cancelled()
            is_corroborated = coincidence_test.corroborate_input_jumps(name)
            state.mask_rows(
                name,
                self._jumps[name].select_uncorroborated_rows(is_corroborated),
                MaskReason.SPIKE,
            )
        if not (outputs := [name for name in names if name in estimates]):
            return
        predicted = np.zeros((len(outputs), len(state.index)))
        gains = np.array([estimates[name].gains for name in outputs])
        for input_block, _ in progress.track_items(split_rows(len(inputs), 8)):
            values = [interpolate_missing(state.values[name]) for name in inputs[input_block]]
            for rows in split_rows(len(state.index), 2**13):
                predicted[:, rows] += gains[:, input_block] @ [series[rows] for series in values]
        events = {name: self._jumps[name].events for name in inputs}
        input_events = EventIndex(
            {name: rows[np.isfinite(state.values[name][rows])] for name, rows in events.items()}
        )
        for name, effect in zip(outputs, predicted, strict=True):
            progress.raise_if_cancelled()
            explained_fraction = compute_explained_fraction(
                self._jumps[name], effect, self._max_spike_rows, delays[name]
            )
            is_corroborated = coincidence_test.corroborate_output_jumps(
                name, input_events, explained_fraction
            )
            if self._tags[name].quantity in INTERMITTENT_EMISSIONS:
                is_corroborated |= self._flag_real_bursts(name, is_corroborated, delays[name])
            state.mask_rows(
                name,
                self._jumps[name].select_uncorroborated_rows(is_corroborated),
                MaskReason.SPIKE,
            )

    def _flag_real_bursts(self, name: str, is_corroborated: Array, delay: Delay) -> Array:
        """Flag the high jump rows of `name`, if its upward jumps without a cause are real too."""
        state, jumps = self._state, self._jumps[name]
        is_upward = jumps.deviations > 0
        is_unexplained = is_upward & ~np.isin(jumps.jump_ids, jumps.jump_ids[is_corroborated])
        first_indices = np.unique(jumps.jump_ids[is_unexplained], return_index=True)[1]
        start_rows = np.maximum(jumps.rows[is_unexplained][first_indices] - delay.rows, 0)
        drivers = (
            state.values[other]
            for other in self._jumps
            if state.roles[other] in INPUT_ROLES or self._tags[other].quantity == "oxygen"
        )
        values = state.values[name]
        # The lowest reading within a burst is a downward jump.
        is_high = is_upward | (values[jumps.rows] > np.median(subsample_finite(values)))
        return is_high & are_real_bursts(start_rows, state.timeline, drivers)

    @property
    def _inputs(self) -> list[str]:
        return [name for name in self._jumps if self._state.roles[name] in INPUT_ROLES]

    def _find_jumps(self, name: str) -> Jumps:
        state, limit = self._state, self._settings.spike_limit
        return find_jumps(
            state.values[name], state.timeline, self._max_spike_rows, limit, state.roles[name]
        )

    def _get_values_without_jumps(self, name: str) -> Array:
        self._state.raise_if_cancelled()
        values, rows = self._state.values[name], self._jumps[name].rows
        if len(rows):
            values = values.copy()
            values[rows] = np.nan
        return values

    def _select_lag(self, name: str, estimate: LagEstimate) -> AnalyserLag:
        minutes = estimate.estimated_minutes
        source: LagSource = "not identifiable" if minutes is None else "found"
        if name in self._settings.lags:
            minutes, source = self._settings.lags[name], "set by hand"
        elif not self._settings.find_lags:
            minutes, source = 0, "turned off"
        return AnalyserLag(
            minutes=minutes or 0,
            estimated_minutes=estimate.estimated_minutes,
            source=source,
            candidate_lags=estimate.candidate_lags,
            correlation=estimate.correlation,
        )

    def _compute_delay(self, name: str) -> Delay:
        if not (lag := self.lags.get(name)):
            return Delay()
        rows = round(
            (lag.minutes or lag.estimated_minutes or 0) / self._state.timeline.step_minutes
        )
        return Delay(rows, 3 if lag.source == "not identifiable" else 1 + rows // 4)
