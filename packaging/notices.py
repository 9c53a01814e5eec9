"""Gathers the licence of each package that has a file in the program."""

import json
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

from environment import PACKAGING_DIRECTORY, ROOT
from windows import to_windows_path

LICENCE_FILE = re.compile(r"licen[cs]e|copying|copyright|notice", re.IGNORECASE)
#: These come with the text of their commercial licence alone. We use them under the LGPL.
QT_PACKAGES = ("pyside6_essentials", "shiboken6")


@dataclass
class Package:
    name: str
    version: str
    licence: str
    files: list[Path]
    #: The licence files, by their heading in the notice.
    texts: dict[str, Path]


def write_notices(directory: Path, python: Path, shipped: Path) -> None:
    """Write to `directory` the licence of each package of `python` that has a file in `shipped`.

    `shipped` is the JSON list of source files that workbench.spec wrote.
    """
    sources = {source.lower() for source in json.loads(shipped.read_text()) if source}
    shutil.copytree(PACKAGING_DIRECTORY / "licences", directory)
    shutil.copy(ROOT / "LICENSE", directory / "Combustion Workbench.txt")
    lines = []
    for package in sorted(
        [*_read_wheel_packages(python), *_read_conda_packages(python)],
        key=lambda package: package.name.lower(),
    ):
        if not any(to_windows_path(file).lower() in sources for file in package.files):
            continue
        if package.name.lower() in QT_PACKAGES:
            package.licence, package.texts = "LGPL-3.0-only", {"LGPL-3": directory / "LGPL-3.txt"}
        if not package.texts:
            sys.exit(f"{package.name} is in the program, but comes with no licence text.")
        (directory / f"{package.name}.txt").write_bytes(
            b"\n\n".join(
                f"======== {name} ========\n\n".encode() + path.read_bytes()
                for name, path in sorted(package.texts.items())
            )
        )
        lines.append(f"{package.name:<27}{package.version:<14}{package.licence}".rstrip() + "\n")
    with (directory / "README.txt").open("a", encoding="utf-8") as readme:
        readme.writelines(lines)


def _read_wheel_packages(python: Path) -> Iterator[Package]:
    for wheel in distributions(path=[str(python / "Lib/site-packages")]):
        metadata = wheel.metadata
        classifiers = [
            classifier
            for classifier in metadata.get_all("Classifier", [])
            if classifier.startswith("License")
        ]
        declared = metadata.get("License-Expression") or ", ".join(
            classifier.rpartition(" :: ")[2] for classifier in classifiers
        )
        texts = {
            str(file): Path(file.locate())
            for file in wheel.files
            if LICENCE_FILE.search(str(file)) and file.suffix not in (".py", ".pyc")
        }
        licence = declared or metadata.get("License", "").partition("\n")[0]
        files = [Path(file.locate()) for file in wheel.files]
        yield Package(wheel.name, wheel.version, licence, files, texts)


def _read_conda_packages(python: Path) -> Iterator[Package]:
    for record in python.glob("conda-meta/*.json"):
        metadata = json.loads(record.read_text("utf-8"))
        licence_files = Path(metadata["extracted_package_dir"], "info/licenses").glob("*")
        texts = {path.name: path for path in licence_files if path.suffix not in (".DOCX", ".RTF")}
        files = [python / file for file in metadata["files"]]
        yield Package(metadata["name"], metadata["version"], metadata["license"], files, texts)
