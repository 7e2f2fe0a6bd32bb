"""The value of a query about paths, by one sweep through the times that it mentions.

Paths that leave the same question open are merged, so the work follows the event's shape, not the number of paths.
"""

from typing import NamedTuple

from exactmarkov import limits
from exactmarkov.chains.events import FALSE, TRUE, Query, number_of, observed
from exactmarkov.chains.model import Model
from exactmarkov.chains.steps import step_all
from exactmarkov.domains.functions import ONE, ZERO, Scalar
from exactmarkov.domains.region import Region
from exactmarkov.errors import InvalidInput, Undefined
from exactmarkov.linalg.solver import Row


class Moments(NamedTuple):
    """The condition's probability, and the mean of the target and of its square over the paths that meet it."""

    mass: Scalar
    first: Scalar
    second: Scalar

    def conditional(self, kind: str) -> tuple[Scalar, ...]:
        return (self.first / self.mass, self.second / self.mass) if kind == "Var" else (self.first / self.mass,)


def evaluate(model: Model, query: Query, initial: Row | None, region: Region) -> tuple[Scalar, Moments, Region]:
    """The value, the moments that it comes from, and where it is defined.

    Without an initial law the value must be the same for every start.
    """
    first = query.times[0]
    if initial is not None:
        found = _agreeing(model, query, [initial], 0, region)
    else:
        # Agreement on the state at the first time mentioned is enough, and spares the steps until then.
        found = _agreeing(model, query, [{state: ONE} for state in _possible_at(model, first)], first, region)
        if found is None and first:
            found = _agreeing(model, query, [{state: ONE} for state in range(len(model))], 0, region)
    if found is None:
        raise InvalidInput("this depends on where the chain starts; give `initial`, or condition on X0")
    if not found:
        raise Undefined("the condition has probability 0, so nothing is defined given it")
    mean, *square = found[0].conditional(query.kind)
    region = region.excluding_zeros((moments.mass for moments in found), "the condition has probability 0")
    return square[0] - mean**2 if square else mean, found[0], region


def _agreeing(model: Model, query: Query, starts: list[Row], time: int, region: Region) -> list[Moments] | None:
    """The moments from each start that can meet the condition; None if they give different values."""
    found: list[Moments] = []
    for moments in (_sweep(model, query, start, time) for start in starts):
        if not region.is_zero(moments.mass):
            found.append(moments)
            if moments.conditional(query.kind) != found[0].conditional(query.kind):
                return None
    return found


def _possible_at(model: Model, time: int) -> list[int]:
    """The states that some start can lead to at that time."""
    possible = set(range(len(model)))
    for _ in range(time if None not in model.rows else 0):
        following = {end for state in possible for end in model.row(state)}
        if following == possible:
            break
        possible = following
    return sorted(possible)


def _sweep(model: Model, query: Query, start: Row, now: int) -> Moments:
    mass: Scalar = ZERO
    first, second = mass, mass
    branches = {(query.target, query.given): start}
    for time in query.times:
        laws = step_all(model, list(branches.values()), time - now)
        questions, branches, now = list(branches), {}, time
        for (target, given), law in zip(questions, laws, strict=True):
            for state, weight in law.items():
                condition = observed(given, time, state, model.states)
                if condition == FALSE:
                    continue
                rest = observed(target, time, state, model.states)
                if condition == TRUE and rest.kind in ("number", "state"):
                    value = number_of(rest, model.states)
                    mass, first, second = mass + weight, first + weight * value, second + weight * value**2
                else:
                    branch = branches.setdefault((rest, condition), {})
                    branch[state] = branch.get(state, ZERO) + weight
            limits.EVENT_BRANCHES.check(len(branches), "the event")
        if not branches:
            break
    return Moments(mass, first, second)
