"""Runs Windows programs: directly on Windows, and under wine elsewhere."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dlls import write_dll

IS_WINDOWS = sys.platform == "win32"

_ICU_CONVERTER_FUNCTIONS = (
    *("open", "close", "reset", "countAvailable", "getAvailableName", "getMaxCharSize"),
    *("getName", "getStandardName", "fromUnicode", "toUnicode"),
    *("fromUCountPending", "toUCountPending", "cbFromUWriteUChars", "cbToUWriteUChars"),
    *("getFromUCallBack", "getToUCallBack", "setFromUCallBack", "setToUCallBack"),
)
#: Windows DLLs that wine 8 lacks or implements in part, with the exports to pass to `write_dll`.
WINE_SUBSTITUTE_DLLS = {
    # Libraries written in Rust get their random numbers here.
    "bcryptprimitives.dll": {"ProcessPrng": "advapi32.SystemFunction036"},
    # Qt imports ICU for legacy text encodings, which this program decodes in Python.
    "icuuc.dll": {f"ucnv_{name}": "stub" for name in _ICU_CONVERTER_FUNCTIONS}
    | {f"UCNV_{direction}_U_CALLBACK_SUBSTITUTE": "stub" for direction in ("FROM", "TO")},
    # Qt reads the screen's colour profile, and works without one.
    "mscms.dll": dict.fromkeys(
        (
            "OpenColorProfileW",
            "CloseColorProfile",
            "GetColorProfileFromHandle",
            "WcsCreateIccProfile",
        ),
        "stub",
    ),
}


def to_windows_path(path: Path) -> str:
    """Return `path` as a Windows program sees it."""
    return str(path) if IS_WINDOWS else "Z:" + str(path).replace("/", "\\")


def to_windows_version(version: str) -> tuple[int, ...]:
    """Return the four numbers of a version resource. A suffix such as `.dev0` is dropped."""
    release = re.findall(r"^\d+(?:\.\d+)*", version)[0]
    return (*map(int, release.split(".")), 0, 0, 0)[:4]


def start_process(
    *command: str | Path, cwd: Path | None = None, **variables: str
) -> subprocess.Popen:
    """Start the Windows `command` with the extra environment `variables`, piping its output."""
    arguments = [
        to_windows_path(argument) if isinstance(argument, Path) else argument
        for argument in command
    ]
    # Under wine, Python cannot use standard streams that are files.
    return subprocess.Popen(
        arguments if IS_WINDOWS else ["wine", *arguments],
        cwd=cwd,
        env={
            key: value for key, value in os.environ.items() if not key.startswith(("PYTHON", "QT_"))
        }
        | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )


def run_process(*command: str | Path, cwd: Path | None = None, **variables: str) -> str:
    """Run `command`, echoing and returning its output. Exit if it fails."""
    lines = []
    with start_process(*command, cwd=cwd, **variables) as process:
        for line in process.stdout:
            print(line, end="", flush=True)
            lines.append(line)
    if process.returncode:
        sys.exit(f"{command[0]} failed with status {process.returncode}.")
    return "".join(lines)


@contextmanager
def open_windows_environment(prefix: Path, work_directory: Path) -> Iterator[None]:
    """On other systems than Windows, run the wine `prefix` on its own X server during the block."""
    if IS_WINDOWS:
        yield
        return
    xvfb = ["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-nolisten", "tcp"]
    with subprocess.Popen(xvfb, stdout=subprocess.PIPE, text=True) as x_server:
        os.environ.update(
            DISPLAY=f":{x_server.stdout.readline().strip()}",
            LC_ALL="C.UTF-8",
            WINEPREFIX=str(prefix),
            WINEARCH="win64",
            WINEDEBUG="-all",
            WINEDLLOVERRIDES="mscoree,mshtml=;winemenubuilder.exe=d",
        )
        try:
            _boot_wine(prefix, work_directory)
            yield
        finally:
            subprocess.call(["wineserver", "-k"])
            x_server.terminate()


def _boot_wine(prefix: Path, work_directory: Path) -> None:
    prefix.mkdir(parents=True, exist_ok=True)
    # Started here and kept running, wine's services cannot inherit a pipe and keep it open.
    for command in (["wineserver", "-p"], ["wine", "wineboot"]):
        subprocess.check_call(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    if not (ready := prefix / "ready").exists():
        run_process("winecfg", "-v", "win10")
        # A crash must end the program, not wait in a debugger.
        debugger_key = r"HKLM\Software\Microsoft\Windows NT\CurrentVersion\AeDebug"
        run_process("reg", "add", debugger_key, "/v", "Debugger", "/d", "", "/f")
        # Wine's own C runtime lacks functions that NumPy calls.
        runtime = prefix / "drive_c/windows/system32/ucrtbase.dll"
        Path(
            shutil.copy(work_directory / "python" / runtime.name, runtime.with_suffix(".new"))
        ).replace(runtime)
        for name, exports in WINE_SUBSTITUTE_DLLS.items():
            write_dll(runtime.with_name(name), exports, work_directory / "tools")
        ready.touch()
    # Wine's WMI aborts `platform.platform()`. With wbemprox disabled, Python falls back.
    os.environ["WINEDLLOVERRIDES"] += ";ucrtbase=n,b;mscms=n;wbemprox=d"
