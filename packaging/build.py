"""Builds the Windows installer and the portable directory. docs/windows.md lists the tools."""

import argparse
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path, PureWindowsPath

from environment import PACKAGING_DIRECTORY, ROOT, install_host_tools, install_windows_python
from notices import write_notices
from windows import (
    IS_WINDOWS,
    open_windows_environment,
    run_process,
    to_windows_path,
    to_windows_version,
)

NAME = "Combustion Workbench"
VERSION = runpy.run_path(str(ROOT / "workbench/__init__.py"))["__version__"]
INSTALLER = f"combustion-workbench-{VERSION}-setup.exe"
DEFAULT_OUTPUT_DIRECTORY = ROOT / "dist/windows"


def build_distribution(output_directory: Path, quick: bool) -> None:
    """Freeze the program into `output_directory`, with its installer. `quick` compresses less."""
    work_directory, program = output_directory / "work", output_directory / NAME
    python, freeze_directory = work_directory / "python", work_directory / "freezing/workbench"
    install_windows_python(python)
    install_host_tools(work_directory / "tools")
    sys.path.append(str(work_directory / "tools"))
    from libraries import check_dll_dependencies, stub_unused_libraries

    with open_windows_environment(work_directory / "wine", work_directory):
        path_arguments = (
            "--workpath",
            freeze_directory.parent,
            "--distpath",
            output_directory,
            PACKAGING_DIRECTORY / "workbench.spec",
        )
        # Conda keeps Python's DLLs here. The builder's own PATH is excluded.
        search_path = {
            "PATH" if IS_WINDOWS else "WINEPATH": to_windows_path(python / "Library/bin")
        }
        run_process(
            python / "python.exe",
            "-I",
            "-m",
            "PyInstaller",
            "--noconfirm",
            *path_arguments,
            **search_path,
        )
    stub_unused_libraries(program, work_directory / "tools")
    windows = (
        Path(os.environ["SYSTEMROOT"]) if IS_WINDOWS else work_directory / "wine/drive_c/windows"
    )
    check_dll_dependencies(program, windows / "system32")
    write_notices(program / "licences", python, freeze_directory / "shipped.json")
    installer = output_directory / INSTALLER
    build_installer(program, installer, freeze_directory / "icon.ico", quick)
    print(f"Wrote {program} ({get_directory_size(program) / 1e6:.0f} MB)")
    print(f"Wrote {installer} ({installer.stat().st_size / 1e6:.0f} MB)")


def build_installer(program: Path, installer: Path, icon: Path, quick: bool) -> None:
    """Compile the NSIS `installer` for the directory `program`."""
    removal_path = icon.with_name("removal.nsh")
    removal_path.write_text(build_removal_script(program), "utf-8")
    values = {
        "NAME": NAME,
        "VERSION": VERSION,
        "NUMERIC_VERSION": ".".join(map(str, to_windows_version(VERSION))),
        "PROGRAM": program,
        "INSTALLER": installer,
        "ICON": icon,
        "REMOVAL": removal_path,
        "KILOBYTES": get_directory_size(program) // 1024,
    } | ({"QUICK": 1} if quick else {})
    defines = [f"-D{name}={value}" for name, value in values.items()]
    subprocess.check_call(
        [
            "makensis",
            "-V2",
            "-INPUTCHARSET",
            "UTF8",
            *defines,
            PACKAGING_DIRECTORY / "installer.nsi",
        ]
    )


def get_directory_size(directory: Path) -> int:
    """Return the total size of the files under `directory`, in bytes."""
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())


def build_removal_script(program: Path) -> str:
    """Return NSIS commands that delete only the files of `program`. RMDir skips if not empty."""
    return "".join(
        '{} "$INSTDIR\\{}"\n'.format(
            "RMDir" if path.is_dir() else "Delete",
            str(PureWindowsPath(path.relative_to(program))).replace("$", "$$"),
        )
        for path in sorted(program.rglob("*"), reverse=True)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=DEFAULT_OUTPUT_DIRECTORY, help="the output directory"
    )
    parser.add_argument("--quick", action="store_true", help="compress less, for trying a change")
    options = parser.parse_args()
    required = ("micromamba", "uv", "makensis", *(() if IS_WINDOWS else ("wine", "Xvfb")))
    if missing := [tool for tool in required if not shutil.which(tool)]:
        sys.exit(f"Install {', '.join(missing)} first, as docs/windows.md says.")
    build_distribution(options.out.resolve(), options.quick)
