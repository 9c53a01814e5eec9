"""The tune-up record: readings and set-points as found and as left."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from workbench.core.text import FixedPrecision, count_decimals, format_list, format_number
from workbench.project.handover.advice import HandOver, select_hand_over
from workbench.project.handover.readings import Gas, TuneUp
from workbench.project.handover.settings import TuneUpSettings
from workbench.project.snapshot import Snapshot
from workbench.views.blocks import Block, Cell, Heading, Table, Text, build_paragraphs
from workbench.views.card import describe_source, format_setpoint
from workbench.views.report import front_matter

TITLE = "Tune-up record"
#: Printed where a value is unknown, to be filled in with a pen.
BLANK = "________"
SIDE_LABELS = ("As found", "As left")
#: Each gas's label, unit and decimals.
GAS_FORMATS: dict[Gas, tuple[str, str, int]] = {
    "co": ("CO", "ppmv", 1),
    "nox": ("NOx", "ppmv", 1),
    "o2": ("O₂", "%", 2),
}
DISCLAIMER = (
    "This records what was measured and done. It is not a statement of compliance with any rule or "
    "permit, and the analysers' calibration has not been checked by this program."
)


def build_blocks(snapshot: Snapshot) -> Iterator[Block]:
    """Yield the record as a section of the report, if anything has been entered for it."""
    if snapshot.recipe.report.tune_up != TuneUpSettings():
        yield Heading(TITLE)
        yield from _build_body(TuneUp(snapshot))


def build_record(snapshot: Snapshot) -> list[Block]:
    """Return the record as a document of its own, with blanks for whatever is unknown."""
    return [
        replace(front_matter.build_title(snapshot), text=TITLE),
        *[front_matter.SIMULATED_NOTICE] * snapshot.data.simulated,
        *_build_body(TuneUp(snapshot)),
        front_matter.build_sign_off_form(snapshot),
    ]


def _build_body(tune_up: TuneUp) -> Iterator[Block]:
    settings = tune_up.settings
    yield Text(DISCLAIMER)
    if problems := list(_list_problems(tune_up)):
        yield Text(" ".join(problems), notice=True)
    yield _build_details_table(tune_up)
    yield _build_readings_table(tune_up)
    yield Heading("Corrective actions", level=2)
    yield from build_paragraphs(settings.actions) or [Text("\n".join(["", BLANK * 12] * 3))]
    fuels: list[list[Cell]] = [
        [fuel.name, FixedPrecision(fuel.amount, count_decimals(fuel.amount % 1, 2)), fuel.unit]
        for fuel in settings.fuels
    ]
    yield Table(
        "Fuel burnt in the 12 months before",
        ["Fuel", "Amount", "Unit"],
        fuels or [[BLANK] * 3] * 2,
        "" if fuels else "Needed only for a unit that can burn more than one fuel.",
    )
    if tune_up.tags.adjustables:
        yield _build_setpoints_table(tune_up)


def _list_problems(tune_up: TuneUp) -> Iterator[str]:
    """Yield each reason why the record is not ready to sign, with its remedy."""
    for label, side in zip(SIDE_LABELS, tune_up.sides, strict=True):
        if side.empty_periods:
            periods = format_list(map(str, side.empty_periods), 3)
            yield f"{label}: the data has no running in {periods}. Correct it, or add that export."
    if tune_up.has_overlap:
        yield "An as-found period overlaps an as-left one. Shorten one of them."
    if tune_up.has_unequal_loads:
        yield "The two loads differ, so the readings are not like for like. Choose other periods."
    if len(tune_up.bases) > 1:
        yield "The readings are not all on one basis, wet or dry. Check the basis and the tags."
    for gas, (label, *_) in GAS_FORMATS.items():
        chosen, analyser = getattr(tune_up.settings, f"{gas}_tag"), tune_up.analysers.get(gas)
        if chosen and not analyser:
            yield f'The data has no tag "{chosen}". Choose another {label} tag.'
        elif analyser and tune_up.uses_analyser(gas) and math.isnan(analyser.factor):
            yield (
                f'"{analyser.name}" has no unit that converts to ppmv. Give it one, or enter the '
                f"{label} readings."
            )


def _build_details_table(tune_up: TuneUp) -> Table:
    settings, bases = tune_up.settings, tune_up.bases
    load_levels = TuneUpSettings.get_metadata()["load_level"].choices
    rows: list[list[Cell]] = [
        ["Date of the tune-up", str(settings.date or BLANK)],
        ["Measured at", load_levels.get(str(settings.load_level), f"{BLANK} (full or usual load)")],
        ["Basis", min(bases).capitalize() if len(bases) == 1 else f"{BLANK} (dry or wet)"],
    ]
    for label, side in zip(SIDE_LABELS, tune_up.sides, strict=True):
        periods = format_list(map(str, side.periods), 4)
        source = ", from the trial" * tune_up.uses_trial_periods
        text = f"{periods} ({len(side.rows):,} rows{source})" if periods else BLANK
        rows.append([f"{label}: when", text])
    return Table("Tune-up details", ["Item", "Value"], rows)


def _build_readings_table(tune_up: TuneUp) -> Table:
    sides, load_tag = tune_up.sides, tune_up.load_tag
    loads = [tune_up.average_tag(load_tag, side) for side in sides]
    rows: list[list[Cell]] = [
        [
            "Load",
            tune_up.tags[load_tag].unit * (not all(side.entered.load for side in sides)),
            *(
                side.entered.load or _fill_cell(load, count_decimals(load))
                for side, load in zip(sides, loads, strict=True)
            ),
            _describe_origin(
                load_tag * bool(np.isfinite(loads).any()), [bool(s.entered.load) for s in sides]
            ),
        ]
    ]
    notes = []
    for gas, (label, unit, decimals) in GAS_FORMATS.items():
        analyser = tune_up.analysers[gas] if tune_up.uses_analyser(gas) else None
        is_entered = [getattr(side.entered, gas) is not None for side in sides]
        name = analyser.name if analyser and math.isfinite(analyser.factor) else ""
        cells = [_fill_cell(tune_up.get_reading(gas, side), decimals) for side in sides]
        rows.append([label, unit, *cells, _describe_origin(name, is_entered)])
        if analyser and (analyser.is_converted or not name):
            means = [tune_up.average_tag(analyser.name, side) for side in sides]
            cells = [_fill_cell(mean, count_decimals(mean)) for mean in means]
            rows.append([f"{label} as recorded", analyser.tag.unit, *cells, analyser.name])
        if analyser and analyser.is_converted:
            notes.append(
                f"{label} is converted from {analyser.tag.unit} at 0 °C, and keeps any correction "
                "to a reference O₂ that its tag has."
            )
        if analyser and analyser.tag.role == "adjustable":
            notes.append(
                f'"{analyser.name}" is adjustable. If it is a set-point and not the analyser, '
                f"enter the {label} readings."
            )
    if any(len(side.rows) for side in sides):
        notes.insert(0, "Means leave out instrument faults, and keep real excursions.")
    notes.append("With O₂ trim, your permit may forbid running below the as-left O₂.")
    header = ["Reading", "Unit", *SIDE_LABELS, "Source"]
    return Table("Tune-up readings", header, rows, " ".join(notes))


def _describe_origin(name: str, is_entered: list[bool]) -> str:
    """Name the source of a row: the tag `name` if any, and the sides that were entered by hand."""
    entered = [label.lower() for label, flag in zip(SIDE_LABELS, is_entered, strict=True) if flag]
    if all(is_entered):
        return "Entered"
    return "; ".join(filter(None, [name, *(f"{label} entered" for label in entered)]))


def _build_setpoints_table(tune_up: TuneUp) -> Table:
    names = tune_up.tags.adjustables
    means = np.array(
        [[tune_up.average_tag(name, side) for side in tune_up.sides] for name in names]
    )
    hand_over = select_hand_over(tune_up.snapshot)
    advised, note = _find_advised_values(tune_up, hand_over) if hand_over else ({}, "")
    rows: list[list[Cell]] = []
    for name, (found, left) in zip(names, means, strict=True):
        decimals = count_decimals(np.fmax(abs(found), abs(left)), 3)
        if name in advised:
            decimals = max(decimals, advised[name].decimals)
        change = FixedPrecision(left - found, decimals, signed=True)
        cells = [_fill_cell(found, decimals), _fill_cell(left, decimals)]
        cells += [change if math.isfinite(change) else None, advised.get(name)]
        rows.append([name, tune_up.tags[name].unit, *cells])
    header = ["Set-point", "Unit", *SIDE_LABELS, "Change", "Advised"]
    return Table("Tune-up set-points", header, rows, note)


def _find_advised_values(
    tune_up: TuneUp, hand_over: HandOver
) -> tuple[dict[str, FixedPrecision], str]:
    """Return the advice at the tune-up's load, and a note on it; nothing if that is ambiguous."""
    load, scope = 0.0, "for the advice's own operating point"
    if hand_over.conditions is None:
        loads = [tune_up.average_tag(hand_over.load_tag, side) for side in tune_up.sides[::-1]]
        load = next(filter(math.isfinite, loads), math.nan)
        unit = hand_over.tags[hand_over.load_tag].unit
        scope = f"at {hand_over.load_tag} {format_number(load, unit)}"
        if unit != tune_up.tags[hand_over.load_tag].unit:
            return {}, ""
    advised_set, *other_sets = hand_over.sets
    is_covered = advised_set.loads[0] <= load <= advised_set.loads[-1]
    if other_sets or (hand_over.conditions is None and not is_covered):
        return {}, ""
    values = advised_set.interpolate_values(load)
    advised = {
        name: format_setpoint(advised_set, index, values[index])
        for index, name in enumerate(hand_over.setpoints)
        if advised_set.is_advised[index] and hand_over.tags[name].unit == tune_up.tags[name].unit
    }
    return advised, f"Advised values are {scope}. {describe_source(hand_over)}"


def _fill_cell(value: float, decimals: int) -> Cell:
    return FixedPrecision(value, decimals) if math.isfinite(value) else BLANK
