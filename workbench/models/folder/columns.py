"""Selection and validation of the input columns of a directory's files."""

from collections.abc import Sequence

from workbench.core.errors import WorkbenchError, format_suggestion
from workbench.core.text import format_list
from workbench.models.folder.files import FileMetadata


def select_input_columns(
    files: Sequence[FileMetadata],
    targets: Sequence[str],
    inputs: Sequence[str],
    ignore: Sequence[str],
) -> list[str]:
    """Return `inputs`, or if it is empty every numeric column not in `targets` or `ignore`."""
    known = list(dict.fromkeys(name for file in files for name in file.columns))
    if not targets:
        raise WorkbenchError("Name at least one target to predict.")
    for name in [*targets, *inputs, *ignore]:
        if name not in known:
            hint = format_suggestion(name, known) or f" The columns are {format_list(known, 12)}."
            raise WorkbenchError(f'The files have no column "{name}".{hint}')
    if overlap := [name for name in inputs if name in targets]:
        raise WorkbenchError(f'"{overlap[0]}" is both a target and an input. Make it only one.')
    numeric = (
        name
        for file in files
        for name in known
        if file.columns.get(name) and name not in file.index_columns
    )
    selected = [
        name for name in dict.fromkeys(inputs or numeric) if name not in (*targets, *ignore)
    ]
    if not selected:
        raise WorkbenchError("No column of numbers is left as an input. Export the inputs too.")
    for file in files:
        _check_columns(file, [*targets, *selected])
    return selected


def _check_columns(file: FileMetadata, names: Sequence[str]) -> None:
    if missing := [name for name in names if name not in file.columns]:
        raise WorkbenchError(
            f"{file.path} has no column for {format_list(missing)}, which other files have. "
            "Export it with the same columns, move it out of the folder, or omit those columns."
        )
    if non_numeric := [name for name in names if file.columns[name] is False]:
        raise WorkbenchError(
            f"In {file.path}, {format_list(non_numeric)} is stored as text or time, not as "
            "numbers. Export numbers, with bad readings empty, or leave that column out."
        )
