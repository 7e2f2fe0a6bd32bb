"""Series of positive terms in which each term over the one before is a rational function of the index."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import accumulate
from math import prod
from operator import mul
from typing import Any

from flint import arb, fmpq

from exactmarkov import limits
from exactmarkov.calculus.algebra import coefficients, numerator_of
from exactmarkov.calculus.closed_sums import Hypergeometric
from exactmarkov.calculus.computer_algebra import within_budget
from exactmarkov.calculus.enclosed_sums import enclosed_sum
from exactmarkov.domains.arithmetic import balls
from exactmarkov.domains.conditions import Condition
from exactmarkov.domains.functions import (
    ONE,
    ZERO,
    RationalFunction,
    Scalar,
    atoms_in,
    denominator_of,
    factors,
    substitute,
    symbol,
    symbols_in,
)
from exactmarkov.domains.reals import Real, bits_for
from exactmarkov.domains.region import Region
from exactmarkov.domains.scalars import brief, to_sympy
from exactmarkov.domains.univariate import as_polynomials
from exactmarkov.errors import Undecided

_LATE, _NEARLY_1 = 1000, fmpq(999, 1000)  # For the ratio test: from which index, and under which bound.


@dataclass(frozen=True)
class Series:
    """t(0) = 1, and t(n + 1)/t(n) is `early[n]` or, after those, the formula `ratio` in the symbol `index`."""

    early: Sequence[Scalar]
    ratio: Scalar
    index: str

    def terms(self, count: int) -> list[Scalar]:
        if isinstance(self.ratio, RationalFunction) and self.ratio.generators != {self.index}:
            limits.SYMBOLIC_NAMED_STATE.check(count - 1, f"state {count - 1:,}")
        later = (substitute(self.ratio, {self.index: fmpq(n)}) for n in range(len(self.early), count - 1))
        return list(accumulate([ONE, *self.early, *later], mul))[:count]

    def convergence(self, region: Region) -> Iterator[tuple[Region, bool]]:
        """Parts that make up the region, each with whether the series converges there.

        By Gauss's test it does just when n(1/ratio − 1) − 1 has a positive limit, which may be infinite.
        """
        excess = symbol(self.index) * (1 / self.ratio - 1) - 1
        top, bottom = (coefficients(part(excess), self.index) for part in (numerator_of, denominator_of))
        if top is None or bottom is None:
            yield region, self._passes_ratio_test(region)
            return
        for outer, low, below in _by_degree(bottom, region):
            for part, high, above in _by_degree(top, outer):
                if high < low or not below:
                    yield part, False
                else:
                    sides = ((part.where(Condition(above * below, side)), side == ">") for side in "><")
                    yield from ((side, converges) for side, converges in sides if side.find() is not None)

    def total(self, region: Region) -> tuple[Scalar | Real, Region]:
        """The sum of a series that converges on the region: as a formula, or else by enclosures."""
        *head, first = self.terms(len(self.early) + 1)
        before = sum(head, ZERO)
        if self.index not in symbols_in([self.ratio]):
            return before + first / (1 - self.ratio), region
        is_numeric = symbols_in([self.ratio, first, before]) == {self.index} and not atoms_in([self.ratio])
        try:
            tail, region = Hypergeometric(*self._factored(region)).total(region, optional=is_numeric)
        except Undecided:
            if not is_numeric:
                raise
            shifted = substitute(self.ratio, {self.index: symbol(self.index) + len(self.early)})
            enclosed = Real(cache(partial(enclosed_sum, *as_polynomials(shifted, self.index))))
            if not enclosed.enclose(bits_for(enclosed.digits)).is_finite():
                raise
            return combined(enclosed, (first, before), (ZERO, ONE)), region
        return before + first * tail, region

    def general_term(self, factor: Scalar | Real, region: Region) -> Any:
        """factor·t(n) as a SymPy expression in the index."""
        import sympy

        names = dict(region.sympy_symbols)
        if self.index not in names or names[self.index].is_nonzero:  # SymPy would drop the case n = 0.
            names[self.index] = sympy.Symbol(self.index)
        start, n = len(self.early), names[self.index]
        *head, first = (to_sympy(combined(factor, (term, ZERO), (ZERO, ONE)), names) for term in self.terms(start + 1))
        try:
            scale, above, below = self._factored(region)
        except Undecided:
            k = sympy.Dummy("k")
            later = sympy.Product(to_sympy(self.ratio, names | {self.index: k}), (k, start, n - 1))
        else:
            top, bottom = (
                prod(_rising(to_sympy(shift, names), n - start) for shift in shifts) for shifts in (above, below)
            )
            later = sympy.S(top) / bottom
            later = (within_budget(lambda: sympy.combsimp(later), optional=True) if above and below else None) or later
            later = later.replace(
                sympy.gamma, lambda x: sympy.factorial(x - 1) if (x - n).is_Integer else sympy.gamma(x)
            )
            later *= to_sympy(scale, names) ** (n - start)
        pieces = ((term, sympy.Eq(n, k)) for k, term in enumerate(head))
        return sympy.Piecewise(*pieces, (sympy.powsimp(first * later), True))

    def _passes_ratio_test(self, region: Region) -> bool:
        late = region.where(Condition(symbol(self.index) - len(self.early) - _LATE, ">="))
        for converges, exception in (
            (False, Condition(self.ratio - 1, "<")),
            (True, Condition(self.ratio - _NEARLY_1, ">")),
        ):
            if not late.may_allow(exception):
                return converges
        raise Undecided(
            f"{brief(self.ratio)} is no rational function of {self.index}, and the ratio test shows nothing"
        )

    def _factored(self, region: Region) -> tuple[Scalar, list[Scalar], list[Scalar]]:
        """z, a and b with ratio = z Π(m + aᵢ)/Π(m + bⱼ), where m counts from the first index after the early ones."""
        shifts: tuple[list[Scalar], list[Scalar]] = ([], [])
        m = symbol(self.index) - len(self.early)
        parts = (self.ratio.numerator, self.ratio.denominator) if isinstance(self.ratio, RationalFunction) else ()
        for found, part in zip(shifts, parts, strict=False):
            for factor, power in (pair for pair in factors(part)[1] if self.index in pair[0].symbols):
                line = coefficients(factor, self.index) or []
                if len(line) != 2 or region.may_allow(Condition(line[1], "=")):
                    raise Undecided(f"the sum has no closed form here, as {brief(factor)} is not a linear factor")
                found += [factor / line[1] - m] * power
        top, bottom = (prod((m + shift for shift in found), start=ONE) for found in shifts)
        return self.ratio * bottom / top, *shifts


def combined(total: Any, top: tuple[Scalar, Scalar], bottom: tuple[Scalar, Scalar]) -> Any:
    """(a·total + b)/(c·total + d), for a total that is a formula or is known by enclosures."""
    if not isinstance(total, Real):
        return (top[0] * total + top[1]) / (bottom[0] * total + bottom[1])

    def enclose(bits: int) -> arb:
        ball = total.enclose(bits)
        with balls(bits) as arithmetic:
            above, below = (arithmetic.lift(a) * ball + arithmetic.lift(b) for a, b in (top, bottom))
            return arb(above / below)

    return Real(enclose)


def _by_degree(polynomial: Sequence[Scalar], region: Region) -> Iterator[tuple[Region, int, Scalar]]:
    """Parts of the region, each with the degree and the leading coefficient there. Zero has degree -1."""
    for degree in reversed(range(len(polynomial))):
        if region.find(leading := Condition(polynomial[degree], "!=")) is not None:
            yield region.where(leading), degree, polynomial[degree]
        if region.find(leading.negated()) is None:
            return
        region = region.where(leading.negated())
    yield region, -1, ZERO


def _rising(start: Any, count: Any) -> Any:
    import sympy

    if start.is_Integer and start > 0:
        return sympy.factorial(start + count - 1) / sympy.factorial(start - 1)
    return sympy.rf(start, count)
