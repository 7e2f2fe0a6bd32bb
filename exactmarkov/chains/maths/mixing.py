"""How far a chain is from its stationary law or its target: distance, mixing time and conductance.

The distance never increases. Comparisons are made in floats with proved bounds, or in balls; fractions settle a tie.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial, reduce
from itertools import chain
from math import lcm
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from flint import arb, fmpq

from exactmarkov.algebra import graph
from exactmarkov.algebra.linear.solver import inner
from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.arithmetic import balls
from exactmarkov.algebra.numbers.entries import Special
from exactmarkov.algebra.numbers.formulas import ONE, ZERO, Ring, Scalar, symbols_in
from exactmarkov.algebra.numbers.reals import Deferred, Real, Ways, bits_for, narrowest
from exactmarkov.algebra.radicals import largest, magnitude
from exactmarkov.algebra.regions.transcendental import sign_of
from exactmarkov.asks.verdicts import Flaw
from exactmarkov.chains.maths import stationary, structure
from exactmarkov.chains.maths.stationary import unique_law
from exactmarkov.chains.maths.steps import CentredPowers, in_floats, is_long_work, is_short, step_all
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.core import limits
from exactmarkov.errors import InvalidInput, LimitExceeded, Undecided, Undefined

if TYPE_CHECKING:
    from exactmarkov.algebra.floats.bounds import Near
    from exactmarkov.algebra.floats.stochastic import Stochastic

Rough: TypeAlias = Callable[[int], Iterable[arb]]  # Ever dearer enclosures of a distance, from the number of steps.

_MOST_INVERTED = 300  # Past this many states, the exact law of a chain with few edges is quicker.
_FAIR = 1e-9  # An error in the stationary law that seldom leaves a mixing time in doubt.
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
        self._model = model
        self._starts: list[Row] = [{i: ONE} for i in starts]
        if len(model.recurrent_classes) > 1:
            stationary.unique_law(model)  # It says why there is no one law.

    @cached_property
    def _law(self) -> Row:
        size = len(self._model)
        return dict.fromkeys(range(size), ONE / size) if self._is_uniform else stationary.unique_law(self._model)

    @cached_property
    def _is_uniform(self) -> bool:
        """Whether the law of a large chain is, as that of a shuffle is."""
        is_likely = self._floats is not None and self._floats.may_be_doubly_stochastic()
        return is_likely and self._model.packed.transposed().sums_to_one

    @cached_property
    def _powers(self) -> CentredPowers:
        return CentredPowers(self._model, self._law, self._starts)

    def after(self, steps: int) -> fmpq | Real:
        """Exactly or, if that would be long, by enclosures."""

        def enclose(_: object, bits: int) -> arb:
            return self.ball_after(steps, bits + 8 * steps.bit_length())

        @cache
        def fraction(_: object = None) -> fmpq | None:
            with suppress(LimitExceeded):
                if not is_large:
                    return self.exactly_after(steps)
                if is_short(self._model, self._starts, steps):
                    return self._only_fraction(deferred.rough, steps) or self.exactly_after(steps)
            return None

        is_large = is_long_work(self._model, self._starts, steps)
        deferred = Deferred(Ways(lambda _: self.rough_after(steps), enclose, fraction, lambda _: self._formula(steps)))
        return deferred if is_large or (exact := fraction()) is None else exact

    def mixing_time(self, epsilon: fmpq) -> fmpq | Special:
        if (excess := sign_of(self._limit() - epsilon)) > 0:
            return Special.INFINITE
        time = 0
        for starts, rough in self._batches():  # Most need no search, being within epsilon when the slowest so far is.
            part = self if len(starts) == len(self._starts) else self._from_some(starts)
            time = _first(partial(part._is_within, epsilon=epsilon, rough=rough), time, is_at_limit=not excess)
        return fmpq(time)

    def _limit(self) -> Scalar:
        """It is the same all along the cycle of laws, and is 0 if the chain is aperiodic."""
        model = self._model
        if not any(True for _ in structure.aperiodicity_flaws(model)):
            return ZERO
        cyclic = graph.cyclic_classes(model.recurrent_classes[0], model.row)
        if any(not start.keys().isdisjoint(members) for members in cyclic for start in self._starts):
            return 1 - ONE / len(cyclic)  # No law is farther than one that stays in a single phase.
        cycles = (stationary.destinations(model, start, by_phase=True) for start in self._starts)
        return _greatest(self._from(stationary.law_at(list(found), 0)) for found in cycles)

    def _from_some(self, starts: Sequence[Row]) -> Distance:
        return Distance(self._model, [state for start in starts for state in start])

    # In floats.

    def rough_after(self, steps: int) -> arb | None:
        found = [narrowest(rough(steps)) for _, rough in self._batches()]
        with balls(64):
            return None if found[0] is None else reduce(arb.max, cast("list[arb]", found))

    def _only_fraction(self, ball: arb | None, steps: int) -> fmpq | None:
        """The distance, if an enclosure holds only one fraction with the denominator that it must have."""
        if ball is None or steps > 64:
            return None
        entries: list[Any] = [*self._model.packed.values]
        weights: list[Any] = [*self._law.values()]
        denominator = lcm(lcm(*(int(x.q) for x in entries)) ** steps, *(int(x.q) for x in weights))
        with balls(128):
            top = (ball * denominator).unique_fmpz()
        return None if top is None else fmpq(top, denominator)

    def _batches(self) -> Iterator[tuple[Sequence[Row], Rough]]:
        """The starts, a few at a time, with enclosures of their distance."""
        if (matrix := self._floats) is None or (law := self._float_law) is None:
            yield self._starts, lambda _: ()
            return
        for starts in matrix.in_batches(self._starts):
            yield starts, partial(matrix.walk(starts, len(self._starts)).distance, law)

    @cached_property
    def _floats(self) -> Stochastic | None:
        return in_floats(self._model)

    @cached_property
    def _float_law(self) -> Near | None:
        if (matrix := self._floats) is None:
            return None
        from exactmarkov.algebra.floats.bounds import Near
        from exactmarkov.algebra.floats.equilibrium import Equilibrium

        is_thin = matrix.size > _MOST_INVERTED and len(matrix.weights) < 4 * matrix.size
        if (
            not self._is_uniform
            and not is_thin
            and (found := Equilibrium.of(matrix))
            and found.law.radius.sum() < _FAIR
        ):
            return found.law
        return Near.of([self._law.get(state, ZERO) for state in range(matrix.size)])

    # In balls, and exactly.

    def _is_within(self, steps: int, epsilon: fmpq, rough: Rough) -> bool:
        tighter = (self.ball_after(steps, bits_for(digits)) for digits in (20, 60, 600) if steps)
        for ball in chain(rough(steps), tighter):
            with balls(bits_for(600)):
                if ball < epsilon or ball > epsilon:
                    return bool(ball < epsilon)
        return sign_of(self._formula(steps) - epsilon) <= 0

    def exactly_after(self, steps: int) -> fmpq:
        if not isinstance(distance := self._formula(steps), fmpq):
            raise InvalidInput("this needs rational entries")
        return distance

    def _formula(self, steps: int) -> Scalar:
        starts = self._starts
        if starts[1:] and self._floats is not None and self._float_law is not None:
            starts = self._floats.farthest_starts(starts, self._float_law, steps)
        return _greatest(map(self._from, step_all(self._model, starts, steps)))

    def _from(self, law: Row) -> Scalar:
        gaps = (weight - self._law.get(j, ZERO) for j, weight in law.items())
        return sum((gap for gap in gaps if (gap if isinstance(gap, fmpq) else sign_of(gap)) > 0), ZERO)

    def ball_after(self, steps: int, bits: int) -> arb:
        rows = self._powers.after(steps, bits)
        with balls(bits):
            worst: arb = reduce(arb.max, (sum(map(abs, row), arb(0)) for row in rows))
            return worst / 2


def _first(is_within: Callable[[int], bool], least: int, *, is_at_limit: bool) -> int:
    """The first time from `least` on at which the distance is small enough, by doubling the wait and then halving."""
    low, high = least - 1, least
    while not is_within(high):
        low, high = high, least + (2 * (high - least) or 1)
        limits.STEPS.check(high, "the mixing time")
        if is_at_limit and high > _LONGEST_AT_THE_LIMIT:
            raise Undecided("the distance tends to epsilon itself, and it is not known whether it gets there")
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_within(middle) else (middle, high)
    return high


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
        for bits, (more, out, within) in enumerate(zip(masses, cuts, shared, strict=True) if mass <= half else ()):
            if mass + more <= half and (cut + out - within) * best[1] < best[0] * (mass + more):
                best = cut + out - within, mass + more, high << low | bits
    return [state for position, state in enumerate(states) if best[2] >> position & 1]


def _tabulated(flow: list[list[int]], members: range) -> tuple[list[int], list[int]]:
    """The mass of each subset of the members, and the flow out of it, indexed by its bits."""
    cuts = [0]
    for i in members:
        shared = _subset_sums([flow[i][j] + flow[j][i] for j in range(members.start, i)])
        leaving = sum(flow[i]) - flow[i][i]
        cuts += [cut + leaving - within for cut, within in zip(cuts, shared, strict=True)]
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
    return 1 - inner(law, {i: model.row(i).get(i, ZERO) for i in law})


def bias(model: StoredChain, law: Row, values: Row) -> Scalar:
    """How far the limit of a path's mean is from the mean under the target."""
    return inner(unique_law(model), values) - inner(law, values)


def variance_between_classes(model: StoredChain, law: Row, values: Row) -> Scalar:
    """The variance of the limit of a path's mean, started from an invariant law. No run is long enough to lessen it."""
    parts = ({i: law[i] for i in members if i in law} for members in model.recurrent_classes)
    squares = (inner(part, values) ** 2 / sum(part.values(), ZERO) for part in parts if part)
    return sum(squares, ZERO) - inner(law, values) ** 2
