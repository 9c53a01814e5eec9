"""Installs the pinned Windows Python and packages that the program is frozen from."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

PACKAGING_DIRECTORY = Path(__file__).resolve().parent
ROOT = PACKAGING_DIRECTORY.parent
CONSTRAINT_FILES = (ROOT / "constraints.txt", PACKAGING_DIRECTORY / "constraints.txt")
# Relative to ROOT, because uv splits this option's value at spaces.
CONSTRAINT_OPTIONS = [f"--constraints={path.relative_to(ROOT)}" for path in CONSTRAINT_FILES]


def install_windows_python(directory: Path) -> None:
    """Install Python and the packages into `directory`, skipping what is up to date."""
    specification, installed_specification = (
        (PACKAGING_DIRECTORY / "python.txt").read_text("utf-8"),
        directory / "python.txt",
    )
    if (
        not installed_specification.exists()
        or installed_specification.read_text("utf-8") != specification
    ):
        shutil.rmtree(directory, ignore_errors=True)
        create = [
            "micromamba",
            "create",
            "-qy",
            "--platform",
            "win-64",
            "--no-deps",
            "-p",
            directory,
        ]
        channel = ["--override-channels", "-c", "conda-forge"]
        subprocess.check_call([*create, *channel, "-f", PACKAGING_DIRECTORY / "python.txt"])
        installed_specification.write_text(specification, "utf-8")
    version = re.findall(r"^python=(.+)", specification, re.MULTILINE)[0]
    target = ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", version]
    sources = ["pyproject.toml", "--extra", "cluster", "-", "--no-header", "--no-annotate"]
    resolved = _run_uv("compile", *sources, *CONSTRAINT_OPTIONS, *target, text="pyinstaller")
    pinned = {
        name for path in CONSTRAINT_FILES for name in parse_pinned_names(path.read_text("utf-8"))
    }
    if unpinned := [line for line in resolved.split() if not parse_pinned_names(line) <= pinned]:
        sys.exit("\n".join(["Add these lines to packaging/constraints.txt:", *unpinned]))
    _run_uv("sync", "-", *target, "--target", directory / "Lib/site-packages", text=resolved)


def install_host_tools(directory: Path) -> None:
    """Install the dependencies of `libraries.py` and `dlls.py` into `directory`, for the host."""
    _run_uv("install", *CONSTRAINT_OPTIONS, "--target", directory, "pefile", "ziglang")


def parse_pinned_names(constraints: str) -> set[str]:
    """Return the normalised names of the packages that the text `constraints` pins."""
    names = re.findall(r"^([\w.-]+)==", constraints, re.MULTILINE)
    return {re.sub(r"[_.]", "-", name).lower() for name in names}


def _run_uv(*arguments: str | Path, text: str = "") -> str:
    command = ["uv", "pip", *arguments, "--python", sys.executable]
    return subprocess.check_output(command, cwd=ROOT, input=text, text=True)
