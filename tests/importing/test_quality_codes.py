"""Quality conventions. The codes are those of each standard or vendor."""

import pytest

from workbench.importing.errors import AmbiguousFormatError


@pytest.mark.parametrize(
    ("name", "count"),
    [("negative-codes", 32), ("hex-codes", 32), ("mostly-bad", 6), ("opc-hda", 34)],
)
def test_quality_cases(read_case, name, count):
    assert read_case(f"quality-{name}.csv").values.count().to_dict() == {"O2": count, "NOx": count}


def test_substituted_readings(read_case):
    readings = read_case("substituted-readings.csv").values["NOx Rate"]
    assert (readings.count(), readings.max()) == (8, 0.19)


def format_file(layout, heading, good_codes, bad_codes):
    """Good readings are 3.5 and bad ones 9.5. Bad rows come first, and are the majority."""
    cells = [(9.5, code) for code in bad_codes * 8] + [(3.5, code) for code in good_codes]
    tag = "O2," if layout == "long" else ""
    header = f"Time,Tag,Value,{heading}" if tag else f"Time,O2,O2 {heading}"
    rows = [
        f"2026-03-14 00:{minute:02},{tag}{value},{code}"
        for minute, (value, code) in enumerate(cells)
    ]
    return "|".join([header, *rows])


@pytest.mark.parametrize("layout", ["long", "wide"])
@pytest.mark.parametrize(
    ("heading", "good_codes", "bad_codes"),
    [
        ("Quality", [192, 193, 216], [0, 24, 64, 84]),  # OPC DA
        ("Quality", [0x400C0, 0x200C0], [0x40000, 0x2000C0, 0x40040]),  # OPC HDA
        ("Quality", [0, 0x00960000], [0x80050000, 0x40900000]),  # OPC UA
        ("Quality", [0], [-2147155968]),  # OPC UA as int32
        ("Quality", ["0x00000000"], ["0x80050000", "0x40900000"]),
        ("Quality", [192, 200, 0], [-2147483132, -1073741056, 1073742081]),  # Ignition 8
        ("Quality", [192], [404, 410, 500, 516]),  # Ignition 7, and subcodes
        ("Quality", ["16#80", "16#C0"], ["16#4C", "16#1C"]),  # Siemens
        ("Quality", [128], [76, 28]),
        ("Quality", [0, 133], [1, 16]),  # AVEVA
        ("Quality", ["True"], ["False"]),
        ("Validity", [1], [0]),
        ("Valid", ["Y"], ["N"]),
        ("Status", ["Good"], ["Bad", "Uncertain"]),
        ("Data Status", ["Measured"], ["Substituted"]),
        ("Flag", ["N"], ["F", "C", "Td"]),
    ],
)
def test_bad_codes_are_masked_however_common(read_exports, layout, heading, good_codes, bad_codes):
    values = read_exports(format_file(layout, heading, good_codes, bad_codes)).values
    assert values.dropna().to_dict("list") == {"O2": [3.5] * len(good_codes)}


@pytest.mark.parametrize(
    ("heading", "good_code", "bad_code"),
    [
        ("Quality", 0, 1),
        ("Quality", 1, 0),
        ("Quality", 3, 0),
        ("Status", "A", "X"),
        ("Flag", "", 1),
    ],
)
def test_an_unknown_convention_is_asked_about(read_exports, heading, good_code, bad_code):
    text = format_file("long", heading, [good_code], [bad_code])
    with pytest.raises(AmbiguousFormatError) as raised:
        read_exports(text)
    assert (answer := str(good_code) or "blank") in raised.value.choices
    assert list(read_exports(text, good_quality=[answer]).values["O2"].dropna()) == [3.5]


@pytest.mark.parametrize(
    ("layout", "heading", "good_code", "bad_code"),
    [("wide", "Source", "Measured", "Substitute"), ("long", "Substituted", False, True)],
)
def test_other_marks_of_substitution(read_exports, layout, heading, good_code, bad_code):
    values = read_exports(format_file(layout, heading, [good_code], [bad_code])).values
    assert values.dropna().to_dict("list") == {"O2": [3.5]}


def test_a_configured_code_matches_in_either_base(read_exports):
    text = format_file("long", "Quality", ["0x4C"], ["0x80"])
    assert list(read_exports(text, good_quality=["76"]).values["O2"].dropna()) == [3.5]
