"""The yes/no properties of a rule's graph. Each is proved true for every size, or false for every size."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from exactmarkov.algebra.cells.signs import is_zero
from exactmarkov.chains.rules.proofs import equations
from exactmarkov.chains.rules.proofs.prover import Gap, Prover
from exactmarkov.chains.rules.proofs.reach import (
    common_state,
    corners,
    descent,
    is_absorbing,
    is_state,
    leads_to,
    rank_towards,
    require_irreducible,
    state_text,
)
from exactmarkov.chains.rules.trees import OnCell, State, any_of, either, minus, number, plus, same
from exactmarkov.io.grammar.syntax import Node, node

Theorem = Callable[[Prover], None]


def _vanishes(formula: Node) -> Callable[[OnCell], bool]:
    return lambda there: is_zero(there.cell, there.value(formula))


def _parity(state: State) -> Node:
    return node("mod", plus(*state), number(2))


def _moves_by(prover: Prover, parity: int) -> bool:
    """Whether every move changes the sum of the coordinates by a number of that parity."""
    state = prover.state

    def is_other(end: State) -> Node:
        return either(1, node("!=", _parity((minus(plus(*end), plus(*state)),)), number(parity)))

    return prover.is_proved(_vanishes(equations.stepped(prover.rule, state, is_other)))


def _is_stuck(prover: Prover, state: State) -> bool:
    return prover.is_proved(lambda there: is_absorbing(prover.rule, there, state), states=[])


def _has_two_states(prover: Prover) -> bool:
    ends = corners(prover.rule)
    return not prover.rule.is_finite or prover.is_proved(lambda x: not x.is_true(same(ends[0], ends[-1])), states=[])


def _returns(prover: Prover, steps: int, there: OnCell, state: State) -> bool:
    return leads_to(prover.rule, there, state, is_state(state), steps)


def reducible(prover: Prover) -> None:
    rule, state = prover.rule, prover.state
    for corner in corners(rule) if _has_two_states(prover) else ():
        if _is_stuck(prover, corner):
            return prover.say(f"State {state_text(corner)} is never left, and there is always another state.")
        if prover.is_proved(_vanishes(equations.chance(rule, state, corner)), node("not", same(state, corner))):
            return prover.say(f"State {state_text(corner)} is never entered, and there is always another state.")
    if _has_two_states(prover) and _moves_by(prover, 0):
        return prover.say("No move changes the parity of the state, and both parities occur.")
    raise Gap("no closed set of states was found")


def one_recurrent_class(prover: Prover) -> None:
    corner, rank = common_state(prover)
    prover.say(f"Every state leads to {state_text(corner)}: {descent(prover, rank)}. So there is one closed class.")


def two_recurrent_classes(prover: Prover) -> None:
    ends = corners(prover.rule)
    if not (ends[1:] and _has_two_states(prover) and all(_is_stuck(prover, end) for end in ends)):
        raise Gap("no two closed classes were found")
    prover.say(f"The states {' and '.join(map(state_text, ends))} are never left.")


def absorbing(prover: Prover) -> None:
    rank = rank_towards(prover, partial(is_absorbing, prover.rule), corners(prover.rule))
    prover.say(f"Every state leads to one that is never left: {descent(prover, rank)}.")


def absorbing_ends(prover: Prover) -> list[State]:
    """The first state, the last or both, if they are never left and every state leads to one of them."""
    ends = [end for end in corners(prover.rule) if _is_stuck(prover, end)]
    rank_towards(prover, lambda there, state: there.is_true(any_of(same(state, end) for end in ends)), ends)
    return ends


def not_absorbing(prover: Prover) -> None:
    prover.require(lambda there: not is_absorbing(prover.rule, there, prover.state), "a state may be absorbing")
    prover.say("Every state can be left.")


def aperiodic(prover: Prover) -> None:
    rule, state, ends = prover.rule, prover.state, corners(prover.rule)
    with suppress(Gap):
        rank = rank_towards(prover, partial(_returns, prover, 1), ends)
        return prover.say(f"Every state leads to one that may stay put: {descent(prover, rank)}. That has period 1.")
    on_two_cycles = [
        partial(leads_to, rule, state=ends[0], goal=is_state(ends[0]), steps=k, exactly=True) for k in (2, 3)
    ]
    if all(prover.is_proved(test, states=[]) for test in on_two_cycles):
        rank = rank_towards(prover, is_state(ends[0]), ends[:1])
        return prover.say(
            f"Every state leads to {state_text(ends[0])}: {descent(prover, rank)}. That is on cycles of 2 and of 3."
        )
    if not state[1:] and ends[1:]:
        following = (either(plus(state[0], 1), node("<", state[0], ends[1][0]), ends[0][0]),)
        is_odd = node("=", _parity((minus(ends[1][0], ends[0][0]),)), number(0))
        if prover.is_proved(lambda there: there.is_true(is_odd) and _returns(prover, 2, there, ends[0]), states=[]):
            prover.require(lambda there: leads_to(rule, there, state, is_state(following), 1), "no cycle was found")
            return prover.say("A cycle of odd length goes through all the states, and one of them is on a cycle of 2.")
    raise Gap("no two cycles of coprime lengths were found")


def periodic(prover: Prover) -> None:
    if _moves_by(prover, 1):
        return prover.say("Every move changes the parity of the state, so every cycle has an even length.")
    for hub in corners(prover.rule):

        def is_on_this_side(end: State, hub: State = hub) -> Node:
            return either(1, node("=", either(1, same(prover.state, hub)), either(1, same(end, hub))))

        if prover.is_proved(_vanishes(equations.stepped(prover.rule, prover.state, is_on_this_side))):
            return prover.say(f"Every move leaves or enters {state_text(hub)}, so every cycle has an even length.")
    raise Gap("no period above 1 was shown")


def period_two(prover: Prover) -> None:
    periodic(prover)
    corner = corners(prover.rule)[0]
    prover.require(lambda there: _returns(prover, 2, there, corner), "no cycle of 2 was found", states=[])
    prover.say(f"State {state_text(corner)} is on a cycle of 2.")


def regular(prover: Prover) -> None:
    require_irreducible(prover)
    aperiodic(prover)


def irreducible_and_periodic(prover: Prover) -> None:
    require_irreducible(prover)
    periodic(prover)


def irregular(prover: Prover) -> None:
    with suppress(Gap):
        return periodic(prover)
    return reducible(prover)


def is_birth_and_death(prover: Prover) -> bool:
    return not prover.state[1:] and prover.is_proved(_vanishes(equations.far_moves(prover.rule, prover.state)))


def never_moves(prover: Prover, side: int) -> bool:
    """Upwards, or for -1 downwards, on a line."""
    (place, *others), relation = prover.state, ">" if side > 0 else "<"
    that_way = equations.stepped(prover.rule, prover.state, lambda end: either(1, node(relation, end[0], place)))
    return not others and prover.is_proved(_vanishes(that_way))


def reversible(prover: Prover) -> None:
    rule, state, other = prover.rule, prover.state, prover.new_state()
    if is_birth_and_death(prover):
        return prover.say("Every move is by one step, so a cycle crosses each edge as often one way as the other.")
    out, back = equations.chance(rule, state, other), equations.chance(rule, other, state)
    if rule.letter == "W":
        out, back = (
            node("product", out, equations.total(rule, state)),
            node("product", back, equations.total(rule, other)),
        )
    prover.identities(out, back, states=[state, other])
    return prover.say("Each move has the same weight as the move back.")


def irreversible(prover: Prover) -> None:
    rule = prover.rule
    require_irreducible(prover)

    def is_one_way(start: State, there: OnCell, end: State) -> bool:
        return _vanishes(equations.chance(rule, end, start))(there)

    for corner in corners(rule):
        if prover.is_proved(
            partial(leads_to, rule, state=corner, goal=partial(is_one_way, corner), steps=1), states=[]
        ):
            return prover.say(f"A move from {state_text(corner)} has no move back.")
    raise Gap("no move without a move back was found")


# For each ask, the theorems that say yes and no. Those about recurrent classes need finitely many states.
ON_ANY_RANGE: dict[str, tuple[Theorem, Theorem]] = {
    "is_irreducible": (require_irreducible, reducible),
    "is_absorbing": (absorbing, not_absorbing),
    "is_aperiodic": (regular, irreducible_and_periodic),
}
ON_FINITE_RANGES: dict[str, tuple[Theorem, Theorem]] = ON_ANY_RANGE | {
    "has_unique_stationary": (one_recurrent_class, two_recurrent_classes),
    "is_aperiodic": (aperiodic, periodic),
    "is_regular": (regular, irregular),
    "is_reversible": (reversible, irreversible),
}
