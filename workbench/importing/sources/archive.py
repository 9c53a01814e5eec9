"""ZIP archives of exports. Members are unpacked to a temporary directory and read as files."""

import re
import weakref
from collections.abc import Iterator
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from zipfile import ZipFile, ZipInfo, is_zipfile

from workbench.core.errors import WorkbenchError
from workbench.core.files import translate_file_errors
from workbench.core.progress import Progress
from workbench.importing.errors import MAX_FILE_BYTES, MAX_FILES, NoReadingsError
from workbench.importing.sources.in_memory import translate_library_errors

#: A year's archive may hold an archive for each month.
MAX_ARCHIVE_DEPTH = 2
_WORKBOOK_MEMBERS = {"[content_types].xml", "xl/workbook.xml", "mimetype"}
_SYSTEM_FILE = re.compile(r"(^|/)(__MACOSX/|\.[^./]|~\$|thumbs\.db$|desktop\.ini$)", re.I)
_DOCUMENT = re.compile(
    r"(^|/)(read_?me|licen[cs]e)[^/]*$|\.(pdf|docx?|rtf|md|html?|xml|json|png|jpe?g|gif)$", re.I
)


def is_archive(path: Path) -> bool:
    """Return True if `path` is a ZIP file other than a workbook."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return False
    with translate_library_errors(path, "workbook or ZIP archive"):
        if not is_zipfile(path):
            return path.suffix.lower() == ".zip"
        with ZipFile(path) as archive:
            return not _WORKBOOK_MEMBERS & {name.lower() for name in archive.namelist()}


class ArchiveExtractor:
    """Unpacks archives within the size limits. The files last as long as this object."""

    def __init__(self) -> None:
        self._directory = Path(mkdtemp(prefix="workbench-import-"))
        weakref.finalize(self, rmtree, self._directory, ignore_errors=True)
        self._byte_count = self._member_count = 0

    def extract_members(
        self, path: Path, name: str, progress: Progress, depth: int = 1
    ) -> Iterator[tuple[str, Path | None]]:
        """Yield each member's name, prefixed with `name`, and its path; `None` for a document."""
        with translate_library_errors(path, "ZIP archive"):
            archive = ZipFile(path)
        with archive:
            members = [
                member
                for member in archive.infolist()
                if not member.is_dir() and not _SYSTEM_FILE.search(member.filename)
            ]
            first_index = self._member_count
            self._check_limits(name, members, depth)
            for index, (member, subprogress) in enumerate(progress.track_items(members)):
                member_name = f"{name}/{member.filename}"
                if _DOCUMENT.search(member.filename):
                    yield member_name, None
                    continue
                # The stored path is never used as a path, since it may point anywhere.
                file_name = re.sub(r"[^\w .()-]", "_", member.filename.rpartition("/")[2])[-100:]
                target = self._directory / str(first_index + index) / (file_name.strip(". ") or "_")
                _extract_member(path, archive, member, target, subprogress)
                if is_archive(target):
                    yield from self.extract_members(
                        target, member_name, subprogress.subprogress(1, 1), depth + 1
                    )
                else:
                    yield member_name, target

    def _check_limits(self, name: str, members: list[ZipInfo], depth: int) -> None:
        if not members:
            raise NoReadingsError(f"{name} is an empty archive. Export it again.")
        self._byte_count += sum(member.file_size for member in members)
        self._member_count += len(members)
        for is_exceeded, limit in (
            (self._byte_count > MAX_FILE_BYTES, f"{MAX_FILE_BYTES >> 30} GB, unpacked,"),
            (self._member_count > MAX_FILES, f"{MAX_FILES:,} files"),
            (depth > MAX_ARCHIVE_DEPTH, f"{MAX_ARCHIVE_DEPTH} levels of nesting"),
        ):
            if is_exceeded:
                raise WorkbenchError(
                    f"{name} is over the limit of {limit} for an archive. Unpack it, and open the "
                    "files that you need."
                )


def _extract_member(
    path: Path, archive: ZipFile, member: ZipInfo, target: Path, progress: Progress
) -> None:
    def read_chunks() -> Iterator[bytes]:
        with translate_library_errors(path, "ZIP archive"), archive.open(member) as source:
            while chunk := source.read(2**22):
                progress.update(source.tell() / member.file_size)
                yield chunk

    with translate_file_errors(path, "write the temporary files of"):
        target.parent.mkdir()
        with target.open("wb") as file:
            file.writelines(read_chunks())
