"""The entry point of both Windows executables."""

import multiprocessing
import os
import sys
from pathlib import Path

from workbench.cli import main
from workbench.core.files import get_user_directory

# The installation directory may be read-only. The uninstaller removes the cache.
CACHE_DIRECTORY = get_user_directory("cache")
# Numba stamps its cache with the executable, so two that shared one would invalidate each other.
os.environ.setdefault("NUMBA_CACHE_DIR", str(CACHE_DIRECTORY / "numba" / Path(sys.executable).stem))
# PyInstaller would use a new directory at each start, so every font would be indexed again.
os.environ["MPLCONFIGDIR"] = str(CACHE_DIRECTORY / "matplotlib")

for stream in ("stdout", "stderr"):
    if getattr(sys, stream) is None:  # The windowed program has neither, and libraries print.
        setattr(sys, stream, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115

multiprocessing.freeze_support()
main()
