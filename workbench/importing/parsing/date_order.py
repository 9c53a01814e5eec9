"""Infers the order of day, month and year from all the dates of a file."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.records import Array
from workbench.importing.errors import AmbiguousFormatError
from workbench.importing.parsing.timestamps import (
    FIELD_1,
    FIELD_2,
    FIELD_3,
    SHORT_YEAR,
    STYLE,
    YEAR_LAST,
    YMD,
    expand_year,
)

#: The date fields that hold the year, the month and the day.
FIELD_ORDERS = {
    "day-first": (FIELD_3, FIELD_2, FIELD_1),
    "month-first": (FIELD_3, FIELD_1, FIELD_2),
    "year-first": (FIELD_1, FIELD_2, FIELD_3),
}
_MONTH_STARTS = np.arange("1900-01", "2200-02", dtype="M8[M]").astype("M8[D]")
_MONTH_LENGTHS = np.diff(_MONTH_STARTS).astype(np.int32)
#: More dates than this that fit only the opposite order indicate mixed formats, not typos.
MAX_TYPO_FRACTION = 0.02


@dataclass(frozen=True)
class DateOrderHints:
    """Evidence for the date order when the dates are ambiguous, strongest first."""

    configured: str | None = None
    #: Days that the file is known to cover, from another column or from its name.
    known_days: list[Array] = field(default_factory=list)
    #: Whether the dates use points as delimiters, which rules out month-first.
    dotted: bool = False
    #: The order of other files from the same plant.
    related_order: str | None = None
    #: Whether to choose the order with the shortest span instead of raising.
    lenient: bool = False


def build_dates(year: Array, month: Array, day: Array) -> Array:
    """Return `datetime64[D]` dates from integer `year`, `month` and `day`; NaT if invalid."""
    month_index = (year - 1900) * 12 + month - 1
    is_valid = (
        (month >= 1)
        & (month <= 12)
        & (month_index >= 0)
        & (month_index < len(_MONTH_LENGTHS))
        & (day >= 1)
    )
    is_valid &= day <= _MONTH_LENGTHS.take(month_index, mode="clip")
    days = _MONTH_STARTS.take(month_index, mode="clip") + (day - 1).astype("m8[D]")
    days[~is_valid] = np.datetime64("NaT", "D")
    return days


def resolve_dates(fields: Array, order: str | None) -> Array:
    """Convert the `fields` of `parse_timestamps` to dates in `order`, once per run of a date."""
    run_starts = np.flatnonzero(_flag_date_changes(fields))
    return _convert_fields(fields[:, run_starts], order).repeat(
        np.diff(run_starts, append=fields.shape[1])
    )


def _flag_date_changes(fields: Array) -> Array:
    changed = np.ones(fields.shape[1], bool)
    changed[1:] = (fields[:4, 1:] != fields[:4, :-1]).any(axis=0)
    return changed


def _convert_fields(fields: Array, order: str | None) -> Array:
    is_ymd, is_short_year = fields[STYLE] == YMD, fields[STYLE] == SHORT_YEAR
    if not order:
        return build_dates(fields[FIELD_1] * is_ymd, fields[FIELD_2], fields[FIELD_3])
    field_pairs = zip((FIELD_1, FIELD_2, FIELD_3), FIELD_ORDERS[order], strict=True)
    year, month, day = (
        np.where(is_ymd, fields[ymd_field], fields[ordered_field])
        for ymd_field, ordered_field in field_pairs
    )
    return build_dates(
        np.where(is_short_year, expand_year(year), year) * (fields[STYLE] > 0), month, day
    )


def infer_date_order(source_name: str, fields: Array, hints: DateOrderHints) -> str | None:
    """Return the key of `FIELD_ORDERS` that fits `fields`, or `None` if the order is irrelevant.

    Orders are ranked by valid dates, time span and then `hints`. Raises `AmbiguousFormatError`
    if several remain.
    """
    fields = fields[:, _flag_date_changes(fields) & (fields[STYLE] >= YEAR_LAST)]
    dates_by_order = {order: resolve_dates(fields, order) for order in FIELD_ORDERS}
    is_valid = {order: ~np.isnat(days) for order, days in dates_by_order.items()}
    max_valid_count = max(mask.sum() for mask in is_valid.values())
    if not max_valid_count:
        return None
    spans = {
        order: np.ptp(days[is_valid[order]])
        for order, days in dates_by_order.items()
        if is_valid[order].any()
    }
    # Keep the orders with the most valid dates.
    orders = [order for order in spans if is_valid[order].sum() == max_valid_count]
    if "year-first" in orders and len(orders) > 1 and hints.configured not in orders:
        # With day and year swapped, consecutive days would be a year apart.
        shortest = min(spans[order] for order in orders) + np.timedelta64(300, "D")
        others = [order for order in orders if order != "year-first"]
        if spans["year-first"] > shortest:
            orders = others
        elif all(spans[order] > shortest for order in others):
            orders = ["year-first"]
    only_day_first = is_valid["day-first"] & ~is_valid["month-first"]
    only_month_first = is_valid["month-first"] & ~is_valid["day-first"]
    minority_count = min(only_day_first.sum(), only_month_first.sum())
    if "year-first" not in orders and minority_count > MAX_TYPO_FRACTION * max_valid_count:
        raise WorkbenchError(
            f"{source_name} has dates with the day first "
            f"({_format_fields(fields, only_day_first.argmax())}) and with the month first "
            f"({_format_fields(fields, only_month_first.argmax())}). Export it again in one format."
        )
    corroborated = [
        order
        for order in orders
        if any(np.isin(known, dates_by_order[order]).all() for known in hints.known_days)
    ]
    for preferred in (
        [hints.configured],
        corroborated,
        ["day-first"] * hints.dotted,
        [hints.related_order],
    ):
        if len(orders) > 1 and len(preferred) == 1 and preferred[0] in orders:
            orders = [str(preferred[0])]
    if len(orders) == 1 or hints.lenient:
        return min(orders, key=spans.__getitem__)
    if len({dates_by_order[order].tobytes() for order in orders}) == 1:
        return orders[0]
    example_index = (dates_by_order[orders[0]] != dates_by_order[orders[-1]]).argmax()
    raise AmbiguousFormatError(
        f"{source_name}: a date such as {_format_fields(fields, example_index)} could have the "
        f"{' or the '.join(order.removesuffix('-first') for order in orders)} first.",
        "dates",
        {order: _format_period(dates_by_order[order][is_valid[order]]) for order in orders},
    )


def repair_swapped_dates(fields: Array, days: Array) -> Array | None:
    """Return `days` with Excel's day/month swap undone, or `None` if there was none.

    In the wrong locale, Excel converts dates up to the 12th, swapped, and leaves the rest as text.
    """
    is_ymd, is_text = fields[STYLE] == YMD, (fields[STYLE] >= YEAR_LAST) & ~np.isnat(days)
    if not (is_ymd.any() and is_text.any()) or fields[FIELD_3, is_ymd].max() > 12:
        return None
    if np.maximum(fields[FIELD_1, is_text], fields[FIELD_2, is_text]).min() <= 12:
        return None
    repaired = np.where(
        is_ymd, build_dates(fields[FIELD_1], fields[FIELD_3], fields[FIELD_2]), days
    )

    def sum_jumps(days: Array) -> int:
        return int(np.abs(np.diff(days[~np.isnat(days)])).sum().astype(int))

    return repaired if sum_jumps(repaired) < sum_jumps(days) else None


def _format_fields(fields: Array, index: np.intp) -> str:
    return "/".join(f"{number:02}" for number in fields[:3, index])


def _format_period(days: Array) -> str:
    first, last = (pd.Timestamp(day) for day in (days.min(), days.max()))
    ends = dict.fromkeys(f"{day.day} {day.month_name()} {day.year}" for day in (first, last))
    return " to ".join(ends)
