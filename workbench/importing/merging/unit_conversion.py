"""Converts each file's readings to one unit per tag, before the files are merged."""

from workbench.data.plant_data import PlantData, UnitOrigin
from workbench.data.tag_units import RECORDED_UNIT_HINT, StudyUnits
from workbench.data.unit_spellings import is_same_unit
from workbench.data.units import UnitError
from workbench.importing.fragment import TableFragment


class UnitConverter:
    """Converts to the study's unit, or else to that of the first file that states one."""

    def __init__(self, study: StudyUnits | None = None, existing: PlantData | None = None) -> None:
        """`existing` is the data that the files extend."""
        self._study = study or StudyUnits()
        existing_names = list(existing.statistics) if existing else []
        self._names = {name.casefold(): name for name in (*self._study.tags, *existing_names)}
        self._targets: dict[str, str] = {}
        self._origins: dict[str, UnitOrigin] = {}
        if existing:
            self._names |= {old.casefold(): new for old, new in existing.renamed.items()}
            self._targets |= existing.units
            self._origins |= {name: existing.get_unit_origin(name) for name in existing_names}

    @property
    def origins(self) -> dict[str, UnitOrigin]:
        """The origin of each tag of which some file states a unit."""
        return {name: origin for name, origin in self._origins.items() if origin != UnitOrigin()}

    def convert_column(self, fragment: TableFragment, index: int) -> tuple[bool, str]:
        """Convert the tag at `index` of `fragment` in place. Return success, and a note or "".

        Raises `UnitError` if the study requires the tag, and its unit cannot be converted.
        """
        column, study = fragment.tags[index], self._study
        name = self._names.setdefault(column.casefold(), column)
        tag, heading = study.tags[name], fragment.units.get(column, "")
        if not (origin := self._origins.get(name)):
            origin = self._origins[name] = UnitOrigin(
                heading=heading, recorded=study.get_recorded_unit(name, heading)
            )
        if not (source := study.get_source_unit(name, heading, origin)):
            return True, ""
        target = self._targets.get(name) or tag.unit or source
        is_like_first = source == origin.recorded
        hint = RECORDED_UNIT_HINT if is_like_first else f"Export it in {target}."
        try:
            conversion = study.find_conversion(
                name, source, target, fragment.name, hint, "" if is_like_first else origin.recorded
            )
        except UnitError as error:
            if name in study.required:
                raise
            if name in self._targets or not is_like_first:
                return False, str(error).removesuffix(hint).strip()
            self._targets[name] = fragment.units[column] = source
            return True, ""
        self._targets[name] = target
        fragment.units[column] = (
            source if is_same_unit(source, target) and not conversion else target
        )
        if source not in origin.others and (
            not origin.recorded or not is_same_unit(source, origin.recorded)
        ):
            self._origins[name] = origin.model_copy(update={"others": (*origin.others, source)})
        if not conversion:
            return True, ""
        if not fragment.values.flags.writeable:
            fragment.values = fragment.values.copy()
        fragment.values[index] = study.convert_readings(conversion, fragment.values[index])
        return True, conversion.describe(name, source, target)
