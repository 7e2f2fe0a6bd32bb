"""The balance equations and their solution, and what follows from a stationary law."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations
from math import prod
from typing import TypeAlias

from exactmarkov.algebra.linear.sparse import Row
from exactmarkov.algebra.numbers.formulas import ONE, ZERO, Scalar
from exactmarkov.chains.asks import arguments
from exactmarkov.report.blocks import Equation, compared, display, equal, show
from exactmarkov.report.derivations.work import Side, Steps, Work, side, solved
from exactmarkov.report.maths import Maths, Term, combination, product, quotient, subscript, symbol, total

_Products: TypeAlias = Sequence[Sequence[Scalar]]


def stationary(work: Work) -> Steps:
    if work.is_continuous:
        yield "A stationary law sums to 1, and balances the flow out of each state with the flow into it."
    else:
        yield "A stationary law sums to 1, and meets the balance equation π(j) = Σᵢ π(i)·P(i → j) at each state j."
    yield from laws(work)


def laws(work: Work) -> Steps:
    """The stationary law of each recurrent class."""
    model = work.model
    if model.transient_states:
        yield f"Transient states have no stationary probability. Here they are {work.named(model.transient_states)}."
    if several := len(model.recurrent_classes) > 1:
        yield "Each recurrent class has a stationary law of its own, and every mixture of these is stationary too."
    for members, law in zip(model.recurrent_classes, _laws(work), strict=True):
        if len(members) == 1:
            yield f"State {work.path(members)} is absorbing:"
            yield show(pi(work, members[0]), 1)
        else:
            yield f"The balance equations of {work.named(members)} are:" if several else "The balance equations are:"
            yield from _class_law(work, members, law)


def pi(work: Work, state: int) -> Maths:
    """The name of a recurrent state's probability under the law of its own class."""
    classes = work.model.recurrent_classes
    number = next(k for k, members in enumerate(classes, 1) if state in members)
    return work.entry(subscript("π", number) if len(classes) > 1 else symbol("π"), state)


def weights(work: Work) -> Row:
    return {state: weight for law in _laws(work) for state, weight in law.items()}


def _laws(work: Work) -> list[Row]:
    vectors = zip(work.model.recurrent_classes, work.ask("stationary_distributions"), strict=True)
    return [{i: vector.entries[i] for i in members} for members, vector in vectors]


def _class_law(work: Work, members: list[int], law: Row) -> Steps:
    name, (base, *others) = partial(pi, work), members
    inflows: dict[int, Side] = {j: {i: work.p(i, j) for i in members} for j in members}
    yield display(equal(combination([(_outflow(work, j), name(j))]), side(inflows[j], name)) for j in members)
    task = "Starting from the last, write each probability" if others[1:] else "Write the other probability"
    yield f"The first equation is redundant. {task} as a multiple of that of state {work.path([base])}."
    system = {j: {i: x / _outflow(work, j) for i, x in inflows[j].items()} for j in reversed(others)}
    ratios = {state: law[state] / law[base] for state in members}
    yield from solved(system, name, lambda state: combination([(ratios[state], name(base))]))
    yield "The probabilities sum to 1:"
    whole = sum(ratios.values(), ZERO)
    yield show(1, total(map(name, members)), product(total(ratios.values()), name(base)), product(whole, name(base)))
    yield display(
        [equal(name(base), law[base]), *(equal(name(j), product(ratios[j], law[base]), law[j]) for j in others)]
    )


def _outflow(work: Work, state: int) -> Scalar:
    """What multiplies a state's own probability in its balance equation."""
    return sum(work.model.row(state).values(), ZERO) if work.is_continuous else ONE


def return_time(work: Work) -> Steps:
    rule = "1/(q(i)·π(i)), where q(i) is the rate of leaving i" if work.is_continuous else "1/π(i)"
    yield (
        f"By Kac's formula the mean return time to a recurrent state i is m(i) = {rule}. Here π is the stationary law "
        "of its class. A transient state may never be returned to, so its mean is infinite."
    )
    yield from laws(work)
    law, asked = weights(work), work.state("state")
    shares = {i: (_outflow(work, i), x) for i, x in sorted(law.items()) if asked in (None, i) and _outflow(work, i)}
    if shares:
        yield "So the mean return times are:" if len(shares) > 1 else "So:"
        yield display(
            equal(work.entry("m", i), quotient(1, combination([(rate, pi(work, i))])), 1 / (rate * weight))
            for i, (rate, weight) in shares.items()
        )


def reversal(work: Work) -> Steps:
    yield "Run backwards in equilibrium, the chain moves from i to j with probability R(i → j) = π(j)·P(j → i)/π(i)."
    yield from laws(work)
    law, rows = weights(work), work.chain.reverse().stored.all_rows
    yield "So:"
    yield display(
        equal(work.entry("R", i, j), quotient(product(law[j], work.p(j, i)), law[i]), value)
        for i, row in enumerate(rows)
        for j, value in sorted(row.items())
    )


def reversibility(work: Work) -> Steps:
    yield f"A class is reversible if its stationary law has {_detailed(work)} for every pair of its states."
    yield from laws(work)
    yield from _flows(work, weights(work))


def detailed_balance(work: Work) -> Steps:
    yield f"Detailed balance asks for a distribution with {_detailed(work)} for every pair of states."
    law = _claimed(work)
    yield from _is_law(work, law)
    yield from _flows(work, law)


def stationarity(work: Work) -> Steps:
    what = "the flow into each state equals the flow out" if work.is_continuous else "Σᵢ π(i)·P(i → j) = π(j) at each j"
    yield f"A distribution is stationary if {what}."
    law = _claimed(work)
    yield from _is_law(work, law)
    yield "At each state in turn, what arrives is on the left:"
    for_each = (([(law[i], work.p(i, j)) for i in law if work.p(i, j)], j) for j in law)
    yield display(
        _against(work, terms, [(law[j], _outflow(work, j)) if work.is_continuous else (law[j],)])
        for terms, j in for_each
    )


def sums(work: Work) -> Steps:
    yield "No entry may be negative, and the entries from each state must sum to 1."
    yield display(_against(work, [(work.p(i, j),) for j in work.everyone], [(ONE,)]) for i in work.everyone)


def _detailed(work: Work) -> str:
    return f"π(i)·{work.letter}(i → j) = π(j)·{work.letter}(j → i)"


def _claimed(work: Work) -> Row:
    law, _ = arguments.vector(work.model, work.given["distribution"], "distribution", work.model.region)
    return {state: law.get(state, ZERO) for state in work.everyone}


def _is_law(work: Work, law: Row) -> Steps:
    yield "Its entries must sum to 1, and none may be negative:"
    yield display([_against(work, [(weight,) for weight in law.values()], [(ONE,)])])


def _flows(work: Work, law: Row) -> Steps:
    pairs = [(i, j) for i, j in combinations(sorted(law), 2) if work.p(i, j) or work.p(j, i)]
    if not pairs:
        yield "No two of these states are joined, so there is no pair to compare."
    for i, j in pairs:
        yield f"Between {work.path([i])} and {work.path([j])}:"
        yield display([_against(work, [(law[i], work.p(i, j))], [(law[j], work.p(j, i))])])


def _against(work: Work, left: _Products, right: _Products) -> Equation:
    """Two sums of products, each worked out, and whether they are equal."""

    def worked(terms: _Products) -> tuple[Term, Scalar]:
        return total(product(*factors) for factors in terms), sum((prod(factors, start=ONE) for factors in terms), ZERO)

    (before, a), (after, b) = worked(left), worked(right)
    return compared([before, a], "=" if work.model.region.is_zero(a - b) else "≠", [b, after])
