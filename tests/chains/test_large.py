"""The structure that large chains are solved by: components, merged states and kernels in machine code."""

import math
import random
from fractions import Fraction

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactmarkov as em
from exactmarkov.algebra import graph
from exactmarkov.algebra.graph.packed import Components, Graph
from exactmarkov.algebra.linear import merging
from exactmarkov.algebra.native.loader import Kernel

GRAPHS = st.integers(1, 12).flatmap(
    lambda size: st.lists(st.lists(st.integers(0, size - 1), max_size=3, unique=True), min_size=size, max_size=size)
)
SPLITS = [["1"], ["1/2", "1/2"], ["1/3", "2/3"], ["1/4", "1/4", "1/2"]]


@pytest.fixture(params=["interpreted", "compiled"])
def _form(request, monkeypatch):
    """Interpreted, an index out of bounds shows. The wrapper passes for compiled code, so that states are merged."""

    def chosen(kernel, work):
        if request.param == "interpreted":
            return lambda *arguments: kernel.interpreted(*arguments)
        kernel._loaded = kernel._loaded or kernel.compiled()
        return kernel._loaded

    monkeypatch.setattr(Kernel, "for_work", chosen)


def with_copies(seed):
    """A small chain, and a shuffled one that has several copies of each of its states, with a few rows altered."""
    rng = random.Random(seed)
    size, copies = rng.randint(4, 9), rng.randint(2, 5)
    rows = []
    for i in range(size):
        split = rng.choice(SPLITS)
        ends = rng.sample(range(max(min(i - rng.randint(0, 3), size - 3), 0), size), len(split))
        rows.append(list(zip(ends, split, strict=True)))
    names = rng.sample(range(size * copies), size * copies)
    transitions = [
        (names[i * copies + copy], names[j * copies + (rng.randrange(copies) if seed % 2 else copy)], entry)
        for i in range(size)
        for copy in range(copies)
        for j, entry in (rng.choice(rows) if rng.random() < 0.05 else rows[i])
    ]
    return transitions, names[-copies:], {name: place // copies % 3 for place, name in enumerate(names)}


def assert_first_step_equations(transitions, targets, rewards):
    """With the values that the graph settles, the equations have one solution."""
    chain = em.Chain.from_transitions(transitions)
    moves = networkx.DiGraph((i, j) for i, j, _ in transitions if i not in targets)
    moves.add_nodes_from(chain.states)
    reach = {i: {i, *networkx.descendants(moves, i)} for i in chain.states}
    never = {i for i in chain.states if reach[i].isdisjoint(targets)}
    closed = {i for i in never if all(i in reach[j] for j in reach[i])}
    endless = {i for i in closed if rewards[i]}

    def onward(values, i):
        return sum(Fraction(entry) * values[j] for source, j, entry in transitions if source == i)

    h, k, r = chain.hitting_probability(targets), chain.hitting_time(targets), chain.expected_reward(rewards, targets)
    for i in chain.states:
        assert h[i] == (1 if i in targets else 0 if i in never else onward(h, i))
        assert k[i] == (0 if i in targets else math.inf if reach[i] & never else 1 + onward(k, i))
        assert r[i] == (
            math.inf if reach[i] & endless else 0 if i in {*targets, *closed} else rewards[i] + onward(r, i)
        )
    assert chain.hitting_probability(targets, start=0) == h[0]
    assert chain.expected_reward(rewards, targets, start=1) == r[1]


@pytest.mark.usefixtures("_form")
def test_merged_states_keep_their_values():
    for seed in range(60):
        assert_first_step_equations(*with_copies(seed))


@pytest.mark.parametrize("_form", ["interpreted"], indirect=True)
@pytest.mark.parametrize("mask", [0, 3])
def test_hashes_that_collide_change_no_answer(_form, monkeypatch, mask):
    monkeypatch.setattr(merging, "_mixed", lambda word, mixed=merging._mixed: mixed(word) & mask)
    for seed in range(25):
        assert_first_step_equations(*with_copies(seed))


@pytest.mark.usefixtures("_form")
@given(GRAPHS)
def test_components_and_periods_against_networkx(successors):
    reference = networkx.DiGraph(dict(enumerate(successors)))
    found, packed = graph.components(successors), Components(Graph.of(successors))
    assert sorted(found) == sorted(map(sorted, networkx.strongly_connected_components(reference)))
    place = {node: position for position, members in enumerate(found) for node in members}
    assert all(place[end] <= place[node] for node, end in reference.edges)
    for members in found:
        lengths = map(len, networkx.simple_cycles(reference.subgraph(members)))
        assert packed.period(members[0]) == math.gcd(*lengths)


@pytest.mark.usefixtures("_form")
@pytest.mark.parametrize("start", [1, 70, 199])
def test_gamblers_ruin_by_its_formula(start):
    moves = [(i, i + step, entry) for i in range(1, 200) for step, entry in ((1, "2/5"), (-1, "3/5"))]
    chain, ratio = em.Chain.from_transitions([(0, 0, 1), (200, 200, 1), *moves]), Fraction(3, 2)
    wins = [(ratio**i - 1) / (ratio**200 - 1) for i in range(201)]
    assert chain.hitting_probability([200], start=start) == wins[start]
    assert chain.hitting_time([0, 200], start=start) == 5 * (start - 200 * wins[start])
    assert chain.hitting_probability([200]) == wins


@pytest.mark.parametrize("is_reversible", [False, True])
def test_a_stationary_law_of_a_large_class_among_others(is_reversible):
    rng = random.Random(0)
    weights = {(i, j): rng.randint(1, 99) for i in range(150) for j in [(i + 1) % 150, *rng.sample(range(150), 3)]}
    if is_reversible:
        weights = {
            pair: weights.get(pair, 0) + weights.get(pair[::-1], 0) for i, j in weights for pair in [(i, j), (j, i)]
        }
    totals = [sum(weight for (source, _), weight in weights.items() if source == i) for i in range(150)]
    transitions = [(i, j, Fraction(weight, totals[i])) for (i, j), weight in weights.items()]
    law = em.Chain.from_transitions([(-1, 5, 1), *transitions]).stationary_distribution()
    inflow = dict.fromkeys(law.states, 0)
    for i, j, entry in transitions:
        inflow[j] += law[i] * entry
    assert (inflow, sum(law)) == (law.to_dict(), 1)


def test_a_sum_that_misses_1_past_machine_integers_is_seen():
    thin, other = Fraction(1, 2**61 - 1), Fraction(1, 2**31 - 1)
    row = [(0, 0, thin), (0, 1, other), (0, 2, Fraction(2**31 - 2, 2**31 - 1))]
    with pytest.raises(em.InvalidInput, match="not 1"):
        em.Chain.from_transitions([*row, *((i, i, 1) for i in range(1, 30_000))])


def test_an_answer_too_long_to_hold_is_refused():
    size = 100_000
    moves = [(i, j, entry) for i in range(size) for j, entry in ((max(i - 1, 0), "1/9"), (min(i + 1, size - 1), "8/9"))]
    with pytest.raises(em.LimitExceeded, match="digits in all"):
        em.Chain.from_transitions(moves).stationary_distribution()
