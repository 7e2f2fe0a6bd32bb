"""Stationary laws, π = πP, and what follows from them: the limit of the law, and the entropy rate."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from flint import arb, fmpq

from exactmarkov.algebra import graph
from exactmarkov.algebra.graph.packed import Components
from exactmarkov.algebra.linear.enclosing import is_enclosed
from exactmarkov.algebra.linear.merging import AT_ONE, UNKNOWN, assign
from exactmarkov.algebra.linear.solver import System, add_multiple, solve_vector, transposed
from exactmarkov.algebra.linear.sparse import Row, SparseRows
from exactmarkov.algebra.native.loader import filled
from exactmarkov.algebra.numbers.arithmetic import balls
from exactmarkov.algebra.numbers.elementary import call
from exactmarkov.algebra.numbers.formulas import ONE, ZERO, Scalar, dot, key_of
from exactmarkov.algebra.numbers.reals import Real, log_of
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.core import limits
from exactmarkov.errors import Undefined, listed


def law_on(model: StoredChain, members: list[int]) -> Row:
    """The stationary law of a recurrent class."""
    if len(members) == 1:
        return {members[0]: ONE}
    return (not is_enclosed(model.packed) and _by_detailed_balance(model, members)) or _by_visits(model, members)


def anchor(model: StoredChain) -> int:
    """A recurrent state to count visits from."""
    members = model.recurrent_classes[0]
    return members[_anchor_in(_columns(model, members))] if is_enclosed(model.packed) else members[0]


def _columns(model: StoredChain, members: list[int]) -> SparseRows:
    return (model.packed if len(members) == len(model) else model.packed.restricted(members)).transposed()


def _anchor_in(columns: SparseRows) -> int:
    """Any would be right, but the long waits for a rare one make floats inaccurate."""
    if not is_enclosed(columns):
        return len(columns) - 1
    from exactmarkov.algebra.floats.systems import likeliest

    return likeliest(columns)


def _by_detailed_balance(model: StoredChain, members: list[int]) -> Row | None:
    """π(j) = π(i) P(i → j) / P(j → i) along a spanning tree; None as soon as an edge contradicts that."""
    root = members[0]
    weights: Row = {root: ONE}
    order, branches = [root], []
    for i in order:
        if isinstance(weight := weights[i], fmpq):
            limits.TOTAL_DIGITS.check(0.3 * weight.height_bits() * len(members), "the exact answer")
        for j, entry in model.row(i).items():
            back = model.row(j).get(i)
            if back is None:
                return None
            if j not in weights:
                branches.append((i, j, ratio := entry / back))
                weights[j] = weight * ratio
                order.append(j)
            elif j != i and weights[j] * back != weight * entry:
                return None
    # Summing towards the root, and scaling away from it, never takes the gcd of two long numbers on a path.
    totals: Row = dict.fromkeys(order, ONE)
    for i, j, ratio in reversed(branches):
        totals[i] += ratio * totals.pop(j)
    weights[root] = 1 / totals[root]
    for i, j, ratio in branches:
        weights[j] = weights[i] * ratio
    return {state: weights[state] for state in members}


def _by_visits(model: StoredChain, members: list[int]) -> Row:
    """The mean visits to each state between two visits to one of them, normalised."""
    size, columns = len(members), _columns(model, members)
    if columns.sums_to_one:  # As in a shuffle.
        return dict.fromkeys(members, ONE / size)
    known, base = filled(size, UNKNOWN), _anchor_in(columns)
    known[base] = AT_ONE
    slots = assign(columns, Components(columns.graph, stops=[base]), known)
    visits = list(map(System(columns, slots, [lambda _: None], is_transposed=True).parts, range(size)))

    # Entries that share a unit are added before it is applied, so that each is reduced only once.
    units, sums = {id(unit): unit for _, unit in visits}, defaultdict(list)
    for multiple, unit in visits:
        sums[id(unit)].append(multiple)
    total = _sum([_sum(multiples) * units[key] for key, multiples in sums.items()])
    shares = {key: unit / total for key, unit in units.items()}
    return {state: multiple * shares[id(unit)] for state, (multiple, unit) in zip(members, visits, strict=True)}


def _sum(terms: list[Scalar]) -> Scalar:
    """By halves, which keeps most denominators short."""
    return sum(terms, ZERO) if len(terms) < 8 else _sum(terms[: len(terms) // 2]) + _sum(terms[len(terms) // 2 :])


def unique_law(model: StoredChain) -> Row:
    return law_on(model, only_class(model))


def only_class(model: StoredChain) -> list[int]:
    if len(model.recurrent_classes) > 1:
        classes = listed(map(model.states.named, model.recurrent_classes), 4)
        raise Undefined(
            f"the stationary distribution is not unique, as there is one for each recurrent class ({classes}); "
            "ask stationary_distributions"
        )
    return model.recurrent_classes[0]


def weights(model: StoredChain) -> Row:
    """Each recurrent state's probability under the law of its own class."""
    return {i: weight for members in model.recurrent_classes for i, weight in law_on(model, members).items()}


def reverse(model: StoredChain) -> StoredChain:
    """The chain run backwards in equilibrium: P*(i → j) = π(j) P(j → i) / π(i)."""
    region = model.generic_region
    if model.transient_states:
        raise Undefined(
            f"the transient states {model.states.named(model.transient_states)} have no stationary probability, "
            "so nothing says where the chain came from; reverse a chain of recurrent states only"
        )
    law = weights(model)
    columns = enumerate(transposed(model.all_rows))
    rows = [{j: law[j] * entry / law[i] for j, entry in column.items()} for i, column in columns]
    return replace(model, rows=rows, region=region)


# Where the law goes in the long run, for reducible and periodic chains too.
#
# Mass that enters a recurrent class of period d keeps its phase: its cyclic class, less the time, modulo d. It spreads
# over that cyclic class in proportion to π. So the law has a limit just when each class gets equal mass in all phases.


class Destination(NamedTuple):
    """A recurrent class that the chain can reach."""

    cyclic_classes: list[list[int]]
    law: Row
    masses: list[Scalar]  # By phase.

    def at(self, time: int) -> Row:
        """Its share of the law at large times that are congruent to `time`."""
        period = len(self.masses)
        shares = ((members, self.masses[(k - time) % period]) for k, members in enumerate(self.cyclic_classes))
        return {state: period * mass * self.law[state] for members, mass in shares for state in members}


def destinations(model: StoredChain, start: Row, *, by_phase: bool) -> Iterator[Destination]:
    """Without `by_phase` every class counts as aperiodic, which gives the long-run average."""
    members, *others = model.recurrent_classes
    if not others and (not by_phase or model.components.period(members[0]) == 1):
        yield Destination([members], law_on(model, members), [sum(start.values(), ZERO)])
        return
    reachable = graph.search(start, model.row)
    arrivals: dict[int, list[Row]] = {}
    for members in model.recurrent_classes:
        if members[0] in reachable:
            cyclic = graph.cyclic_classes(members, model.row) if by_phase else [members]
            period = len(cyclic)
            if period not in arrivals:
                arrivals[period] = _arrivals(model, start, period)
            masses: list[Scalar] = [ZERO] * period
            place = {state: k for k, each in enumerate(cyclic) for state in each}
            for time, entered in enumerate(arrivals[period]):
                for state in entered.keys() & place.keys():
                    masses[(place[state] - time) % period] += entered[state]
            yield Destination(cyclic, law_on(model, members), masses)


def law_at(found: list[Destination], time: int) -> Row:
    return {state: weight for destination in found for state, weight in destination.at(time).items()}


def _arrivals(model: StoredChain, start: Row, period: int) -> list[Row]:
    """For each time modulo the period, the mass that first enters each recurrent state then."""
    size = len(model)
    transient = set(model.transient_states)
    clocked: dict[int, Row] = {}  # The transient part with a clock: state i at time t is number t·size + i.

    def successors(state: int) -> Row:
        time, i = divmod(state, size)
        if i in transient:
            clocked[state] = {(time + 1) % period * size + j: entry for j, entry in model.row(i).items()}
        return clocked.get(state, {})

    graph.search(start, successors)
    entered = dict(start)
    for state, visits in solve_vector(clocked, start, transpose=True).items():
        add_multiple(entered, visits, {end: x for end, x in clocked[state].items() if end not in clocked})
    by_time: list[Row] = [{} for _ in range(period)]
    for state, mass in entered.items():
        by_time[state // size][state % size] = mass
    return by_time


# The entropy rate of a stationary chain, -Σ π(i) P(i → j) log P(i → j).

_MOST_LOGARITHMS = 40  # Past this, a rational chain's rate is given in digits.


def entropy_rate(model: StoredChain, law: Row, base: fmpq | None) -> Scalar | Real:
    """In nats, if there is no base."""
    sources: dict[object, tuple[Scalar, Counter[int]]] = {}
    for i in law:
        for entry in model.row(i).values():
            if (key := key_of(entry)) not in sources:
                sources[key] = entry, Counter()
            sources[key][1][i] += 1
    shares = {  # How often a step has each probability.
        entry: entry * dot([law[i] for i in counts], list(map(fmpq, counts.values())))
        for entry, counts in sources.values()
    }

    def exact() -> Scalar:
        nats = -sum((share * _log(entry) for entry, share in shares.items()), ZERO)
        return nats / (ONE if base is None else _log(base))

    def enclose(bits: int) -> arb:
        with balls(bits) as arithmetic:
            terms = (arithmetic.lift(share) * log_of(x, bits) for x, share in shares.items() if isinstance(x, fmpq))
            return -sum(terms, arb(0)) / (1 if base is None else log_of(base, bits))

    return exact() if model.formulas or len(shares) <= _MOST_LOGARITHMS else Real(enclose, exact=exact)


def _log(value: Scalar) -> Scalar:
    """A rational's is split over its small primes, so that log 4 is 2 log 2."""
    if not isinstance(value, fmpq):
        return call("log", value)
    top, bottom = (
        sum((power * call("log", fmpq(prime)) for prime, power in part.factor_smooth(16)), ZERO)
        for part in (value.numerator, value.denominator)
    )
    return top - bottom
