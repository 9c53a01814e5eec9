"""The regressors of the pattern-effects model.

Each is a feature of the pattern times a driver, which is a function of the conditions. A pattern
therefore reduces to one weight per driver, and thousands can be ranked by one matrix product.
"""

from collections.abc import Iterator
from itertools import combinations, combinations_with_replacement

import numpy as np

from workbench.burners.readings import BoilerReadings
from workbench.burners.wall import BurnerWall
from workbench.core.records import Array, Record

#: Only the closest pairs of valves on the wall get an interaction term.
MAX_VALVE_PAIRS = 250
#: Each fuel's most frequent bitmasks get an indicator term, for effects that the others miss.
MAX_INDICATOR_MASKS = 30
#: Only the first conditions get pairwise products, whose number grows quadratically.
MAX_PRODUCT_CONDITIONS = 12
#: The knots of the piecewise-linear terms in load and heat fractions, in standard deviations.
HINGE_KNOTS = (-1.5, -0.75, 0, 0.75, 1.5)
#: Conditions are clipped to this many standard deviations, which bounds extrapolation.
MAX_Z_SCORE = 4


class RegressorScaling(Record):
    """The standardisation of the training conditions, and the bitmasks with indicator terms."""

    mean: Array
    std: Array
    #: By fuel.
    indicator_masks: list[list[int]]


class PatternRegressors:
    """Builds the design matrices for one burner wall."""

    def __init__(self, wall: BurnerWall, scaling: RegressorScaling) -> None:
        self.wall, self.scaling = wall, scaling
        self._valve_fuels, burner = np.array(wall.valves).T
        positions = np.array(wall.positions)
        self._valve_positions = (
            (positions - positions.mean(0)) / np.maximum(np.ptp(positions, axis=0), 1)
        )[burner]
        self._valve_to_burner = np.eye(len(positions))[burner]
        pairs = np.array(list(combinations(range(len(burner)), 2)), int).reshape(-1, 2)
        distances = np.abs(np.subtract(*positions[burner[pairs.T]])).sum(axis=1)
        closest = np.argsort(distances, kind="stable")[:MAX_VALVE_PAIRS]
        self._pairs_by_distance = [
            pairs[closest][np.ceil(distances[closest]).clip(0, 2) == n] for n in range(3)
        ]
        blocks = list(self._iterate_feature_blocks(np.zeros((1, len(wall.fuels)), np.int64)))
        self._driver_names = list(dict.fromkeys(driver for _, driver, _ in blocks))
        widths = [columns.shape[1] for *_, columns in blocks]
        #: Each term's family (the terms that share a prior variance), and its driver's index.
        self.families = np.repeat([family for family, *_ in blocks], widths)
        self.driver_indices = np.repeat(
            [self._driver_names.index(driver) for _, driver, _ in blocks], widths
        )

    def build_pattern_features(self, patterns: Array) -> Array:
        """Return the features of `patterns` ([pattern, fuel]), as [pattern, term]."""
        return np.hstack([columns for *_, columns in self._iterate_feature_blocks(patterns)])

    def build_drivers(self, readings: BoilerReadings) -> Array:
        """Return the drivers of `readings`, as [row, driver]."""
        fuel_count, scores = len(self.wall.fuels), self._standardise_conditions(readings)
        factors = {"load": scores[:, 0], "output": readings.output / self.scaling.mean[0]}
        for fuel, fraction in enumerate(readings.heat_fractions.T):
            factors |= {
                f"fraction{fuel}": fraction,
                f"quality{fuel}": scores[:, 1 + fuel_count + fuel],
            }
        ones = np.ones(len(scores))
        return np.column_stack(
            [
                np.prod([ones, *map(factors.__getitem__, name.split())], 0)
                for name in self._driver_names
            ]
        )

    def build_design(self, readings: BoilerReadings, patterns: Array) -> Array:
        """Return the [row, term] design matrix of running `patterns` at `readings`."""
        distinct, inverse = np.unique(patterns, axis=0, return_inverse=True)
        return (
            self.build_pattern_features(distinct)[inverse.ravel()]
            * self.build_drivers(readings)[:, self.driver_indices]
        )

    def build_background(self, readings: BoilerReadings) -> tuple[Array, Array]:
        """Return the pattern-independent regressors of `readings`, and their families."""
        scores = self._standardise_conditions(readings)
        load_and_fractions = scores[:, : 1 + len(self.wall.fuels)]
        products = [
            a * b for a, b in combinations_with_replacement(scores.T[:MAX_PRODUCT_CONDITIONS], 2)
        ]
        blocks = {
            "level": np.column_stack([np.ones(len(scores)), scores, readings.flows > 0]),
            "products": np.column_stack(products),
            "hinges": np.hstack([np.maximum(load_and_fractions - knot, 0) for knot in HINGE_KNOTS]),
        }
        widths = [block.shape[1] for block in blocks.values()]
        return np.hstack(list(blocks.values())), np.repeat(list(blocks), widths)

    def _standardise_conditions(self, readings: BoilerReadings) -> Array:
        return ((readings.conditions - self.scaling.mean) / self.scaling.std).clip(
            -MAX_Z_SCORE, MAX_Z_SCORE
        )

    def _iterate_feature_blocks(self, patterns: Array) -> Iterator[tuple[str, str, Array]]:
        """Yield each block's family, driver factor names and [pattern, term] features."""
        is_open = self.wall.to_valve_states(patterns).astype(float)
        lit = (is_open @ self._valve_to_burner > 0).astype(float)
        yield "valves", "", is_open
        yield "burners", "", lit
        yield "burners by load", "load", lit
        for driver in ("", "load"):
            yield "counts", driver, lit.sum(axis=1, keepdims=True) / 2
        for distance, pairs in enumerate(self._pairs_by_distance):
            yield (
                f"pairs {distance}",
                "",
                (is_open[:, pairs[:, 0]] - 0.5) * (is_open[:, pairs[:, 1]] - 0.5),
            )
        flow_fractions = {}
        for fuel in self.wall.piped_fuels:
            is_fuel_valve, fraction = self._valve_fuels == fuel, f"fraction{fuel}"
            count = is_open[:, is_fuel_valve].sum(axis=1, keepdims=True)
            flow_fractions[fuel] = (
                is_open * is_fuel_valve / np.maximum(count, 1)
            )  # Of the fuel, by valve.
            heat = 4 * flow_fractions[fuel][:, is_fuel_valve]
            yield "heat", fraction, heat
            yield "heat by load", f"{fraction} load", heat
            yield "heat by quality", f"{fraction} quality{fuel}", heat
            centroid = 4 * flow_fractions[fuel] @ self._valve_positions
            for driver in (fraction, f"{fraction} load"):
                yield "centroid", driver, centroid
            open_fraction = count / is_fuel_valve.sum()
            for driver in ("", fraction, f"{fraction} load", f"{fraction} {fraction}"):
                yield "counts", driver, np.hstack([open_fraction, open_fraction**2])
            yield (
                "counts",
                f"{fraction} {fraction} output",
                (count > 0) / np.maximum(open_fraction, 0.1),
            )
            yield (
                "indicators",
                "",
                patterns[:, [fuel]] == np.array(self.scaling.indicator_masks[fuel], np.int64),
            )
        for first, second in combinations_with_replacement(self.wall.piped_fuels, 2):
            joint_fraction = f"fraction{first} fraction{second}"
            pair = (flow_fractions[first], flow_fractions[second])
            centroid_product = np.prod(
                [4 * fractions @ self._valve_positions for fractions in pair], axis=0
            )
            overlap = np.prod([fractions @ self._valve_to_burner for fractions in pair], axis=0)
            yield "joint centroid", joint_fraction, centroid_product
            for driver in (joint_fraction, f"{joint_fraction} load"):
                yield "overlap", driver, 2 * len(lit.T) * overlap.sum(axis=1, keepdims=True)
