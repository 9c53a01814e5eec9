"""Links stub Windows DLLs on any system, with the Zig toolchain from `install_host_tools`."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

# A DLL must have an entry point. `stub` is the target of exports that do nothing.
SOURCE = "int DllMainCRTStartup(void) { return 1; }\nvoid *stub(void) { return 0; }\n"


def write_dll(path: Path, exports: dict[str, str], tools: Path) -> None:
    """Write a DLL to `path`. Each of `exports` maps to `stub`, or forwards to a `dll.function`."""
    lines = ["EXPORTS", *(f"{name} = {target}" for name, target in sorted(exports.items()))]
    command = [tools / "ziglang/zig", "cc", "-target", "x86_64-windows-gnu", "-shared", "-nostdlib"]
    with TemporaryDirectory() as directory:
        Path(directory, "dll.c").write_text(SOURCE)
        Path(directory, "dll.def").write_text("\n".join(lines) + "\n")
        subprocess.check_call(
            [*command, "-Os", "-s", "dll.c", "dll.def", "-o", path.name], cwd=directory
        )
        path.write_bytes(Path(directory, path.name).read_bytes())
