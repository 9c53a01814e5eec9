"""The bit fields of OPC DA, OPC HDA and OPC UA status codes, and of the systems that use them."""

import re
from collections.abc import Collection
from math import isnan

from workbench.importing.parsing.numbers import parse_any_number

#: OPC UA and Ignition keep the severity in the top two of 32 bits; both are clear if good.
_SEVERITY_MASK = 0xC000_0000
#: OPC DA's low byte, without its two limit bits: good, and good with a local override. Siemens and
#: PROFIBUS also use 0x80. OPC HDA and vendors add flags in the higher bytes.
_DA_STATUS_MASK, _DA_GOOD = 0xFC, (0x80, 0xC0, 0xD8)
#: OPC HDA's flags for no bound, no data and data lost.
_HDA_MISSING_MASK = 0x70_0000
#: A negative number above this is an error number, not a status code stored as an int32.
_MAX_NEGATIVE_STATUS = -(2**24)


def parse_quality_code(text: str) -> float | None:
    """Parse a decimal or hexadecimal code (0xC0, 16#C0, C0h); `None` if `text` is neither."""
    if match := re.fullmatch(r"(?:0x|(?:[dbw]+#)?16#)([0-9a-f]{1,8})|([0-9a-f]{2,8})h", text, re.I):
        return int(match[1] or match[2], 16)
    return None if isnan(number := parse_any_number(text)) else number


def is_good_da_code(code: float) -> bool:
    """Return True if the low byte of `code` is one of OPC DA's good statuses."""
    return 0 < code < 2**25 and int(code) & _DA_STATUS_MASK in _DA_GOOD


def decode_status_codes(codes: Collection[float], is_opc: bool) -> set[float] | None:
    """Return the good ones of `codes`, or `None` if neither they nor `is_opc` show a standard."""
    has_severity = any(code < _MAX_NEGATIVE_STATUS or 2**30 <= code < 2**32 for code in codes)
    has_da_codes = any(map(is_good_da_code, codes))
    if has_severity and not has_da_codes:
        return {code for code in codes if not int(code) & _SEVERITY_MASK}
    if not has_da_codes and not (is_opc and any(codes)):
        return None
    good = {
        code
        for code in codes
        if 0x80 <= code <= 0xFF or (is_good_da_code(code) and not int(code) & _HDA_MISSING_MASK)
    }
    # Ignition's good codes include 0 and 2, which OPC DA has as bad.
    return good | ({0, 2} & set(codes) if has_severity else set())
