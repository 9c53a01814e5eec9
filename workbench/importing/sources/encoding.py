"""Character encoding detection for text files."""

import re

_CANDIDATES = [
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "cp1252",
    "gb18030",
    "cp949",
]


def detect_encoding(content: bytes) -> str:
    """Return the codec name for `content`, the first and last bytes of a file, using chardet."""
    if content.isascii() and b"\0" not in content[:200]:
        return "utf-8"
    import chardet

    # Detectors fail on text that is mostly digits, so pass only the non-ASCII cells. The cp1252
    # bytes of "°C" are also a rare Korean syllable, so insert a space between them.
    cells = dict.fromkeys(re.split(rb"[,;\t\r\n]", content[: 2**17] + content[-(2**16) :]))
    non_ascii = b" ".join(cell for cell in cells if not cell.isascii())
    non_ascii = re.sub(rb"(?<![\x80-\xff])([\xb0\xba])(?=[A-Z])", rb"\1 ", non_ascii)
    sample = content[:2000] if b"\0" in content[:2000] else non_ascii[:4000]
    encoding = (
        chardet.detect(sample, include_encodings=_CANDIDATES)["encoding"] or "utf-8"
    ).lower()
    if encoding == "utf-16":
        return "utf-16-be" if content.startswith(b"\xfe") else "utf-16-le"
    return {"utf-8-sig": "utf-8", "windows-1252": "cp1252"}.get(encoding, encoding)
