"""Applies the cleaning rules in order."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from workbench.core.mapreduce import map_blocks
from workbench.core.progress import Progress
from workbench.data.cleaning.analysers import mask_analyser_faults
from workbench.data.cleaning.bursts import find_saturated_rows
from workbench.data.cleaning.decimal_slips import find_slipped_rows
from workbench.data.cleaning.frozen import find_frozen_rows
from workbench.data.cleaning.limits import (
    MAX_PHYSICAL_MAGNITUDE,
    apply_outlier_rule,
    enforce_range,
    find_dropout_rows,
    flag_error_codes,
)
from workbench.data.cleaning.periods import (
    flag_calibration_rows,
    flag_excluded_rows,
    flag_unit_off_rows,
)
from workbench.data.cleaning.repair import average_probes, fill_gaps
from workbench.data.cleaning.result import MaskReason
from workbench.data.cleaning.screening import SpikeAndLagScreener
from workbench.data.cleaning.settings import CleanSettings
from workbench.data.cleaning.state import CleaningState
from workbench.data.quantities.groups import INTERMITTENT_EMISSIONS
from workbench.data.tags import INPUT_ROLES, OUTPUT_ROLES, Tag, Tags


class Cleaner:
    """Cleans the tags in `roles`, in batches that share one `state` on `index`."""

    def __init__(
        self,
        index: pd.Index,
        tags: Tags,
        settings: CleanSettings,
        roles: Mapping[str, str],
        is_time_series: bool,
        progress: Progress,
    ) -> None:
        self.state = CleaningState(index, tags.used, is_time_series, progress)
        self.screener = SpikeAndLagScreener(self.state, tags, settings)
        self.tags, self.settings, self.roles = tags, settings, roles
        self.is_unit_off = np.zeros(len(index), bool)

    def clean_columns(
        self,
        columns: pd.DataFrame,
        names: list[str],
        progress: Progress,
        inherited: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        """Add the `columns` in `names` to the state, and apply every rule to them.

        `inherited` maps a derived column to its source tags, whose reason codes it inherits.
        """
        state, settings = self.state, self.settings
        for name, _ in progress.subprogress(0, 0.15).track_items(names):
            state.add_tag(name, columns[name].to_numpy(float), self.roles[name])
            for source in inherited[name] if inherited else ():
                is_inherited = (state.reasons[name] == MaskReason.MISSING) & np.isnan(
                    state.values[source]
                )
                state.reasons[name][is_inherited] = state.reasons[source][is_inherited]
            self._mask_error_codes(name, is_measured=not inherited)
        if not inherited and (settings.find_outages or settings.running_tag):
            self.is_unit_off = flag_unit_off_rows(state, self.tags, settings)
        self._mask_periods(names)
        if settings.find_analyser_faults:
            untrusted = [name for name in names if name not in settings.trusted]
            mask_analyser_faults(state, self.tags, untrusted)
        list(map_blocks(self._mask_sensor_faults, names, progress.subprogress(0.2, 0.35)))
        self.screener.screen_tags(names, progress.subprogress(0.35, 0.9))
        for group in settings.probes:
            if group.tag in names:
                average_probes(state, group)
        for name, _ in progress.subprogress(0.9, 1).track_items(names):
            for rule in settings.outliers:
                if name in (rule.tags or self.tags.outputs):
                    apply_outlier_rule(state, name, rule)
            if settings.fill_minutes:
                fill_gaps(state, name, settings.fill_minutes)

    def _mask_error_codes(self, name: str, is_measured: bool) -> None:
        state, settings = self.state, self.settings
        state.mask_rows(
            name, np.abs(state.values[name]) >= MAX_PHYSICAL_MAGNITUDE, MaskReason.SENTINEL
        )
        if is_measured and settings.sentinels:
            state.mask_rows(
                name, np.isin(state.values[name], settings.sentinels), MaskReason.SENTINEL
            )
        if is_measured and settings.find_sentinels and name not in settings.trusted:
            state.mask_rows(name, flag_error_codes(state.values[name]), MaskReason.SENTINEL)

    def _mask_periods(self, names: list[str]) -> None:
        state = self.state
        for calibration in self.settings.calibrations:
            flags = flag_calibration_rows(state, calibration)
            for name in set(names) & set(calibration.tags or self.tags.outputs):
                state.mask_rows(name, flags, MaskReason.CALIBRATION)
        state.mask_period(names, self.is_unit_off, MaskReason.UNIT_OFF)
        flags_by_tags: dict[tuple[str, ...], np.ndarray] = {}
        for exclusion in self.settings.exclusions:
            flags = flag_excluded_rows(state.index, exclusion)
            flags_by_tags[exclusion.tags] = flags | flags_by_tags.get(exclusion.tags, False)
        for selected_tags, flags in flags_by_tags.items():
            state.mask_period(set(names) & set(selected_tags or names), flags, MaskReason.EXCLUDED)

    def _mask_sensor_faults(self, name: str) -> None:
        state, settings, tag, role = self.state, self.settings, self.tags[name], self.roles[name]
        if name not in settings.trusted:
            self._mask_impossible_readings(name)
        # Before the valid range, as clipping would make a run of equal readings.
        is_searched = state.is_time_series and name not in settings.trusted
        if is_searched and role in ("condition", *OUTPUT_ROLES):
            if settings.find_sentinels:
                dropout_rows = find_dropout_rows(state.values[name], state.timeline.step_minutes)
                state.mask_rows(name, dropout_rows, MaskReason.SENTINEL)
            if settings.find_frozen:
                # A formula's source with no role may be anything, a stopped mill included.
                is_probe = any(name in group.others for group in settings.probes)
                may_be_constant = role in INPUT_ROLES or (tag.role == "unused" and not is_probe)
                min_rows = settings.frozen_minutes / state.timeline.step_minutes
                rows = find_frozen_rows(state.values[name], min_rows, may_be_constant)
                if len(rows) and tag.quantity in INTERMITTENT_EMISSIONS:
                    saturated_rows = find_saturated_rows(state.values[name], state.timeline)
                    rows = np.setdiff1d(rows, saturated_rows)
                state.mask_rows(name, rows, MaskReason.FROZEN)
        low, high = _select_valid_range(tag, inferred=False)
        enforce_range(state, name, low, high, settings.out_of_range, MaskReason.RANGE)

    def _mask_impossible_readings(self, name: str) -> None:
        """These are never clipped, since they say nothing of the true value."""
        state, tag = self.state, self.tags[name]
        if self.settings.find_sentinels and state.is_time_series:
            slipped_rows = find_slipped_rows(state.values[name], tag.quantity)
            state.mask_rows(name, slipped_rows, MaskReason.DECIMAL_SLIP)
        low, high = _select_valid_range(tag, inferred=True)
        enforce_range(state, name, low, high, "remove", MaskReason.IMPOSSIBLE)


def _select_valid_range(tag: Tag, inferred: bool) -> tuple[float | None, float | None]:
    """Return the limits of the valid range of `tag` that were `inferred`, or else the user's."""
    return (
        tag.valid_min if tag.is_inferred("valid_min") == inferred else None,
        tag.valid_max if tag.is_inferred("valid_max") == inferred else None,
    )
