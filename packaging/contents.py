"""The modules and files that the Windows program excludes."""

from fnmatch import fnmatch

from windows import WINE_SUBSTITUTE_DLLS

#: Optional imports of our libraries, which this program never reaches.
UNUSED_MODULES = [
    # Not distutils: PyInstaller aliases it to setuptools, and fails if the alias is excluded.
    *("tkinter", "sqlite3", "setuptools", "pkg_resources", "pydoc_data"),
    *(f"PySide6.Qt{name}" for name in ("Network", "Test", "UiTools")),
    *(f"PIL.{name}" for name in ("_avif", "AvifImagePlugin", "ImageTk", "_imagingtk", "ImageQt")),
    *(f"pyarrow.{_}{name}" for name in ("flight", "substrait", "orc") for _ in ("", "_")),
    *(f"pyarrow._{name}" for name in ("s3fs", "gcsfs", "azurefs", "hdfs", "pyarrow_cpp_tests")),
    *("pyarrow.conftest", "pyqtgraph.opengl", "pyqtgraph.examples", "pyqtgraph.jupyter"),
    *("dask.array", "dask.dataframe", "dask.bag", "pandas.io.formats.style"),
    *("lxml.html", "lxml.objectify", "lxml.isoschematron", "numba.tests", "numba.testing"),
]

#: Files that PyInstaller's hooks would add, as patterns of paths in the program.
UNUSED_FILES = [
    # Windows 10 and later always use their own C runtime.
    "api-ms-win-*",
    "ucrtbase.dll",
    # A stub made for wine would shadow the real DLL on Windows.
    *(f"*{name}" for name in WINE_SUBSTITUTE_DLLS),
    # Sources, headers and type stubs.
    *(f"*.{kind}" for kind in ("c", "cc", "cpp", "h", "lib", "pxd", "pxi", "pyx", "tp", "pyi")),
    "*/py.typed",
    "*/tests/*",
    "pyarrow/include/*",
    "pyarrow/src/*",
    *(f"pyarrow/*{name}*" for name in ("flight", "substrait", "s3", "gcs", "azure", "hdfs")),
    "numba/np/ufunc/tbbpool*",
    "PySide6/opengl32sw.dll",
    "PySide6/Qt6Network.dll",
    "PySide6/translations/*",
    "PySide6/plugins/generic/*",
    "PySide6/plugins/platforms/qdirect2d.dll",
    "PySide6/plugins/platforms/qminimal.dll",
    *(f"PySide6/plugins/imageformats/q{name}.dll" for name in ("icns", "tga", "wbmp", "pdf")),
    "matplotlib/mpl-data/sample_data/*",
    "matplotlib/mpl-data/images/*",
    "sklearn/datasets/*/*",
    "distributed/http/static/*",
    "reportlab/fonts/DarkGarden*",  # A sample font under the GPL.
]


def is_used(path: str) -> bool:
    """Return whether the file at `path`, relative to the program, is included."""
    return not any(fnmatch(path.replace("\\", "/"), pattern) for pattern in UNUSED_FILES)
