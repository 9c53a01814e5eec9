"""Merges files: those with the same tags are concatenated, and others are joined on time."""

from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.core.text import format_count
from workbench.importing.errors import AmbiguousFormatError, make_untimed_error
from workbench.importing.fragment import (
    MIN_CONCURRENT_OVERLAP,
    TableFragment,
    compute_overlap,
    concatenate_rows,
    flag_conflicts,
    join_on_time,
)
from workbench.importing.merging.tag_names import (
    inherit_headings,
    resolve_duplicate_tags,
    unify_tag_names,
)
from workbench.importing.merging.unit_conversion import UnitConverter
from workbench.importing.settings import DataSettings

#: A fragment whose interval exceeds another's by this factor is forward-filled onto its times.
SLOW_INTERVAL_RATIO = 1.5
#: A join that fills fewer cells than this suggests that the tags need a common time step.
MIN_FILL_FRACTION = 0.6
FORWARD_FILL_NOTE = "Each reading of {} is held over the rows that follow it."


class FragmentMerger:
    """Merges fragments according to `settings`, recording each operation in `notes`."""

    def __init__(
        self, settings: DataSettings, progress: Progress, converter: UnitConverter
    ) -> None:
        self.settings, self.progress, self.converter = settings, progress, converter
        #: Descriptions of the operations applied, for the user.
        self.notes: list[str] = []
        #: The fragments that were forward-filled onto the timestamps of others.
        self.slow_fragments: list[TableFragment] = []
        self._duplicate_count = 0

    def merge_within_file(self, fragments: list[TableFragment]) -> TableFragment:
        """Join the `fragments` of one file into one, sorted by time."""
        if fragments[0].times is None:
            return fragments[0]
        if any([fragment.sort_by_time(self.progress) for fragment in fragments]):  # noqa: C419
            self.notes.append("Rows were put in time order.")
        step, hold = self.settings.step, self.settings.hold
        if len(fragments) > 1 and (step or hold):
            # Tags recorded on change align only after resampling to a common step.
            non_empty = [
                self._merge_duplicates(fragment) for fragment in fragments if fragment.row_count
            ]
            non_empty = [
                fragment.resample_mean(step) if step else fragment for fragment in non_empty
            ]
            times = np.unique(np.concatenate([fragment.epoch_ms for fragment in non_empty])).view(
                "M8[ms]"
            )
            fragments = [
                fragment.forward_fill(times, hold)[0]
                if hold or fragment.interval_ms > SLOW_INTERVAL_RATIO * 60_000 * (step or 0)
                else fragment
                for fragment in non_empty
            ]
        merged = join_on_time(fragments, self.progress)
        if (
            len(fragments) > 1
            and sum(fragment.values.size for fragment in fragments)
            < MIN_FILL_FRACTION * merged.values.size
        ):
            self.notes.append(
                f"The tags of {merged.name} have different timestamps, so many cells are empty. "
                "Set a time step to align them."
            )
        return self._merge_duplicates(merged)

    def merge_files(self, fragments: list[TableFragment]) -> TableFragment:
        """Merge `fragments`, one per file: concatenate groups with shared tags, then join them."""
        self.notes += inherit_headings(fragments)
        self.notes += unify_tag_names(fragments, self.converter)
        untimed = [fragment for fragment in fragments if fragment.times is None]
        if untimed and len(untimed) < len(fragments):
            raise make_untimed_error(untimed[0].name)
        if untimed:
            return self._concatenate_untimed(fragments)
        groups: list[list[TableFragment]] = []
        for fragment in fragments:
            matching = [
                group
                for group in groups
                if any(_should_concatenate(fragment, member) for member in group[-3:])
            ]
            position = groups.index(matching[0]) if matching else len(groups)
            groups = [group for group in groups if group not in matching]
            groups.insert(position, [*chain(*matching), fragment])
        return self._join_groups([self._concatenate_group(group) for group in groups])

    def fill_from_slow(self, merged: TableFragment, slow: TableFragment) -> None:
        """Forward-fill the missing values of `merged` from `slow`, a previously joined fragment."""
        assert merged.times is not None
        filled = self._forward_fill(slow, merged.times)
        for tag, readings in zip(filled.tags, filled.values, strict=True):
            if tag in merged.tags:
                values = merged.values[merged.tags.index(tag)]
                np.copyto(values, readings, where=np.isnan(values))

    def finalise_table(self, merged: TableFragment) -> TableFragment:
        """Apply the `repeats` and `step` settings to `merged`."""
        if self._duplicate_count:
            self.notes.append(
                f"Merged {format_count(self._duplicate_count, 'row')} that duplicated another."
            )
        if merged.times is None:
            return merged
        method, repeat_count = self.settings.repeats, int((np.diff(merged.epoch_ms) == 0).sum())
        if repeat_count and method not in (None, "keep"):
            merged = merged.aggregate_runs(merged.epoch_ms, str(method), self.progress)
            self.notes.append(
                f"Took the {method} where timestamps repeat: {format_count(repeat_count, 'row')} "
                "fewer."
            )
        elif repeat_count and not self.settings.step:
            first_repeat = merged.epoch_ms.view("M8[ms]")[
                np.argmax(np.diff(merged.epoch_ms) == 0)
            ].item()
            self.notes.append(
                f"Kept {format_count(repeat_count, 'row')} with a repeated timestamp but other "
                "values, as when the clocks go back. The first is at "
                f"{first_repeat:%Y-%m-%d %H:%M}."
            )
        if self.settings.step:
            original_count = merged.row_count
            merged = merged.resample_mean(self.settings.step, self.progress)
            self.notes.append(
                f"Averaged {format_count(original_count, 'row')} over "
                f"{self.settings.step:g}-minute steps."
            )
        self.notes = list(dict.fromkeys(self.notes))
        return merged

    def _forward_fill(self, fragment: TableFragment, times: Array) -> TableFragment:
        self.slow_fragments.append(fragment)
        filled, unused_count = fragment.forward_fill(times, self.settings.hold)
        unused_note = (
            f" {format_count(unused_count, 'row')} of it fell outside them." if unused_count else ""
        )
        self.notes.append(FORWARD_FILL_NOTE.format(fragment.name) + unused_note)
        return filled

    def _merge_duplicates(self, fragment: TableFragment) -> TableFragment:
        self._duplicate_count += fragment.merge_duplicates(self.progress)
        return fragment

    def _concatenate_untimed(self, fragments: list[TableFragment]) -> TableFragment:
        for fragment in fragments[1:]:
            if not set(fragment.tags) & set(fragments[0].tags):
                raise WorkbenchError(
                    f"{fragments[0].name} and {fragment.name} have neither shared tags to "
                    "concatenate on nor timestamps to join on. Import them separately, or give "
                    "them the same headings."
                )
        if self.settings.step:
            raise WorkbenchError(f"{fragments[0].name} has no timestamps. Remove the time step.")
        return concatenate_rows(fragments, self.progress)

    def _concatenate_group(self, group: list[TableFragment]) -> TableFragment:
        if len(group) == 1:
            return group[0]
        by_time = sorted(group, key=lambda fragment: fragment.epoch_ms[0])
        for first, second in pairwise(by_time):
            if not self.settings.repeats and _have_conflicting_values(first, second):
                raise AmbiguousFormatError(
                    f"{first.name} and {second.name} give different values for the same tags at "
                    "the same times. If they are of different units, open only one.",
                    "repeats",
                    {
                        "first": "keep the values of the file that is listed first",
                        "last": "keep the values of the file that is listed last",
                        "keep": "keep both, as separate rows",
                    },
                )
        merged = concatenate_rows(
            group if self.settings.repeats in ("first", "last") else by_time, self.progress
        )
        merged.sort_by_time(self.progress)
        return self._merge_duplicates(merged)

    def _join_groups(self, fragments: list[TableFragment]) -> TableFragment:
        if len(fragments) == 1:
            return fragments[0]
        min_interval = min(fragment.interval_ms or np.inf for fragment in fragments)
        base = next(
            fragment
            for fragment in fragments
            if fragment.interval_ms <= SLOW_INTERVAL_RATIO * min_interval
            and (fragment.interval_ms or min_interval == np.inf)
        )
        slow = [
            fragment
            for fragment in fragments
            if fragment is not base and _should_forward_fill(fragment, base)
        ]
        same_rate = [fragment for fragment in fragments if fragment not in slow]
        time_axes = [
            replace(fragment, tags=[], values=fragment.values[:0]) for fragment in same_rate
        ]
        times = join_on_time(time_axes).times
        assert times is not None
        aligned: list[TableFragment] = []
        for fragment in fragments:
            if fragment in slow:
                fragment = self._forward_fill(fragment, times)
            elif fragment is not base and not compute_overlap(fragment, base):
                self.notes.append(f"{fragment.name} and {base.name} share no period.")
            aligned.append(fragment)
        merged = join_on_time(aligned, self.progress)
        return resolve_duplicate_tags(
            merged, [fragment.name for fragment in aligned for _ in fragment.tags]
        )


def _should_concatenate(first: TableFragment, second: TableFragment) -> bool:
    shared_count = len(set(first.tags) & set(second.tags))
    if (
        not shared_count
        or compute_overlap(first, second) < MIN_CONCURRENT_OVERLAP
        or min(first.row_count, second.row_count) < 3
    ):
        return bool(shared_count)
    max_interval = max(first.interval_ms, second.interval_ms)
    min_interval = min(first.interval_ms, second.interval_ms)
    return (
        max_interval <= SLOW_INTERVAL_RATIO * min_interval
        and shared_count > min(len(first.tags), len(second.tags)) / 2
    )


def _should_forward_fill(fragment: TableFragment, base: TableFragment) -> bool:
    if not compute_overlap(fragment, base):
        return False
    inside = fragment.epoch_ms[
        (fragment.epoch_ms >= base.epoch_ms[0]) & (fragment.epoch_ms <= base.epoch_ms[-1])
    ]
    return (
        fragment.interval_ms > SLOW_INTERVAL_RATIO * base.interval_ms
        or int(np.isin(inside, base.epoch_ms).sum()) < len(inside) / 2
    )


def _have_conflicting_values(first: TableFragment, second: TableFragment) -> bool:
    if second.epoch_ms[0] > first.epoch_ms[-1]:
        return False
    _, first_rows, second_rows = np.intersect1d(
        first.epoch_ms, second.epoch_ms, return_indices=True
    )
    conflicts = np.zeros(len(first_rows), bool)
    for tag in set(first.tags) & set(second.tags):
        conflicts |= flag_conflicts(
            first.values[first.tags.index(tag), first_rows],
            second.values[second.tags.index(tag), second_rows],
        )
    # A repeated hour may straddle two files.
    exceeds_hour = conflicts.any() and np.ptp(first.epoch_ms[first_rows][conflicts]) > 3_600_000
    return bool(exceeds_hour and conflicts.mean() > 0.5)
