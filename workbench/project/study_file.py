"""The recipe as TOML text."""

import os
import tomllib
from pathlib import Path

import tomli_w

from workbench.core.errors import WorkbenchError
from workbench.core.files import atomic_write, translate_file_errors
from workbench.project.recipe import Recipe

MAX_BYTES = 4 * 2**20


def read_recipe(path: Path, input_paths: set[Path] | None = None) -> Recipe:
    """Parse the study file at `path`. Every path that it names is added to `input_paths`."""
    with translate_file_errors(path), path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    try:
        if len(content) > MAX_BYTES:
            raise WorkbenchError(f"it is over the limit of {MAX_BYTES >> 20} MB for a study file.")
        recipe = Recipe.parse(tomllib.loads(content.decode("utf-8-sig")))
    except UnicodeDecodeError:
        raise WorkbenchError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except RecursionError:
        raise WorkbenchError(f"{path} nests its brackets too deeply for a study file.") from None
    except tomllib.TOMLDecodeError as error:
        raise WorkbenchError(
            f"{path} is not valid TOML: {error}. Put text in straight quotes, write decimals "
            "with a point, and write paths with / or inside single quotes."
        ) from None
    except WorkbenchError as error:
        raise WorkbenchError(f"{path}: {error}") from None
    directory = path.absolute().parent

    def resolve_path(file: Path) -> Path:
        # A study written on Windows must also run on Linux.
        resolved = (directory / str(file).replace("\\", "/")).resolve()
        if input_paths is not None:
            input_paths.add(resolved)
        return resolved

    return recipe.relocate_paths(resolve_path)


def write_recipe(recipe: Recipe, path: Path) -> None:
    """Write what differs from the defaults, with paths relative to the file."""

    def make_relative(file: Path) -> Path:
        try:
            return Path(os.path.relpath(file, path.resolve().parent))
        except ValueError:  # On another Windows drive.
            return file

    portable = recipe.changed(tests=recipe.tests.drop_imported_entries()).relocate_paths(
        make_relative
    )
    values = portable.model_dump(mode="json", exclude_defaults=True, exclude_none=True)
    with atomic_write(path) as file:
        tomli_w.dump(values, file)
