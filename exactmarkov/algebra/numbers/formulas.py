"""Formulas: rational functions of named symbols, as reduced pairs of FLINT polynomials, and their text."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from math import lcm, prod
from operator import mul
from typing import Any, NamedTuple, TypeAlias

from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpz, fmpz_mpoly, fmpz_mpoly_ctx

from exactmarkov.core import limits

# Rational functions of named symbols, as reduced pairs of FLINT polynomials.
#
# A `Scalar` is a rational or a rational function. Arithmetic mixes the two freely, and a function that
# reduces to a constant becomes a rational, so equal scalars always have the same form.

ZERO, ONE = fmpq(0), fmpq(1)


def polynomial_ring(names: Iterable[str]) -> fmpz_mpoly_ctx:
    return fmpz_mpoly_ctx.get(tuple(sorted(set(names))), "lex")


def multiply(left: fmpz_mpoly, right: fmpz_mpoly) -> fmpz_mpoly:
    """The product, unless it would take unreasonably long."""
    work = len(left) * len(right)
    if work > limits.TERM_PRODUCTS.most:
        # With few symbols FLINT multiplies densely, in time near the size of the product.
        dense = prod(int(a) + int(b) + 1 for a, b in zip(left.degrees(), right.degrees(), strict=True))
        limits.TERM_PRODUCTS.check(min(work, 20 * dense), "the symbolic answer")
    return left * right


class RationalFunction:
    """A non-constant quotient of coprime polynomials whose denominator has a positive leading coefficient."""

    def __init__(self, numerator: fmpz_mpoly, denominator: fmpz_mpoly) -> None:
        self.numerator = numerator
        self.denominator = denominator

    @cached_property
    def symbols(self) -> frozenset[str]:
        """The free symbols, those inside atoms included."""
        inside = symbols_in(ATOMS[name].argument for name in self.generators if name in ATOMS)
        return inside.union(name for name in self.generators if name not in ATOMS)

    @cached_property
    def generators(self) -> frozenset[str]:
        """The symbols and atoms that the polynomials use."""
        degrees = zip(self.numerator.degrees(), self.denominator.degrees(), strict=True)
        names = self.numerator.context().names()
        return frozenset(name for name, pair in zip(names, degrees, strict=True) if any(pair))

    @cached_property
    def _key(self) -> tuple[str, str]:
        # Every ring orders its symbols alike, so the printed form does not depend on the ring.
        return str(self.numerator), str(self.denominator)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RationalFunction) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __repr__(self) -> str:
        return "({})/({})".format(*self._key)

    def __reduce__(self) -> tuple[object, ...]:
        names = self.numerator.context().names()
        return _unpickle, (names, atoms_in([self]), self.numerator.to_dict(), self.denominator.to_dict())

    def __neg__(self) -> RationalFunction:
        return RationalFunction(-self.numerator, self.denominator)

    def __add__(self, other: Scalar | int) -> Scalar:
        a, b, c, d = self._in_one_ring(other)
        if b == d:
            return _from_coprime(a + c, b) if b.is_one() else quotient(a + c, b)
        shared = b.gcd(d)
        b, d = b / shared, d / shared
        top = multiply(a, d) + multiply(c, b)
        cancelled = top.gcd(shared)
        return _from_coprime(top / cancelled, multiply(multiply(b, d), shared / cancelled))

    def __mul__(self, other: Scalar | int) -> Scalar:
        a, b, c, d = self._in_one_ring(other)
        if b.is_one() and d.is_one():
            return _from_coprime(multiply(a, c), b)
        left, right = a.gcd(d), c.gcd(b)
        return _from_coprime(multiply(a / left, c / right), multiply(b / right, d / left))

    __radd__ = __add__
    __rmul__ = __mul__

    def __sub__(self, other: Scalar | int) -> Scalar:
        return self + -other

    def __rsub__(self, other: Scalar | int) -> Scalar:
        return -self + other

    def __truediv__(self, other: Scalar | int) -> Scalar:
        return self * (other**-1 if isinstance(other, RationalFunction) else ONE / other)

    def __rtruediv__(self, other: Scalar | int) -> Scalar:
        return self**-1 * other

    def __pow__(self, exponent: int) -> Scalar:
        top, bottom = self.numerator ** abs(exponent), self.denominator ** abs(exponent)
        return _from_coprime(top, bottom) if exponent >= 0 else _from_coprime(bottom, top)

    def _in_one_ring(self, other: Scalar | int) -> tuple[fmpz_mpoly, fmpz_mpoly, fmpz_mpoly, fmpz_mpoly]:
        ring = self.numerator.context()
        if isinstance(other, RationalFunction) and other.numerator.context() is not ring:
            ring = polynomial_ring(ring.names() + other.numerator.context().names())
        return (*in_ring(self, ring), *in_ring(other, ring))


Scalar: TypeAlias = fmpq | RationalFunction


class Atom(NamedTuple):
    """A generator that stands for a call such as exp(t). See elementary.py."""

    function: str
    argument: Scalar
    call: Callable[[str, Scalar], Scalar]  # Makes the call anew, once the argument has changed.


ATOMS: dict[str, Atom] = {}  # By name. A name is the call's text, so it can mean nothing else.


def atoms_in(values: Iterable[object]) -> dict[str, Atom]:
    """The atoms in the values, and those inside their arguments."""
    found = {name: ATOMS[name] for name in sorted(generators_in(values)) if name in ATOMS} if ATOMS else {}
    return found and atoms_in(atom.argument for atom in found.values()) | found


def generators_in(values: Iterable[object]) -> frozenset[str]:
    return frozenset().union(*(value.generators for value in values if isinstance(value, RationalFunction)))


def key_of(value: Scalar) -> object:
    """A stand-in for the value as a key. A rational's own hash is slow, and slower still on long numbers."""
    return value if isinstance(value, RationalFunction) else (int(value.numerator), int(value.denominator))


def symbol(name: str) -> RationalFunction:
    ring = polynomial_ring([name])
    return RationalFunction(ring.gen(0), ring.constant(1))


def symbols_in(values: Iterable[object]) -> frozenset[str]:
    return frozenset().union(*(value.symbols for value in values if isinstance(value, RationalFunction)))


def in_ring(value: Scalar | int, ring: fmpz_mpoly_ctx) -> tuple[fmpz_mpoly, fmpz_mpoly]:
    """Numerator and denominator as members of `ring`, which must have the symbols that they use."""
    if not isinstance(value, RationalFunction):
        return ring.constant(value.numerator), ring.constant(value.denominator)
    if value.numerator.context() is ring:
        return value.numerator, value.denominator
    return value.numerator.project_to_context(ring), value.denominator.project_to_context(ring)


def quotient(top: fmpz_mpoly, bottom: fmpz_mpoly) -> Scalar:
    shared = top.gcd(bottom)
    return _from_coprime(top / shared, bottom / shared)


def as_scalar(polynomial: fmpz_mpoly) -> Scalar:
    return _from_coprime(polynomial, polynomial.context().constant(1))


def factors(polynomial: fmpz_mpoly) -> tuple[fmpz, list[tuple[RationalFunction, int]]]:
    """The constant factor, and the irreducible factors with their multiplicities."""
    if polynomial.total_degree() == 1 and abs(sign := polynomial.leading_coefficient()) == 1:
        return sign, [(RationalFunction(sign * polynomial, polynomial.context().constant(1)), 1)]
    if polynomial.is_one():
        return fmpz(1), []
    # Factoring over the integers overflows in python-flint 0.9 when it sorts factors with long coefficients.
    constant, found = fmpq_mpoly(polynomial).factor()
    ring = polynomial.context()
    primitive = [ring.from_dict({powers: c.numerator for powers, c in factor.terms()}) for factor, _ in found]
    pairs = zip(primitive, found, strict=True)
    return constant.numerator, [(RationalFunction(factor, ring.constant(1)), int(k)) for factor, (_, k) in pairs]


def zero_factors(value: Scalar) -> list[RationalFunction]:
    """The irreducible polynomials whose zeros are the zeros of `value`."""
    return [factor for factor, _ in factors(value.numerator)[1]] if isinstance(value, RationalFunction) else []


def denominator_of(value: Scalar) -> Scalar:
    return as_scalar(value.denominator) if isinstance(value, RationalFunction) else ONE


def substitute(value: Scalar, at: Mapping[str, Scalar]) -> Scalar:
    """`value` with symbols replaced. Raises ZeroDivisionError at a pole."""
    if not isinstance(value, RationalFunction) or (value.symbols | value.generators).isdisjoint(at):
        return value
    inside = {name: ATOMS[name] for name in value.generators if name in ATOMS and name not in at}
    if inside:
        at = {**at, **{name: call(function, substitute(x, at)) for name, (function, x, call) in inside.items()}}
    return _substitute_polynomial(value.numerator, at) / _substitute_polynomial(value.denominator, at)


def replaced(value: Scalar, atom: str, by: Scalar) -> Scalar:
    """The value with an atom replaced, inside other atoms too."""
    return substitute(value, {name: symbol(name) for name in symbols_in([value])} | {atom: by})


def _substitute_polynomial(polynomial: fmpz_mpoly, at: Mapping[str, Scalar]) -> Scalar:
    if polynomial.is_one():
        return ONE
    names = polynomial.context().names()
    values = [at[name] if name in at else symbol(name) for name in names]
    numbers = [value for value in values if isinstance(value, fmpq)]
    if len(numbers) == len(values):
        return fmpq_mpoly(polynomial)(*numbers)
    total: Scalar = ZERO
    for powers, coefficient in polynomial.terms():
        term: Scalar = fmpq(coefficient)
        for value, power in zip(values, powers, strict=True):
            if power:
                term *= value ** int(power)
        total += term
    return total


def _from_coprime(top: fmpz_mpoly, bottom: fmpz_mpoly) -> Scalar:
    if top.is_zero():
        return ZERO
    if top.is_constant() and bottom.is_constant():
        return fmpq(top.leading_coefficient(), bottom.leading_coefficient())
    is_positive = bottom.is_one() or bottom.leading_coefficient() > 0
    return RationalFunction(top, bottom) if is_positive else RationalFunction(-top, -bottom)


def _unpickle(names: tuple[str, ...], atoms: dict[str, Atom], *parts: dict[tuple[int, ...], fmpz]) -> RationalFunction:
    ATOMS.update(atoms)
    return RationalFunction(*map(polynomial_ring(names).from_dict, parts))


# Working without fractions: scalars over a common denominator, so that gcds are taken once, at the end.

Element: TypeAlias = Any  # A FLINT integer or polynomial, as the ring has it.

MANY_TERMS = 8
_TERMS_AT_ONCE = 256  # Each is as long as their common denominator, which may be far longer than any one's.


def dot(left: Sequence[Any], right: Sequence[Any]) -> Scalar:
    """The sum of the products."""
    if len(left) < MANY_TERMS or {*map(type, left), *map(type, right)} != {fmpq}:
        return sum(map(mul, left, right), ZERO)
    spans = (slice(first, first + _TERMS_AT_ONCE) for first in range(0, len(left), _TERMS_AT_ONCE))
    return sum(((fmpq_mat([left[span]]) * fmpq_mat([right[span]]).transpose())[0, 0] for span in spans), ZERO)


class Ring:
    """The integers, or the integer polynomials in the symbols that the given scalars use."""

    def __init__(self, values: Iterable[Scalar]) -> None:
        self.symbols = generators_in(values)
        self._polynomials = polynomial_ring(self.symbols) if self.symbols else None
        self.one: Element = self._polynomials.constant(1) if self._polynomials else fmpq(1).numerator
        self.zero: Element = self.one * 0
        self.multiply: Callable[[Element, Element], Element] = multiply if self.symbols else mul
        self.fraction: Callable[[Element, Element], Scalar] = quotient if self.symbols else fmpq
        self.scalar: Callable[[Element], Scalar] = as_scalar if self.symbols else fmpq

    def clear(self, values: Collection[Any]) -> tuple[list[Element], Element]:
        """The numerators of scalars over their least common denominator, and that denominator."""
        if self._polynomials is None:
            common: Element = self.one * lcm(*{int(value.denominator) for value in values})
            return [(value * common).numerator for value in values], common
        pairs = [in_ring(value, self._polynomials) for value in values]
        common = self.one
        for _, bottom in pairs:
            if not bottom.is_one() and bottom != common:
                common = multiply(common, bottom / bottom.gcd(common))
        return [top if bottom == common else multiply(top, common / bottom) for top, bottom in pairs], common


# Formulas as text, factored and signed as a textbook would write them.

Factors: TypeAlias = list[tuple[fmpz_mpoly, int]]
_MOST_TERMS_TO_FACTOR = 60


def formula_text(value: Scalar) -> str:
    """The exact value, in a form that reads back as input."""
    if not isinstance(value, RationalFunction):
        return str(value)
    constant, top, bottom = factored(value)
    if constant == 1 and not bottom and len(top) == 1 and top[0][1] == 1:
        return polynomial_text(top[0][0])
    above, below = _product_parts(abs(constant.numerator), top), _product_parts(constant.denominator, bottom)
    text = ("-" if constant < 0 else "") + ("*".join(above) or "1")
    return text if not below else f"{text}/{below[0]}" if len(below) == 1 else f"{text}/({'*'.join(below)})"


def factored(value: RationalFunction) -> tuple[fmpq, Factors, Factors]:
    """Factored if short, and signed as a textbook would: 1 - p, not -(p - 1)."""

    def split(polynomial: fmpz_mpoly) -> tuple[fmpz, Factors]:
        if len(polynomial) > _MOST_TERMS_TO_FACTOR or polynomial.total_degree() > _MOST_TERMS_TO_FACTOR:
            constant, found = fmpz(1), [(polynomial, 1)]
        else:
            constant, irreducible = factors(polynomial)
            found = [(factor.numerator, power) for factor, power in irreducible]
        signed = []
        for factor, power in sorted(found, key=lambda pair: (len(pair[0]), str(pair[0]))):
            sign = 1 if _ascending_terms(factor)[0][1] > 0 else -1
            constant *= sign**power
            signed.append((sign * factor, power))
        return constant, signed

    (above, top), (below, bottom) = split(value.numerator), split(value.denominator)
    constant = fmpq(above, below)
    for index, (factor, power) in enumerate(top):
        if constant < 0 and power % 2 and any(coefficient < 0 for coefficient in factor.coeffs()):
            constant, top[index] = -constant, (-factor, power)
    return constant, top, bottom


def _ascending_terms(polynomial: fmpz_mpoly) -> list[tuple[tuple[int, ...], fmpz]]:
    return sorted(polynomial.terms(), key=lambda term: sum(term[0]))


def written_terms(polynomial: fmpz_mpoly) -> list[tuple[fmpz, list[tuple[str, int]]]]:
    """Each term's coefficient and powers, in the order that a textbook would write them."""
    names, terms = polynomial.context().names(), _ascending_terms(polynomial)
    if terms[0][1] < 0:
        terms.reverse()
    return [(c, [(name, int(k)) for name, k in zip(names, powers, strict=True) if k]) for powers, c in terms]


def polynomial_text(polynomial: fmpz_mpoly) -> str:
    pieces = []
    for coefficient, powers in written_terms(polynomial):
        parts = [name if k == 1 else f"{name}^{k}" for name, k in powers]
        if abs(coefficient) != 1 or not parts:
            parts.insert(0, str(abs(coefficient)))
        pieces.append(("- " if coefficient < 0 else "+ ") + "*".join(parts))
    text = " ".join(pieces)
    return text[2:] if text[0] == "+" else "-" + text[2:]


def _product_parts(constant: fmpz, found: Factors) -> list[str]:
    parts = [] if constant == 1 else [str(constant)]
    for factor, power in found:
        text = polynomial_text(factor)
        text = text if len(factor) == 1 and factor.total_degree() == 1 else f"({text})"
        parts.append(text if power == 1 else f"{text}^{power}")
    return parts
