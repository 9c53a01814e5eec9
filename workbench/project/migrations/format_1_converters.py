"""Conversions of format 1 records that need more than a renamed field."""

from collections.abc import Callable
from typing import Any

import numpy as np

type Fields = dict[str, Any]
type LoadMember = Callable[[str], Any]


def _convert_effects(fields: Fields, _: LoadMember) -> Fields:
    return fields | {"is_time_series": True}


def _convert_schedule(fields: Fields, load_member: LoadMember) -> Fields:
    """An untested set-point had a coordinate of 0."""
    residual_std = load_member(fields["residual_std"])
    return fields | {"bias_scale": np.where(residual_std, residual_std, np.inf)}


def _convert_response(fields: Fields, _: LoadMember) -> Fields:
    """An effect was shown or absent, and limits allowed for 2.5 standard deviations of drift."""
    log_offset, margin = 0.0 if fields.pop("logarithmic") else None, 2.5 * fields["drift_std"]
    return fields | {
        "link": {"log_offset": log_offset},
        "effect_probability": float(fields["effect_probability"]),
        "noise_std": fields["drift_std"],
        "persistence": 0.0,
        "scatter": np.array([[0.0], [margin], [margin]]),
    }


def _convert_terms(fields: Fields, load_member: LoadMember) -> Fields:
    coordinate_count, fourier_count = load_member(fields["frequencies"]).shape
    mean_slopes = fields.get("mean_slopes") or np.zeros(fourier_count)
    return fields | {"mean_slopes": mean_slopes, "floors": np.full(coordinate_count, -np.inf)}


def _convert_option(fields: Fields, load_member: LoadMember) -> Fields:
    """The status was derived from the search's verdict whenever it was shown."""
    verdict = fields.pop("verdict")
    statuses = {"gain": "Move", "restores": "Move for a limit", "unproven": "Gain not proven"}
    if verdict == "infeasible":
        return fields | {"status": "Limit unmet"}
    if not load_member(fields["change"]).any():
        return fields | {"status": "No gain"}
    is_violating = fields["claimed_change"] is not None and fields["violations"]
    return fields | {"status": "Breaks a limit" if is_violating else statuses[verdict]}


#: By `<package>.<class>`. Each runs after the fields have been renamed, while nested
#: records still have their old names.
CONVERTERS: dict[str, Callable[[Fields, LoadMember], Fields]] = {
    "effects.Effects": _convert_effects,
    "effects.SetpointSchedule": _convert_schedule,
    "effects.Response": _convert_response,
    "effects.Terms": _convert_terms,
    "optimise.Option": _convert_option,
}
