"""Asks about given states of a rule on an infinite range, whose sizes have values.

What a finite part of the chain settles is asked of that part. The rest needs a birth–death rule.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from flint import fmpq

from exactmarkov.algebra.cells import atoms
from exactmarkov.algebra.cells.cell import Cell
from exactmarkov.algebra.cells.linear import Linear
from exactmarkov.algebra.numbers.formulas import ONE, ZERO, Scalar, substitute
from exactmarkov.algebra.numbers.polynomials import free_name
from exactmarkov.algebra.regions.region import Region
from exactmarkov.asks.parts import Parametric
from exactmarkov.asks.table import asks_of
from exactmarkov.asks.values import Quantity
from exactmarkov.chains.asks import arguments, results
from exactmarkov.chains.finite import FiniteChain
from exactmarkov.chains.infinite.walks import Rate, TwoSidedWalk, Walk
from exactmarkov.chains.maths.stored import StoredChain
from exactmarkov.chains.rules.family import Family, meeting
from exactmarkov.chains.rules.proofs import structure
from exactmarkov.chains.rules.proofs.prover import Prover
from exactmarkov.chains.rules.proofs.textbook import Line
from exactmarkov.chains.rules.trees import OnCell, name, number, plus
from exactmarkov.core import limits
from exactmarkov.core.states import Label, States
from exactmarkov.errors import InvalidInput, Undecided, Undetermined
from exactmarkov.io.grammar.evaluation import apply
from exactmarkov.io.grammar.syntax import Node, node

Result = TypeVar("Result")

_FIRST_STEPS = 8


@dataclass(frozen=True)
class Endless(Parametric):
    family: Family

    @property
    def region(self) -> Region:
        return self.family.region

    def on(self, region: Region) -> Endless:
        return Endless(replace(self.family, region=region))

    def answer(self, ask: str, **given: Any) -> Any:
        """States are given as labels, and sets of them as lists."""
        if ask not in ASKS:
            raise Undecided(f"{ask} is not worked out on an infinite range")
        return getattr(self, ask)(**given)

    def transition_probability(self, start: Label, end: Label, n: Any = None, t: Any = None) -> Any:
        if t is not None and self._never_moves(-1):
            return self.ask_of(self._up_to(start, end), "transition_probability", t=t, start=start, end=end)
        return self._within(n, [start], [end], "transition_probability", n=n, start=start, end=end)

    def first_passage_probability(self, start: Label, targets: list[Label], n: Any) -> Any:
        return self._within(n, [start], targets, "first_passage_probability", n=n, start=start, targets=targets)

    def distribution(self, initial: Label = None, n: Any = None, t: Any = None, state: Label = None) -> Any:
        if initial is None:
            raise InvalidInput("on an infinite range, distribution needs `initial`: one state")
        return self._within(
            n, [initial], [] if state is None else [state], "distribution", n=n, initial=initial, state=state
        )

    def stationary_distribution(self, state: int) -> Quantity:
        return results.number(*self.walk.probability(self._from_the_end(state)))

    def return_time(self, state: int) -> Quantity:
        return results.number(
            *self.walk.return_time(self._from_the_end(state), is_continuous=self.family.is_continuous)
        )

    def hitting_probability(self, targets: list[Label], start: Label, avoid: Sequence[Label] = ()) -> Any:
        if (nearest := self._last_stop(start, [*targets, *avoid])) is None:
            return self._until([*targets, *avoid], "hitting_probability", targets=targets, start=start, avoid=[*avoid])
        if nearest not in targets:
            return results.number(ZERO, self.region)
        return results.number(*self._beyond(nearest, start).hitting_probability(abs(start - nearest), 0))

    def hitting_time(self, targets: list[Label], start: Label) -> Any:
        if (nearest := self._last_stop(start, targets)) is None:
            return self._until(targets, "hitting_time", targets=targets, start=start)
        return results.number(*self._beyond(nearest, start).hitting_time(abs(start - nearest), 0))

    def as_far_as_needed(
        self, work: Callable[[FiniteChain], Result], start: Label, named: list[Label], far: int
    ) -> Result:
        """The work on a part that grows until it needs no other row. It may grow to twice a `far` number of steps."""
        steps = _FIRST_STEPS
        while True:
            model = self.family.moves.reached([start], steps, also=named)
            with suppress(Undetermined):
                return work(self.family.chain_on(model))
            if None not in model.rows or (steps > 2 * far and (steps > _FIRST_STEPS**2 or len(model) > 1000)):
                raise Undecided("the query depends on infinitely many states")
            steps *= 2

    def ask_of(self, model: StoredChain, ask: str, /, **given: Any) -> Any:
        chain = self.family.chain_on(model)
        return asks_of(type(chain))[ask].function(chain, **given)

    @cached_property
    def walk(self) -> Walk:
        """From the finite end, or both ways from 0."""
        if not self.is_birth_and_death:
            raise Undecided("on an infinite range this is worked out only for a rule that moves by one step at a time")
        ((low, high),) = self.family.moves.ranges
        if low is not None or high is not None:
            return self._walk(low, 1) if low is not None else self._walk(high, -1)
        right = self._walk(0, 1)
        return TwoSidedWalk(right.up, right.down, right.region, self._walk(0, -1))

    @cached_property
    def is_birth_and_death(self) -> bool:
        return self._is_proved(structure.is_birth_and_death)

    def _is_proved(self, test: Callable[[Prover], bool]) -> bool:
        """A rule that is not proved to give a chain at every state passes none."""
        prover = Prover(self.family)
        with suppress(Undecided):
            prover.require_valid(for_a_formula=False)
            return test(prover)
        return False

    def _up_to(self, start: int, end: int) -> StoredChain:
        """A chain that never moves down is stopped once it is past the end."""
        limits.NAMED_STATE.check(end - start, f"state {end}")
        moves, between = self.family.moves, range(start, end + 1)
        stops = {start, end, *(target for state in between for target, _ in moves.out_of(state))}.difference(between)
        return moves.chain(States(sorted({*between, *stops})), stops)

    def _within(self, steps: Any, starts: list[Label], named: Iterable[Label], ask: str, /, **given: Any) -> Any:
        if steps is None:
            raise Undecided("on an infinite range in continuous time, P(t) is found only if no move goes down")
        return self.ask_of(self.family.moves.reached(starts, arguments.steps(steps), also=named), ask, **given)

    def _until(self, stops: list[Label], ask: str, /, **given: Any) -> Any:
        """A chain that never turns back is lost for good once it has passed all the stops."""
        side = self._only_direction

        def is_lost(state: Any) -> bool:
            return bool(side) and all(side * state > side * stop for stop in stops)

        return self.ask_of(self.family.moves.reached([given["start"]], None, stops, is_a_stop=is_lost), ask, **given)

    @cached_property
    def _only_direction(self) -> int:
        """1 if no move goes down, -1 if none goes up, and otherwise 0."""
        return next((side for side in (1, -1) if self._never_moves(-side)), 0)

    def _never_moves(self, side: int) -> bool:
        return self._is_proved(lambda prover: structure.never_moves(prover, side))

    def _from_the_end(self, state: int) -> int:
        _ = self.walk
        ((low, high),) = self.family.moves.ranges
        place = state - low if low is not None else state if high is None else high - state
        limits.NAMED_STATE.check(abs(place), f"state {state}")
        return int(place)

    def _last_stop(self, start: Label, stops: Sequence[Label]) -> int | None:
        """The stop beyond which a birth–death chain starts, on a side that goes on for ever."""
        if not stops:
            raise InvalidInput("targets: name at least one state")
        if not self.is_birth_and_death:
            return None
        ((low, high),) = self.family.moves.ranges
        nearest = (
            max(stops)
            if high is None and start > max(stops)
            else min(stops)
            if low is None and start < min(stops)
            else None
        )
        if nearest is not None:
            limits.NAMED_STATE.check(abs(start - nearest), f"state {start}")
            try:
                self._beyond(nearest, start)
            except Undecided:  # It may yet stay among finitely many states.
                return None
        return nearest

    def _beyond(self, stop: int, start: int) -> Walk:
        return self._walk(stop, 1 if start > stop else -1, is_stopped=True)

    def _walk(self, end: int, side: int, *, is_stopped: bool = False) -> Walk:
        """On the states end, end + side, end + 2·side and so on."""
        letter = free_name(self.family.rule.symbols, "n")
        line, place = Line(self.family.rule, side), plus(side * end, name(letter))
        up, down = (self._rate(line.up(place, steps), letter) for steps in (1, -1))
        up = replace(up, exceptions={**up.exceptions, 0: ONE}) if is_stopped else up
        down = replace(down, exceptions={**down.exceptions, 0: ZERO})
        for rate, first in ((up, 0), (down, 1)):
            if point := dict(rate.where("=", self.region, first) or {}):
                state = end + side * int(str(point.pop(letter)))
                raise Undecided(
                    f"a step from state {state} can vanish, so the theory of birth–death chains does not apply"
                )
        return Walk(up, down, self.region)

    def _rate(self, formula: Node, letter: str) -> Rate:
        (states,) = meeting(Cell(self.region, (letter,)), node(">=", name(letter), number(0)))
        height = Linear(((letter, 1),), 0)
        parts = list(states.parts(lambda cell: OnCell(cell).value(formula)))
        endless = [
            (x, value) for x, value in parts if len(x.whole) > len(x.values) and x.least(height.negated()) is None
        ]
        if len(endless) != 1 or endless[0][0].values or any(cell.region is not self.region for cell, _ in parts):
            raise Undecided("the rates do not have one formula from some state on")
        ((cell, value),) = endless
        early = range(cell.least(height) or 0)
        limits.NAMED_STATE.check(len(early), "the state from which the rates have one formula")
        exact = OnCell(Cell(self.region))
        return Rate(_plain(value), letter, {k: exact.value(formula, {letter: fmpq(k)}) for k in early})


def _plain(value: Scalar) -> Scalar:
    """With its powers as the exponentials that a walk knows."""
    found = atoms.atoms_of(value)
    if any(each.kind != "power" for each in found.values()):
        raise Undecided("the rates hold factorials or sums")
    return substitute(value, {text: apply("power", each.arguments) for text, each in found.items()})


ASKS: tuple[str, ...] = (
    "transition_probability",
    "first_passage_probability",
    "distribution",
    "stationary_distribution",
)
ASKS += ("return_time", "hitting_probability", "hitting_time")
