"""Keeps each tag's readings in the unit that the study gives it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.records import Array
from workbench.data.plant_data import PlantData, UnitOrigin, summarise_columns
from workbench.data.tags import Tags
from workbench.data.unit_spellings import MAX_UNIT_LENGTH, is_same_unit
from workbench.data.units import Conversion, UnitError, find_conversion, is_conversion_note

#: A usual error code is left unconverted if it is this many times the largest other reading.
ERROR_CODE_RATIO = 2
RECORDED_UNIT_HINT = (
    'If the files misstate the unit, give the true one as "Recorded in" (recorded_unit).'
)


@dataclass(frozen=True)
class StudyUnits:
    """What a study requires of the units of any data that it reads."""

    tags: Tags = field(default_factory=Tags)
    #: A failed conversion of one of these tags is an error. Other tags keep the file's unit.
    required: Collection[str] = ()
    #: The study's own error codes.
    sentinels: tuple[float, ...] = ()
    #: The only heading unit that each tag's `recorded_unit` overrides. Unlisted, it overrides any.
    corrected_headings: Mapping[str, str] = field(default_factory=dict)

    def bind_corrections(self, data: PlantData) -> StudyUnits:
        """Return a copy for replacing `data`, whose headings the recorded units correct."""
        headings = {name: data.get_unit_origin(name).heading for name in self.tags}
        return replace(self, corrected_headings=headings)

    def get_recorded_unit(self, name: str, heading_unit: str) -> str:
        """Return the unit that the first file of the tag `name` holds, given its `heading_unit`."""
        corrected = self.corrected_headings.get(name, heading_unit)
        is_corrected = not heading_unit or (corrected and is_same_unit(corrected, heading_unit))
        return (self.tags[name].recorded_unit if is_corrected else "") or heading_unit

    def get_source_unit(self, name: str, heading_unit: str, origin: UnitOrigin) -> str:
        """Return the unit of a file's column of the tag `name`, or "" if nothing states it.

        A column with no `heading_unit`, or with that of the first file, is like the first file's.
        """
        if heading_unit and not (origin.heading and is_same_unit(heading_unit, origin.heading)):
            return heading_unit
        return self.get_recorded_unit(name, origin.heading)

    def find_conversion(
        self, name: str, source: str, target: str, location: str, hint: str, basis_unit: str = ""
    ) -> Conversion:
        """As `units.find_conversion`. The error names the tag and its `location`, with `hint`."""
        label = f"{name} {self.tags[name].description}"
        try:
            return find_conversion(source, target, label, basis_unit)
        except UnitError as error:
            raise UnitError(
                f'"{name}" is in {source[:MAX_UNIT_LENGTH]} in {location}, which cannot be '
                f"converted to {target[:MAX_UNIT_LENGTH]}: {error}. {hint}"
            ) from None

    def convert_readings(self, conversion: Conversion, readings: Array) -> Array:
        """Return `readings` after `conversion`, except error codes, which cleaning must still see.

        A usual code, such as 999, is a reading if the other readings are of a similar size.
        """
        # Imported here, so that reading a file does not load the whole cleaning package.
        from workbench.data.cleaning.limits import ERROR_CODES

        is_code = np.isin(readings, ERROR_CODES[np.abs(ERROR_CODES) > 1])
        is_sentinel = np.isin(readings, self.sentinels)
        if is_code.any():
            magnitude = np.fmax.reduce(np.abs(readings[~is_code & ~is_sentinel]), initial=0)
            is_code &= np.abs(readings) > ERROR_CODE_RATIO * magnitude
        return np.where(is_code | is_sentinel, readings, conversion.convert_values(readings))


def convert_data(
    data: PlantData, study: StudyUnits, names: Iterable[str] | None = None
) -> tuple[PlantData, dict[str, Conversion]]:
    """Return `data` with the tags `names` (default: all) in the study's units, and the conversions.

    Returns `data` itself if it already is. A tag without a unit returns to the recorded one.
    """
    units, origins, notes = dict(data.units), dict(data.unit_origins), list(data.notes)
    conversions = {}
    for name in study.tags if names is None else names:
        tag, origin, current = study.tags[name], data.get_unit_origin(name), units.get(name, "")
        recorded = study.get_recorded_unit(name, origin.heading)
        target = tag.unit or recorded or current
        if name not in data.statistics or (
            recorded == origin.recorded and is_same_unit(current, target)
        ):
            continue
        if origin.others and not is_same_unit(recorded, origin.recorded or current):
            raise WorkbenchError(
                f'"{name}" was merged from files with different units, so its recorded unit cannot '
                "change now. Correct the files' headings, and replace the data."
            )
        source = recorded or (current if origin.others else "")
        try:
            applied, conversion = (
                study.find_conversion(name, old, new, "the data", RECORDED_UNIT_HINT)
                for old, new in ((origin.recorded, current), (source, target))
            )
        except UnitError as error:
            if name in study.required:
                raise
            notes.append(f"{error} It is not used, and stays in {current}.")
            continue
        origins[name] = origin.model_copy(update={"recorded": recorded})
        units[name] = target if source else ""
        if not origin.others:
            notes = [note for note in notes if not is_conversion_note(note, name)]
        notes[:0] = [conversion.describe(name, source, target)] if conversion else []
        if net_conversion := applied.invert().compose(conversion):
            conversions[name] = net_conversion

    def convert_frame(frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.copy(deep=False)
        for name in conversions.keys() & set(frame):
            frame[name] = study.convert_readings(conversions[name], frame[name].to_numpy())
        return frame

    changes: dict[str, object] = {
        "units": {name: unit for name, unit in units.items() if unit},
        "unit_origins": origins,
        "notes": tuple(dict.fromkeys(notes)),
    }
    if conversions:
        changes["values"] = values = convert_frame(data.values)
        changes["fingerprint"], changes["statistics"] = summarise_columns(values)
        changes["slow_tables"] = {key: convert_frame(old) for key, old in data.slow_tables.items()}
    elif all(getattr(data, key) == value for key, value in changes.items()):
        return data, {}
    return data.model_copy(update=changes), conversions
