"""The overwrite rules that every command, `Study` method and export in the window applies."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from workbench.core.errors import WorkbenchError
from workbench.core.files import atomic_write, translate_file_errors

PROJECT_SUFFIX, STUDY_FILE_SUFFIX = ".cwb", ".toml"
PICTURE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff"})
PARQUET_SUFFIXES = frozenset({".parquet", ".pq", ".parq"})
#: Records the digest of each file that `workbench run` wrote into an output directory.
MANIFEST_NAME = ".workbench-outputs.json"

_DOCUMENT_NAMES = {PROJECT_SUFFIX: "a project", STUDY_FILE_SUFFIX: "a study file"}


def check_output_path(
    output_path: Path, input_paths: Iterable[Path | None] = (), document_type: str | None = None
) -> None:
    """Raise `WorkbenchError` if writing `output_path` would replace an input or a document.

    A project or study file is replaced only by an output of the same `document_type`
    (`PROJECT_SUFFIX` or `STUDY_FILE_SUFFIX`). A directory in `input_paths` stands for its pictures
    and Parquet files. Files are compared by identity, so links and letter case make no difference.
    """
    # Missing directories are created on writing, after which `missing/..` resolves.
    existing_path = Path(os.path.realpath(output_path))
    if not os.path.isfile(existing_path):  # noqa: PTH113 (Path.is_file raises if access is denied.)
        return
    existing_type = _detect_document_type(existing_path)
    if existing_type and existing_type == document_type:
        return
    if any(_is_same_file(existing_path, path) for path in _expand_directories(input_paths)):
        reason = "which is an input file"
    elif existing_type:
        reason = f"which is {_DOCUMENT_NAMES[existing_type]}"
    else:
        return
    raise WorkbenchError(
        f"The output would overwrite {output_path}, {reason}. Choose another file name."
    )


def check_outputs_unmodified(directory: Path, names: Sequence[str]) -> None:
    """Raise `WorkbenchError` unless each of `names` is absent or matches the manifest."""
    manifest = _read_manifest(directory)
    for name in names:
        if _compute_digest(directory / name) not in (None, manifest.get(name)):
            raise WorkbenchError(
                f"{directory / name} has been edited, or was not written by an earlier run. Move "
                "it, choose another output directory, or replace it with --overwrite "
                "(overwrite=True in Python)."
            )


@contextmanager
def record_outputs(directory: Path, names: Sequence[str]) -> Iterator[None]:
    """Add the files among `names` that the block writes to the manifest, even if it then fails."""
    previous_digests = {name: _compute_digest(directory / name) for name in names}
    completed = False
    try:
        yield
        completed = True
    finally:
        digests = {name: _compute_digest(directory / name) for name in names}
        written = {
            name: digest
            for name, digest in digests.items()
            if completed or digest != previous_digests[name]
        }
        if written:
            with atomic_write(directory / MANIFEST_NAME) as file:
                file.write(json.dumps(_read_manifest(directory) | written, indent=1).encode())


def _read_manifest(directory: Path) -> dict[str, str | None]:
    with suppress(OSError, ValueError, TypeError, RecursionError):
        return dict(json.loads((directory / MANIFEST_NAME).read_bytes()))
    return {}


def _compute_digest(path: Path) -> str | None:
    with translate_file_errors(path):
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


def _detect_document_type(path: Path) -> str | None:
    """Detect by suffix, which covers a damaged project, or by content, for a renamed one."""
    if (suffix := path.suffix.lower()) in _DOCUMENT_NAMES:
        return suffix
    with suppress(OSError, BadZipFile, ValueError, NotImplementedError), ZipFile(path) as archive:
        if {"format.json", "recipe.json"} <= set(archive.namelist()):
            return PROJECT_SUFFIX
    return None


def _expand_directories(paths: Iterable[Path | None]) -> Iterator[Path]:
    suffixes = PICTURE_SUFFIXES | PARQUET_SUFFIXES
    for path in filter(None, paths):
        yield path
        for directory, _, names in path.walk():
            yield from (directory / name for name in names if Path(name).suffix.lower() in suffixes)


def _is_same_file(first: Path, second: Path) -> bool:
    with suppress(OSError, ValueError):
        return first.samefile(second)
    return False
