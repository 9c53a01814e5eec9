"""Converts a table of tags to the arrays that the models and constraints use."""

from typing import Any

import numpy as np
import pandas as pd

from workbench.burners import heat_rate
from workbench.burners.boiler import Boiler
from workbench.burners.wall import BurnerWall
from workbench.core.records import Array, Record
from workbench.data.timeline import has_timestamps, to_seconds


class BoilerReadings(Record):
    """Arrays with one row per sample. Those about fuels have one column per fuel."""

    output: Array
    flows: Array
    calorific_values: Array
    other_conditions: Array
    patterns: Array
    #: Bitmasks of the burners at which each fuel's valve is out of service.
    out_of_service: Array

    def __getitem__(self, rows: Any) -> BoilerReadings:
        return BoilerReadings(**{name: values[rows] for name, values in self})

    @property
    def heat_fractions(self) -> Array:
        """Each fuel's fraction of the heat input."""
        heat = self.flows * self.calorific_values
        return heat / np.maximum(heat.sum(axis=1, keepdims=True), 1e-12)

    @property
    def conditions(self) -> Array:
        """The model inputs. Flows are omitted: with output, they would leak the heat rate."""
        return np.column_stack(
            [self.output, self.heat_fractions, self.calorific_values, self.other_conditions]
        )


def extract_readings(values: pd.DataFrame, boiler: Boiler) -> BoilerReadings:
    """Extract the readings of the tags of `boiler` from the table `values`."""
    wall = BurnerWall(boiler)
    out_of_service = np.zeros((len(values), len(boiler.valves)), bool)
    for index, valve in enumerate(boiler.valves):
        if valve.out_tag:
            out_of_service[:, index] = values[valve.out_tag].abs() > 0
    is_open = values[[valve.tag for valve in boiler.valves]] > boiler.open_above
    return BoilerReadings(
        output=values[boiler.output].to_numpy(float),
        flows=heat_rate.get_flows(values, boiler),
        calorific_values=heat_rate.get_calorific_values(values, boiler),
        other_conditions=values[list(boiler.conditions)].to_numpy(float),
        patterns=wall.to_patterns(is_open.to_numpy()),
        out_of_service=wall.to_patterns(out_of_service),
    )


def to_minutes(index: pd.Index) -> Array:
    """Return `index` as minutes since the epoch, or as row numbers if it has no timestamps."""
    return to_seconds(index) / (60 if has_timestamps(index) else 1)


def flag_changes(patterns: Array) -> Array:
    """Flag each row of `patterns` that differs from the previous row."""
    return np.count_nonzero(np.diff(patterns, axis=0, prepend=patterns[:1]), axis=1) > 0


def find_most_frequent(values: Array, max_count: int) -> Array:
    """Return up to `max_count` distinct rows of `values`, most frequent first, ties ascending."""
    distinct, counts = np.unique(values, axis=0, return_counts=True)
    return distinct[np.argsort(-counts, kind="stable")[:max_count]]
