"""Round trips of random tables through random combinations of export formats."""

import csv
import io
import random

import numpy as np
import openpyxl
import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from workbench.core.errors import WorkbenchError

TAGS = [
    ("Load", "MW", "Generator gross output"),
    ("Air flow", "t/h", "Total air to the furnace"),
    ("O2", "%", "Oxygen at the economiser"),
    ("NOx", "mg/Nm³", "NOx at the SCR inlet"),
    ("10HNA10CT001", "°C", "Flue gas exit temperature"),
    ("U3:PT-204.PV", "kPa", "Windbox air pressure"),
    ("Mill A", "rpm", "Classifier speed of mill A"),
]
TIMESTAMP_FORMATS = [
    *("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S+01:00", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p"),
    *("%d.%m.%Y %H:%M:%S", "%d-%b-%y %H:%M", "%d %B %Y %H:%M", "%Y/%m/%d %H:%M", "%d/%m/%y %H:%M"),
    *("%Y-%m-%d|%H:%M:%S", "%d.%m.%Y|%H:%M", "%m/%d/%Y|%I:%M %p", "seconds", "ms", "serial"),
]
STATUSES = [
    "",
    "Bad Input",
    "I/O Timeout",
    "[-11059] No Good Data",
    "#VALUE!",
    "NULL",
    "---",
    "Zzz",
]
QUALITIES = [("Quality", 192, 0), ("Validity", 1, 0), ("Quality", 0, 1), ("Status", "Good", "Bad")]


def generate_table(rng):
    tags, row_count = rng.sample(TAGS, rng.randint(1, 5)), rng.randint(12, 40)
    # From the 13th to the 14th, so that the dates prove their order.
    start = pd.Timestamp(2026, rng.randint(1, 12), 13, 23, 55)
    times = pd.date_range(
        start, periods=row_count, freq=rng.choice(["min", "10min", "h", "D"]), name="Time"
    )
    numpy_rng = np.random.default_rng(rng.randrange(2**32))
    values = numpy_rng.normal(1, 0.5, (row_count, len(tags))) * 10.0 ** numpy_rng.integers(
        0, 6, len(tags)
    )
    values[numpy_rng.random(values.shape) < 0.1] = np.nan
    return pd.DataFrame(values.round(2), times, [name for name, _, _ in tags]), tags


def write_random_format(rng, expected, tags, directory):
    excel, comma, grouped = (rng.random() < probability for probability in (0.15, 0.4, 0.3))
    layout, timestamp_format = (
        rng.choice(["wide", "wide", "long", "pairs"]),
        rng.choice(TIMESTAMP_FORMATS),
    )
    quality = rng.choice([None, *QUALITIES]) if layout == "long" else None
    typed = excel and rng.random() < 0.7

    def format_number(value, pattern=",.2f" if grouped else ".2f"):
        if np.isnan(value):
            return rng.choice(STATUSES)
        text = format(value, pattern)
        return value if typed else text.translate(str.maketrans(".,", ",.")) if comma else text

    def format_timestamp(timestamp):
        if timestamp_format == "serial":
            return [
                format_number(
                    (timestamp - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1), ".8f"
                )
            ]
        if timestamp_format in ("seconds", "ms"):
            return [int(timestamp.timestamp()) * (1000 if timestamp_format == "ms" else 1)]
        return (
            [timestamp]
            if typed and "|" not in timestamp_format
            else timestamp.strftime(timestamp_format).split("|")
        )

    time = (
        ["Date", "Time"] if "|" in timestamp_format else [rng.choice(["Time", "Timestamp", "Zeit"])]
    )
    order = list(expected.index)
    rng.choice([lambda rows: None, list.reverse, rng.shuffle])(order)
    if layout == "long":
        head = [["TagName", *time, "Value", *(quality or ())[:1]]]
        cells = [
            (tag, timestamp, expected.at[timestamp, tag]) for timestamp in order for tag in expected
        ]
        if rng.random() < 0.5:
            cells.sort(key=lambda cell: list(expected).index(cell[0]))
        body = [
            [
                tag,
                *format_timestamp(timestamp),
                *(
                    [format_number(np.nan_to_num(v)), quality[1 + int(np.isnan(v))]]
                    if quality
                    else [format_number(v)]
                ),
            ]
            for tag, timestamp, v in cells
        ]
    else:
        names, units, descriptions = zip(*tags, strict=True)
        extra = rng.sample([units, descriptions], rng.randint(0, 2))
        if units not in extra and rng.random() < 0.4:
            names = [f"{name} [{unit}]" for name, unit in zip(names, units, strict=True)]
        lines = [(time, names), *(([""] * len(time), row) for row in extra)]
        rng.shuffle(lines)
        lines += [
            (format_timestamp(timestamp), [format_number(v) for v in expected.loc[timestamp]])
            for timestamp in order
        ]
        all_rows = [
            [*t, *row] if layout == "wide" else [c for v in row for c in (*t, v)]
            for t, row in lines
        ]
        head, body = all_rows[: 1 + len(extra)], all_rows[1 + len(extra) :]
    if rng.random() < 0.2:
        body.insert(rng.randrange(len(body)), [])
    if rng.random() < 0.2:
        body.append(body[0])
    preamble = rng.choice(
        [
            [],
            [["Unit 3 report"], []],
            [["Site:", "North"], ["Rows", 48], ["Printed", "14.03.2026 08:00"]],
        ]
    )
    footer = rng.choice(
        [[], [[], ["End of report"]], [["Total", *[format_number(12.5)] * (len(head[0]) - 1)]]]
    )
    rows = [*preamble, *head, *body, *footer]
    if excel:
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(path := directory / "export.xlsx")
        return path
    pad = rng.choice([0, 0, len(head[0]), len(head[0]) + 1])
    csv.writer(
        text := io.StringIO(),
        delimiter=rng.choice(",;\t"),
        lineterminator=rng.choice(["\n", "\r\n", "\r"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows([*row, *[""] * (pad - len(row))] for row in rows)
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    (path := directory / "export.csv").write_bytes(text.getvalue().encode(encoding))
    return path


property_settings = settings(
    max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


@property_settings
@given(st.integers(0, 2**32))
def test_any_format_combination_round_trips(read_exports, tmp_path, seed):
    rng = random.Random(seed)
    expected, tags = generate_table(rng)
    data = read_exports(write_random_format(rng, expected, tags, tmp_path))
    pd.testing.assert_frame_equal(data.values, expected, check_freq=False, check_like=True)
    for name, unit, description in tags:
        assert data.units.get(name, unit) == unit
        assert data.descriptions.get(name, description) == description


@property_settings
@given(st.integers(0, 2**32))
def test_a_corrupt_file_gives_data_or_a_message(read_exports, tmp_path, seed):
    rng = random.Random(seed)
    path = write_random_format(rng, *generate_table(rng), tmp_path)
    content = bytearray(path.read_bytes()[: rng.choice([40, 200, 10**6])])
    for _ in range(rng.randint(1, 8)):
        offset = rng.randrange(len(content))
        content[offset : offset + rng.randint(0, 9)] = rng.choices(
            b'",;\t\r\n\0 0.-\xe9', k=rng.randint(1, 3)
        )
    path.write_bytes(content)
    try:
        values = read_exports(path).values
    except WorkbenchError as error:
        assert path.name in str(error)
    else:
        assert values.index.is_monotonic_increasing
        assert values.columns.is_unique
        assert not np.isinf(values).any(axis=None)
