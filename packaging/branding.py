"""The icon and the version resource of the two programs."""

from pathlib import Path

from PIL import Image
from PyInstaller.utils.win32 import versioninfo
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from windows import to_windows_version

NAME = "Combustion Workbench"


def write_icon(svg_path: Path, icon_path: Path) -> None:
    """Render `svg_path` to the multi-resolution Windows icon `icon_path`."""
    image = QImage(256, 256, QImage.Format.Format_RGBA8888)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(svg_path)).render(painter)
    sizes = [(side, side) for side in (16, 20, 24, 32, 40, 48, 64, 256)]
    Image.frombytes("RGBA", (256, 256), bytes(image.constBits())).save(icon_path, sizes=sizes)


def build_version_resource(
    program: str, version: str, copyright_notice: str
) -> versioninfo.VSVersionInfo:
    """Return the version resource of the executable named `program`."""
    numbers = to_windows_version(version)
    strings = {
        "FileDescription": NAME,
        "FileVersion": version,
        "LegalCopyright": copyright_notice,
        "OriginalFilename": f"{program}.exe",
        "ProductName": NAME,
        "ProductVersion": version,
    }
    string_table = versioninfo.StringTable(
        "040904B0", [versioninfo.StringStruct(*item) for item in strings.items()]
    )
    return versioninfo.VSVersionInfo(
        versioninfo.FixedFileInfo(filevers=numbers, prodvers=numbers),
        [
            versioninfo.StringFileInfo([string_table]),
            versioninfo.VarFileInfo([versioninfo.VarStruct("Translation", [0x0409, 0x04B0])]),
        ],
    )
