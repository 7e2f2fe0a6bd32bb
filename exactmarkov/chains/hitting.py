"""Hitting a set of targets: the probability, and the time and reward until then. Time 0 counts.

The graph settles first which probabilities are 0 or 1 and which times are infinite. What is left is a system with
one solution. Each function answers for every state that can be reached from `starts` before it stops.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import TypeAlias

from exactmarkov import graph
from exactmarkov.chains.model import Model
from exactmarkov.domains.conditions import Condition
from exactmarkov.domains.functions import ONE, ZERO, Scalar
from exactmarkov.domains.region import Region
from exactmarkov.domains.scalars import Entry, Special
from exactmarkov.errors import Undecided
from exactmarkov.linalg.solver import Rows, solve_vector

Values: TypeAlias = Mapping[int, Entry]


class _Approach:
    """The part of a chain that is seen from some starts, until it enters a target or a state to be avoided."""

    def __init__(self, model: Model, starts: Iterable[int], targets: Collection[int], avoid: Collection[int] = ()):
        self.targets = set(targets)
        stops = self.targets.union(avoid)
        seen = graph.search(starts, lambda state: () if state in stops else model.row(state))
        self.rows: Rows = {state: model.row(state) for state in seen if state not in stops}
        self.sources = graph.predecessors(self.rows, model.row)
        hopeful = graph.search(self.targets, self.sources)
        self.never = {state for state in seen if state not in hopeful}
        self.may_miss = graph.search(self.never, self.sources)

    def totals(self, rewards: Mapping[int, Scalar], infinite: Iterable[int], idle: Iterable[int] = ()) -> Values:
        """The expected sums of rewards, given the states where that is infinite and where nothing more is earned."""
        known: dict[int, Entry] = dict.fromkeys(infinite, Special.INFINITE)
        known |= dict.fromkeys([*self.targets, *idle], ZERO)
        return known | solve_vector({i: row for i, row in self.rows.items() if i not in known}, rewards)


def probabilities(model: Model, starts: Iterable[int], targets: Collection[int], avoid: Collection[int]) -> Values:
    approach = _Approach(model, starts, targets, avoid)
    certain = approach.targets.union(state for state in approach.rows if state not in approach.may_miss)
    unknown = {i: row for i, row in approach.rows.items() if i not in certain and i not in approach.never}
    direct = {i: sum((row[j] for j in row.keys() & certain), ZERO) for i, row in unknown.items()}
    return {**dict.fromkeys(approach.never, ZERO), **dict.fromkeys(certain, ONE), **solve_vector(unknown, direct)}


def times(model: Model, starts: Iterable[int], targets: Collection[int]) -> Values:
    approach = _Approach(model, starts, targets)
    return approach.totals(dict.fromkeys(approach.rows, ONE), approach.may_miss)


def variances(model: Model, starts: Iterable[int], targets: Collection[int]) -> Values:
    """The second moment is the total of the reward 2k - 1, where k is the mean."""
    approach = _Approach(model, starts, targets)
    means = finite(approach.totals(dict.fromkeys(approach.rows, ONE), approach.may_miss))
    squares = approach.totals({i: 2 * mean - 1 for i, mean in means.items()}, approach.may_miss)
    return {**squares, **{i: square - means[i] ** 2 for i, square in finite(squares).items()}}


def rewards(
    model: Model, starts: Iterable[int], targets: Collection[int], reward: Mapping[int, Scalar], region: Region
) -> Values:
    """A path that misses the targets earns for ever: without bound, unless it ends among states of reward 0."""
    approach = _Approach(model, starts, targets)
    stranded = [approach.rows[state] if state in approach.never else () for state in range(len(model))]
    closed = [
        members
        for members in graph.components(stranded)
        if members[0] in approach.never and graph.is_closed(members, model.row)
    ]
    earning = [state for members in closed for state in members if state in reward]
    for state in earning:
        if region.may_allow(Condition(reward[state], "<=")):
            raise Undecided(
                f"the chain may miss the targets and visit state {model.states[state]} for ever, and that total is "
                "decided only if the reward there is zero or positive; add that state to the targets"
            )
    infinite = graph.search(earning, approach.sources)
    return approach.totals(reward, infinite, (i for members in closed for i in members if i not in infinite))


def finite(values: Values) -> dict[int, Scalar]:
    return {state: value for state, value in values.items() if isinstance(value, Scalar)}
