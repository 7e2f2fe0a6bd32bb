"""Irrational algebraic numbers, each held as its minimal polynomial and a ball that isolates it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from flint import acb, arb, fmpq, fmpq_poly, fmpz, fmpz_poly

from exactmarkov.algebra.numbers.arithmetic import balls
from exactmarkov.algebra.numbers.entries import Expression, Symbols, to_sympy
from exactmarkov.algebra.numbers.formulas import Scalar, formula_text, polynomial_ring, polynomial_text
from exactmarkov.algebra.numbers.polynomials import Polynomial
from exactmarkov.algebra.numbers.reals import Complex, Real, rising_precisions
from exactmarkov.algebra.radicals import UNIT, square_root
from exactmarkov.algebra.regions.region import Region
from exactmarkov.core import limits
from exactmarkov.errors import Undecided

_ISOLATING_BITS = 64
_SHOWN_DIGITS = 6


class Root(Expression):
    """Root number `index`, in FLINT's order, of an irreducible integer polynomial of degree 2 or more."""

    def __init__(self, coefficients: tuple[fmpz, ...], index: int) -> None:
        self.coefficients, self.index = coefficients, index

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Root) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.coefficients, self.index))

    @property
    def degree(self) -> int:
        return len(self.coefficients) - 1

    @property
    def is_real(self) -> bool:
        return bool(self.enclose(_ISOLATING_BITS).imag.is_zero())

    def enclose(self, bits: int) -> acb:
        isolating = _isolated(self.coefficients, _ISOLATING_BITS)[self.index]
        if bits <= _ISOLATING_BITS:
            return isolating
        while len(found := [ball for ball in _isolated(self.coefficients, bits) if ball.overlaps(isolating)]) > 1:
            bits *= 2
        return found[0]

    def others(self) -> list[Root]:
        return [Root(self.coefficients, index) for index in range(self.degree) if index != self.index]

    def approximation(self) -> Real:
        return Real(lambda bits: self.enclose(bits).real) if self.is_real else Complex(self.enclose)

    def in_radicals(self) -> Scalar | None:
        if self.degree > 2:
            return None
        c, b, a = map(fmpq, self.coefficients)
        mine, other = self.enclose(_ISOLATING_BITS), self.others()[0].enclose(_ISOLATING_BITS)
        side = 1 if mine.imag > 0 or mine.real > other.real else -1
        return (side * square_root(Region(), b * b - 4 * a * c) - b) / (2 * a)

    def to_text(self) -> str:
        if (formula := self.in_radicals()) is not None:
            return formula_text(formula).replace(UNIT, "I")
        nearby = self.approximation().to_text(self.telling_digits())
        polynomial = polynomial_ring(["x"]).from_dict({(k,): c for k, c in enumerate(self.coefficients)})
        return f"Root({polynomial_text(polynomial)}, {nearby.replace('i', 'I')})"

    def to_sympy(self, symbols: Symbols) -> Any:
        if (formula := self.in_radicals()) is not None:
            return to_sympy(formula, symbols).expand()
        from exactmarkov.algebra.sympy_roots import AlgebraicRoot

        return AlgebraicRoot([*map(int, self.coefficients)], self.index)

    def telling_digits(self) -> int:
        """Enough for a decimal that is nearer to this root than to any other."""
        digits = _SHOWN_DIGITS
        while True:
            bits = max(_ISOLATING_BITS, 8 * digits)
            with balls(bits):
                mine = self.enclose(bits)
                reach = abs(mine) * arb(10) ** (2 - digits)
                if sum(not abs(ball - mine) > reach for ball in _isolated(self.coefficients, bits)) == 1:
                    return digits
            digits *= 2


def roots(irreducible: Polynomial) -> list[fmpq | Root]:
    """Those of a polynomial with rational coefficients."""
    rationals: Any = list(irreducible)
    polynomial = fmpq_poly(rationals).numer()
    polynomial //= polynomial.content() * (1 if polynomial.leading_coefficient() > 0 else -1)
    if polynomial.degree() == 1:
        return [fmpq(-polynomial[0], polynomial[1])]
    coefficients = tuple(polynomial.coeffs())
    return [Root(coefficients, index) for index in range(polynomial.degree())]


def enclosure(number: fmpq | Root, bits: int) -> acb:
    with balls(bits):
        return acb(number) if isinstance(number, fmpq) else number.enclose(bits)


def image(root: Root, relation: Callable[[Any, Any], Any], function: Callable[[acb], Any]) -> fmpq | Root:
    """`function` of a root, given that `relation(x, y)`, a polynomial, is zero at the root x and its image y."""
    ring = polynomial_ring(["x", "y"])
    minimal = ring.from_dict({(k, 0): c for k, c in enumerate(root.coefficients)})
    terms = minimal.resultant(relation(*ring.gens()), "x").to_dict()
    polynomial = fmpq_poly([terms.get((0, k), 0) for k in range(max(k for _, k in terms) + 1)])
    candidates = [each for factor, _ in polynomial.factor()[1] for each in roots(tuple(factor.coeffs()))]
    for bits in rising_precisions(7):
        with balls(bits):
            ball = acb(function(root.enclose(bits)))
        candidates = [each for each in candidates if enclosure(each, bits).overlaps(ball)]
        if len(candidates) == 1:
            return candidates[0]
    raise Undecided(f"two algebraic numbers agree to {limits.EXTRA_BITS:,} bits")


def greatest(numbers: Iterable[fmpq | Root]) -> fmpq | Root:
    """Of real numbers. Those that are held differently are different, so enclosures part them."""
    leaders = list(dict.fromkeys(numbers))
    if all(isinstance(each, fmpq) for each in leaders):
        return max(each for each in leaders if isinstance(each, fmpq))
    for bits in rising_precisions(7):
        found = [enclosure(each, bits).real for each in leaders]
        leaders = [each for each, ball in zip(leaders, found, strict=True) if not any(other > ball for other in found)]
        if len(leaders) == 1:
            return leaders[0]
    raise Undecided(f"two algebraic numbers agree to {limits.EXTRA_BITS:,} bits")


@lru_cache(maxsize=256)
def _isolated(coefficients: tuple[fmpz, ...], bits: int) -> list[acb]:
    """Disjoint balls, one round each root. A real root's has no imaginary part."""
    with balls(bits):
        found: Any = fmpz_poly(list(coefficients)).complex_roots()
        return [ball for ball, _ in found]
