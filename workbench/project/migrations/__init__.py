"""Conversions from earlier project formats: one module per format, the only place for old names."""

from collections.abc import Callable
from typing import Any

from workbench.core.records import Record
from workbench.project.migrations import format_1

FORMAT_VERSION = 2

#: Each converts a record's fields from its format to the next.
_FIELD_MIGRATIONS = {1: format_1.migrate_fields}


class RecordMigration:
    """Converts the fields of each record, as it is loaded, from `saved_format` to the present.

    `load_member` returns the array or table that a field names.
    """

    def __init__(self, saved_format: int, load_member: Callable[[str], Any]) -> None:
        self._load_member = load_member
        self._migrations = [_FIELD_MIGRATIONS[n] for n in range(saved_format, FORMAT_VERSION)]

    def migrate_fields(self, record_type: type[Record], fields: dict[str, Any]) -> dict[str, Any]:
        """Return `fields`, the parsed JSON of one `record_type`, under their present names."""
        for migrate in self._migrations:
            for base in record_type.__mro__:
                fields = migrate(get_record_name(base), fields, self._load_member)
        return fields


def get_record_name(record_type: type) -> str:
    """Return `<package>.<class>`, which stays the same if a class moves within its package."""
    package = record_type.__module__.removeprefix("workbench.").partition(".")[0]
    return f"{package}.{record_type.__name__}"
