"""The report section that lists what is needed to reproduce the study."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from workbench import __version__
from workbench.core.settings import SettingMetadata, Settings
from workbench.project.snapshot import Snapshot
from workbench.project.steps import STEPS
from workbench.views.blocks import Block, Cell, Heading, Table, Text


def build_identity_rows(snapshot: Snapshot) -> list[list[Cell]]:
    """Return rows for the program version, the data fingerprint and the seed."""
    return [
        ["Program", f"Combustion Workbench {__version__}"],
        ["Data fingerprint", snapshot.data.fingerprint],
        ["Seed", str(snapshot.recipe.seed)],
    ]


def build_blocks(snapshot: Snapshot) -> Iterator[Block]:
    """Yield tables of the settings behind each current result in `snapshot`."""
    recipe = snapshot.recipe
    used_arguments = [
        argument
        for step in STEPS
        if snapshot.has_result(step)
        for argument in step.get_arguments(recipe).values()
    ]
    all_rows: list[list[Cell]] = [["Study", *row] for row in build_identity_rows(snapshot)]
    changed_rows: list[list[Cell]] = []
    default_rows: list[list[Cell]] = []
    for name, metadata in recipe.get_metadata().items():
        section = recipe.tests.drop_entries() if name == "tests" else getattr(recipe, name)
        # The scenarios, like the way that files were read, have a table of their own.
        if name != "whatif" and _is_step_argument(section, used_arguments):
            lines = list(describe_settings(section))
            defaults = set(describe_settings(type(section)()))
            all_rows += [[metadata.label, *line] for line in lines]
            changed_rows += [[metadata.label, *line] for line in lines if line not in defaults]
            if unchanged := [": ".join(line) for line in lines if line in defaults]:
                default_rows.append([metadata.label, " · ".join(unchanged)])
    yield Heading("How the study was made")
    yield Text(
        "The same data, settings, seed and version give the same study. The saved project holds "
        "them all, and the workbook's table \"All tags\" has each tag's role and limits."
    )
    header = ["Step", "Setting", "Value"]
    yield Table("Settings", header, all_rows, workbook_only=True)
    if changed_rows:
        yield Table("Settings that were chosen", header, changed_rows, page_only=True)
    if default_rows:
        yield Table(
            "Settings left at their defaults", ["Step", "Settings"], default_rows, page_only=True
        )


def describe_settings(settings: Settings) -> Iterator[tuple[str, str]]:
    """Yield the label and formatted value of each of `settings`, including nested ones."""
    for name, metadata in settings.get_metadata().items():
        value = getattr(settings, name)
        if isinstance(value, Settings):
            yield from (
                (f"{metadata.label}: {label}", text) for label, text in describe_settings(value)
            )
        elif value in (None, "", (), {}):
            if metadata.blank:
                yield metadata.label, metadata.blank
        else:
            yield metadata.label, f"{format_setting_value(value, metadata)} {metadata.unit}".strip()


def format_setting_value(value: Any, metadata: SettingMetadata) -> str:
    """Format `value` for display, with the choice labels in `metadata`."""
    match value:
        case Settings() if "__str__" in vars(type(value)):
            return str(value)
        case Settings():
            return ", ".join(f"{label}: {text}" for label, text in describe_settings(value))
        case dict():
            return "; ".join(
                f"{key}: {format_setting_value(item, metadata)}" for key, item in value.items()
            )
        case tuple():
            nested = any(isinstance(item, tuple | Settings) for item in value)
            return ("; " if nested else ", ").join(
                format_setting_value(item, metadata) for item in value
            )
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.10g}"
        case Path():
            return value.name  # The directory would disclose details of the author's PC.
    return metadata.choices.get(str(value), str(value))


def _is_step_argument(section: object, arguments: list[Any]) -> bool:
    return isinstance(section, Settings) and type(section) in map(type, arguments)
