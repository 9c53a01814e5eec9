"""The terms that tests learn, each with its prior size and the hyperparameters that scale it."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from workbench.core.records import Array
from workbench.effects.terms import Terms

#: Prior stds of each family, relative to a typical set-point's effect over a full move; and the
#: prior std of the logarithm of that size.
FAMILIES = {
    "slopes": (1.0, 0.0),
    "squares": (0.35, 0.4),
    "curvature": (0.3, 0.0),
    "pairs": (0.4, 0.5),
    "curves": (0.35, 0.8),
    "ridge": (0.3, 0.5),
    "remainder": (0.08, 0.7),
    "conditions": (1.0, 0.7),
    "condition pairs": (0.2, 0.7),
}
#: Prior stds of the logarithms of the typical effect, and of one input's effect relative to it.
AMPLITUDE_LOG_STD, RELEVANCE_LOG_STD = 0.6, 0.6
#: A curve has these frequencies, in radians per full move.
FREQUENCIES = (2.5, 5.0, 7.5)
MAX_PAIRS, MAX_CURVES, RANDOM_FEATURE_COUNT = 200, 12, 40
#: Where the history shows a slope, its error has this size, unless the tests contradict it.
HISTORY_ERROR_SIZE = 0.12
#: The history's error in any other term, relative to the term's size with no history.
HISTORY_SHAPE_ERROR = 0.5


@dataclass(frozen=True)
class InputPrior:
    """What is expected of each input's effect on one output. Arrays are by coordinate."""

    #: Coordinates times these are in full moves.
    gains: Array
    #: Relative to a typical set-point's effect.
    sizes: Array
    is_setpoint: Array
    is_known: Array
    #: Whether the plant has changed, so that the slopes in `is_known` may be wholly wrong.
    is_contradicted: bool = False


@dataclass(frozen=True)
class Basis:
    """`terms.sizes` times `terms` are of order 1 over a full move."""

    terms: Terms
    stds: Array
    #: As [term, hyperparameter]: the amplitude, each input's relevance, then the families.
    loadings: Array
    families: Array
    #: As [term, coordinate]: whether the term is of that input.
    involves: Array


def build_basis(
    prior: InputPrior,
    relevance: Array | None = None,
    ridges: Array | tuple[()] = (),
    rng: np.random.Generator | None = None,
) -> Basis:
    """Return each input's slope and square, and nonlinear terms too if `relevance` is given.

    `relevance` [coordinate] ranks the inputs. `ridges` [ridge, coordinate] are unit directions, in
    full moves, along which several set-points may act as one.
    """
    builder, count = _BasisBuilder(prior), len(prior.gains)
    for index in range(count):
        builder.add_product("slopes" if prior.is_setpoint[index] else "conditions", 1, index)
    for index in range(count):
        is_setpoint = prior.is_setpoint[index]
        family, size = ("squares", 1.0) if is_setpoint else ("conditions", 0.4)
        builder.add_product(family, size, index, index)
    if relevance is None or rng is None:
        return builder.build_basis()

    setpoint_count = prior.is_setpoint.sum()
    pairs = [pair for pair in combinations(range(count), 2) if prior.is_setpoint[list(pair)].any()]
    pairs.sort(key=lambda pair: -relevance[pair[0]] * relevance[pair[1]])
    for pair in pairs[:MAX_PAIRS]:
        if prior.is_setpoint[list(pair)].all():
            builder.add_product("pairs", setpoint_count**-0.5, *pair)
        else:
            builder.add_product("condition pairs", 1, *pair)
    for rank, index in enumerate(np.argsort(-relevance)[:MAX_CURVES]):
        for frequency in FREQUENCIES[: 3 if rank < 2 else 2]:
            builder.add_waves("curves", frequency**-2, frequency * np.eye(count)[index], index)
    builder.add_curvature(relevance * prior.is_setpoint / relevance[prior.is_setpoint].mean())
    for ridge in ridges:
        builder.add_ridge(ridge)
    weights = relevance * prior.is_setpoint / np.linalg.norm(relevance * prior.is_setpoint)
    for _ in range(RANDOM_FEATURE_COUNT // 2):
        size = np.sqrt(2 * setpoint_count / RANDOM_FEATURE_COUNT)
        builder.add_waves("remainder", size, 2.5 * weights * rng.normal(size=count))
    return builder.build_basis()


@dataclass(frozen=True)
class _Member:
    family: str
    std: float
    inputs: tuple[int, ...]
    gain: float = 1.0


class _BasisBuilder:
    def __init__(self, prior: InputPrior) -> None:
        self._prior = prior
        self._sums: list[Array] = []
        self._products: list[tuple[list[int], _Member]] = []
        self._waves: list[tuple[Array, float, _Member]] = []

    def add_product(self, family: str, size: float, *inputs: int) -> None:
        gain = self._prior.gains[list(inputs)].prod()
        factors = [*(index + 1 for index in inputs), 0, 0][:3]
        self._products.append((factors, _Member(family, size, inputs, gain)))

    def add_waves(self, family: str, size: float, frequencies: Array, *inputs: int) -> None:
        for phase in (0, np.pi / 2):
            member = _Member(family, size, inputs)
            self._waves.append((frequencies * self._prior.gains, phase, member))

    def add_curvature(self, weights: Array) -> None:
        """Add the weighted sum of squares: curvatures that are each too slight to see add up."""
        self._products.append(([self._add_sum(2, weights), 0, 0], _Member("curvature", 1.0, ())))

    def _add_sum(self, power: int, weights: Array) -> int:
        self._sums.append(np.outer(np.arange(1, 4) == power, weights * self._prior.gains**power))
        return len(weights) + len(self._sums)

    def add_ridge(self, direction: Array) -> None:
        """Add a slope, a square and a saturation along `direction`."""
        factor = self._add_sum(1, direction)
        self._products.append(([factor, 0, 0], _Member("ridge", 2.0, ())))
        self._products.append(([factor, factor, 0], _Member("ridge", 0.5, ())))
        self.add_waves("ridge", 0.8, 1.5 * direction)

    def build_basis(self) -> Basis:
        prior, count = self._prior, len(self._prior.gains)
        members = [term[1] for term in self._products] + [term[2] for term in self._waves]
        stds, loadings = np.empty(len(members)), np.zeros((len(members), 1 + count + len(FAMILIES)))
        loadings[:, 0] = AMPLITUDE_LOG_STD
        for index, member in enumerate(members):
            size, log_std = FAMILIES[member.family]
            inputs = list(member.inputs)
            stds[index] = size * member.std
            loadings[index, 1 + count + list(FAMILIES).index(member.family)] = log_std
            if inputs:
                stds[index] *= prior.sizes[inputs].prod() ** (1 / len(inputs))
                np.add.at(loadings[index], np.add(inputs, 1), RELEVANCE_LOG_STD / len(inputs))
            is_slope = member.family in ("slopes", "conditions")
            if is_slope and prior.is_known[inputs[0]]:
                stds[index] *= 1.5 if prior.is_contradicted else HISTORY_ERROR_SIZE
            elif prior.is_known[inputs or prior.is_setpoint].all():
                stds[index] *= HISTORY_SHAPE_ERROR
        terms = Terms(
            sums=np.reshape(self._sums, (-1, 3, count)).transpose(1, 2, 0),
            products=np.array([factors for factors, _ in self._products]),
            frequencies=np.reshape([wave[0] for wave in self._waves], (-1, count)).T,
            phases=np.array([wave[1] for wave in self._waves], float),
            mean_slopes=np.zeros(len(self._waves)),
            floors=np.full(count, -np.inf),
            sizes=np.array([member.gain for member in members]),
            families=np.zeros(len(members), int),
        )
        families = np.array([member.family for member in members])
        return Basis(terms, stds, loadings, families, loadings[:, 1 : 1 + count] > 0)


def build_level_terms(count: int) -> Terms:
    """Return the constant alone, as terms of `count` coordinates."""
    return Terms(
        sums=np.zeros((3, count, 0)),
        products=np.zeros((1, 3), int),
        frequencies=np.zeros((count, 0)),
        phases=np.zeros(0),
        mean_slopes=np.zeros(0),
        floors=np.full(count, -np.inf),
        sizes=np.ones(1),
        families=np.zeros(1, int),
    )


def hold_coordinates(terms: Terms, is_held: Array) -> tuple[Terms, Array]:
    """Return `terms` with the coordinates in `is_held` fixed at 0 and no hinges, and a mask of the
    original terms that it keeps.
    """
    keeps_product = ~np.isin(terms.products, 1 + np.flatnonzero(is_held)).any(1)
    is_kept = np.zeros(len(terms.sizes), bool)
    is_kept[: len(terms.products) + len(terms.phases)] = True
    is_kept[: len(terms.products)] = keeps_product
    update = {
        "sums": terms.sums * ~is_held[:, None],
        "products": terms.products[keeps_product],
        "frequencies": terms.frequencies * ~is_held[:, None],
        "floors": np.full(len(is_held), -np.inf),
        "sizes": terms.sizes[is_kept],
        "families": terms.families[is_kept],
    }
    return terms.model_copy(update=update), is_kept


def join_terms(first: Terms, second: Terms, floors: Array) -> tuple[Terms, Array]:
    """Return both sets of hingeless terms as one, with a hinge at each finite one of `floors`.

    The second result indexes the joined terms in `first`'s, then `second`'s, then the hinges.
    """
    hinge_count = np.isfinite(floors).sum()
    is_sum = second.products > len(floors)
    kinds = [
        np.repeat([0, 1], [len(terms.products), len(terms.phases)]) for terms in (first, second)
    ]
    order = np.argsort(np.concatenate([*kinds, np.full(hinge_count, 2)]), kind="stable")
    joined = Terms(
        sums=np.concatenate([first.sums, second.sums], 2),
        products=np.vstack([first.products, second.products + is_sum * first.sums.shape[2]]),
        frequencies=np.hstack([first.frequencies, second.frequencies]),
        phases=np.append(first.phases, second.phases),
        mean_slopes=np.append(first.mean_slopes, second.mean_slopes),
        floors=floors,
        sizes=np.ones(len(order)),
        families=np.zeros(len(order), int),
    )
    return joined, order
