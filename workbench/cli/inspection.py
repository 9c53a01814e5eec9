"""The `inspect` command, whose format options are generated from `DataSettings`."""

import atexit
import gc
from collections.abc import Iterator
from inspect import Parameter, Signature
from pathlib import Path
from types import GenericAlias
from typing import TYPE_CHECKING, Annotated, Any, get_args, get_origin

import typer

from workbench.cli.console import print_line, start_job
from workbench.core.overwrite import check_output_path
from workbench.core.text import format_label, format_number

if TYPE_CHECKING:
    from workbench.data.plant_data import PlantData

_EXCLUDED_SETTINGS = ("files", "simulate", "per_file")


def inspect(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    csv: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write the table as read to this file.")
    ] = None,
    **options: Any,
) -> None:
    """Report how files are read: rows, tags, period and bad cells."""
    from workbench.importing import read_data
    from workbench.importing.settings import DataSettings

    # Skips the final collection of pandas's modules, which takes a fifth of a small file's time.
    atexit.register(gc.freeze)
    given = {name: value for name, value in options.items() if value is not None}
    settings = DataSettings.parse({"files": [*_expand_globs(files)], **given})
    if csv:
        check_output_path(csv, [*settings.files, settings.tag_list])
    with start_job() as progress:
        data = read_data(settings, progress.subprogress(0, 0.6 if csv else 1))
        if csv:
            from workbench.export.data_csv import write_data_csv

            write_data_csv(data.values, csv, progress.subprogress(0.6, 1))
    for line in [*_format_report(data), *([f"\nWrote {csv}"] if csv else [])]:
        print_line(line.replace("×", "x").replace("–", "-"))


def _expand_globs(files: list[Path]) -> Iterator[Path]:
    """Expand patterns such as *.csv, which the Windows shell passes unexpanded."""
    for path in files:
        is_pattern = "*" in path.name and not path.exists()
        yield from (is_pattern and sorted(path.parent.glob(path.name))) or [path]


def _format_report(data: PlantData) -> Iterator[str]:
    from workbench.importing import summary

    yield from summary.describe_import(data)
    bad_cells = summary.describe_bad_cells(data)
    rows = [["Tag", "Unit", "Readings", "Minimum", "Mean", "Maximum", "Bad cells"]]
    for tag, statistics in data.statistics.items():
        numbers = map(
            format_number,
            (statistics.count, statistics.minimum, statistics.mean, statistics.maximum),
        )
        rows.append([tag, data.units.get(tag, ""), *numbers, bad_cells.get(tag, "")])
    if data.descriptions:
        for row, text in zip(
            rows, ["Description", *map(data.descriptions.get, data.statistics)], strict=True
        ):
            row.insert(2, text or "")
    widths = [min(max(map(len, column)), 40) for column in zip(*rows, strict=True)]
    yield ""
    for row in rows:
        alignments = [*"<" * (len(row) - 5), *">>>><"]
        yield "  ".join(map("{:{}{}}".format, row, alignments, widths, strict=False)).rstrip()


def _build_option_parameters() -> Iterator[Parameter]:
    from workbench.importing.settings import DataSettings

    for name, declared in DataSettings.get_metadata().items():
        if name not in _EXCLUDED_SETTINGS:
            value_type: Any = DataSettings.model_fields[name].annotation
            if get_origin(value_type) is tuple:  # Typer repeats an option only if it is a list.
                value_type = GenericAlias(list, get_args(value_type)[0])
            option = typer.Option(
                help=f"{format_label(declared.label, declared.unit)}. {declared.help}"
            )
            annotation = Annotated[value_type | None, option]
            yield Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def declare_inspect_options(include_format: bool) -> None:
    """Set the signature that Typer reads. `include_format` loads pydantic, which is slow."""
    options = _build_option_parameters() if include_format else ()
    inspect.__signature__ = Signature([*_FIXED_PARAMETERS, *options])  # type: ignore[attr-defined]


_FIXED_PARAMETERS = list(Signature.from_callable(inspect).parameters.values())[:-1]
