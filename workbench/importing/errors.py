"""Import errors and input size limits."""

from collections.abc import Mapping

from workbench.core.errors import WorkbenchError

MAX_FILE_BYTES = 4 * 2**30
MAX_WORKBOOK_BYTES = 2 * 2**30
MAX_FILES = 5000
MAX_LINE_BYTES = 2**20
MAX_COLUMNS = 16_384
MAX_CELLS = 500_000_000


class NoReadingsError(WorkbenchError):
    """A file or sheet has no numeric data. It may hold notes or a tag list."""


class MissingPlantUnitError(NoReadingsError):
    """A file or sheet holds only plant units other than the one chosen."""


class AmbiguousFormatError(WorkbenchError):
    """The input has several valid interpretations, so the user must set `option`."""

    def __init__(self, description: str, option: str, choices: Mapping[str, str]) -> None:
        self.description, self.option = description, option
        #: The interpretation that each value of `option` would give.
        self.choices = choices
        #: The case-folded headings of the ambiguous table, if there is just one.
        self.headings: frozenset[str] = frozenset()
        #: True if the ambiguous table is known to have no timestamps.
        self.is_untimed = False
        #: Every name that `plant_unit` may take, if that is the `option`.
        self.plant_units: list[str] = []
        flag = f"--{option.replace('_', '-')}"
        choice_lines = "".join(
            f"\n  {flag} {f'"{value}"' if ' ' in value else value}: {meaning}"
            for value, meaning in choices.items()
        )
        super().__init__(
            f"{description} Set {option} under [data] in the study file, or pass:{choice_lines}"
        )


def check_table_size(
    source_name: str, row_count: int, column_count: int, hint: str = "Export fewer tags"
) -> None:
    """Raise `WorkbenchError`, ending with `hint`, if the table exceeds a size limit."""
    if column_count > MAX_COLUMNS:
        raise WorkbenchError(
            f"{source_name}: {column_count:,} columns are over the limit of {MAX_COLUMNS:,}. "
            f"{hint}."
        )
    if row_count * column_count > MAX_CELLS:
        raise WorkbenchError(
            f"{source_name}: {row_count:,} rows of {column_count:,} columns are over the limit of "
            f"{MAX_CELLS:,} values. {hint}, or export a shorter period."
        )


def make_no_readings_error(source_name: str) -> NoReadingsError:
    """Return the error for a source whose value columns have no valid number."""
    return NoReadingsError(
        f"{source_name} has no readings: no cell under its headings is a good number. Check that "
        "it is the right export, and its separator and quality column."
    )


def make_untimed_error(source_name: str) -> WorkbenchError:
    """Return the error for a source without timestamps among sources that have them."""
    return WorkbenchError(
        f"{source_name} has no timestamps, so it cannot be merged with files that have. Leave it "
        "out, or set its time_column."
    )
