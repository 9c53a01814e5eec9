"""Cleans later rows for a revision, whatever roles and formulas the study has by then."""

import math
from collections.abc import Collection

import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.data.cleaning import clean_data
from workbench.data.cleaning.settings import CleanSettings
from workbench.data.derived import find_source_tags
from workbench.data.plant_data import PlantData
from workbench.data.tag_units import StudyUnits
from workbench.data.tags import Tags
from workbench.data.timeline import compute_sampling_interval
from workbench.monitor.revision import Revision

#: A table with more readings is thinned towards that many, but to no coarser a step than this.
MAX_CELL_COUNT, MAX_THINNED_SECONDS = 3_000_000, 300


def list_measured_tags(revision: Revision, settings: CleanSettings) -> list[str]:
    """Return the measured tags that `revision` and the cleaning rules in `settings` read."""
    named = [name for _, name in settings.iter_tag_references()]
    return find_source_tags(revision.derived, [*revision.tags, *named])


def clean_later_rows(
    rows: pd.DataFrame, revision: Revision, tags: Tags, settings: CleanSettings, progress: Progress
) -> pd.DataFrame:
    """Return the tags of `revision` in the measured `rows`, cleaned, with NaN for those unread.

    `rows` are in the units of `tags`, which also supply the valid ranges. The result has the
    revision's units, formulas and analyser lags.
    """
    names = revision.tags.used
    measured = list_measured_tags(revision, settings)
    read = [name for name in measured if name in rows and rows[name].count()]
    rows, tags = _convert_to_issued_units(
        _thin_rows(rows[read]), revision, StudyUnits(tags, (), settings.sentinels)
    )
    available = [
        name for name in names if set(find_source_tags(revision.derived, [name])) <= {*read}
    ]
    if len(rows) and revision.load_tag and revision.load_tag not in available:
        raise WorkbenchError(
            f'Monitor: the later rows have no reading of "{revision.load_tag}". Export them again '
            "with that tag."
        )
    data = PlantData(values=rows, fingerprint="", statistics={})
    unused = Tags({name: tags[name].changed(role="unused") for name in read if name in tags})

    def clean_tags(selected: list[str]) -> pd.DataFrame:
        roles = {name: tags[name].changed(role=revision.tags[name].role) for name in selected}
        lags = {name: minutes for name, minutes in revision.lags.items() if name in selected}
        rules = _drop_inapplicable_rules(settings, {*read, *selected}).changed(lags=lags)
        return clean_data(data, Tags(unused.root | roles), revision.derived, rules, progress).values

    # A dead analyser or condition leaves no complete row, but the set-points can still be checked.
    essential = [name for name in available if name in (revision.load_tag, *revision.setpoints)]
    for selected in (available, essential):
        try:
            return clean_tags(selected).reindex(columns=names)
        except WorkbenchError:
            continue
    return pd.DataFrame(index=rows.index, columns=names, dtype=float)


def _thin_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Keep the first reading of each step in large `rows`. A mean would hide spikes and codes."""
    interval = compute_sampling_interval(rows.index)
    factor = min(math.ceil(rows.size / MAX_CELL_COUNT), MAX_THINNED_SECONDS // interval)
    if factor <= 1:
        return rows
    return rows.groupby(
        pd.DatetimeIndex(rows.index).floor(pd.Timedelta(seconds=factor * interval))
    ).first()


def _convert_to_issued_units(
    rows: pd.DataFrame, revision: Revision, study: StudyUnits
) -> tuple[pd.DataFrame, Tags]:
    """Return `rows` and the `study`'s tags, with any unit that has changed since put back."""
    restored = {}
    for name in rows:
        unit, issued_unit = study.tags[name].unit, revision.tags[name].unit
        hint = "Restore its unit, or issue a new revision."
        if conversion := study.find_conversion(name, unit, issued_unit, "the study", hint):
            rows[name] = study.convert_readings(conversion, rows[name].to_numpy())
            restored[name] = revision.tags[name]
    return rows, Tags(study.tags.root | restored)


def _drop_inapplicable_rules(settings: CleanSettings, names: Collection[str]) -> CleanSettings:
    """Return `settings` without the rules that read a tag which is not in `names`."""
    return settings.changed(
        running_tag=settings.running_tag if settings.running_tag in names else None,
        calibrations=[
            rule
            for rule in settings.calibrations
            if not rule.status_tag or rule.status_tag in names
        ],
        steady=[rule for rule in settings.steady if rule.tag in names],
        probes=[rule for rule in settings.probes if {rule.tag, *rule.others} <= set(names)],
        switches=[name for name in settings.switches if name in names],
        exclusions=[rule for rule in settings.exclusions if not isinstance(rule.start, int)],
    )
