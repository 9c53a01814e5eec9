"""Applies the lag shifts and counts the readings and rows that each rule removed."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.data.cleaning.result import AnalyserLag, CleanedData, MaskReason, RuleLoss
from workbench.data.cleaning.series import take_rows
from workbench.data.cleaning.state import CleaningState
from workbench.data.tags import Tags

_HINTS = {
    MaskReason.EXCLUDED: "Shorten or remove the excluded periods",
    MaskReason.UNIT_OFF: "Check the load's quantity, or the running tag, its level and start-up",
    MaskReason.MISSING: "Make the tag unused, or fill its gaps",
    MaskReason.CALIBRATION: "Check the calibration windows and their normal status",
    MaskReason.RANGE: "Correct the tag's valid range",
    MaskReason.UNSTEADY: "Widen the steady bands, or shorten the window or the hold-off",
    MaskReason.LAG: "Shorten its lag",
    MaskReason.IMPOSSIBLE: "Correct the tag's quantity or unit, or give it a valid range",
}


def build_cleaning_result(
    state: CleaningState,
    tags: Tags,
    lags: Mapping[str, AnalyserLag],
    unsteady: Array,
    calculated: pd.DataFrame,
    progress: Progress,
) -> CleanedData:
    """Shift the outputs of `state` by `lags`, mask the `unsteady` rows and count the losses.

    Raises `WorkbenchError` if some output has no row with every input.
    """
    used, row_count, values = tags.used, len(state.index), state.used_values
    masked: dict[MaskReason, dict[str, int]] = {reason: {} for reason in MaskReason}
    repaired: dict[MaskReason, dict[str, int]] = {reason: {} for reason in MaskReason}
    first_reason = np.full(row_count, len(MaskReason), np.uint8)  # Each row's lowest reason code.
    for tag_index, name in enumerate(used):
        progress.update(tag_index / len(used))
        reasons = state.reasons[name]
        if name in lags and lags[name].minutes:
            rows = state.timeline.find_offset_rows(lags[name].minutes, allow_skipped=True)
            state.mask_rows(name, rows[unsteady & (rows >= 0)], MaskReason.UNSTEADY)
            values[tag_index] = take_rows(state.values[name], rows)
            reasons = take_rows(reasons, rows, MaskReason.LAG)
        else:
            state.mask_rows(name, unsteady, MaskReason.UNSTEADY)
        flagged_rows = np.flatnonzero(reasons)
        is_masked = np.isnan(values[tag_index, flagged_rows])
        masked_rows, repaired_rows = flagged_rows[is_masked], flagged_rows[~is_masked]
        first_reason[masked_rows] = np.minimum(first_reason[masked_rows], reasons[masked_rows])
        for counts, rows in ((masked, masked_rows), (repaired, repaired_rows)):
            for code, cell_count in enumerate(np.bincount(reasons[rows])):
                if cell_count:
                    counts[MaskReason(code)][name] = int(cell_count)
    lost_rows = np.bincount(first_reason, minlength=len(MaskReason))
    losses = [
        RuleLoss(
            reason=reason,
            masked=masked[reason],
            repaired=repaired[reason],
            row_count=lost_rows[reason],
        )
        for reason in MaskReason
        if masked[reason] or repaired[reason]
    ]
    has_all_inputs = np.ones(row_count, bool)
    for name in tags.inputs:
        progress.raise_if_cancelled()
        has_all_inputs &= np.isfinite(state.values[name])
    usable = {
        name: int((has_all_inputs & np.isfinite(state.values[name])).sum()) for name in tags.outputs
    }
    if not has_all_inputs.any() or not all(usable.values()):
        empty_outputs = [name for name, rows in usable.items() if not rows]
        raise _build_no_rows_error(losses, tags.inputs + empty_outputs, row_count)
    return CleanedData(
        values=pd.DataFrame(values.T, state.index, used, copy=False),
        lag_rows={
            name: round(lags[name].minutes / state.timeline.step_minutes) for name in tags.outputs
        },
        lags={name: lags[name] for name in tags.outputs},
        reasons=pd.DataFrame(state.used_reasons.T, state.index, used, copy=False),
        calculated=calculated if len(calculated.columns) else None,
        losses=losses,
        usable_rows=usable,
    )


def _build_no_rows_error(
    losses: list[RuleLoss], names: list[str], row_count: int
) -> WorkbenchError:
    cell_count, reason, name = max(
        ((loss.masked.get(name, 0), loss.reason, name) for loss in losses for name in names),
        key=lambda cost: cost[0],
    )
    hint = _HINTS.get(reason, "Relax that rule or turn it off")
    return WorkbenchError(
        f'Cleaning leaves no usable rows. The greatest loss is "{reason.label}" in "{name}": '
        f"{cell_count:,} of {row_count:,} rows. {hint}."
    )
