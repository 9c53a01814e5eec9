"""Reads scenarios from a spreadsheet, with the tags in a column or in a row."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from workbench.core.errors import WorkbenchError, format_suggestion
from workbench.core.files import translate_file_errors
from workbench.core.progress import SILENT, Progress
from workbench.data.tag_units import StudyUnits
from workbench.data.units import Conversion
from workbench.importing.merging.columns import split_label
from workbench.importing.parsing.keywords import is_unit_heading
from workbench.importing.parsing.numbers import (
    AMBIGUOUS_NUMBER,
    is_number,
    parse_any_number,
    split_unit_suffix,
)
from workbench.importing.parsing.units import strip_brackets
from workbench.importing.settings import FileFormat
from workbench.importing.sources.format_detection import open_grids
from workbench.importing.sources.grid import Grid
from workbench.whatif.case import WhatIfCase
from workbench.whatif.scenarios import resolve_scenario, to_scenario
from workbench.whatif.settings import (
    BASELINE_PREFIX,
    MAX_ABS_VALUE,
    MAX_SCENARIOS,
    PRESENT_HEADING,
    RESERVED_HEADINGS,
    RESULT_SUFFIXES,
    VIOLATIONS_LABEL,
    Scenario,
    WhatIfSettings,
    normalise_name,
)
from workbench.whatif.sheet_layout import Column, extract_columns, select_scenario_sheet

MAX_BYTES = 2 * 2**20


def read_scenarios(
    path: Path,
    present: WhatIfCase,
    progress: Progress = SILENT,
    on_converted: Callable[[list[str]], object] | None = None,
) -> dict[str, Scenario]:
    """Read the scenarios in `path`, taking omitted inputs from the case `present`.

    Values in another unit are converted, and `on_converted` is called with a note on each tag.
    """
    with translate_file_errors(path):
        if path.stat().st_size > MAX_BYTES:
            raise WorkbenchError(
                f"{path.name} is over the limit of {MAX_BYTES >> 20} MB for scenarios. Save their "
                "sheet as a file of its own."
            )
    tag_by_label = _TagLookup(present)
    if not (grid := select_scenario_sheet(open_grids(path, FileFormat(), progress), tag_by_label)):
        raise WorkbenchError(
            f'{path.name} names no condition or set-point, such as "{present.input_names[-1]}". '
            "Put the tags in one column and each scenario in a column beside it."
        )
    try:
        parser = _SheetParser(grid, present, tag_by_label)
        scenarios = WhatIfSettings.parse({"scenarios": dict(parser.parse_scenarios())}).scenarios
    except WorkbenchError as error:
        raise WorkbenchError(f"{grid.name}: {error}") from None
    if parser.notes and on_converted:
        on_converted(list(dict.fromkeys(parser.notes)))
    return scenarios


class _TagLookup:
    """Finds the input that a normalised label names, with or without a unit after it."""

    def __init__(self, present: WhatIfCase) -> None:
        names = present.input_names
        self._names = {normalise_name(present.tags.format_label(name)): name for name in names}
        self._names |= {normalise_name(name): name for name in names}

    def __contains__(self, label: object) -> bool:
        return bool(self.split_label(str(label))[0])

    def split_label(self, label: str) -> tuple[str, str]:
        """Return the input that `label` names, or "", and any other unit that it states."""
        if name := self._names.get(normalise_name(label)):
            return name, ""
        short_label, unit = split_label(label)
        return self._names.get(normalise_name(short_label), ""), unit


class _SheetParser:
    def __init__(self, grid: Grid, present: WhatIfCase, tag_by_label: _TagLookup) -> None:
        self.present, self.tag_by_label = present, tag_by_label
        self.points_are_decimal = grid.detected_format.get("separator", "comma") == "comma"
        self.columns = extract_columns(grid, tag_by_label)
        #: The cell of the unit column, by row label.
        self.units: dict[str, str] = {}
        self.notes: list[str] = []

    def parse_scenarios(self) -> Iterator[tuple[str, Scenario]]:
        """Yield each name and scenario, resolved against its own baseline column if it has one."""
        values_by_heading = self._parse_columns(self.columns)
        baselines = {normalise_name(name): values for name, values in values_by_heading.items()}
        scenario_names = [
            name
            for name in values_by_heading
            if normalise_name(name) != normalise_name(PRESENT_HEADING)
            and not normalise_name(name).startswith(BASELINE_PREFIX.casefold())
        ]
        if not scenario_names:
            raise WorkbenchError("it has no scenario. Put each under a name, beside the tags.")
        for name in scenario_names:
            baseline = baselines.get(
                normalise_name(BASELINE_PREFIX + name),
                baselines.get(normalise_name(PRESENT_HEADING), {}),
            )
            resolved = resolve_scenario(
                Scenario(values=values_by_heading[name], start=baseline), self.present
            )
            yield name, to_scenario(resolved.to_case(self.present))

    def _parse_columns(self, columns: list[Column]) -> dict[str, dict[str, float]]:
        values_by_heading: dict[str, dict[str, float]] = {}
        for heading, cells in sorted(columns, key=lambda column: not self._is_unit_column(column)):
            numbers = [(label, cell) for label, cell in cells if is_number(cell)]
            if self._is_unit_column((heading, cells)):
                self.units |= dict(cells)
            elif not heading and numbers:
                label, cell = numbers[0]
                raise WorkbenchError(
                    f'the value {cell} of "{label}" has no scenario name. Give it one, or check '
                    "that no decimal comma has split a number in two."
                )
            elif (
                heading
                and normalise_name(heading) not in RESERVED_HEADINGS
                and not _is_text_column(cells)
            ):
                if normalise_name(heading) in map(normalise_name, values_by_heading):
                    raise WorkbenchError(f'two scenarios are named "{heading}". Rename one.')
                if len(values_by_heading) > 2 * MAX_SCENARIOS:  # Each may have its own baseline.
                    raise WorkbenchError(f"it has over the limit of {MAX_SCENARIOS} scenarios.")
                values_by_heading[heading] = self._parse_column(heading, cells)
        return values_by_heading

    def _is_unit_column(self, column: Column) -> bool:
        heading, cells = column
        return is_unit_heading(heading) and not any(
            label in self.tag_by_label and is_number(cell) for label, cell in cells
        )

    def _parse_column(self, heading: str, cells: list[tuple[str, str]]) -> dict[str, float]:
        values: dict[str, float] = {}
        for label, cell in cells:
            name, unit = self.tag_by_label.split_label(label)
            if name and cell:
                value = self._parse_value(cell, name, unit or self.units.get(label, ""), heading)
                if values.setdefault(name, value) != value:
                    raise WorkbenchError(f'"{heading}" has two values of "{name}". Delete one.')
            elif is_number(split_unit_suffix(cell)[0]) and not self._is_result(label):
                hint = (
                    format_suggestion(label, self.present.input_names)
                    or " Correct it, or delete it."
                )
                raise WorkbenchError(
                    f'"{heading}" gives {cell} for "{label}", which is not a condition or a '
                    f"set-point of this study.{hint}"
                )
        return values

    def _parse_value(self, cell: str, name: str, unit: str, heading: str) -> float:
        """Return `cell` in the unit of the tag `name`. A unit after its number overrides `unit`."""
        target = self.present.tags[name].unit
        text, suffix = split_unit_suffix(cell)
        if target and cell.endswith(target) and is_number(cell.removesuffix(target).strip()):
            text, suffix = cell.removesuffix(target).strip(), target
        unit = suffix or strip_brackets(unit)
        conversion = StudyUnits(self.present.tags).find_conversion(
            name, unit, target, f'"{heading}"', f"Give it in {target}."
        )
        self.notes += [conversion.describe(name, unit, target)] if conversion else []
        number = self._parse_number(text, cell, name, heading, conversion)
        return float(conversion.convert_values(number))

    def _parse_number(
        self, text: str, cell: str, name: str, heading: str, conversion: Conversion
    ) -> float:
        location = f'the cell for "{name}" in "{heading}"'
        value = parse_any_number(text)
        if not abs(value) <= MAX_ABS_VALUE:
            raise WorkbenchError(f'{location} has "{cell[:40]}". Put a number there, or nothing.')
        if not re.fullmatch(AMBIGUOUS_NUMBER, text) or ("." in text and self.points_are_decimal):
            return value
        # The two interpretations differ by a factor of 1000, so the tag's range nearly always
        # decides.
        schedule, index = self.present.effects.schedule, self.present.input_names.index(name)
        bounds = schedule.input_min[index], schedule.input_max[index]
        magnitude = max(abs(conversion.invert().convert_values(bound)) for bound in bounds)
        decimal = float(text.replace(",", "."))
        plausible = [
            x for x in (decimal, 1000 * decimal) if magnitude / 30 < abs(x) < magnitude * 3
        ]
        if len(plausible) == 1:
            return plausible[0]
        raise WorkbenchError(
            f'{location} has "{cell}", which could be {decimal:g} or {1000 * decimal:.0f}. Write '
            "it with more or fewer than three decimals, and no thousands separator."
        )

    def _is_result(self, label: str) -> bool:
        return normalise_name(label) == normalise_name(VIOLATIONS_LABEL) or any(
            normalise_name(label) == normalise_name(f"{name} {suffix}")
            for name in self.present.effects.outputs
            for suffix in RESULT_SUFFIXES
        )


def _is_text_column(cells: list[tuple[str, str]]) -> bool:
    """Return whether no cell starts like a number or like an Excel error value."""
    return not any(re.match(r"\W{0,2}\d|#", cell) for _, cell in cells)
