"""Suggested names for the states."""

import numpy as np
import pandas as pd

from workbench.core.records import Array
from workbench.core.text import format_number
from workbench.data.equipment import flag_off

LEVEL_NAMES = {
    2: ("low", "high"),
    3: ("low", "medium", "high"),
    4: ("low", "lower-middle", "upper-middle", "high"),
    5: ("lowest", "low", "medium", "high", "highest"),
}
#: More would make a name too long for a legend.
MAX_NAMED_SWITCHES = 2
#: The most tags whose levels are added to a name, besides the load and the equipment.
MAX_NAMED_LEVELS = 2
#: A state's equipment count is steady if its mean is this near an integer, and its standard
#: deviation is below this limit. Both allow about one row in seven at an adjacent count.
MAX_COUNT_OFFSET, MAX_COUNT_STD = 0.15, 0.35
#: States whose means differ by less than this fraction of all states' range share a level.
MIN_LEVEL_SEPARATION = 0.05


def suggest_names(
    means: pd.DataFrame,
    stds: pd.DataFrame,
    load_tag: str,
    load_name: str,
    switching_tags: list[str],
) -> tuple[str, ...]:
    """Name each state by its level of `load_tag`, its `switching_tags`, and any distinguishing tag.

    `means` and `stds` have a row for each state. `load_name` is the word used for `load_tag`.
    """
    if len(means) == 1:
        return ("All running",)
    levels = [level.capitalize() for level in _name_levels(means[load_tag], stds[load_tag], "")]
    phrases = [[level + load_name] if level else [] for level in levels]
    # A mill's tags switch off together, and its first tag is usually its common name.
    by_pattern: dict[tuple[str, ...], str] = {}
    for tag in switching_tags:
        if tag != load_tag and any(pattern := _describe_service_status(means[tag], stds[tag])):
            by_pattern.setdefault(pattern, tag)
    for state, state_phrases in enumerate(phrases):
        equipment_phrases = [
            f"{tag} {pattern[state]}" for pattern, tag in by_pattern.items() if pattern[state]
        ]
        state_phrases += equipment_phrases[:MAX_NAMED_SWITCHES]
    for _ in range(MAX_NAMED_LEVELS):
        for states in _group_duplicates(phrases):
            centres, level_stds = means.iloc[states], stds.iloc[states]
            tag = _select_distinguishing_tag(centres, level_stds)
            for index, level in zip(
                states, _name_levels(centres[tag], level_stds[tag], tag), strict=True
            ):
                phrases[index] += filter(None, [level])
    # The remaining states overlap in every tag, so "low" and "high" would overstate the difference.
    for states in _group_duplicates(phrases):
        tag = _select_distinguishing_tag(means.iloc[states], stds.iloc[states])
        for index, text in zip(states, _format_distinctly(means[tag].iloc[states]), strict=True):
            phrases[index].append(f"{tag} near {text}")
    for states in _group_duplicates(phrases):  # Equal means in every tag.
        for index in states:
            phrases[index].append(f"state {index + 1}")
    return tuple(", ".join(state_phrases) for state_phrases in phrases)


def _group_duplicates(phrases: list[list[str]]) -> list[list[int]]:
    """Return the indices of each set of two or more states whose `phrases` are equal."""
    groups: dict[tuple[str, ...], list[int]] = {}
    for index, state_phrases in enumerate(phrases):
        groups.setdefault(tuple(state_phrases), []).append(index)
    return [states for states in groups.values() if len(states) > 1]


def _select_distinguishing_tag(means: pd.DataFrame, stds: pd.DataFrame) -> str:
    """Return the tag with the largest fraction of its variance between the states in `means`."""
    between_variance = means.var(ddof=0)
    return (between_variance / (between_variance + (stds**2).mean())).fillna(0).idxmax()


def _format_distinctly(values: pd.Series) -> list[str]:
    """Format `values` with the fewest significant digits, from 3 to 6, that tell them apart."""
    for digits in range(3, 7):
        texts = [format_number(float(value), digits=digits) for value in values]
        if len(set(texts)) == len(texts):
            break
    return texts


def _describe_service_status(means: pd.Series, stds: pd.Series) -> tuple[str, ...]:
    """For each state: "off", a steady count that not all share, or nothing."""
    if (off := flag_off(means.to_numpy())).any():
        return tuple(np.where(off, "off", ""))
    steady = ((means - means.round()).abs() < MAX_COUNT_OFFSET) & (stds < MAX_COUNT_STD)
    if means[steady].round().nunique() < 2:
        return ()
    return tuple(np.where(steady, means.map("{:.0f}".format), ""))


def _name_levels(means: pd.Series, stds: pd.Series, noun: str) -> list[str]:
    """Return each state's level name. States whose values largely overlap share one."""
    order: Array = np.argsort(means.to_numpy())
    centres, level_stds = means.to_numpy()[order], stds.to_numpy()[order]
    min_separation = np.maximum(
        (level_stds[1:] + level_stds[:-1]) / 2, MIN_LEVEL_SEPARATION * (means.max() - means.min())
    )
    levels = np.append(0, np.cumsum(np.diff(centres) > min_separation))[np.argsort(order)]
    count = levels.max() + 1
    names = LEVEL_NAMES.get(count) or [f"band {n + 1}" for n in range(count)]
    return [f"{names[level]} {noun}" if count > 1 else "" for level in levels]
