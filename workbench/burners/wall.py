"""Burner patterns as bitmasks, and the constraints on them."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from workbench.burners.boiler import Boiler
from workbench.core.records import Array
from workbench.core.text import format_count, format_list

#: One bitmask per fuel. The first burner on the wall is the highest bit.
Pattern = tuple[int, ...]


class PatternLimits(NamedTuple):
    """By fuel: the bitmask of usable burners, and the burner counts that suit its flow."""

    usable: Pattern
    min_burners: tuple[int, ...]
    max_burners: tuple[int, ...]


class BurnerWall:
    """The geometry and piping of a boiler's burners."""

    def __init__(self, boiler: Boiler) -> None:
        self.burners, self.fuels = boiler.burners, [fuel.name for fuel in boiler.fuels]
        self.bits = {
            name: 1 << len(self.burners) - index for index, name in enumerate(self.burners, 1)
        }
        #: Each valve's fuel index and burner index.
        self.valves = [
            (fuel_index, self.burners.index(valve.burner))
            for fuel_index, fuel in enumerate(boiler.fuels)
            for valve in fuel.valves
        ]
        self.piped_masks = tuple(
            sum(self.bits[v.burner] for v in fuel.valves) for fuel in boiler.fuels
        )
        #: The indices of the fuels that have valves.
        self.piped_fuels = [fuel for fuel, mask in enumerate(self.piped_masks) if mask]
        self.forbidden_pairs = [
            pair
            for group in boiler.never_together
            for pair in combinations(sorted({self.fuels.index(name) for name in group}), 2)
        ]
        #: Each burner's row and column. A short row is centred.
        max_row_length = max(map(len, boiler.wall), default=0)
        self.positions = [
            (row_index, column_index + (max_row_length - len(row)) / 2)
            for row_index, row in enumerate(boiler.wall)
            for column_index in range(len(row))
        ]

    def get_bit(self, burner: int) -> int:
        """Return the bit of the burner with index `burner`."""
        return self.bits[self.burners[burner]]

    def get_burner_names(self, mask: int) -> list[str]:
        """Return the names of the burners in `mask`."""
        return [name for name, bit in self.bits.items() if mask & bit]

    def get_code(self, fuel: int, mask: int) -> int:
        """Return the code that the user sees: `mask` with bits for only the burners of `fuel`."""
        piped_burners = reversed(self.get_burner_names(self.piped_masks[fuel]))
        return sum(
            1 << bit_index for bit_index, name in enumerate(piped_burners) if mask & self.bits[name]
        )

    def format_codes(self, pattern: Pattern) -> str:
        """Return each fuel's name and code in `pattern`."""
        return ", ".join(
            f"{self.fuels[index]} {self.get_code(index, pattern[index])}"
            for index in self.piped_fuels
        )

    def describe_moves(self, present: Pattern, target: Pattern) -> str:
        """List the moves from `present` to `target`: close conflicts, open, close the rest."""
        start, end = np.array(present), np.array(target)
        closing, conflicting = start & ~end, np.zeros_like(start)
        for pair in self.forbidden_pairs:
            conflicting[list(pair)] |= closing[list(pair)] & end[list(pair[::-1])]
        stages = [("close", conflicting), ("open", end & ~start), ("close", closing & ~conflicting)]
        return "; ".join(
            f"{verb} {name} at {format_list(self.get_burner_names(mask), len(self.burners))}"
            for verb, valves in stages
            for name, mask in zip(self.fuels, valves, strict=True)
            if mask
        )

    def to_valve_states(self, patterns: Array) -> Array:
        """Convert `patterns` ([pattern, fuel]) to whether each valve is open ([pattern, valve])."""
        fuels, bits = zip(
            *((fuel, self.get_bit(burner)) for fuel, burner in self.valves), strict=True
        )
        return patterns[:, fuels] & np.array(bits) > 0

    def to_patterns(self, valve_states: Array) -> Array:
        """Convert `valve_states` to patterns: the inverse of `to_valve_states`."""
        patterns = np.zeros((len(valve_states), len(self.fuels)), np.int64)
        for valve, (fuel, burner) in enumerate(self.valves):
            patterns[:, fuel] += valve_states[:, valve] * self.get_bit(burner)
        return patterns

    def flag_feasible(self, patterns: Array, limits: PatternLimits) -> Array:
        """Flag the `patterns` ([pattern, fuel]) that satisfy `limits` and the forbidden pairs."""
        feasible = np.ones(len(patterns), bool)
        for masks, usable, min_burners, max_burners in zip(patterns.T, *limits, strict=True):
            count = np.bitwise_count(masks)
            feasible &= (masks & ~usable == 0) & (count >= min_burners) & (count <= max_burners)
        for first, second in self.forbidden_pairs:
            feasible &= patterns[:, first] & patterns[:, second] == 0
        return feasible

    def describe_violation(self, pattern: Pattern, limits: PatternLimits) -> str:
        """Return the first constraint that `pattern` violates under `limits`, or ""."""
        for name, mask, usable, min_burners, max_burners in zip(
            self.fuels, pattern, *limits, strict=True
        ):
            if mask and not max_burners:
                return f"{name} is off"
            if mask & ~usable:
                burners = format_list(self.get_burner_names(mask & ~usable))
                return f"{name} is out of service at {burners}"
            if mask.bit_count() < min_burners:
                return f"the {name} flow needs at least {format_count(min_burners, 'burner')}"
            if mask.bit_count() > max_burners:
                return f"the {name} flow can feed at most {format_count(max_burners, 'burner')}"
        for first, second in self.forbidden_pairs:
            if shared := pattern[first] & pattern[second]:
                fuels = f"{self.fuels[first]} and {self.fuels[second]}"
                return f"{fuels} may not share {format_list(self.get_burner_names(shared))}"
        return ""
