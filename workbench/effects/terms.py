"""The basis functions of an output's response, in families that share a prior variance."""

from itertools import combinations

import numpy as np

from workbench.core.records import Array, Record
from workbench.effects.schedule import FREQUENCIES

#: The nonlinear model keeps this many of each kind of term, among the most sensitive inputs.
MAX_PAIRS, MAX_TRIPLES, MAX_CURVES, RANDOM_FEATURE_COUNT = 350, 100, 16, 120
#: Up to this many conditions have a curve each in the additive model.
MAX_ADDITIVE_CURVES = 12
#: Families: the constant; the tested set-points' slopes and squares; their summed squares; and
#: the slope below a coordinate's floor.
LEVEL, SLOPES, SQUARES, CURVATURE, HINGES = range(5)


class Terms(Record):
    """Products of up to three factors, then Fourier terms, then hinges.

    The factors are the constant 1, the coordinates, and the `sums`.
    """

    #: `sums[n, coordinate, sum]` weights the coordinate to the power n + 1.
    sums: Array
    #: The indices of each product's factors, as [term, 3].
    products: Array
    #: Each Fourier term's frequencies as [coordinate, term], its phase, and its mean slope per
    #: radian, which is subtracted.
    frequencies: Array
    phases: Array
    mean_slopes: Array
    #: Below a finite floor, a coordinate acts only through a hinge term of its own.
    floors: Array
    #: Each term's expected size beside the others of its family.
    sizes: Array
    families: Array

    def __call__(self, coordinates: Array) -> Array:
        """Return the terms at `coordinates` [row, coordinate], as [term, row]."""
        dtype, floors = coordinates.dtype, self.floors.astype(coordinates.dtype)
        terms = np.empty((len(self.sizes), len(coordinates)), dtype)
        products, fourier, hinges = np.split(
            terms, np.cumsum([len(self.products), len(self.phases)])
        )
        hinges[:] = (floors - coordinates)[:, np.isfinite(floors)].clip(0).T
        coordinates = np.maximum(coordinates, floors)
        factors = self._build_factors(coordinates)
        np.multiply(factors[self.products[:, 0]], factors[self.products[:, 1]], out=products)
        products *= factors[self.products[:, 2]]
        angles = self.frequencies.T.astype(dtype) @ coordinates.T
        np.cos(angles + self.phases[:, None].astype(dtype), out=fourier)
        fourier -= angles * self.mean_slopes[:, None].astype(dtype)
        return terms

    def compute_gradients(self, coordinates: Array, weights: Array) -> Array:
        """Return the gradients of sums of the terms at `coordinates` [row, coordinate].

        `weights` is [sum, term, row], and the result is [sum, row, coordinate].
        """
        product_weights, fourier_weights, hinge_weights = np.split(
            weights, np.cumsum([len(self.products), len(self.phases)]), axis=1
        )
        is_floored, coordinates = coordinates < self.floors, np.maximum(coordinates, self.floors)
        factors = self._build_factors(coordinates)
        operands, identity = factors[self.products.T], np.eye(len(factors))
        factor_slopes = sum(
            identity[:, self.products[:, slot]]
            @ (product_weights * (operands[slot - 1] * operands[slot - 2]))
            for slot in range(3)
        )
        _, gradients, sum_slopes = np.split(factor_slopes, [1, 1 + len(self.floors)], axis=1)
        for power, matrix in enumerate(self.sums):
            gradients += (power + 1) * coordinates.T**power * (matrix @ sum_slopes)
        sines = np.sin(self.frequencies.T @ coordinates.T + self.phases[:, None])
        gradients -= self.frequencies @ (fourier_weights * (sines + self.mean_slopes[:, None]))
        hinge_slopes = np.zeros_like(gradients)
        hinge_slopes[:, np.isfinite(self.floors)] = -hinge_weights
        return np.where(is_floored.T, hinge_slopes, gradients).transpose(0, 2, 1)

    def _build_factors(self, coordinates: Array) -> Array:
        first, second, third = self.sums.astype(coordinates.dtype)
        squares = coordinates * coordinates
        sums = coordinates @ first + squares @ second + (squares * coordinates) @ third
        ones = np.ones((1, len(coordinates)), coordinates.dtype)
        return np.vstack([ones, coordinates.T, sums.T])

    def find_slope_terms(self, coordinates: Array) -> Array:
        """Return the index of the linear term of each of `coordinates`, given as indices."""
        return 1 + coordinates


class _TermBuilder:
    """Starts with the constant and each coordinate's slope. `is_tested` marks tested set-points."""

    def __init__(self, is_tested: Array) -> None:
        self.axes = np.eye(len(is_tested))
        self._sums: list[Array] = []
        named = ("level", "slopes", "squares", "curvature", "hinges")
        self._families = dict(zip(named, (LEVEL, SLOPES, SQUARES, CURVATURE, HINGES), strict=True))
        self._products: list[tuple[list[int], float, int]] = []
        self._fourier: list[tuple[Array, float, float, float, int]] = []
        self.add_product("level", 1)
        for index, tested in enumerate(is_tested):
            self.add_product("slopes" if tested else "condition slopes", 1, index)

    def add_product(self, family: str, size: float, *factors: int) -> None:
        padded = [*(index + 1 for index in factors), 0, 0, 0][:3]
        self._products.append((padded, size, self._get_family_id(family)))

    def add_sum(self, power: int, weights: Array) -> int:
        """Add a factor that sums the coordinates to this `power`, and return its index."""
        self._sums.append(np.outer(np.arange(1, 4) == power, weights))
        return len(self.axes) + len(self._sums) - 1

    def add_fourier(self, family: str, size: float, frequencies: Array, phase: float) -> None:
        """Add a cosine with no mean slope over standard normal coordinates.

        Axes and sizes are chosen from the data, so a slope here would count the data twice.
        """
        mean_slope = -np.sin(phase) * np.exp(-(frequencies @ frequencies) / 2)
        self._fourier.append((frequencies, phase, mean_slope, size, self._get_family_id(family)))

    def add_curve(self, family: str, size: float, axis: Array, frequencies: Array) -> None:
        """Add any smooth curve along `axis`, with smaller priors at higher `frequencies`."""
        for frequency in frequencies:
            for phase in (0, np.pi / 2):
                self.add_fourier(family, size / frequency**2, axis * frequency, phase)

    def build_terms(self, floors: Array) -> Terms:
        members = [*self._products, *self._fourier, *[(1.0, HINGES)] * np.isfinite(floors).sum()]
        width = len(self.axes)
        return Terms(
            sums=np.reshape(self._sums, (-1, 3, width)).transpose(1, 2, 0),
            products=np.array([product[0] for product in self._products]),
            frequencies=np.reshape([term[0] for term in self._fourier], (-1, width)).T,
            phases=np.array([term[1] for term in self._fourier], float),
            mean_slopes=np.array([term[2] for term in self._fourier], float),
            floors=floors,
            sizes=np.array([member[-2] for member in members], float),
            families=np.array([member[-1] for member in members]),
        )

    def _get_family_id(self, family: str) -> int:
        return self._families.setdefault(family, len(self._families))


def build_additive_terms(is_tested: Array, relevance: Array, floors: Array) -> Terms:
    """Return a parabola for each tested set-point, and curves for the most relevant other inputs.

    `relevance` [coordinate] is 0 for an input that never varied.
    """
    builder = _TermBuilder(is_tested)
    for index in np.flatnonzero(is_tested).tolist():
        builder.add_product("squares", 1, index, index)
    curved = [
        index for index in np.argsort(-relevance) if relevance[index] and not is_tested[index]
    ]
    for index in curved[:MAX_ADDITIVE_CURVES]:
        builder.add_product("condition pairs", 1, index, index)
        builder.add_curve("condition curves", 1, builder.axes[index], FREQUENCIES)
    for pair in combinations(curved[:MAX_ADDITIVE_CURVES], 2):
        builder.add_product("condition pairs", 1, *pair)
    return builder.build_terms(floors)


def build_nonlinear_terms(
    is_tested: Array,
    sensitivity: Array,
    ridges: Array,
    groups: Array,
    floors: Array,
    rng: np.random.Generator,
) -> Terms:
    """Return interactions and curves too, sized by each input's `sensitivity` [coordinate].

    `ridges` are directions along which many set-points act as one, as dampers do in air staging.
    Each row of `groups` marks similar set-points, which may act alike or need to be in balance.
    """
    builder = _TermBuilder(is_tested)
    weights = np.sqrt(sensitivity / sensitivity.max(initial=1e-12)).clip(0.15)
    ranked = [int(index) for index in np.argsort(-sensitivity)[:80] if sensitivity[index]]

    def get_family(*inputs: int) -> str:
        return f"{is_tested[list(inputs)].sum()} of {len(inputs)} tested"

    def add_largest(products: list[tuple[int, ...]], max_count: int) -> None:
        sizes = weights[products].prod(1) if products else np.zeros(0)
        for index in np.argsort(-sizes)[:max_count]:
            builder.add_product(get_family(*products[index]), sizes[index], *products[index])

    for index in ranked:
        family = "squares" if is_tested[index] else "condition squares"
        builder.add_product(family, weights[index], index, index)
    add_largest(list(combinations(ranked, 2)), MAX_PAIRS)
    add_largest([(a, a, b) for a in ranked[:20] for b in ranked[:20] if a != b], MAX_TRIPLES)
    for tested, frequencies in ((False, FREQUENCIES), (True, FREQUENCIES[:2])):
        for index in [index for index in ranked if is_tested[index] == tested][:MAX_CURVES]:
            family = f"curves {get_family(index)}"
            builder.add_curve(family, weights[index], builder.axes[index], frequencies)
    for ridge in ridges:
        projection = builder.add_sum(1, ridge)
        builder.add_product("ridge", 1, projection, projection)
        builder.add_curve("ridge", 1, ridge, np.array([0.35, 0.7, 1.4]))
        for index in ranked[:6]:
            builder.add_product("ridge pairs", weights[index], projection, index)
    # Many curvatures or saturations, each too slight to see alone, add up over a large move.
    sums = ("curvature", 2, sensitivity * is_tested), ("saturation", 3, ridges[0])
    for family, power, direction in sums:
        builder.add_product(
            family, 1, builder.add_sum(power, direction / np.linalg.norm(direction))
        )
    for members in groups:
        group_mean = builder.add_sum(1, members / members.sum())
        builder.add_product("group slopes", 1, group_mean)
        builder.add_product("group squares", 1, group_mean, group_mean)
        builder.add_product("group squares", 1, builder.add_sum(2, members / members.sum()))
    inverse_lengths = 0.9 * sensitivity / max(np.linalg.norm(sensitivity), 1e-12)
    for _ in range(RANDOM_FEATURE_COUNT):
        frequencies = inverse_lengths * rng.normal(size=len(sensitivity))
        builder.add_fourier("random features", 1, frequencies, rng.uniform(0, 2 * np.pi))
    return builder.build_terms(floors)
