"""Computes the tags' cleaned ranges in the background, once per cleaning result."""

from functools import partial

from workbench.gui.services.jobs import Job, JobRunner
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.views.tag_ranges import (
    CLEANED_HEADERS,
    TagRanges,
    compute_cleaned_ranges,
    get_raw_ranges,
)

PENDING_RANGES = TagRanges(CLEANED_HEADERS, {})


class TagRangeCache:
    """Keeps the ranges of the latest cleaning result, or of the raw data if there is none."""

    def __init__(self, jobs: JobRunner) -> None:
        self._jobs = jobs
        self._key, self._ranges = "", PENDING_RANGES
        self._job: Job | None = None

    def get_ranges(self, snapshot: Snapshot) -> TagRanges:
        """Return the ranges for `snapshot`, empty until computed. Call again when jobs change."""
        key = (
            snapshot.compute_key(CLEAN) if snapshot.has_result(CLEAN) else snapshot.data.fingerprint
        )
        if key == self._key and not (self._job and self._job.state == "cancelled"):
            return self._ranges
        self._key, self._job = key, None
        if snapshot.has_result(CLEAN):
            work = partial(compute_cleaned_ranges, snapshot[CLEAN])
            store = partial(self._store_ranges, key)
            self._ranges = PENDING_RANGES
            self._job = Job("Finding the ranges", work, store, queue="preview")
            self._jobs.start_job(self._job)
        else:
            self._ranges = get_raw_ranges(snapshot.data)
        return self._ranges

    def _store_ranges(self, key: str, ranges: TagRanges) -> None:
        if key == self._key:
            self._ranges = ranges
