"""Converts format 1, which releases 0.1.0 and 0.2.0 saved, to format 2."""

from collections.abc import Callable, Iterable
from typing import Any

from workbench.data.plant_data import PlantData, UnitOrigin
from workbench.data.tags import Tags
from workbench.data.unit_spellings import is_same_unit
from workbench.project.migrations.format_1_converters import CONVERTERS
from workbench.project.migrations.format_1_fields import RENAMED_FIELDS
from workbench.project.provenance import Provenance

#: Release 0.2.0 computes version 1 of these steps. Release 0.1.0 counts as version 0.
STEP_NAMES = (
    *("clean", "states", "state-details", "models", "effects", "published", "point", "optimise"),
    *("whatif", "scenarios", "curves", "trial", "burner-models", "burners", "economics"),
    *("flame-features", "flame-tags", "flame"),
)
#: The same in both releases. It must stay current, since the video may no longer exist.
_UNCHANGED_STEP = "flame-features"
#: Release 0.1.0 fingerprinted its data with SHA-256, and later ones with a shorter hash.
_SHA256_LENGTH = 64
_CATEGORIES = {"results": "results", "drafts": "checkpoints"}


def migrate_fields(
    record_name: str, fields: dict[str, Any], load_member: Callable[[str], Any]
) -> dict[str, Any]:
    """Apply `RENAMED_FIELDS` and `CONVERTERS` to the parsed JSON `fields` of one record."""
    new_names = RENAMED_FIELDS.get(record_name, {})
    renamed = {new: value for old, value in fields.items() if (new := new_names.get(old, old))}
    convert = CONVERTERS.get(record_name)
    return convert(renamed, load_member) if convert else renamed


def migrate_header(header: dict[str, Any]) -> dict[str, Any]:
    """Return `header` under the keys of format 2. Release 0.1.0 wrote neither of these."""
    return header | {"digest": header.get("seal"), "directory": header.get("folder")}


def migrate_units(tags: Tags, data: PlantData) -> tuple[Tags, PlantData]:
    """Return `tags` and `data` in which a unit that differs from the files' corrects it.

    Format 1 converted nothing, so the limits and results are in the numbers of the files.
    """
    units, origins = dict(data.units), {}
    for name, heading in data.units.items():
        if not is_same_unit(unit := tags[name].unit, heading):
            tags, units[name] = tags.changed(name, recorded_unit=unit), unit
            origins[name] = UnitOrigin(heading=heading, recorded=unit)
    return tags, data.model_copy(update={"units": units, "unit_origins": origins})


def build_index(
    member_names: Iterable[str], release: str, fingerprint: str
) -> tuple[dict[str, Provenance], dict[str, str]]:
    """Return the provenance of each result and checkpoint, and the member that holds it.

    Format 1 records only the `release` that saved the project. Release 0.2.0 saved the results of
    0.1.0 again as they were, so if 0.1.0 made the data's `fingerprint`, any result may be its own.
    """
    if release != "0.1.0" and len(fingerprint) == _SHA256_LENGTH:
        release = f"0.1.0 or {release}"
    versions = dict.fromkeys(STEP_NAMES, 0 if release.startswith("0.1.0") else 1)
    provenance = Provenance(release=release, step_versions=versions | {_UNCHANGED_STEP: 1})
    members = {}
    for member in member_names:
        directory, _, step_name = member.removesuffix(".json").partition("/")
        if directory in _CATEGORIES:
            members[f"{_CATEGORIES[directory]}/{step_name}"] = member
    return dict.fromkeys(members, provenance), members
