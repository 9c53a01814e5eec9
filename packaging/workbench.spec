# The PyInstaller specification: one directory that holds a windowed program and a console one.

import json
import sys
from pathlib import Path

ROOT = Path(SPECPATH).parent
sys.path[:0] = [SPECPATH, str(ROOT)]

from branding import NAME, build_version_resource, write_icon
from contents import UNUSED_MODULES, is_used
from PyInstaller.utils.hooks import collect_submodules, copy_metadata

from workbench import __version__

modules = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted(ROOT.glob("workbench/**/*.py"))
    if path.stem != "__main__"
}
# Numba keys its cache by the source's path, so these stay as source files.
numba_modules = [name for name, path in modules.items() if b"numba" in path.read_bytes()]
# moocore reads its own version from its metadata, and Dask compares the others' with the cluster's.
metadata_packages = ["moocore", "cloudpickle", "msgpack", "pandas", "tornado"]

analysis = Analysis(
    ["launch.py"],
    pathex=[str(ROOT)],
    datas=[
        *((str(ROOT / name), name) for name in ("docs", "projects", "resources")),
        *(entry for name in metadata_packages for entry in copy_metadata(name)),
    ],
    hiddenimports=[*modules, *collect_submodules("chardet"), "_cffi_backend"],
    excludes=UNUSED_MODULES,
    runtime_hooks=[str(Path(SPECPATH, "wine_hook.py"))],
    hooksconfig={"matplotlib": {"backends": ["Agg", "SVG"]}},
    # The LGPL lets users replace these two, which they could not do inside the program's archive.
    module_collection_mode=dict.fromkeys([*numba_modules, "moocore", "bidi"], "py"),
)
files = [entry for entry in analysis.binaries + analysis.datas if is_used(entry[0])]
sources = [source for _, source, _ in files + analysis.pure + analysis.scripts]
Path(workpath, "shipped.json").write_text(json.dumps(sources))

icon = Path(workpath, "icon.ico")
write_icon(ROOT / "resources/icon.svg", icon)
notice = next(line for line in (ROOT / "LICENSE").read_text().splitlines() if "Copyright" in line)
archive = PYZ(analysis.pure)
programs = [
    EXE(
        archive,
        analysis.scripts,
        exclude_binaries=True,
        name=name,
        console=console,
        icon=str(icon),
        version=build_version_resource(name, __version__, notice),
        upx=False,
    )
    for name, console in ((NAME, False), ("workbench", True))
]
COLLECT(*programs, files, name=NAME, upx=False)
