"""Checking a claimed closed form.

The claim and the truth each obey a linear recurrence, so their difference obeys one whose order is at most the sum of
theirs. If it is zero for that many steps in a row, it is zero for ever. In continuous time, derivatives at 0 serve.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from flint import acb, fmpq

from exactmarkov.algebra.closed_forms import ClosedForm
from exactmarkov.algebra.numbers.arithmetic import balls
from exactmarkov.algebra.numbers.elementary import derivative, without_squares
from exactmarkov.algebra.numbers.formulas import ZERO, Scalar, substitute, symbol
from exactmarkov.algebra.numbers.reals import Real, bits_for
from exactmarkov.algebra.radicals import parts
from exactmarkov.algebra.regions.conditions import Condition, Point, describe, rational_part
from exactmarkov.algebra.regions.region import Exclusion, Region
from exactmarkov.asks.values import Array, entry_name
from exactmarkov.asks.verdicts import Verdict, fails, undecided
from exactmarkov.core import limits
from exactmarkov.errors import InvalidInput, Undecided, located
from exactmarkov.io.paste.shapes import laid_out
from exactmarkov.problems.claims.expressions import Formulas, Written, miss, shown, statements, vanishes_in_parts
from exactmarkov.problems.claims.figures import CLAIM_UNDEFINED, holds_where_defined
from exactmarkov.problems.claims.reading import cells_of, place

_STEPS_TRIED = 40  # For a claim that no recurrence decides.
_TIMES_TRIED = [fmpq(1), fmpq(1, 2), fmpq(2), fmpq(1, 10), fmpq(10), fmpq(1, 1000)]


def judge_closed_forms(claim: Any, truth: Array, tolerance: fmpq | None) -> Verdict:
    cells, wrong_shape = cells_of(claim, truth)
    if not isinstance(claim, Array):  # With every side of each equation.
        cells = laid_out(claim, truth.axes, truth.region.symbols).cells
    forms = [entry for entry in truth.entries if isinstance(entry, ClosedForm)]
    region, clock = forms[0].recurrence.region, forms[0].recurrence.clock
    formulas, claims = Formulas(region, frozenset([clock.name])), []
    for position, cell in cells.items():
        if str(cell).strip() != "?":
            with located(place(truth.shape, position)):
                claims += [(position, each) for each in statements(cell, formulas, tolerance)]
    if wrong_shape is not None:
        return wrong_shape
    if not claims:
        return undecided("no entry is claimed, so there is nothing to check")

    labels, doubt, at_zero = list(truth.entry_labels()), None, False
    for position, each in claims:
        name = entry_name(truth.definition.symbol, *labels[position]) if truth.definition else "it"
        check = (_InTime if clock.is_continuous else _InSteps)(each, forms[position], formulas, name)
        try:
            if (verdict := check.refutation()) is not None:
                return replace(verdict, facts={"entry": labels[position], **(verdict.facts or {})})
            at_zero = at_zero or check.is_wrong_at_zero()
        except Undecided as error:
            doubt = error
    if doubt:
        return undecided(doubt)
    region = region.without(formulas.undefined, CLAIM_UNDEFINED)
    if not at_zero:
        return holds_where_defined(f"The formula is right for every {clock.name}.", region)
    verdict = holds_where_defined(f"The formula is right for every {clock.name} ≥ 1.", region)
    start = Exclusion(Condition(symbol(clock.name), "="), "the formula does not apply")
    return replace(verdict, region=replace(region, exclusions=(*region.exclusions, start)))


class _Check:
    def __init__(self, claim: Written, truth: ClosedForm, formulas: Formulas, name: str) -> None:
        self.claim, self.truth, self.formulas, self.name = claim, truth, formulas, name
        self.clock = truth.recurrence.clock

    @property
    def region(self) -> Region:
        region = self.truth.recurrence.region.without(self.formulas.undefined, CLAIM_UNDEFINED)
        if region.find() is None:
            raise ZeroDivisionError
        return region

    @property
    def enough(self) -> int | None:
        """How many terms in a row settle the claim."""
        order = self.formulas.order(self.claim.tree, self.clock)
        return None if order is None or order > limits.CLAIMED_ORDER else order + self.truth.recurrence.order

    def unsettled(self) -> Undecided:
        if not self.claim.is_exact:
            return Undecided(f"{self.claim.text} is near enough wherever it was tried, but is not exactly right")
        kinds = "exponentials, sines and cosines" if self.clock.is_continuous else "powers, sines and cosines"
        return Undecided(
            f"{self.claim.text} is right wherever it was tried, but only a short formula built from polynomials, "
            f"{kinds} can be decided for every {self.clock.name}"
        )

    def wrong_at(self, point: Point, right: Scalar | Real, found: Scalar | None) -> Verdict:
        if found is None:
            return fails(f"The claimed formula has no value at {describe(point)}.", at=point)
        with suppress(InvalidInput, ZeroDivisionError):
            found = substitute(found, rational_part(point))
        right = right if isinstance(right, Real) else substitute(right, rational_part(point))
        words = f"about {right.to_text(10)}" if isinstance(right, Real) else shown(right)
        gives = shown(found)
        if isinstance(right, Real) and not isinstance(found, fmpq) and not parts(found)[1]:
            gives = f"about {Real.of(found).to_text(10)}"
        explanation = f"At {describe(point)}, {self.name} is {words}, but {self.claim.text} gives {gives}."
        return fails(explanation, at=point, claimed=found, true=right)

    def is_wrong_at_zero(self) -> bool:
        return False


class _InSteps(_Check):
    def refutation(self) -> Verdict | None:
        step, is_exact = 1, True
        try:
            enough = self.enough
            for step in range(1, 1 + (enough if enough and self.claim.is_exact else max(enough or 0, _STEPS_TRIED))):
                found, right = self._at(step), self.truth.term(step)
                if (point := miss(self.claim, found, right, self.region)) is not None:
                    return self.wrong_at({**point, self.clock.name: fmpq(step)}, right, found)
                is_exact = is_exact and (self.claim.is_exact or vanishes_in_parts(found - right))
        except ZeroDivisionError:
            return self.wrong_at({self.clock.name: fmpq(step)}, ZERO, None)
        if enough is None:
            raise self.unsettled()
        values = {(self._at(step), self.truth.term(step)) for step in range(1, enough + 2) if not is_exact}
        if len(values) > 1:  # A rounded constant is settled; anything else that is only near is not.
            raise self.unsettled()
        return None

    def is_wrong_at_zero(self) -> bool:
        known = len(self.formulas.undefined)
        try:
            return miss(self.claim, self._at(0), self.truth.term(0), self.truth.recurrence.region) is not None
        except (ZeroDivisionError, InvalidInput, Undecided):
            return True
        finally:
            del self.formulas.undefined[known:]

    def _at(self, step: int) -> Scalar:
        return self.formulas.value(self.claim.tree, {self.clock.name: fmpq(step)})


class _InTime(_Check):
    def refutation(self) -> Verdict | None:
        try:
            enough, point = self.enough, None
            for index, found in zip(range(enough or 0), self._derivatives(), strict=False):
                exact = self.claim._replace(slack=ZERO, tolerance=None) if index else self.claim
                if (point := miss(exact, found, self.truth.term(index), self.region)) is not None:
                    break
            if enough and point is None and (self.claim.is_exact or self._is_exact_or_constant(enough)):
                return None
            if (verdict := self._by_enclosures(self.region.find() if point is None else point)) is not None:
                return verdict
        except ZeroDivisionError:
            return fails("The claimed formula is undefined at every allowed value.", undefined=True)
        if point is None or not self.claim.is_exact:
            raise self.unsettled()
        self.name = f"derivative {index} of {self.name}" if index else self.name
        return self.wrong_at({**point, self.clock.name: ZERO}, self.truth.term(index), found)

    def _is_exact_or_constant(self, enough: int) -> bool:
        is_constant = not any(self.truth.term(index) for index in range(1, enough + 1))
        return is_constant or next(self._derivatives()) == self.truth.term(0)

    def _derivatives(self) -> Iterator[Scalar]:
        value = self.formulas.value(self.claim.tree)
        while True:
            yield without_squares(substitute(value, {self.clock.name: ZERO}))
            value = without_squares(derivative(value, self.clock.name))

    def _by_enclosures(self, point: Point | None) -> Verdict | None:
        at = rational_part(point or {})
        for time in _TIMES_TRIED if len(at) == len(point or {}) else ():

            def enclose(bits: int, time: fmpq = time) -> Any:
                with balls(bits, at) as arithmetic:
                    return self.truth.enclose_at_time(time, arithmetic)

            with suppress(InvalidInput, ZeroDivisionError), balls(bits_for(60)) as arithmetic:
                found = self.formulas.value(self.claim.tree, {**at, self.clock.name: time})
                true, tolerance = enclose(bits_for(60)), self.claim.tolerance
                reach = arithmetic.lift(self.claim.slack) if tolerance is None else tolerance * abs(true)
                if abs(acb(*map(arithmetic.lift, parts(found))) - true) > reach:
                    verdict = self.wrong_at({**at, self.clock.name: time}, Real(enclose, may_vanish=True), found)
                    return replace(verdict, evidence="enclosure")
        return None
