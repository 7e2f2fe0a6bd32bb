"""Hypothesis strategies for exact models.

Each property holds by construction, so nothing is filtered out and every shrunk example has it too. Examples shrink to
few states, few transitions and halves. Every probability is exact in binary, so `to_numpy()` loses nothing.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from hypothesis import strategies as st

from exactmarkov.chains.chain import Chain
from exactmarkov.chains.counts import Counts
from exactmarkov.errors import InvalidInput
from exactmarkov.hmm.hmm import HMM

Law = list[Fraction]

_HALVINGS = 6


class _Plan(NamedTuple):
    """The choices for one state. They wrap around, so that the others stay valid when shrinking drops a state."""

    first: int
    halvings: list[tuple[int, int]]
    rank: int


@st.composite
def chains(draw: st.DrawFn, min_states: int = 1, max_states: int = 6) -> Chain:
    """Any chain."""
    plans = draw(_plans(1, min_states, max_states))
    return _chain([_law(plan, len(plans), range(len(plans))) for plan in plans])


@st.composite
def irreducible_chains(draw: st.DrawFn, min_states: int = 1, max_states: int = 6) -> Chain:
    """A walk through every state and back, and any other transitions. The chain may be periodic."""
    plans = draw(_plans(1, min_states, max_states))
    return _shuffled(plans, _closed_class(plans, range(len(plans))))


@st.composite
def periodic_chains(draw: st.DrawFn, min_states: int = 2, max_states: int = 6) -> Chain:
    """Irreducible, with a period of 2 or more."""
    plans = draw(_plans(2, min_states, max_states))
    size, period = len(plans), draw(st.integers(2, len(plans)))
    phases = [range(phase, size, period) for phase in range(period)]
    # The first state of a phase leads to all of the next, and every state leads to the next one's first.
    following = [phases[(state + 1) % period] for state in range(size)]
    return _shuffled(
        plans,
        [_law(plans[state], size, ends, ends if state < period else ends[:1]) for state, ends in enumerate(following)],
    )


@st.composite
def reversible_chains(draw: st.DrawFn, min_states: int = 1, max_states: int = 6) -> Chain:
    """Irreducible, and in detailed balance."""
    size = draw(st.integers(*_bounds(1, min_states, max_states)))
    masses = [2 ** draw(st.integers(0, 3)) for _ in range(size)]
    flows = [[0] * size for _ in range(size)]
    for i in range(size):
        parent = draw(st.integers(0, max(i - 1, 0)))
        for j in range(i):
            flows[i][j] = flows[j][i] = draw(st.integers(int(j == parent), 4))
    scale = 1 << (max(1, *map(sum, flows)) - 1).bit_length()
    rows = [[Fraction(flow, scale * mass) for flow in row] for row, mass in zip(flows, masses, strict=True)]
    return _chain([[*row[:i], 1 - sum(row, Fraction(0)), *row[i + 1 :]] for i, row in enumerate(rows)])


@st.composite
def absorbing_chains(draw: st.DrawFn, min_states: int = 2, max_states: int = 6) -> Chain:
    """Every state can reach an absorbing state, and at least one is transient."""
    plans = draw(_plans(2, min_states, max_states))
    rows = [_law(plans[state], len(plans), [state]) for state in range(draw(st.integers(1, len(plans) - 1)))]
    return _shuffled(plans, _with_transients(plans, rows))


@st.composite
def reducible_chains(draw: st.DrawFn, min_states: int = 2, max_states: int = 6) -> Chain:
    """Several recurrent classes, or transient states, or both."""
    plans = draw(_plans(2, min_states, max_states))
    rows = _closed_class(plans, range(draw(st.integers(1, len(plans) - 1))))
    while len(rows) < len(plans) and (more := draw(st.integers(0, len(plans) - len(rows)))):
        rows += _closed_class(plans, range(len(rows), len(rows) + more))
    return _shuffled(plans, _with_transients(plans, rows))


@st.composite
def count_tables(
    draw: st.DrawFn, min_states: int = 1, max_states: int = 6, max_count: int = 50, unobserved: bool = False
) -> Counts:
    """Counts by rows. With `unobserved`, a state may never be left, so that its row of the estimate is undetermined."""
    size = draw(st.integers(*_bounds(1, min_states, max_states)))
    rows = [[draw(st.integers(0, max_count)) for _ in range(size)] for _ in range(size)]
    for state, row in enumerate(rows):
        if unobserved and state and draw(st.booleans()):
            row[:] = [0] * size
        elif not any(row):
            row[state] = 1
    return Counts(rows, convention="rows")


@st.composite
def hmms(draw: st.DrawFn, hidden: st.SearchStrategy[Chain] | None = None, max_symbols: int = 4) -> HMM:
    """An HMM on the symbols 0..m-1, whose chain comes from `hidden`."""
    chain, symbols = draw(chains(max_states=4) if hidden is None else hidden), draw(st.integers(1, max_symbols))
    emissions = [_law(draw(_plan(symbols)), symbols, range(symbols)) for _ in chain.states]
    return HMM(chain, emissions, _law(draw(_plan(len(chain))), len(chain), range(len(chain))))


@st.composite
def hmms_with_observations(
    draw: st.DrawFn,
    hidden: st.SearchStrategy[Chain] | None = None,
    max_symbols: int = 4,
    max_length: int = 12,
    possible: bool = True,
) -> tuple[HMM, list[int]]:
    """An HMM and a sequence that it can emit; with `possible=False`, any sequence."""
    hmm = draw(hmms(hidden, max_symbols))
    matrix, emissions = hmm.chain.to_convention("rows").matrix.to_list(), hmm.emissions.to_list()
    law, observations = hmm.initial.to_list(), []
    for move, symbol in draw(
        st.lists(st.tuples(st.integers(0, 63), st.integers(0, 63)), min_size=1, max_size=max_length)
    ):
        state = _from_support(law, move)
        observations.append(_from_support(emissions[state] if possible else [1] * len(emissions[state]), symbol))
        law = matrix[state]
    return hmm, observations


def _bounds(least: int, low: int, high: int) -> tuple[int, int]:
    if not max(least, low) <= high:
        raise InvalidInput(f"max_states is {high}, but must be at least {max(least, low)}")
    return max(least, low), high


def _plan(size: int) -> st.SearchStrategy[_Plan]:
    choice = st.integers(0, size - 1)
    return st.builds(_Plan, choice, st.lists(st.tuples(choice, choice), max_size=_HALVINGS), choice)


def _plans(least: int, low: int, high: int) -> st.SearchStrategy[list[_Plan]]:
    low, high = _bounds(least, low, high)
    return st.lists(_plan(high), min_size=low, max_size=high)


def _law(plan: _Plan, size: int, allowed: Sequence[int], required: Iterable[int] = ()) -> Law:
    """Positive on the required states. Each further state takes a half of what an earlier one has."""
    first, *others = [*required] or [allowed[plan.first % len(allowed)]]
    law = [Fraction(state == first) for state in range(size)]
    drawn = [(donor, allowed[choice % len(allowed)]) for donor, choice in plan.halvings]
    for donor, state in [*((at // 2, state) for at, state in enumerate(others)), *drawn]:
        source = _from_support(law, donor)
        law[source] /= 2
        law[state] += law[source]
    return law


def _from_support(weights: Sequence[Any], choice: int) -> int:
    support = [at for at, weight in enumerate(weights) if weight]
    return support[choice % len(support)]


def _closed_class(plans: list[_Plan], members: range) -> list[Law]:
    following = [*members[1:], members[0]]
    return [_law(plans[state], len(plans), members, [end]) for state, end in zip(members, following, strict=True)]


def _with_transients(plans: list[_Plan], rows: list[Law]) -> list[Law]:
    """Each further state can move to an earlier one."""
    states = range(len(plans))
    return rows + [_law(plans[i], len(plans), states, [plans[i].first % i]) for i in states[len(rows) :]]


def _shuffled(plans: list[_Plan], rows: list[Law]) -> Chain:
    order = sorted(range(len(rows)), key=lambda state: plans[state].rank)
    return _chain([[rows[i][j] for j in order] for i in order])


def _chain(rows: list[Law]) -> Chain:
    return Chain(rows, convention="rows")
