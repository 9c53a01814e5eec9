"""Adds, renames and removes derived tags, keeping every reference to them consistent."""

from collections.abc import Collection
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.settings import Settings
from workbench.core.text import format_list
from workbench.data.derived.dependencies import check_formulas
from workbench.data.derived.heating_value_basis import add_basis_to_units
from workbench.data.derived.parser import list_referenced_tags, parse_formula
from workbench.data.derived.settings import DerivedTag
from workbench.data.derived.tokenizer import Token, quote_tag_name
from workbench.data.tags import Tags


def set_derived_tag(
    sections: dict[str, Any],
    measured: Collection[str],
    old_name: str | None,
    name: str,
    formula: str,
    **tag_fields: str,
) -> dict[str, Any]:
    """Return the recipe `sections` with the tag `name` added, or replacing `old_name`.

    `measured` lists the data's tags, and `tag_fields` are fields of `Tag`.
    """
    if not name:
        raise WorkbenchError("Give the new tag a name.")
    if name != old_name and name in sections["derived"]:
        raise WorkbenchError(f'There is already a derived tag "{name}". Choose another name.')
    if name in measured:
        raise WorkbenchError(f'The data already has a tag "{name}". Choose another name.')
    parse_formula(formula)
    derived = sections["derived"] | {old_name or name: DerivedTag(formula=formula)}
    if old_name and old_name != name:
        derived = {name if key == old_name else key: item for key, item in derived.items()}
        # If newer data has a tag `old_name`, existing references now resolve to the measured tag.
        if old_name not in measured:
            derived = substitute_tag(derived, old_name, quote_tag_name(name))
            sections = {
                key: _rename_in_settings(value, old_name, name) for key, value in sections.items()
            }
    check_formulas(derived, measured, [name])
    tags = add_basis_to_units(sections["tags"].changed(name, **tag_fields), derived)
    return sections | {"derived": derived, "tags": tags}


def remove_derived_tag(
    sections: dict[str, Any], measured: Collection[str], name: str
) -> dict[str, Any]:
    """Return the recipe `sections` that change when the tag `name` is removed.

    Raises `WorkbenchError` if a formula or a setting refers to it.
    """
    derived = {key: item for key, item in sections["derived"].items() if key != name}
    if name in measured:  # References now resolve to the measured tag.
        return {"derived": derived}
    dependants = [
        f'"{key}"' for key, item in derived.items() if name in list_referenced_tags(item.formula)
    ] + [
        f"the setting {declared.label}"
        for section in sections.values()
        if isinstance(section, Settings)
        for declared, tag in section.iter_tag_references()
        if tag == name
    ]
    if dependants:
        raise WorkbenchError(
            f'"{name}" is used by {format_list(dict.fromkeys(dependants))}. '
            "Remove those references first."
        )
    tags = {key: tag for key, tag in sections["tags"].root.items() if key != name}
    return {"derived": derived, "tags": Tags(tags)}


def substitute_tag(derived: dict[str, DerivedTag], name: str, text: str) -> dict[str, DerivedTag]:
    """Return `derived` with `text` in place of each formula's references to the tag `name`."""

    def rewrite_formula(formula: str) -> str:
        tokens = [item for item in parse_formula(formula) if isinstance(item, Token)]
        for token in sorted(tokens, key=lambda token: token.start, reverse=True):
            if token.text == name:
                formula = formula[: token.start] + text + formula[token.end :]
        return formula

    return {key: DerivedTag(formula=rewrite_formula(item.formula)) for key, item in derived.items()}


def _rename_in_settings(
    value: Any, old_name: str, new_name: str, holds_tag_names: bool = False
) -> Any:
    if isinstance(value, Tags):
        kept = {key: tag for key, tag in value.root.items() if key != new_name}
        return Tags(_rename_in_settings(kept, old_name, new_name, holds_tag_names=True))
    if isinstance(value, Settings):
        return value.changed(
            **{
                key: _rename_in_settings(
                    getattr(value, key), old_name, new_name, declared.tags is not None
                )
                for key, declared in value.get_metadata().items()
            }
        )
    if isinstance(value, tuple):
        return tuple(
            _rename_in_settings(item, old_name, new_name, holds_tag_names) for item in value
        )
    if isinstance(value, dict) and holds_tag_names:
        return {new_name if key == old_name else key: item for key, item in value.items()}
    if isinstance(value, dict):
        return {key: _rename_in_settings(item, old_name, new_name) for key, item in value.items()}
    return new_name if holds_tag_names and value == old_name else value
