"""Writes study-file.md from the settings' own declarations. Run it after changing a setting."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import to_json

from workbench.core.settings import SettingMetadata, Settings, iter_settings_types
from workbench.project.recipe import Recipe

PAGE_PATH = Path(__file__).with_name("study-file.md")
GENERATED_MARKER = "<!-- The rest is written by reference.py. -->\n"
BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


def build_page() -> str:
    """Return the page's introduction, followed by a table for each settings section."""
    introduction = PAGE_PATH.read_text("utf-8").split(GENERATED_MARKER)[0]
    return introduction + GENERATED_MARKER + "\n".join(_format_tables(Recipe, "", "", {})) + "\n"


def _format_tables(
    settings_type: type[Settings], path: str, description: str, seen: dict[type, str]
) -> Iterator[str]:
    yield f"\n## {f'`[{path}]`' if path else 'Before any section'}\n"
    if description:
        yield f"{description}\n"
    if settings_type in seen:
        yield f"The keys are those of `[{seen[settings_type]}]`."
        return
    seen[settings_type], rows, nested = path, [], []
    for name, metadata in settings_type.get_metadata().items():
        field = settings_type.model_fields[name]
        if field.exclude:
            continue
        if nested_type := next(iter_settings_types(field.annotation), None):
            key, origin = f"{path}.{name}".strip("."), get_origin(field.annotation)
            key = f"{key}.NAME" if origin is dict or name == "tags" else key
            repeat_hint = " Repeat the section, in double brackets, for each." * (origin is tuple)
            nested.append((nested_type, key, metadata.help + repeat_hint))
        else:
            rows.append(
                f"| `{name}` | {_format_default(field, metadata)} "
                f"| {_format_description(field, metadata)} |"
            )
    if rows:
        yield from ["| Key | Default | Meaning |", "|---|---|---|", *rows]
    for arguments in nested:
        yield from _format_tables(*arguments, seen)


def _format_default(field: FieldInfo, metadata: SettingMetadata) -> str:
    if field.is_required():
        return "required"
    if field.default in (None, "", (), {}):
        return metadata.blank or "none"
    return f"`{to_json(field.default).decode().replace(',', ', ')}`"


def _format_description(field: FieldInfo, metadata: SettingMetadata) -> str:
    choices = ", ".join(f'`"{choice}"`' for choice in _iter_choices(field.annotation))
    bounds = [
        f"{sign} {getattr(rule, name):,.10g}"
        for rule in field.metadata
        for name, sign in BOUNDS.items()
        if hasattr(rule, name)
    ]
    allowed = "; ".join(filter(None, [metadata.unit, choices, ", ".join(bounds)]))
    text = f"**{metadata.label}.** {metadata.help}" + (f" ({allowed})" if allowed else "")
    return text.replace("|", "\\|")


def _iter_choices(annotation: Any) -> Iterator[str]:
    if get_origin(annotation) is Literal:
        yield from get_args(annotation)
    else:
        for argument in get_args(annotation):
            yield from _iter_choices(argument)


if __name__ == "__main__":
    PAGE_PATH.write_text(build_page(), "utf-8")
