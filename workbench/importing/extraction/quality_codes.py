"""Decodes quality columns by the convention that their headings and codes show.

How often a code occurs is never evidence: an analyser may be out of service for most of a file.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from workbench.core.records import Array
from workbench.core.text import fold_text, format_count
from workbench.importing.errors import AmbiguousFormatError
from workbench.importing.extraction.cells import MALFORMED_ROW, TRUNCATED, ParsedCells
from workbench.importing.layouts.plan import ReadPlan
from workbench.importing.parsing import keywords
from workbench.importing.parsing.quality_standards import decode_status_codes, parse_quality_code

#: A code's number, or its text if it has none. An empty cell is always good.
Code = float | str
#: AVEVA Historian's `Quality`: good, the initial value of a query (also good), bad and doubtful.
AVEVA_GOOD, AVEVA_BAD = {0, 133}, {1, 16}
#: What a heading says about its codes, as a regex of its last word, in order of precedence.
_HEADING_TYPES = {
    "confidence": "conf(idence)?",
    "true_is_bad": "questionable|bad|invalid|substituted",
    "true_is_good": "valid(ity)?|good",
    "opc": "opc.*",
    "status": "status|state|sts",
    "quality": "qualit.*|calidad|质量|품질",
}
_GOOD_WORDS = {"n", "v", "raw", "actual", "success", "online", "healthy"}
_BAD_WORDS = {"b", "e", "u", "lme", "other", "undetermined", "notapplicable"}


def flag_bad_quality(
    plan: ReadPlan, cells: ParsedCells, keep: Array, configured: Sequence[str], hint: Sequence[str]
) -> tuple[dict[int, Array], list[str]]:
    """Return the mask of bad rows for each quality column, and the codes taken as good.

    `configured` good codes override the convention, and those in `hint` apply if it is unknown.
    """
    value_columns, columns_by_type = defaultdict(list), defaultdict(list)
    for value_column, column in plan.quality_columns.items():
        value_columns[column].append(value_column)
    for column in value_columns:
        columns_by_type[_classify_heading(plan.get_heading(column))].append(column)
    bad_rows: dict[int, Array] = {}
    good_labels: list[str] = []
    # One system wrote the file, so columns with like headings share a convention.
    for heading_type, columns in columns_by_type.items():
        census = _CodeCensus()
        row_codes = [census.add_column(cells, keep, i, value_columns[i]) for i in columns]
        good = None if configured else _infer_good_codes(census, heading_type, plan.header.names)
        if good is None:
            if not (configured or hint):
                raise _make_ambiguity_error(plan, columns[0], census)
            good = {_parse_code(text) for text in configured or hint}
        for column, (indices, codes) in zip(columns, row_codes, strict=True):
            bad_rows[column] = np.zeros(len(keep), bool)
            bad_rows[column][keep] = np.array([code not in {"", *good} for code in codes])[indices]
        good_labels += [census.labels[code] for code in census.counts if code in good] or ["none"]
    return bad_rows, list(dict.fromkeys(good_labels))


class _CodeCensus:
    """The distinct codes of some quality columns, with their row counts."""

    def __init__(self) -> None:
        self.counts: Counter[Code] = Counter()
        #: Each code as the file spells it.
        self.labels: dict[Code, str] = {}
        #: The codes, and "" for an empty cell, that occur beside a number other than 0.
        self.with_readings: set[Code] = set()

    def add_column(
        self, cells: ParsedCells, keep: Array, column: int, value_columns: list[int]
    ) -> tuple[Array, list[Code]]:
        """Count the kept rows of `column`; return each one's index into its distinct codes."""
        indices, labels = cells.factorise_column(cells.get_index(column), keep)
        has_reading = np.zeros(len(keep), bool)
        for value_column in value_columns:
            has_reading |= np.abs(cells.values[cells.get_index(value_column)]) > 0
        reading_counts = np.bincount(indices[has_reading[keep]], minlength=len(labels))
        codes = list(map(_parse_code, labels))
        for code, label, count, reading_count in zip(
            codes, labels, np.bincount(indices), reading_counts, strict=True
        ):
            self.with_readings |= {code} if reading_count else set()
            if label not in ("", MALFORMED_ROW, TRUNCATED):
                self.counts[code] += int(count)
                self.labels.setdefault(code, label)
        return indices, codes


def _parse_code(text: str) -> Code:
    number = parse_quality_code(text)
    return fold_text(text) if number is None else number


def _classify_heading(heading: str) -> str:
    key = re.sub(r"[\W_]", "", fold_text(heading))
    matches = (
        name
        for name, pattern in _HEADING_TYPES.items()
        if re.search(f"({pattern})(code|flag)?$", key)
    )
    return next(matches, "")


def _infer_good_codes(
    census: _CodeCensus, heading_type: str, headings: list[str]
) -> set[Code] | None:
    """Return the good codes in `census`, or `None` if the convention cannot be told."""
    numbers = {code for code in census.counts if not isinstance(code, str)}
    words = {code for code in census.counts if isinstance(code, str)}
    states = {word: state for word in words if (state := keywords.parse_boolean(word)) is not None}
    if "y" in words or heading_type.startswith("true_is"):
        states |= {word: float(word in "yt") for word in words & {"y", "n", "t", "f"}}
    if states and heading_type == "quality":
        heading_type = "true_is_good"
    words -= states.keys()
    good: set[Code] = {word for word in words if keywords.is_good(word) or word in _GOOD_WORDS}
    unknown: set[Code] = {
        word
        for word in words - good
        if not keywords.is_fault(word) and word.replace(" ", "") not in _BAD_WORDS
    }
    decoded = _decode_numbers(numbers | set(states.values()), heading_type, headings)
    if decoded is None:
        unknown |= {*numbers, *states}
    else:
        good |= decoded | {word for word, state in states.items() if state in decoded}
    if not unknown or (good and decoded is not None):
        return good
    if "" in census.with_readings:  # Only exceptions are marked, unless the marks are numbers.
        return None if numbers else good
    if len(census.counts) == 1:
        return unknown if {*numbers, *states.values()} & {0, 1} else None
    # Many systems write nothing, or 0, where the quality is bad.
    with_readings = unknown & census.with_readings
    return good | with_readings if len(good | with_readings) == 1 else None


def _decode_numbers(
    codes: set[float], heading_type: str, headings: Collection[str]
) -> set[float] | None:
    """Return the good ones of `codes`, or `None` if they fit no known convention."""
    if not codes:
        return set()
    if heading_type == "confidence":
        return {code for code in codes if code > (50 if max(codes) > 1 else 0.5)}
    if (good := decode_status_codes(codes, is_opc=heading_type == "opc")) is not None:
        return good
    if heading_type.startswith("true_is"):
        return codes & {heading_type == "true_is_good"}
    if max(codes) == 100 and min(codes) >= -1:  # The percentage of good samples.
        return {code for code in codes if code > 50}
    has_aveva_headings = {"tagname", "datetime", "quality"} <= {name.lower() for name in headings}
    if codes <= AVEVA_GOOD | AVEVA_BAD and (has_aveva_headings or codes - {0, 1}):
        return codes & AVEVA_GOOD
    if heading_type == "status" and 0 in codes and 1 not in codes:  # An error number.
        return {0}
    return None


def _make_ambiguity_error(plan: ReadPlan, column: int, census: _CodeCensus) -> AmbiguousFormatError:
    choices = {
        census.labels[code]: f"is good ({format_count(count, 'reading')})"
        for code, count in census.counts.most_common(12)
    }
    if "" in census.with_readings:
        choices = {"blank": "is good, and every code is bad"} | choices
    return AmbiguousFormatError(
        f"{plan.source_name}: it is not clear which code in the column "
        f'"{plan.get_heading(column)}" marks a good reading.',
        "good_quality",
        choices,
    )
