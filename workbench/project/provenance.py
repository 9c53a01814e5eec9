"""Which release and which step versions computed a result."""

from dataclasses import dataclass

from workbench.core.records import Record


class Provenance(Record):
    """The origin of one stored result."""

    #: The release that computed it, as shown to the user.
    release: str
    #: `Step.version` at that time, by step name, of its step and of every step that it depends on.
    step_versions: dict[str, int]


@dataclass(frozen=True)
class OutdatedResult:
    """A result of an earlier step version: readable, but never reported or computed with."""

    record: Record
    provenance: Provenance


class OutdatedResultWarning(UserWarning):
    """A script has read an `OutdatedResult`."""
