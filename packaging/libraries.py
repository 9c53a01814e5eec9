"""Removes FFmpeg's unused libraries from the program, and checks that no DLL is missing.

PyAV's FFmpeg is linked to x264 and x265, which are under the GPL, and Windows will not load it
unless DLLs of those names exist. We only decode, with FFmpeg's own code, so each is replaced by
one that has the same function names and does nothing. So are the other encoders, and the text
renderers of the subtitle filters.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import pefile
from dlls import write_dll

STUBBED_LIBRARIES = (
    *("libx264", "libx265", "libSvtAv1Enc", "libvmaf", "libvpl", "libvpx", "libwebp", "libopus"),
    *("libfreetype", "libfribidi", "libharfbuzz", "libunibreak"),
)
#: These are listed in licences/README.txt. Review the licence of any addition.
SHIPPED_LIBRARIES = ("av", "sw", "libdav1d", "libiconv", "libz-", "libgcc", "libwinpthread")
#: Wine and developers' PCs have these, but a fresh Windows does not.
VISUAL_C_RUNTIMES = ("msvcp1", "vcruntime", "vcomp", "concrt")


def stub_unused_libraries(program: Path, tools: Path) -> None:
    """Replace `STUBBED_LIBRARIES` in `program` by stubs, linked with the toolchain in `tools`."""
    directory = program / "_internal/av.libs"
    imported_functions: dict[str, set[str]] = {}
    for library in directory.glob("*.dll"):
        if library.name.startswith(SHIPPED_LIBRARIES):
            for name, functions in _read_imports(library):
                imported_functions.setdefault(name, set()).update(functions)
        else:
            library.unlink()
    for name, functions in imported_functions.items():
        if name.startswith(STUBBED_LIBRARIES):
            write_dll(directory / name, dict.fromkeys(functions, "stub"), tools)


def check_dll_dependencies(program: Path, system: Path) -> None:
    """Exit if a binary in `program` imports a DLL that is neither there nor in `system`.

    PyInstaller only warns of a missing DLL, and this build removes some itself.
    """
    binaries = [path for path in program.rglob("*") if path.suffix in (".dll", ".pyd", ".exe")]
    present = {path.name.lower() for path in binaries}
    present |= {
        name
        for path in system.iterdir()
        if not (name := path.name.lower()).startswith(VISUAL_C_RUNTIMES)
    }
    if missing := [
        f"{path.relative_to(program)} needs {name}, which is not in the program."
        for path in binaries
        for name, _ in _read_imports(path)
        if name.lower() not in present and not name.startswith("api-ms-win-")
    ]:
        sys.exit("\n".join(missing))


def _read_imports(path: Path) -> Iterator[tuple[str, set[str]]]:
    with pefile.PE(data=path.read_bytes(), fast_load=True) as binary:
        binary.parse_data_directories([pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_IMPORT"]])
        for entry in getattr(binary, "DIRECTORY_ENTRY_IMPORT", []):
            yield (
                entry.dll.decode(),
                {symbol.name.decode() for symbol in entry.imports if symbol.name},
            )
