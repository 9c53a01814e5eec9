"""The report's logo, embedded in the recipe as a data URI."""

import base64
import io
import warnings
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.files import translate_file_errors

DATA_URI_PREFIX = "data:image/png;base64,"
FORMATS = ("PNG", "JPEG", "BMP", "GIF")
MAX_BYTES, MAX_PIXELS = 10 * 2**20, 40_000_000
#: A logo is shrunk to fit this, which prints at over 300 dots to the inch.
MAX_SIZE = (650, 240)


def encode_logo(path: Path) -> str:
    """Return the image at `path` as a data URI: upright, on white, and with no metadata."""
    with translate_file_errors(path), path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    try:
        return DATA_URI_PREFIX + base64.b64encode(_normalise_image(content)).decode()
    except ValueError as error:
        raise WorkbenchError(f"{path} cannot be the logo: {error}") from error


def decode_logo(logo: str) -> bytes:
    """Return the data URI `logo` as PNG. It is validated again, since a recipe is untrusted."""
    try:
        if not logo.startswith(DATA_URI_PREFIX):
            raise ValueError("it names a file that was never read. Choose the logo again.")
        return _normalise_image(base64.b64decode(logo.removeprefix(DATA_URI_PREFIX)))
    except ValueError as error:
        raise WorkbenchError(f"The report's logo cannot be used: {error}") from error


def _normalise_image(content: bytes) -> bytes:
    from PIL import Image, ImageOps

    size_error = ValueError(
        f"it is over the limit of {MAX_BYTES >> 20} MB or {MAX_PIXELS // 10**6} million pixels. "
        "Save a smaller copy."
    )
    if len(content) > MAX_BYTES:
        raise size_error
    try:
        with warnings.catch_warnings(action="ignore"):  # Our own limit is the lower.
            opened = Image.open(io.BytesIO(content), formats=FORMATS)
        if opened.width * opened.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        image = ImageOps.exif_transpose(opened)
        if image.mode == "I;16":  # Converting would clip it to white.
            image = image.point(lambda level: level / 256)
        image = image.convert("RGBA")
    except Image.DecompressionBombError:
        raise size_error from None
    except (OSError, SyntaxError, ValueError) as error:
        raise ValueError(
            "it is damaged, or is not a PNG, JPEG, BMP or GIF picture. Save it again as PNG."
        ) from error
    image.thumbnail(MAX_SIZE, Image.Resampling.LANCZOS)
    background, file = Image.new("RGB", image.size, "white"), io.BytesIO()
    background.paste(image, mask=image)
    background.save(file, "png")
    return file.getvalue()
