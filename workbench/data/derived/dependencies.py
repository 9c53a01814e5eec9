"""The dependency graph of derived tags."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from graphlib import CycleError, TopologicalSorter

from workbench.core.errors import WorkbenchError, format_suggestion
from workbench.data.derived.parser import list_referenced_tags, parse_formula
from workbench.data.derived.settings import DerivedTag
from workbench.data.derived.tokenizer import Token, quote_tag_name


def sort_by_dependency(derived: Mapping[str, DerivedTag], names: Iterable[str]) -> list[str]:
    """Return `names` and their transitive dependencies in topological order.

    Raises `WorkbenchError` if they contain a cycle.
    """
    dependencies: dict[str, list[str]] = {}
    queue = list(names)
    for name in queue:
        if name not in dependencies:
            dependencies[name] = (
                list_referenced_tags(derived[name].formula) if name in derived else []
            )
            queue += dependencies[name]
    try:
        return list(TopologicalSorter(dependencies).static_order())
    except CycleError as error:
        first, *others = (f'"{name}"' for name in error.args[1][::-1])
        chain = ", which uses ".join(others if len(others) < 8 else [*others[:6], "…", first])
        raise WorkbenchError(
            f"Derived tag {first} is calculated from itself: it uses {chain}. Change a formula "
            "to break the cycle."
        ) from None


def find_source_tags(derived: Mapping[str, DerivedTag], names: Iterable[str]) -> list[str]:
    """Return the measured tags that `names` depend on. A measured tag is its own source."""
    return [name for name in sort_by_dependency(derived, names) if name not in derived]


def check_formulas(
    derived: Mapping[str, DerivedTag], measured: Collection[str], names: Iterable[str]
) -> None:
    """Raise `WorkbenchError` unless `names` can be calculated from the `measured` tags."""
    for name in sort_by_dependency(derived, names):
        if name in derived:
            with prefix_errors_with_tag(name):
                if name in measured:
                    raise WorkbenchError("The data has a tag of that name. Rename the derived one.")
                check_tag_references(derived[name].formula, measured, derived)


def check_tag_references(formula: str, measured: Collection[str], derived: Collection[str]) -> None:
    """Raise `WorkbenchError` unless each tag in `formula` is in `measured` or `derived`."""
    for instruction in parse_formula(formula):
        if not isinstance(instruction, Token):
            continue
        # An unquoted FT-101 must not be parsed as FT minus 101.
        for name in measured if instruction.kind == "word" else ():
            end = instruction.start + len(name)
            is_match = (
                formula.startswith(name, instruction.start) and not formula[end : end + 1].isalnum()
            )
            if is_match and end > instruction.end:
                raise WorkbenchError(
                    f'Write the tag "{name}" as {quote_tag_name(name)}. If you mean a calculation, '
                    "put each of its tags in square brackets."
                )
        if instruction.text not in measured and instruction.text not in derived:
            hint = (
                format_suggestion(instruction.text, [*measured, *derived]) or " Correct the name."
            )
            raise WorkbenchError(f'The data has no tag "{instruction.text}".{hint}')


@contextmanager
def prefix_errors_with_tag(name: str) -> Iterator[None]:
    """Prefix the message of any `WorkbenchError` in the block with the derived tag `name`."""
    try:
        yield
    except WorkbenchError as error:
        raise WorkbenchError(f'Derived tag "{name}": {error}') from None
