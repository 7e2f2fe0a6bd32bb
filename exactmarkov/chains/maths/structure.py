"""What the graph alone decides: irreducibility, period, absorption, and which entries of a power are positive."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from exactmarkov.algebra.graph.packed import Components
from exactmarkov.algebra.regions.conditions import describe
from exactmarkov.asks.verdicts import Flaw, Verdict, decide, decide_on_parts
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.core import limits
from exactmarkov.errors import Undecided, Undefined, Varies


def period(model: StoredChain, state: int | None) -> int:
    """Of a state's communicating class, or of an irreducible chain."""
    return _cycling(model, state).period(state or 0)


def cyclic_classes(model: StoredChain, state: int | None) -> list[list[int]]:
    """The cyclic classes of a state's communicating class, or of an irreducible chain, in the order visited."""
    found = _cycling(model, state)
    own = found.of[state or 0]
    return found.cyclic_classes(sorted(found.order[found.bounds[own] : found.bounds[own + 1]]))


def _cycling(model: StoredChain, state: int | None) -> Components:
    if state is None and model.components.count > 1:
        raise Undefined("the chain is not irreducible, so each class has its own period; name a `state`")
    found = model.explored([state]) if state is not None and None in model.rows else model.components
    if state is not None and not found.period(state):
        raise Undefined(f"state {model.states[state]} can never be returned to, so it has no period")
    return found


def canonical_order(model: StoredChain) -> list[int]:
    """The transient states, then each recurrent class."""
    return [*model.transient_states, *(state for members in model.recurrent_classes for state in members)]


def irreducibility_flaws(model: StoredChain) -> Iterator[Flaw]:
    if model.components.count > 1:
        closed = model.recurrent_classes[0]
        outside = next(members for members in model.classes if members is not closed)
        source, destination = model.states[closed[0]], model.states[outside[0]]
        yield Flaw(f"State {source} cannot reach state {destination}.", {"pair": (source, destination)})


def aperiodicity_flaws(model: StoredChain) -> Iterator[Flaw]:
    for members in model.recurrent_classes:
        if model.components.period(members[0]) > 1:
            classes = model.components.cyclic_classes(members)
            tour = " → ".join(model.states.named(each) for each in classes[:6]) + " → …"
            facts = {"period": len(classes), "cyclic_classes": tuple(model.states.at(c).labels for c in classes)}
            yield Flaw(f"The class {model.states.named(members)} has period {len(classes)}: it moves {tour}", facts)


def regularity_flaws(model: StoredChain) -> Iterator[Flaw]:
    yield from irreducibility_flaws(model)
    yield from aperiodicity_flaws(model)


def absorption_flaws(model: StoredChain) -> Iterator[Flaw]:
    for members in model.recurrent_classes:
        if len(members) > 1:
            explanation = f"No absorbing state can be reached from the closed class {model.states.named(members)}."
            yield Flaw(explanation, {"class": model.states.at(members).labels})


def uniqueness_flaws(model: StoredChain) -> Iterator[Flaw]:
    if len(model.recurrent_classes) > 1:
        pair = model.recurrent_classes[:2]
        first, second = map(model.states.named, pair)
        explanation = f"The recurrent classes {first} and {second} each have a stationary distribution of their own."
        yield Flaw(explanation, {"classes": tuple(model.states.at(members).labels for members in pair)})


def positive_power_flaws(model: StoredChain, steps: int) -> Iterator[Flaw]:
    size = len(model)
    limits.MATRIX_ENTRIES.check(size * size, f"a power of a matrix on {size:,} states")
    everything = (1 << size) - 1
    # Each row is a set of states, as bits.
    reach, square = [1 << i for i in range(size)], [sum(1 << j for j in row) for row in model.all_rows]
    for bit in range(steps.bit_length()):
        square = _compose(square, square, everything) if bit else square
        reach = _compose(reach, square, everything) if steps >> bit & 1 else reach
    for i, row in enumerate(reach):
        if row != everything:
            source, destination = model.states[i], model.states[(~row & (row + 1)).bit_length() - 1]
            explanation = f"No path of length {steps} leads from state {source} to state {destination}."
            yield Flaw(explanation, {"entry": (source, destination)})


def _compose(first: list[int], second: list[int], everything: int) -> list[int]:
    def image(states: int) -> int:
        union = 0
        while states and union != everything:
            state = states.bit_length() - 1
            union |= second[state]
            states ^= 1 << state
        return union

    images = {states: image(states) for states in set(first)}
    return [images[states] for states in first]


# Questions about the graph when the parameters can change it, as 0 <= p <= 1 does at either end.

T = TypeVar("T")


def cases(model: StoredChain) -> Iterator[StoredChain]:
    """The model on non-empty parts of its region that make up the whole, on each of which the graph is fixed."""
    case, pending = model, []
    for _ in range(limits.GRAPH_CASES):
        rest = case.region
        for change in case.region.possible_zeros(case.formulas):
            if rest.find(change) is not None:
                pending.append((rest, change))
                rest = rest.where(change.negated())
        if rest is case.region:
            yield case
        elif rest.find() is not None:
            yield replace(case, region=rest)
        if not pending:
            return
        region, change = pending.pop()
        case = model.on(region.where(change))
    raise Undecided(f"the parameters allow over {limits.GRAPH_CASES} different graphs; make some inequalities strict")


def decide_by_cases(model: StoredChain, flaws: Callable[[StoredChain], Iterable[Flaw]], success: str) -> Verdict:
    return decide_on_parts(model.region, ((case.region, flaws(case)) for case in cases(model)), success)


def decide_growing(model: StoredChain, flaws: Callable[[StoredChain], Iterable[Flaw]], success: str) -> Verdict:
    """For a property that more edges can only help: if it fails with every edge, it fails in every case."""
    found = list(islice(flaws(model), 1))
    if found or not model.formulas:
        return decide(model.region, found, success)
    return decide_by_cases(model, flaws, success)


def in_every_case(model: StoredChain, function: Callable[[StoredChain], T], show: Callable[[T], str] = str) -> T:
    """The value of a function of the graph, provided that it is the same for every allowed parameter value."""

    def outcome(case: StoredChain) -> T | None:
        try:
            return function(case)
        except Undefined:
            return None

    def side(case: StoredChain) -> str:
        value = outcome(case)
        return f"{'undefined' if value is None else show(value)} at {describe(case.region.find() or {})}"

    others = cases(model)
    first = next(others)
    for case in others:
        if outcome(case) != outcome(first):
            reason = f"it depends on the parameters: {side(first)}, but {side(case)}; give values with `at`"
            raise Varies(reason, [each.region for each in cases(model)])
    return function(first)
