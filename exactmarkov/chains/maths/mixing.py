"""How far a chain is from its stationary law or its target: distance, mixing time and conductance.

The distance never increases. Comparisons are made in balls; exact numbers are used only on a tie.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import reduce
from typing import Any

from flint import arb, fmpq

from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.arithmetic import balls
from exactmarkov.algebra.numbers.entries import Special
from exactmarkov.algebra.numbers.formulas import ONE, ZERO, Ring, Scalar, symbols_in
from exactmarkov.algebra.numbers.reals import Real, bits_for
from exactmarkov.algebra.radicals import largest, magnitude
from exactmarkov.algebra.regions.transcendental import sign_of
from exactmarkov.asks.verdicts import Flaw
from exactmarkov.chains.maths import stationary, structure
from exactmarkov.chains.maths.stationary import unique_law
from exactmarkov.chains.maths.steps import CentredPowers, step_all
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.core import limits
from exactmarkov.errors import InvalidInput, LimitExceeded, Undecided, Undefined

_MOST_STATES_TO_TRY = 30  # Past this, it takes long to find that an exact power is too long.
_LONGEST_AT_THE_LIMIT = 2**12


def distance_formula(model: StoredChain, starts: Sequence[int], steps: int) -> Scalar:
    """From the worst of some starts, in a chain with symbols. It holds `abs` where a sign depends on them."""
    law, region = stationary.unique_law(model), model.generic_region
    rows = step_all(model, [{i: ONE} for i in starts], steps)
    gaps = ([row.get(j, ZERO) - law.get(j, ZERO) for j in row.keys() | law.keys()] for row in rows)
    return largest(region, (sum((magnitude(region, gap) for gap in each), ZERO) / 2 for each in gaps))


class Distance:
    """From the worst of some starts, in a chain with no symbols and one stationary law."""

    def __init__(self, model: StoredChain, starts: Sequence[int]) -> None:
        if symbols_in(model.formulas):
            raise InvalidInput("this needs numbers for entries; give the symbols values with `at`")
        self._model, self._law = model, stationary.unique_law(model)
        self._starts: list[Row] = [{i: ONE} for i in starts]
        self._powers = CentredPowers(model, self._law, self._starts)

    def after(self, steps: int) -> fmpq | Real:
        """Exactly or, if that would be too long, by enclosures."""
        enclosed = Real(lambda bits: self.ball_after(steps, bits + 8 * steps.bit_length()))
        size = len(self._model)
        if size > _MOST_STATES_TO_TRY and steps * size**2 > limits.TOTAL_DIGITS.most and enclosed.enclose(64) > 0:
            return enclosed
        try:
            return self.exactly_after(steps)
        except LimitExceeded:
            return enclosed

    def mixing_time(self, epsilon: fmpq) -> fmpq | Special:
        # The distance's limit is the same all along the cycle of laws, and is 0 if the chain is aperiodic.
        is_periodic = any(True for _ in structure.aperiodicity_flaws(self._model))
        cycles = (stationary.destinations(self._model, start, by_phase=True) for start in self._starts if is_periodic)
        floor = _greatest(self._from(stationary.law_at(list(found), 0)) for found in cycles)
        if (excess := sign_of(floor - epsilon)) > 0:
            return Special.INFINITE
        low, high = -1, 0
        while not self._is_within(high, epsilon):
            low, high = high, 2 * high or 1
            limits.STEPS.check(high, "the mixing time")
            if not excess and high > _LONGEST_AT_THE_LIMIT:
                raise Undecided("the distance tends to epsilon itself, and it is not known whether it gets there")
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if self._is_within(middle, epsilon) else (middle, high)
        return fmpq(high)

    def _is_within(self, steps: int, epsilon: fmpq) -> bool:
        for bits in map(bits_for, (20, 60, 600)) if steps else ():
            ball = self.ball_after(steps, bits)
            with balls(bits):
                if ball < epsilon or ball > epsilon:
                    return bool(ball < epsilon)
        return sign_of(self._formula(steps) - epsilon) <= 0

    def exactly_after(self, steps: int) -> fmpq:
        if not isinstance(distance := self._formula(steps), fmpq):
            raise InvalidInput("this needs rational entries")
        return distance

    def _formula(self, steps: int) -> Scalar:
        return _greatest(map(self._from, step_all(self._model, self._starts, steps)))

    def _from(self, law: Row) -> Scalar:
        gaps = (weight - self._law.get(j, ZERO) for j, weight in law.items())
        return sum((gap for gap in gaps if sign_of(gap) > 0), ZERO)

    def ball_after(self, steps: int, bits: int) -> arb:
        rows = self._powers.after(steps, bits)
        with balls(bits):
            worst: arb = reduce(arb.max, (sum(map(abs, row), arb(0)) for row in rows))
            return worst / 2


def _greatest(distances: Iterable[Scalar]) -> Scalar:
    worst: Scalar = ZERO
    for distance in distances:
        worst = distance if sign_of(distance - worst) > 0 else worst
    return worst


# Conductance: the least share of a set's stationary mass that leaves it in a step, over sets of at most half.

_STATES_AT_ONCE = 16  # The subsets of this many states are tabulated; the rest are tried in turn.


def mass_and_flow(model: StoredChain, law: Row, members: Collection[int]) -> tuple[Scalar, Scalar]:
    inside = set(members) & law.keys()
    flows = (law[i] * entry for i in inside for j, entry in model.row(i).items() if j not in inside)
    return sum((law[i] for i in inside), ZERO), sum(flows, ZERO)


def bottleneck(model: StoredChain, law: Row) -> list[int]:
    """A set that attains the conductance, by trying them all."""
    if model.formulas:
        raise InvalidInput("a search of all sets needs rational entries; name a `subset`, or give values with `at`")
    states = sorted(law)
    if len(states) == 1:
        raise Undefined("one state has all the stationary mass, so no set has a share of it that is at most half")
    limits.SUBSET_STATES.check(len(states), f"a search of all the sets of {len(states):,} states")
    exact = [law[i] * model.row(i).get(j, ZERO) for i in states for j in states]
    tops, whole = Ring(exact).clear(exact)
    size = len(states)
    flow = [[int(top) for top in tops[i * size : (i + 1) * size]] for i in range(size)]
    low, half = min(size, _STATES_AT_ONCE), int(whole) // 2
    masses, cuts = _tabulated(flow, range(low))
    best: Any = (1, 0, 0)  # The flow, the mass, and the set as bits.
    for high, (mass, cut) in enumerate(zip(*_tabulated(flow, range(low, size)), strict=True)):
        chosen = [j for j in range(low, size) if high >> (j - low) & 1]
        shared = _subset_sums([sum(flow[i][j] + flow[j][i] for j in chosen) for i in range(low)])
        for bits, (more, out, inner) in enumerate(zip(masses, cuts, shared, strict=True) if mass <= half else ()):
            if mass + more <= half and (cut + out - inner) * best[1] < best[0] * (mass + more):
                best = cut + out - inner, mass + more, high << low | bits
    return [state for position, state in enumerate(states) if best[2] >> position & 1]


def _tabulated(flow: list[list[int]], members: range) -> tuple[list[int], list[int]]:
    """The mass of each subset of the members, and the flow out of it, indexed by its bits."""
    cuts = [0]
    for i in members:
        shared = _subset_sums([flow[i][j] + flow[j][i] for j in range(members.start, i)])
        leaving = sum(flow[i]) - flow[i][i]
        cuts += [cut + leaving - inner for cut, inner in zip(cuts, shared, strict=True)]
    return _subset_sums([sum(flow[i]) for i in members]), cuts


def _subset_sums(weights: list[int]) -> list[int]:
    sums = [0]
    for weight in weights:
        sums += [total + weight for total in sums]
    return sums


# What stands between a kernel and its target, beyond invariance. The target here is a law, positive on its keys.


def connection_flaws(model: StoredChain, law: Row) -> Iterator[Flaw]:
    """Every state leads to some recurrent class, so it is enough that each of those holds the whole target."""
    for members in model.recurrent_classes:
        if missed := law.keys() - set(members):
            source, destination = model.states[members[0]], model.states[min(missed)]
            explanation = f"State {source} cannot reach state {destination}, to which the target gives weight."
            yield Flaw(explanation, {"pair": (source, destination)})


def move_probability(model: StoredChain, law: Row) -> Scalar:
    """The chance that a step from the target changes the state."""
    return 1 - mean(law, {i: model.row(i).get(i, ZERO) for i in law})


def mean(law: Row, values: Row) -> Scalar:
    return sum((weight * values[i] for i, weight in law.items() if i in values), ZERO)


def bias(model: StoredChain, law: Row, values: Row) -> Scalar:
    """How far the limit of a path's mean is from the mean under the target."""
    return mean(unique_law(model), values) - mean(law, values)


def variance_between_classes(model: StoredChain, law: Row, values: Row) -> Scalar:
    """The variance of the limit of a path's mean, started from an invariant law. No run is long enough to lessen it."""
    parts = ({i: law[i] for i in members if i in law} for members in model.recurrent_classes)
    squares = (mean(part, values) ** 2 / sum(part.values(), ZERO) for part in parts if part)
    return sum(squares, ZERO) - mean(law, values) ** 2
