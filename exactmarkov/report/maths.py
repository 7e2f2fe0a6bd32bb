"""Mathematics as it is laid out on a page. The builders put in the brackets, so each format only has to spell it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple, TypeAlias

from flint import fmpq, fmpz, fmpz_mpoly

from exactmarkov.algebra import closed_forms
from exactmarkov.algebra.algebraic import Root
from exactmarkov.algebra.numbers import formulas
from exactmarkov.algebra.numbers.entries import Entry, Special, to_text
from exactmarkov.algebra.numbers.formulas import ATOMS, ONE, RationalFunction, factored, written_terms
from exactmarkov.algebra.numbers.rationals import to_decimal
from exactmarkov.algebra.numbers.reals import Complex, Real
from exactmarkov.algebra.radicals import UNIT
from exactmarkov.algebra.regions.conditions import Condition
from exactmarkov.asks.parts import Piecewise
from exactmarkov.core.states import Label
from exactmarkov.errors import shortened

Kind: TypeAlias = Literal[
    "number", "rounded", "symbol", "function", "operator", "words",  # These have text.
    "row", "sum", "product", "negative", "grid",  # These have any number of parts.
    "fraction", "rational", "power", "subscript", "root", "brackets",
]  # fmt: skip
IMPLIED_TIMES = "\N{INVISIBLE TIMES}"
_MOST_BITS, _MOST_CHARACTERS, _MOST_PLACES, _DIGITS = 56, 400, 16, 6
_OPENINGS = ("row", "product", "power", "subscript")  # These begin with their first part.
_NEEDS_NO_SIGN = ("symbol", "function", "brackets", "root", "grid")
_RELATIONS = {"<=": "≤", ">=": "≥", "!=": "≠"}
_SPELLINGS = {UNIT: "i", "pi": "π", "alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ε"}
_SPELLINGS |= {"theta": "θ", "lambda": "λ", "mu": "μ", "nu": "ν", "rho": "ρ", "sigma": "σ", "tau": "τ"}


class Maths(NamedTuple):
    kind: Kind
    text: str = ""
    parts: tuple[Maths, ...] = ()

    def walk(self) -> Iterator[Maths]:
        yield self
        for part in self.parts:
            yield from part.walk()

    @property
    def is_rounded(self) -> bool:
        return any(part.kind == "rounded" for part in self.walk())

    @property
    def is_tall(self) -> bool:
        return any(part.kind in ("fraction", "rational", "grid") for part in self.walk())


Term: TypeAlias = Maths | Entry | int


def of(value: Term, most_bits: int = _MOST_BITS) -> Maths:
    """A value exactly if it is short enough to read, and otherwise rounded or described."""
    if isinstance(value, Maths):
        return value
    if isinstance(value, int | fmpq) and fmpq(value).height_bits() > most_bits:
        return decimal(to_decimal(fmpq(value), _DIGITS))
    if isinstance(value, Real):
        return in_digits(value, _DIGITS)
    if not isinstance(value, int | fmpq) and (length := len(to_text(value))) > _MOST_CHARACTERS:
        return words(f"[a formula of {length:,} characters]")
    return in_full(value)


def in_full(value: Entry | int | fmpz) -> Maths:
    """A value however long it is."""
    match value:
        case int() | fmpz() | fmpq():
            number = fmpq(value)
            top, bottom = (Maths("number", str(part)) for part in (abs(number.numerator), number.denominator))
            size = top if number.denominator == 1 else Maths("rational", parts=(top, bottom))
            return negative(size) if number < 0 else size
        case RationalFunction():
            return _formula(value)
        case Real():
            return in_digits(value, None)
        case Special():
            infinities = {Special.INFINITE: symbol("∞"), Special.MINUS_INFINITE: negative(symbol("∞"))}
            return infinities.get(value, words(value))
        case closed_forms.ClosedForm():
            return total(_closed_form_term(term, value.recurrence.clock) for term in value.terms)
        case Root():
            return _root(value)
        case Piecewise():
            return brackets(joined(",", (row(in_full(x), *_when(conditions)) for x, conditions in value.pieces)))
    return _from_sympy(value.to_sympy({}))


def in_digits(value: Real, digits: int | None) -> Maths:
    if isinstance(value, Complex):
        real, imaginary = (part.to_text(digits) for part in value.parts())
        return decimal(real) if imaginary == "0" else total([decimal(real), product(decimal(imaginary), symbol("i"))])
    return decimal(value.to_text(digits))


def decimal(digits: str, kind: Kind = "rounded") -> Maths:
    """A number given by its digits, as in -1.5e-9."""
    if digits.startswith("-"):
        return negative(decimal(digits[1:], kind))
    figures, _, exponent = digits.partition("e")
    return product(Maths(kind, figures), power(10, int(exponent))) if exponent else Maths(kind, figures)


def symbol(text: str) -> Maths:
    return Maths("symbol", text)


def words(text: Label) -> Maths:
    """Text that is never read as mathematics, such as a label."""
    return Maths("words", shortened(str(text), 40))


def operator(text: str) -> Maths:
    return Maths("operator", text)


def row(*parts: Term) -> Maths:
    return Maths("row", parts=tuple(map(of, parts)))


def joined(sign: str, parts: Iterable[Term]) -> Maths:
    return row(*[piece for part in parts for piece in (operator(sign), part)][1:])


def brackets(inside: Term, pair: str = "()") -> Maths:
    return Maths("brackets", pair, (of(inside),))


def call(function: str | Maths, *arguments: Term) -> Maths:
    return row(Maths("function", function) if isinstance(function, str) else function, brackets(joined(",", arguments)))


def entry(name: str | Maths, *labels: Label) -> Maths:
    """Such as π(sun), or P(sun → rain)."""
    return call(symbol(name) if isinstance(name, str) else name, joined("→", map(words, labels)))


def subscript(name: str, index: Term) -> Maths:
    return Maths("subscript", parts=(symbol(name), of(index)))


def power(base: Term, exponent: Term) -> Maths:
    base = _enclosed(of(base), "sum", "product", "negative", "fraction", "rational", "power")
    return Maths("power", parts=(base, of(exponent)))


def quotient(top: Term, bottom: Term) -> Maths:
    above = of(top)
    if above.kind == "negative":
        return negative(quotient(above.parts[0], bottom))
    return Maths("fraction", parts=(above, of(bottom)))


def negative(term: Term) -> Maths:
    return Maths("negative", parts=(_enclosed(of(term), "sum", "negative"),))


def total(terms: Iterable[Term]) -> Maths:
    first, *others = list(map(of, terms)) or [of(0)]
    pieces = [_enclosed(first, "sum")]
    for term in others:
        pieces += [operator("−"), *term.parts] if term.kind == "negative" else [operator("+"), _enclosed(term, "sum")]
    return Maths("sum", parts=tuple(pieces)) if others else first


def difference(left: Term, right: Term) -> Maths:
    return total([left, negative(right)])


def product(*factors: Term) -> Maths:
    first, *others = map(of, factors)
    if not others:
        return first
    if first.kind == "negative":
        return negative(product(*first.parts, *others))
    pieces = [*first.parts] if first.kind == "product" else [_enclosed(first, "sum")]
    for factor in (_enclosed(each, "sum", "negative") for each in others):
        is_implied = next(part for part in factor.walk() if part.kind not in _OPENINGS).kind in _NEEDS_NO_SIGN
        pieces += [operator(IMPLIED_TIMES if is_implied else "·"), factor]
    return Maths("product", parts=tuple(pieces))


def combination(terms: Iterable[tuple[Entry, Term | None]]) -> Maths:
    """A sum of coefficients times unknowns, without zero terms or factors of 1. None stands for the constant."""
    return total(c if x is None else x if c == 1 else product(c, x) for c, x in terms if c != 0)


def grid(rows: Iterable[Iterable[Term]]) -> Maths:
    return Maths("grid", parts=tuple(row(*cells) for cells in rows))


def in_decimals(maths: Maths) -> Maths:
    """With each fraction that is exactly a short decimal written as one."""
    if maths.kind == "rational":
        top, bottom = (int(part.text) for part in maths.parts)
        if 10**_MOST_PLACES % bottom == 0:
            whole, places = divmod(top * 10**_MOST_PLACES // bottom, 10**_MOST_PLACES)
            return Maths("number", f"{whole}.{places:0{_MOST_PLACES}}".rstrip("0"))
    return maths._replace(parts=tuple(map(in_decimals, maths.parts)))


def _enclosed(maths: Maths, *kinds: Kind) -> Maths:
    return brackets(maths) if maths.kind in kinds else maths


def _formula(value: RationalFunction) -> Maths:
    constant, top, bottom = factored(value)
    above, below = (
        _times([in_full(abs(part)), *(_raised(_polynomial(factor), count) for factor, count in factors)])
        for part, factors in ((constant.numerator, top), (constant.denominator, bottom))
    )
    size = above if below == in_full(1) else quotient(above, below)
    return negative(size) if constant < 0 else size


def _polynomial(polynomial: fmpz_mpoly) -> Maths:
    terms = written_terms(polynomial)
    return total(_times([in_full(c), *(_raised(_generator(name), k) for name, k in powers)]) for c, powers in terms)


def _when(conditions: Iterable[Condition]) -> list[Maths]:
    pieces: list[Maths] = []
    for left, relation, right in (each.sides for each in conditions):
        sign = operator(_RELATIONS.get(relation, relation))
        pieces += [words(" and " if pieces else " if "), in_full(left), sign, in_full(right)]
    return pieces or [words(" otherwise")]


def _generator(name: str) -> Maths:
    if found := re.fullmatch(r"([A-Za-z]+)_?([0-9]+)", name):
        return subscript(_SPELLINGS.get(found[1], found[1]), Maths("number", found[2]))
    if name in _SPELLINGS or name not in ATOMS:
        return symbol(_SPELLINGS.get(name, name))
    return _applied(ATOMS[name].function, in_full(ATOMS[name].argument))


def _applied(function: str, argument: Maths) -> Maths:
    if function == "abs":
        return brackets(argument, "||")
    return Maths("root", parts=(argument,)) if function == "sqrt" else call(function, argument)


def _raised(base: Maths, count: int) -> Maths:
    return base if count == 1 else power(base, count)


def _times(factors: list[Maths]) -> Maths:
    """A product, without a first factor of 1 or -1."""
    first, *others = factors
    if others and first in (in_full(1), in_full(-1)):
        return product(*others) if first == in_full(1) else negative(product(*others))
    return product(*factors)


def _closed_form_term(term: closed_forms.Term, clock: closed_forms.Clock) -> Maths:
    factors, time = [in_full(term.coefficient)], _generator(clock.name)
    if term.only_at is not None:
        factors.append(brackets(joined("=", [time, term.only_at]), "[]") if term.only_at else power(0, time))
    elif clock.is_continuous and term.root:
        factors.append(call("exp", in_full(term.root * formulas.symbol(clock.name))))
    elif not clock.is_continuous and term.root != ONE:
        factors.append(power(in_full(term.root), time))
    if term.wave != ONE:
        factors.append(in_full(term.wave))
    if not isinstance(term.roots_of, RationalFunction):
        return _times(factors)
    return call("RootSum", _polynomial(term.roots_of.numerator), call("Lambda", in_full(term.root), _times(factors)))


def _root(root: Root) -> Maths:
    if (formula := root.in_radicals()) is not None:
        return in_full(formula)
    polynomial = sum((fmpq(c) * formulas.symbol("x") ** k for k, c in enumerate(root.coefficients)), fmpq(0))
    return call("Root", in_full(polynomial), in_digits(root.approximation(), root.telling_digits()))


def _from_sympy(expression: Any) -> Maths:
    """A law on 0, 1, 2, ... may hold factorials, so it is held as a SymPy expression."""
    top, bottom = expression.as_numer_denom() if expression.is_Mul else (expression, 1)
    parts = expression.as_ordered_terms() if expression.is_Add else expression.args
    if expression.is_Rational:
        return in_full(fmpq(expression.p, expression.q))
    if bottom != 1:
        return quotient(_from_sympy(top), _from_sympy(bottom))
    if expression.is_Add or expression.is_Mul:
        return total(map(_from_sympy, parts)) if expression.is_Add else _times(list(map(_from_sympy, parts)))
    if expression.is_Pow:
        return power(*map(_from_sympy, parts))
    if expression.is_Function and not expression.is_Piecewise:
        return call(type(expression).__name__, *map(_from_sympy, parts))
    return _generator(str(expression)) if expression.is_Atom else Maths("words", str(expression))
