"""The `[data]` settings: the export files and their formats."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import field_validator

from workbench.core.settings import Settings, setting
from workbench.importing.errors import MAX_FILES

#: As the value of a column option, states that the file has no such column.
NO_COLUMN = "none"
_COLUMN_HELP = "Give its heading, or its number counted from 1"
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16-le": "UTF-16",
    "utf-16-be": "UTF-16, big-endian",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1254": "Turkish",
    "gb18030": "Chinese (GBK)",
    "cp950": "Chinese (Big5)",
    "cp949": "Korean",
    "cp932": "Japanese",
}


def _declare_automatic(label: str, help: str, **options: Any) -> Any:
    return setting(None, label, help, blank="automatic", **options)


def _declare_row_number(label: str, help: str, minimum: int = 0) -> Any:
    return _declare_automatic(label, help, ge=minimum, le=500, expert=True)


class FileFormat(Settings):
    """The format of one file. Options left empty are detected from its content."""

    dates: Literal["day-first", "month-first", "year-first"] | None = _declare_automatic(
        "Date order",
        "How to read a date such as 03/04/26. A file whose dates prove another order keeps it.",
        choices={
            "day-first": "Day first",
            "month-first": "Month first",
            "year-first": "Year first",
        },
    )
    decimal: Literal["point", "comma"] | None = _declare_automatic(
        "Decimal mark", "Resolves numbers such as 1,234 in columns whose mark is ambiguous."
    )
    layout: Literal["wide", "long", "pairs", "transposed"] | None = _declare_automatic(
        "Layout",
        "Wide has a column per tag. Long has a row per reading, with the tag's name in a column. "
        "Pairs has a time column for each tag. Transposed has a row per tag, and a column per "
        "test.",
    )
    sheet: str | None = _declare_automatic(
        "Sheet", "The one sheet of a workbook to read. Otherwise, all that hold data are read."
    )
    plant_unit: str | None = setting(
        None,
        "Plant unit",
        "The one boiler or site to read from a file that holds several. Otherwise all are read, "
        "and each one's name starts its tags.",
        blank="all",
        in_form=False,
    )
    separator: Literal["comma", "semicolon", "tab", "bar", "space", "aligned"] | None = (
        _declare_automatic(
            "Separator",
            "What separates the cells of a text file. Aligned columns are two or more spaces "
            "apart.",
            expert=True,
        )
    )
    encoding: (
        Literal[
            "utf-8", "utf-16-le", "utf-16-be", "cp1252", "cp1250", "cp1251", "cp1254", "gb18030",
            "cp950", "cp949", "cp932",
        ]
        | None
    ) = _declare_automatic(
        "Encoding",
        "Change it if names or units show wrong letters.",
        expert=True,
        choices=ENCODINGS,
    )  # fmt: skip
    header_row: int | None = _declare_row_number(
        "Names row", "The row of tag names, from 1; 0 if there is none."
    )
    unit_row: int | None = _declare_row_number("Units row", "The row of units; 0 if there is none.")
    description_row: int | None = _declare_row_number(
        "Descriptions row", "Its row; 0 if there is none."
    )
    first_row: int | None = _declare_row_number(
        "First data row", "The first row of readings.", minimum=1
    )
    time_column: str | None = _declare_automatic(
        "Time column", f'The column of timestamps. {_COLUMN_HELP}, or "{NO_COLUMN}".', expert=True
    )
    tag_column: str | None = _declare_automatic(
        "Tag column", f"The column of tag names in a long file. {_COLUMN_HELP}.", expert=True
    )
    value_column: str | None = _declare_automatic(
        "Value column", f"The column of readings in a long file. {_COLUMN_HELP}.", expert=True
    )
    plant_unit_column: str | None = _declare_automatic(
        "Plant unit column",
        f'The column that names the boiler of each row. {_COLUMN_HELP}, or "{NO_COLUMN}".',
        expert=True,
    )
    quality_column: str | None = _declare_automatic(
        "Quality column",
        f'The column that marks bad readings. {_COLUMN_HELP}, or "{NO_COLUMN}".',
        expert=True,
    )
    good_quality: tuple[str, ...] = setting(
        (),
        "Good quality",
        "The quality codes or words that mark a good reading, such as 192. Any other is bad.",
        blank="automatic",
        expert=True,
    )
    split_units: bool = setting(
        True,
        "Take units out of names",
        'Reads the heading "Load (MW)" as the tag Load with the unit MW.',
        expert=True,
    )


class DataSettings(FileFormat):
    """The files to import, their shared format, and how to merge them."""

    files: tuple[Path, ...] = setting(
        (),
        "Files",
        "The plant's exports, relative to the study file. Files with the same tags are stacked, "
        "and others are joined by time.",
        in_form=False,
        max_length=MAX_FILES,
    )
    simulate: str | None = setting(
        None, "Simulated plant", "A sample plant to generate in place of files.", in_form=False
    )
    tag_list: Path | None = setting(
        None, "Tag list", "A table of tags with their names, descriptions and units.", in_form=False
    )
    step: float | None = setting(
        None,
        "Time step",
        "Averages the readings over steps of this length, each labelled with its start.",
        unit="min",
        blank="as recorded",
        ge=0.01,
        le=44_640,
    )
    hold: float | None = _declare_automatic(
        "Hold slow tags",
        "The longest that a slower tag, such as a coal analysis, keeps its last reading. "
        "Otherwise, it is kept until the next, unless that is over 3.5 sampling intervals away.",
        unit="min",
        expert=True,
        ge=0,
        le=527_040,
    )
    repeats: Literal["keep", "first", "last", "average"] | None = _declare_automatic(
        "Repeated timestamps",
        "What to do with rows that share a timestamp but differ. Otherwise they are all kept, "
        "unless whole files disagree. Rows that agree are always merged.",
        expert=True,
        choices={"keep": "Keep all", "first": "Keep the first", "last": "Keep the last"},
    )
    per_file: dict[str, FileFormat] = setting(
        {}, "Options of single files", "Reading options for one file, by its name.", in_form=False
    )

    @field_validator("files", mode="before")
    @classmethod
    def _check_file_count(cls, files: Any) -> Any:
        if isinstance(files, list | tuple) and len(files) > MAX_FILES:
            raise ValueError(
                f"{len(files):,} files are over the limit of {MAX_FILES:,} files in a study. "
                "Export longer periods, or choose fewer files."
            )
        return files

    def relocate_paths(self, move: Callable[[Path], Path]) -> Self:
        """Return a copy with `move` applied to every path."""
        return self.changed(
            files=[move(path) for path in self.files],
            tag_list=self.tag_list and move(self.tag_list),
        )

    def get_file_format(self, path: Path) -> FileFormat:
        """Return the shared format options, overridden by the `per_file` entry for `path`."""
        overrides = self.per_file.get(path.name, FileFormat()).model_dump(exclude_defaults=True)
        return FileFormat.parse(
            {name: getattr(self, name) for name in FileFormat.model_fields} | overrides
        )
