"""Runs the workbench from a checkout, setting up its own environment in .venv first.

python start.py             opens the window
python start.py test        runs the tests
python start.py check       runs ruff, mypy and import-linter
python start.py COMMAND...  runs any `workbench` command
"""

# Older Pythons must get as far as the version check.
from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from ctypes.util import find_library
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
SCRIPTS_DIRECTORY = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
MIN_PYTHON_VERSION = (3, 14)
#: A missing wheel fails at once instead of compiling. The two exceptions are pure Python.
WHEEL_OPTIONS = ("--only-binary", ":all:", "--no-binary", "minisom,odfpy")

#: What Qt needs on Linux that pip cannot install: each library, and Debian's package of it.
QT_LIBRARIES = {
    "EGL": "libegl1",
    "GL": "libgl1",
    "dbus-1": "libdbus-1-3",
    "fontconfig": "libfontconfig1",
    "glib-2.0": "libglib2.0-0",
    "xkbcommon": "libxkbcommon0",
}
X11_LIBRARIES = {
    "xcb-cursor": "libxcb-cursor0",
    "xcb-icccm": "libxcb-icccm4",
    "xcb-keysyms": "libxcb-keysyms1",
    "xcb-shape": "libxcb-shape0",
    "xkbcommon-x11": "libxkbcommon-x11-0",
}


def run_program(program: str, *arguments: str, directory: Path | None = ROOT) -> None:
    """Run `program` from the environment in `directory`, and exit if it fails."""
    if status := subprocess.call([SCRIPTS_DIRECTORY / program, *arguments], cwd=directory):
        sys.exit(status)


def get_marker_path(description: str) -> Path:
    """The file whose presence records that the setup step `description` has completed."""
    return ENVIRONMENT / hashlib.sha256(description.encode()).hexdigest()[:16]


def create_environment() -> None:
    """Create .venv, replacing one that is incomplete, has moved, or belongs to another Python."""
    marker = get_marker_path(f"{sys.version} {sys.base_prefix} {ROOT}")
    if not marker.exists():
        if Path(sys.prefix).resolve() == ENVIRONMENT.resolve():
            sys.exit(f"{ENVIRONMENT} must be rebuilt. Deactivate it, and run this command again.")
        venv.create(ENVIRONMENT, clear=True, with_pip=True, symlinks=os.name != "nt")
        marker.touch()


def install_packages(extra: str) -> None:
    """Install the project with `extra`, such as "[dev]", unless its requirements are unchanged."""
    create_environment()
    files = [(ROOT / name).read_text("utf-8") for name in ("pyproject.toml", "constraints.txt")]
    marker = get_marker_path(f"{files} {extra}")
    if not marker.exists():
        print("Setting up. This takes a minute or two, the first time only.", flush=True)
        requirements = ("-c", "constraints.txt", "-e", f".{extra}")
        run_program("python", "-m", "pip", "install", "-q", *WHEEL_OPTIONS, *requirements)
        marker.touch()


def install_system_libraries(libraries: dict[str, str]) -> None:
    """On Debian and Ubuntu, install the package of each of `libraries` that is missing."""
    if sys.platform != "linux":
        return
    if missing := [package for name, package in libraries.items() if not find_library(name)]:
        apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
        print(f"Qt needs these system packages: {' '.join(missing)}", flush=True)
        if shutil.which("apt-get") and shutil.which(apt[0]):
            subprocess.call([*apt, "update", "-qq"])
            subprocess.call([*apt, "install", "-y", "-qq", "--no-install-recommends", *missing])


def main(arguments: list[str]) -> None:
    if sys.version_info < MIN_PYTHON_VERSION:
        sys.exit("Combustion Workbench needs Python 3.14 or later. Install Python 3.15.")
    if arguments[:1] == ["test"]:
        install_packages("[dev]")
        install_system_libraries(QT_LIBRARIES)
        # Two processes, each with one BLAS thread, are faster than one with two.
        os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
        run_program("python", "-m", "pytest", "-q", "-n", "2", "--dist", "loadfile", *arguments[1:])
    elif arguments == ["check"]:
        install_packages("[dev]")
        run_program("ruff", "check", ".")
        run_program("ruff", "format", "--check", ".")
        run_program("mypy")
        run_program("lint-imports")
    else:
        install_packages("")
        if not arguments or Path(arguments[0]).suffix:
            has_display = "DISPLAY" in os.environ
            install_system_libraries(QT_LIBRARIES | X11_LIBRARIES if has_display else {})
        run_program("python", "-m", "workbench", *arguments, directory=None)


if __name__ == "__main__":
    main(sys.argv[1:])
