"""Determines whether a derived tag is based on the higher or the lower heating value."""

from collections.abc import Mapping

from workbench.core.errors import WorkbenchError
from workbench.data.derived.dependencies import sort_by_dependency
from workbench.data.derived.parser import Call, list_referenced_tags, parse_formula
from workbench.data.derived.settings import DerivedTag
from workbench.data.tags import Tags


def find_heating_value_bases(derived: Mapping[str, DerivedTag]) -> dict[str, str]:
    """Return "HHV" or "LHV" for each `derived` tag that depends on an efficiency or heat rate."""
    try:
        names = [name for name in sort_by_dependency(derived, derived) if name in derived]
    except WorkbenchError:  # A cycle is reported when one of its tags is used.
        names = list(derived)
    bases_by_tag: dict[str, set[str]] = {}
    for name in names:
        formula = derived[name].formula
        direct_bases = {
            instruction.function.basis
            for instruction in parse_formula(formula)
            if isinstance(instruction, Call)
        } - {""}
        bases_by_tag[name] = direct_bases.union(
            *(bases_by_tag.get(tag, ()) for tag in list_referenced_tags(formula))
        )
    return {name: " and ".join(sorted(bases)) for name, bases in bases_by_tag.items() if bases}


def add_basis_to_units(tags: Tags, derived: Mapping[str, DerivedTag]) -> Tags:
    """Return `tags` with the basis in each unit ("%" becomes "% HHV"), to show it everywhere."""
    for name, basis in find_heating_value_bases(derived).items():
        words = [
            word
            for word in tags[name].unit.split()
            if word.strip("()") not in ("HHV", "LHV", "and")
        ]
        if name in tags and (unit := " ".join([*words, basis])) != tags[name].unit:
            tags = tags.changed(name, unit=unit)
    return tags
