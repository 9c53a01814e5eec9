"""Detects the long layout, in which each row holds one reading and names its tag."""

from itertools import pairwise

from workbench.core.text import fold_text
from workbench.importing.layouts.data_region import DataRegion
from workbench.importing.parsing import keywords
from workbench.importing.parsing.cell_types import EMPTY, NUMBER, TEXT

MIN_NAMED_FRACTION = 0.8


def detect_tag_column(
    region: DataRegion, names: list[str], data_columns: list[int], is_long: bool
) -> int | None:
    """Return which of `data_columns`, headed by `names`, holds tag names; `None` if not long.

    `is_long` asserts the layout, so that the best candidate needs no further evidence.
    """

    def is_metadata(column: int) -> bool:
        flag_match = keywords.QUALITY_SUFFIX.fullmatch(fold_text(names[column]))
        predicates = (
            keywords.is_quality,
            keywords.is_status,
            keywords.is_unit_heading,
            keywords.is_value,
        )
        return (
            any(predicate(names[column]) for predicate in predicates)
            or bool(flag_match and flag_match[1] in map(fold_text, names))
            or any(map(keywords.is_good, region.get_non_empty(column)[:9]))
        )

    named_columns = [
        column
        for column in data_columns
        if keywords.is_tag(names[column]) and region.column_types[column] != EMPTY
    ]
    text_columns = [
        column
        for column in data_columns
        if region.column_types[column] == TEXT and not is_metadata(column)
    ]
    if not named_columns and not text_columns:
        return None
    tag_column = max(
        named_columns or text_columns,
        key=lambda column: (
            column in text_columns,
            not keywords.is_description(names[column]),
            len(set(region.get_non_empty(column))),
        ),
    )
    numeric_columns = [
        column
        for column in data_columns
        if region.column_types[column] == NUMBER
        and column != tag_column
        and not is_metadata(column)
    ]
    explicit_columns = [
        column
        for column in named_columns
        if column in text_columns and keywords.make_comparison_key(names[column]) != "name"
    ]
    labels = list(filter(None, region.column_samples[tag_column]))
    has_time = len(data_columns) < len(region.column_types)
    has_time &= not keywords.is_remark(names[tag_column])
    labels_alternate = has_time and sum(
        previous != current for previous, current in pairwise(labels)
    ) > len(labels) / 2 >= len(set(labels))
    # A tag column names every row, whereas a column of remarks is mostly empty.
    labels_alternate &= len(labels) > MIN_NAMED_FRACTION * len(region.column_samples[tag_column])
    has_value_heading = any(keywords.is_value(names[column]) for column in data_columns) and (
        bool(named_columns) or not numeric_columns
    )
    has_single_value = (
        len(numeric_columns) == 1
        and not keywords.is_identifier(names[tag_column])
        and (labels_alternate or not any(names) or tag_column in explicit_columns)
    )
    return tag_column if is_long or has_value_heading or has_single_value else None
