"""Settings declarations, from which forms, study files, reports and the reference are built."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from workbench.core.errors import WorkbenchError, format_suggestion


@dataclass(frozen=True)
class SettingMetadata:
    """How one setting is presented."""

    label: str
    help: str
    unit: str = ""
    #: Collapsed by default in forms.
    expert: bool = False
    #: False if a panel has a custom editor for it.
    in_form: bool = True
    #: The meaning of an empty value, such as "automatic".
    blank: str = ""
    #: Labels of the members of a `Literal`, where capitalising them is not enough.
    choices: Mapping[str, str] = field(default_factory=dict, hash=False)
    #: Set where the value names tags: the roles that they may have, or () for any tag.
    tags: tuple[str, ...] | None = None
    #: Set on a recipe section that has a section in the report: that section's label.
    report_label: str = ""

    def format_choice(self, value: object) -> str:
        """Return the label of the `Literal` member `value`."""
        text = str(value)
        return self.choices.get(text, text[:1].upper() + text[1:])


def setting(default: Any, label: str, help: str, **options: Any) -> Any:
    """Declare a field. `options` are `SettingMetadata` fields and pydantic bounds such as `ge`.

    A `default` of `...` makes the setting required.
    """
    presentation = {
        name: options.pop(name) for name in SettingMetadata.__annotations__ if name in options
    }
    field_info = Field(default, **options)
    field_info.metadata.append(SettingMetadata(label, help, **presentation))
    return field_info


class Settings(BaseModel):
    """Base class of immutable, validated configuration. Field names are study-file keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def get_metadata(cls) -> dict[str, SettingMetadata]:
        """Return each field's presentation, by field name."""
        return {
            name: next(item for item in field_info.metadata if isinstance(item, SettingMetadata))
            for name, field_info in cls.model_fields.items()
        }

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate `values`, or raise a `WorkbenchError` that names each invalid key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = dict.fromkeys(
                _format_validation_error(cls, problem) for problem in error.errors()[:5]
            )
            raise WorkbenchError("\n".join(problems)) from None

    def changed(self, **values: Any) -> Self:
        """Return a validated copy with `values` replaced; `model_copy` skips validation."""
        return self.parse({**dict(self), **values})

    def iter_tag_references(self) -> Iterator[tuple[SettingMetadata, str]]:
        """Yield each tag name in these settings, with the metadata of the setting that holds it."""
        for name, metadata in self.get_metadata().items():
            for leaf in _iter_leaves(getattr(self, name), use_keys=metadata.tags is not None):
                if isinstance(leaf, Settings):
                    yield from leaf.iter_tag_references()
                elif leaf and metadata.tags is not None:
                    yield metadata, leaf


def iter_settings_types(annotation: Any) -> Iterator[type[Settings]]:
    """Yield the `Settings` classes in an `annotation` such as `tuple[Rule, ...] | None`."""
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        yield annotation
    elif root := getattr(annotation, "model_fields", {}).get("root"):
        yield from iter_settings_types(root.annotation)
    for argument in get_args(annotation):
        yield from iter_settings_types(argument)


def _iter_leaves(value: Any, use_keys: bool) -> Iterator[Any]:
    if isinstance(value, dict):
        value = tuple(value if use_keys else value.values())
    if isinstance(value, tuple):
        for item in value:
            yield from _iter_leaves(item, use_keys)
    else:
        yield value


def _format_validation_error(settings_type: type[Settings], details: ErrorDetails) -> str:
    path = [name for name in details["loc"] if isinstance(name, str)]
    key = ".".join(path)
    if details["type"] == "extra_forbidden":
        for name in path[:-1]:
            if name in settings_type.model_fields:
                settings_type = next(
                    iter_settings_types(settings_type.model_fields[name].annotation), settings_type
                )
        known_keys = list(settings_type.model_fields)
        hint = (
            format_suggestion(path[-1], known_keys)
            or f" The keys here are {', '.join(known_keys)}."
        )
        return f'Unknown key "{key}".{hint}'
    if details["type"] == "missing":
        return f'"{key}" is missing. Give it a value.'
    if details["type"] == "value_error":
        message = details["msg"].removeprefix("Value error, ")
        return f"{key}: {message}" if key else message
    expectation = details["msg"].replace("Input should", "should").replace("tuple", "list")
    return (
        f'"{key}" is {str(details["input"])[:60]!r}, but {expectation[0].lower()}{expectation[1:]}.'
    )
