"""Stores a project's input paths without absolute paths or user names, and resolves them again.

A reference is a path relative to the project, plus a random token. Only the location index, in the
user's own data directory, maps that token to an absolute path.
"""

import getpass
import glob
import ntpath
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path, PurePosixPath, PureWindowsPath
from secrets import token_hex
from typing import Any

from pydantic import BaseModel

from workbench.core.files import get_user_directory

#: Replaces a directory name that contains a user name, and matches any directory on loading.
MASKED_DIRECTORY = "~user"
#: The subdirectories of these are named after users.
PROFILE_ROOTS = ("users", "home")


def map_paths[T](value: T, convert: Callable[[Path], Path]) -> T:
    """Return `value` with `convert` applied to every `Path` in its models and collections.

    Parts that contain no changed path are shared with `value`, not copied.
    """
    mapped: Any = value
    if isinstance(value, Path):
        mapped = convert(value)
    elif isinstance(value, BaseModel):
        fields = {name: getattr(value, name) for name in type(value).model_fields}
        if (mapped_fields := map_paths(fields, convert)) is not fields:
            mapped = value.model_copy(update=mapped_fields)
    elif isinstance(value, dict):
        items = list(value.values())
        if (mapped_items := map_paths(items, convert)) is not items:
            mapped = dict(zip(value, mapped_items, strict=True))
    elif isinstance(value, list | tuple):
        items = [map_paths(item, convert) for item in value]
        if any(new is not old for new, old in zip(items, value, strict=True)):
            mapped = type(value)(items)
    return mapped


def list_paths(value: object) -> list[Path]:
    """Return the distinct paths in `value`, which may be a recipe or a result."""
    paths: dict[Path, Path] = {}
    map_paths(value, lambda path: paths.setdefault(path, path))
    return list(paths)


class LocationIndex:
    """This user's table of tokens and absolute paths.

    Each entry is a file named `<digest of the path>-<token>`, so that processes need no lock. An
    unwritable index is not an error: relative references still resolve.
    """

    def __init__(self) -> None:
        self._directory = get_user_directory("locations")
        self._tokens: dict[str, str] = {}
        self._entries: dict[str, list[Path]] = defaultdict(list)
        for entry in self._directory.glob("*-*"):
            digest, _, token = entry.name.partition("-")
            self._tokens[digest] = token
            self._entries[token].append(entry)

    def register_path(self, path: Path, token: str | None = None) -> str:
        """Return the token of `path`. A new entry gets `token`, or else a random one."""
        digest = sha256(os.fsencode(path)).hexdigest()[:32]
        if digest not in self._tokens:
            is_valid = token and re.fullmatch("[0-9a-f]{16}", token)
            self._tokens[digest] = token if token and is_valid else token_hex(8)
            with suppress(OSError):
                self._directory.mkdir(0o700, parents=True, exist_ok=True)
                (self._directory / f"{digest}-{self._tokens[digest]}").write_bytes(bytes(path))
        return self._tokens[digest]

    def find_paths(self, token: str) -> Iterator[Path]:
        """Yield the paths that are registered under `token`."""
        for entry in self._entries.get(token, ()):
            with suppress(OSError, ValueError):
                if content := entry.read_bytes():
                    yield Path(os.fsdecode(content))


class ReferenceEncoder:
    """Converts paths to references for the project at `project_path`."""

    def __init__(self, project_path: Path) -> None:
        self._directory = project_path.absolute().parent.resolve()
        self._index = LocationIndex()
        #: The token of each reference that `encode_path` has returned.
        self.tokens: dict[str, str] = {}

    def encode_path(self, path: Path) -> Path:
        """Return the relative path to store for `path`, and record its token."""
        if path.is_absolute() or not PureWindowsPath(path).anchor:  # Else from another system.
            path = path.absolute().parent.resolve() / path.name
        token = self._index.register_path(path)
        reference = _make_reference(path, str(self._directory), token)
        self.tokens[reference] = token
        return Path(reference)


class ReferenceResolver:
    """Converts the references of the project at `project_path` to paths on this computer.

    `tokens` is `ReferenceEncoder.tokens`. `recipe_paths` are the references in the recipe.
    """

    def __init__(
        self, project_path: Path, tokens: Mapping[str, str], recipe_paths: Iterable[Path]
    ) -> None:
        self._directory = project_path.resolve().parent
        self._index = LocationIndex()
        self._tokens = tokens
        self._name_counts = Counter(PureWindowsPath(path).name for path in recipe_paths)

    def resolve_path(self, stored_path: Path) -> Path:
        """Return the first candidate that exists, or else the path relative to the project."""
        reference = PureWindowsPath(stored_path).as_posix()
        token = self._tokens.get(reference, "")
        return self._find_file(reference, token, self._index.find_paths(token))

    def resolve_absolute_path(self, saved_directory: str | None, stored_path: Path) -> Path:
        """Resolve a path of format 1, which stored it whole, with the project's own directory."""
        if saved_directory == str(self._directory):
            return stored_path
        token = self._index.register_path(stored_path)
        reference = _make_reference(stored_path, saved_directory, token)
        return self._find_file(reference, token, [stored_path])

    def _find_file(self, reference: str, token: str, previous_paths: Iterable[Path]) -> Path:
        candidates = [self._join_reference(reference), *previous_paths]
        if MASKED_DIRECTORY in reference:
            pattern = glob.escape(reference).replace(MASKED_DIRECTORY, "*")
            if len(matches := glob.glob(pattern, root_dir=self._directory)) == 1:  # noqa: PTH207
                candidates.append(self._join_reference(matches[0]))
        # Attachments arrive without their directories.
        if self._name_counts[name := PurePosixPath(reference).name] <= 1:
            candidates.append(self._directory / name)
        if path := next(filter(os.path.exists, candidates), None):
            return path
        # The token survives a save here, so the computer that has the file still finds it.
        self._index.register_path(candidates[0], token)
        return candidates[0]

    def _join_reference(self, reference: str) -> Path:
        return Path(os.path.normpath(self._directory / reference))


def _make_reference(path: Path, directory: str | None, token: str) -> str:
    """Return `path` relative to `directory`, with "/" separators and user names masked.

    Paths are split by Windows' rules, which read those of either system. If the two share no
    directory, a relative path would spell out the absolute one, so only the file name is kept.
    """
    file = PureWindowsPath(path)
    if (
        directory
        and file.anchor
        and file.anchor.lower() == PureWindowsPath(directory).anchor.lower()
    ):
        path_module: Any = ntpath if file.drive else os.path
        parts = PureWindowsPath(path_module.relpath(path, directory)).parts
        descent_count = len(parts) - parts.count("..")
        if file.drive or descent_count < len(file.parts) - 1:
            parents = ("", *file.parts)[-descent_count - 1 : -2]
            names = map(_mask_user_name, parts[-descent_count:-1], parents, strict=False)
            return "/".join([*[".."] * parts.count(".."), *names, *parts[-1:]])
    return f"unknown-directory-{token[:8]}/{file.name}"


def _mask_user_name(name: str, parent_name: str) -> str:
    user_names = []
    with suppress(OSError, RuntimeError):
        user_names.append(Path.home().name)
        user_names.append(getpass.getuser())
    is_personal = parent_name.lower() in PROFILE_ROOTS or any(
        re.search(rf"(?<![^\W\d_]){re.escape(user_name)}(?![^\W\d_])", name, re.IGNORECASE)
        for user_name in filter(None, user_names)
    )
    return MASKED_DIRECTORY if is_personal else name
