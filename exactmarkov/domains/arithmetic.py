"""Number systems in which one algorithm can run: exact scalars, mpmath floats, and Arb balls.

Their numbers share + - * /. The rest of what an algorithm may need is a method here.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from operator import mul
from typing import Any, TypeAlias

from flint import arb, arb_mat, ctx, fmpq, fmpq_mat, fmpz_mat, fmpz_mpoly

from exactmarkov.domains.functions import ATOMS, ONE, ZERO, Scalar
from exactmarkov.errors import InvalidInput

Number: TypeAlias = Any  # Of the arithmetic at hand.
Numbers: TypeAlias = list[Number]
_SMALLEST_FOR_FLINT = 4  # Below this size, handing a vector to FLINT costs more than it saves.


class Arithmetic(ABC):
    zero: Number
    one: Number
    matrix_type: Any = None  # FLINT's dense matrices of these numbers, if it has them.
    pairing_worth = 6  # Up to this size, a product of two of them costs about as little as one with a vector.

    @abstractmethod
    def lift(self, value: Scalar) -> Number:
        """An exact scalar as one of these numbers."""

    def lift_rows(self, rows: Sequence[Sequence[Scalar]]) -> tuple[list[Numbers], Number]:
        """Rows of numbers, and a denominator by which they are still to be divided."""
        return [list(map(self.lift, row)) for row in rows], self.one

    def ratio(self, top: Number, bottom: Number) -> Number:
        return top / bottom

    def is_zero(self, value: Number) -> bool:
        """Whether the number is exactly zero. Sums and products of probabilities are, just when they truly are."""
        return not value

    def dot(self, left: Numbers, right: Numbers) -> Number:
        return sum(map(mul, left, right), self.zero)

    def times_matrix(self, rows: list[Numbers]) -> Callable[[Numbers], Numbers]:
        """The map from a row vector v to vM."""
        if self.matrix_type is not None and len(rows) >= _SMALLEST_FOR_FLINT:
            dense, size = self.matrix_type(rows), len(rows)
            return lambda vector: list((self.matrix_type(1, size, vector) * dense).entries())
        columns = [list(column) for column in zip(*rows, strict=True)]
        return lambda vector: [self.dot(vector, column) for column in columns]


class Formulas(Arithmetic):
    """Rationals and rational functions, as they are."""

    zero, one = ZERO, ONE

    def lift(self, value: Scalar) -> Number:
        return value


class Integers(Arithmetic):
    """Rationals as integers over common denominators, so that only results are reduced."""

    zero, one = ZERO.numerator, ONE.numerator
    matrix_type = fmpz_mat
    pairing_worth = 64  # Long integers multiply faster in a balanced tree.

    def lift(self, value: Scalar) -> Number:
        return value

    def lift_rows(self, rows: Sequence[Sequence[Scalar]]) -> tuple[list[Numbers], Number]:
        table: Any = rows
        tops, denominator = fmpq_mat(table).numer_denom()
        return tops.tolist(), denominator

    def ratio(self, top: Number, bottom: Number) -> Number:
        return fmpq(top, bottom)


class Analytic(Arithmetic):
    """Inexact real numbers, which have the elementary functions too."""

    @abstractmethod
    def rational(self, value: fmpq) -> Number: ...

    @abstractmethod
    def function(self, name: str) -> Callable[[Number], Number]:
        """exp, log, sin, cos, sqrt, abs or lgamma."""

    @property
    @abstractmethod
    def pi(self) -> Number: ...

    def lift(self, value: Scalar, at: Mapping[str, Number] = {}) -> Number:
        if isinstance(value, fmpq):
            return self.rational(value)
        values = {}
        for name in value.generators:
            if name == "pi":
                values[name] = self.pi
            elif name in ATOMS:
                values[name] = self.function(ATOMS[name].function)(self.lift(ATOMS[name].argument, at))
            elif name in at:
                values[name] = at[name]
            else:
                raise InvalidInput(f"this needs a value for {name}; give it with `at`")
        return self._polynomial(value.numerator, values) / self._polynomial(value.denominator, values)

    def _polynomial(self, polynomial: fmpz_mpoly, values: Mapping[str, Number]) -> Number:
        total = self.zero
        for powers, coefficient in polynomial.terms():
            term = self.rational(fmpq(coefficient))
            for name, power in zip(polynomial.context().names(), powers, strict=True):
                if power:
                    term *= values[name] ** int(power)
            total += term
        return total


class Balls(Analytic):
    """Intervals that are sure to hold the true value. Use them only inside `with balls(bits)`."""

    zero, one = arb(0), arb(1)
    matrix_type = arb_mat

    def rational(self, value: fmpq) -> Number:
        return arb(value)

    def function(self, name: str) -> Callable[[Number], Number]:
        return abs if name == "abs" else getattr(arb, name)

    @property
    def pi(self) -> Number:
        return arb.pi()

    def is_zero(self, value: Number) -> bool:
        return bool(value.is_zero())


@contextmanager
def balls(bits: int) -> Iterator[Balls]:
    """FLINT's precision is global. This is the one place that sets it, and it restores the caller's."""
    before, ctx.prec = ctx.prec, bits
    try:
        yield Balls()
    finally:
        ctx.prec = before


class Multiprecision(Analytic):
    """mpmath floats, in a private context."""

    def __init__(self, bits: int) -> None:
        import mpmath

        self.context = mpmath.MPContext()
        self.context.prec = bits
        self.zero, self.one = self.context.zero, self.context.one

    def rational(self, value: fmpq) -> Number:
        return self.context.mpf(int(value.numerator)) / int(value.denominator)

    def function(self, name: str) -> Callable[[Number], Number]:
        return abs if name == "abs" else getattr(self.context, name.replace("lgamma", "loggamma"))

    @property
    def pi(self) -> Number:
        return +self.context.pi

    def dot(self, left: Numbers, right: Numbers) -> Number:
        return self.context.fdot(left, right)
