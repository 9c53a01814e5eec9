"""The cleaning entry point: from the imported table to the cleaned table."""

from collections.abc import Mapping

from workbench.core.errors import WorkbenchError
from workbench.core.progress import SILENT, Progress
from workbench.data.cleaning.cleaner import Cleaner
from workbench.data.cleaning.finalisation import build_cleaning_result
from workbench.data.cleaning.periods import flag_unsteady_rows
from workbench.data.cleaning.result import CleanedData
from workbench.data.cleaning.settings import CleanSettings
from workbench.data.derived import compute_columns, find_source_tags
from workbench.data.derived.settings import DerivedTag
from workbench.data.plant_data import PlantData
from workbench.data.tags import Tags
from workbench.data.timeline import is_time_series

#: This many rows suffice to tell whether a table is in time order.
ORDER_TEST_ROWS = 20_000


def clean_data(
    data: PlantData,
    tags: Tags,
    derived: Mapping[str, DerivedTag],
    settings: CleanSettings,
    progress: Progress = SILENT,
) -> CleanedData:
    """Clean the measured `tags` of `data`, calculate the `derived` tags from them, and clean those.

    The rules that depend on a tag's quantity need `tags` from `quantities.resolve_tags`.
    `data` is not modified. Raises `WorkbenchError` if `settings` leave no usable rows.
    """
    if not tags.used:
        raise WorkbenchError("No tag has a role yet. Give the tags their roles under Data.")
    if not len(data.values):
        raise WorkbenchError("The data has no rows. Open a file that has readings.")
    roles = _resolve_roles(tags, derived, settings)
    measured = [name for name in roles if name not in derived]
    calculated = [name for name in roles if name in derived]
    is_series = is_time_series(data.values.iloc[:ORDER_TEST_ROWS][measured])
    cleaner = Cleaner(data.values.index, tags, settings, roles, is_series, progress)
    state = cleaner.state
    measured_fraction = 0.8 * len(measured) / len(roles)

    # A status that is itself derived is needed before its sources are clean.
    status_tags = [name for name in _list_status_tags(settings) if name in derived]
    for name, values in (
        compute_columns(data.values, derived, status_tags).items() if status_tags else ()
    ):
        state.add_tag(name, values.to_numpy(float), "unused")
    cleaner.clean_columns(data.values, measured, progress.subprogress(0, measured_fraction))
    columns = data.values[[]]
    if calculated:
        columns = compute_columns(
            state.to_frame(measured),
            derived,
            calculated,
            progress.subprogress(measured_fraction, measured_fraction + 0.1),
        )
        inherited = {name: find_source_tags(derived, [name]) for name in calculated}
        cleaner.clean_columns(
            columns, calculated, progress.subprogress(measured_fraction + 0.1, 0.9), inherited
        )
    return build_cleaning_result(
        state,
        tags,
        cleaner.screener.lags,
        flag_unsteady_rows(state, settings),
        columns[[name for name in calculated if name in tags.used]],
        progress.subprogress(0.9, 1),
    )


def _list_status_tags(settings: CleanSettings) -> list[str]:
    names = [
        settings.running_tag,
        *(calibration.status_tag for calibration in settings.calibrations),
    ]
    return [name for name in dict.fromkeys(names) if name]


def _resolve_roles(
    tags: Tags, derived: Mapping[str, DerivedTag], settings: CleanSettings
) -> dict[str, str]:
    """Return the role of every tag to clean. A source takes the role of the tag that uses it."""
    roles: dict[str, str] = {name: tags[name].role for name in tags.used}
    for name in [*tags.inputs, *tags.outputs]:
        for source in find_source_tags(derived, [name]):
            roles.setdefault(source, "response" if roles[name] == "target" else roles[name])
    for name in [
        *_list_status_tags(settings),
        *(steady_tag.tag for steady_tag in settings.steady),
        *settings.switches,
    ]:
        for source in [name, *find_source_tags(derived, [name])]:
            roles.setdefault(source, "unused")
    for group in settings.probes:
        if calculated := [name for name in (group.tag, *group.others) if name in derived]:
            raise WorkbenchError(
                f'Redundant probes: "{calculated[0]}" is a derived tag. Average the measured '
                "probes that it is calculated from instead."
            )
        for name in group.others if group.tag in roles else ():
            roles.setdefault(name, roles[group.tag])
    return roles
