"""Conditions whose formulas hold atoms such as exp(t), and proofs that such a formula is zero.

A point is accepted only if balls prove that it meets them. That there is none is proved on a relaxation, in which
each atom is a new symbol bound by a few true facts. What falls between is undecided.
A condition is false where its formula is undefined, so callers deal with those places first (`undefined_when`).
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import chain, islice
from math import lcm, prod
from typing import NamedTuple

from flint import arb, fmpq, fmpz, fmpz_mpoly

from exactmarkov.algebra.numbers.arithmetic import balls
from exactmarkov.algebra.numbers.elementary import call, without_squares
from exactmarkov.algebra.numbers.entries import brief
from exactmarkov.algebra.numbers.formulas import (
    ATOMS,
    ONE,
    ZERO,
    Scalar,
    as_scalar,
    atoms_in,
    substitute,
    symbol,
    symbols_in,
)
from exactmarkov.algebra.numbers.reals import rising_precisions
from exactmarkov.algebra.regions.conditions import Condition, Point, rational_part, sign
from exactmarkov.algebra.regions.several_symbols import simple_points, unsettled
from exactmarkov.core import limits
from exactmarkov.errors import InvalidInput, Undecided

# Proofs that a formula with atoms is zero, where algebra on the atoms as separate symbols does not show it.
#
# Terms are grouped by their symbols and their total exponential. Each group's coefficient is an algebraic number, and
# one that is not zero cannot be smaller than a bound that its construction gives (Liouville's inequality). So a ball
# inside that bound proves it zero.


class _Size(NamedTuple):
    """A quotient of algebraic integers: bits that bound every conjugate of each, and what the field is made from."""

    top: int
    bottom: int
    radicals: Mapping[str, int] = {}  # With their degrees.
    turn: int = 1  # The order of a root of unity.


def vanishes(value: Scalar) -> bool:
    """True only if the formula is proved to be zero wherever it is defined."""
    value = without_squares(value)
    if isinstance(value, fmpq):
        return not value
    ring = value.numerator.context()
    sizes = [_size_of_atom(name) if name in value.generators else None for name in ring.names()]
    groups: dict[Hashable, fmpz_mpoly] = {}
    for powers, coefficient in value.numerator.terms():
        exponent: Scalar = ZERO
        others = []
        for name, power, size in zip(ring.names(), powers, sizes, strict=True):
            if size is None and name in ATOMS and ATOMS[name].function == "exp":
                exponent += int(power) * ATOMS[name].argument
            elif size is None:
                others.append(power)
        key = (without_squares(exponent), *others)
        term = ring.term(coefficient, [0 if size is None else k for k, size in zip(powers, sizes, strict=True)])
        groups[key] = groups[key] + term if key in groups else term
    return all(map(_is_algebraic_zero, groups.values()))


def _is_algebraic_zero(polynomial: fmpz_mpoly) -> bool:
    size = _size_of(polynomial)
    if size is None or polynomial.is_constant() or size.turn > limits.IDENTITY_BITS:
        return bool(polynomial.is_zero())
    degree = prod(size.radicals.values()) * int(fmpz(size.turn).euler_phi())
    gap = (degree - 1) * size.top + size.bottom + 1
    for bits in (64, min(gap + 2 * size.top + 2 * size.bottom + 64, limits.IDENTITY_BITS)):
        with balls(bits) as arithmetic:
            ball = abs(arithmetic.lift(as_scalar(polynomial)))
            if ball > 0 or ball < arb(2) ** -gap:
                return not ball > 0
    return False


def _size_of(polynomial: fmpz_mpoly) -> _Size | None:
    top, bottom, turn = int(sum(map(abs, polynomial.coeffs()))).bit_length(), 0, 1
    radicals: dict[str, int] = {}
    for name, degree in zip(polynomial.context().names(), polynomial.degrees(), strict=True):
        if degree > 0:
            if (size := _size_of_atom(name)) is None:
                return None
            top, bottom = top + int(degree) * max(size.top, size.bottom), bottom + int(degree) * size.bottom
            radicals, turn = {**radicals, **size.radicals}, lcm(turn, size.turn)
    return _Size(top, bottom, radicals, turn)


def _size_of_atom(name: str) -> _Size | None:
    """None unless the atom is a real algebraic number of a known kind."""
    if name not in ATOMS or symbol(name).symbols:
        return None
    function, argument, _ = ATOMS[name]
    if function in ("sin", "cos"):
        turns = argument / (2 * call("pi", ZERO)) - fmpq(function == "sin", 4)
        return _Size(1, 1, turn=int(turns.denominator)) if isinstance(turns, fmpq) else None
    if function == "exp" and not isinstance(argument, fmpq) and len(argument.generators) == 1:
        (inner,) = argument.generators
        power = argument / symbol(inner)
        if ATOMS[inner].function == "log" and isinstance(power, fmpq):
            return _size_of_power(name, ATOMS[inner].argument, power)
    if function == "abs":
        return _size_of_power(name, argument, fmpq(1))
    return _size_of_power(name, argument, fmpq(1, 2)) if function == "sqrt" else None


def _size_of_power(name: str, base: Scalar, power: fmpq) -> _Size | None:
    if isinstance(base, fmpq):
        above = below = _Size(int(base.height_bits()), 0) if base > 0 else None
    else:
        above, below = _size_of(base.numerator), _size_of(base.denominator)
    if above is None or below is None:
        return None
    bits = int(abs(power.numerator) * max(above.top + below.bottom, above.bottom + below.top))
    radicals = {**above.radicals, **below.radicals, name: int(power.denominator)}
    return _Size(bits, bits, radicals, lcm(above.turn, below.turn))


Finder = Callable[..., Point | None]  # For conditions without atoms.


def sign_of(constant: Scalar) -> int:
    """The sign of a formula without symbols. Raises Undecided if it seems to be zero and cannot be shown so."""
    constant = without_squares(constant)
    if isinstance(constant, fmpq):
        return sign(constant)
    for attempt, bits in enumerate(rising_precisions(10)):
        with balls(bits) as arithmetic:
            ball = arithmetic.lift(constant)
        if ball > 0 or ball < 0:
            return 1 if ball > 0 else -1
        if attempt == 1 and (_logs_cancel(constant) or vanishes(constant)):
            return 0
    raise Undecided(f"the sign of {brief(constant)} could not be found by enclosures")


def find_point(conditions: Sequence[Condition], find_plain: Finder) -> Point | None:
    names = sorted(symbols_in(condition.value for condition in conditions))
    if not names:
        return {} if all(sign_of(condition.value) in condition.signs for condition in conditions) else None
    candidates = _candidates(names)
    first = next((point for point in islice(candidates, 2) if _proved_at(point, conditions)), None)
    if first is not None:
        return first
    if any(0 not in condition.signs and vanishes(condition.value) for condition in conditions):
        return None
    relaxed = _relaxed_point(conditions, _facts(conditions, find_plain), find_plain)
    if relaxed is None:
        return None
    plain = find_plain(*(condition for condition in conditions if not atoms_in([condition.value]))) or {}
    hints = ({name: rational_part(point).get(name, ONE) for name in names} for point in (plain, relaxed))
    for point in chain(candidates, hints):
        if _proved_at(point, conditions):
            return point
    raise unsettled(conditions)


def _candidates(names: Sequence[str]) -> Iterator[dict[str, fmpq]]:
    for scale, shift in ((1, 0), (0, 0), (-1, 0), (1, 1), (4, 0), (-4, 0)):
        for point in islice(simple_points(names), 12 if scale else 1):
            yield {name: scale * value + shift for name, value in point.items()}


def _proved_at(point: Mapping[str, fmpq], conditions: Sequence[Condition]) -> bool:
    try:
        return all(sign_of(substitute(each.value, point)) in each.signs for each in reversed(conditions))
    except (ZeroDivisionError, InvalidInput, Undecided):
        return False


def _relaxed_point(conditions: Sequence[Condition], facts: Sequence[Condition], find_plain: Finder) -> Point | None:
    everything = [*facts, *conditions]
    names = sorted(atoms_in(condition.value for condition in everything))
    renamed: dict[str, Scalar] = {name: symbol(f"_{number}") for number, name in enumerate(names)}
    return find_plain(*(Condition(substitute(value, renamed), relation) for value, relation in everything))


def _facts(conditions: Sequence[Condition], find_plain: Finder) -> list[Condition]:
    """What is true of each atom wherever it is defined and the conditions hold."""
    pi = call("pi", ZERO)
    about_pi = [Condition(pi - fmpq(314159265, 10**8), ">"), Condition(pi - fmpq(314159266, 10**8), "<")]
    ranges = [condition for condition in conditions if atoms_in([condition.value]).keys() <= {"pi"}]

    def within(value: Scalar, low: Scalar | None, high: Scalar | None) -> bool:
        outside = (Condition(value - end, side) for end, side in ((low, "<="), (high, ">=")) if end is not None)
        return all(_relaxed_point([*ranges, each], about_pi, find_plain) is None for each in outside)

    facts = list(about_pi)
    for name, (function, x, _) in atoms_in(condition.value for condition in conditions).items():
        y = symbol(name)
        if function in ("sqrt", "abs"):
            facts += [Condition(y, ">="), Condition(y**2 - (x if function == "sqrt" else x**2), "=")]
        elif function in ("exp", "log"):
            small, large = (x, y) if function == "exp" else (y, x)
            facts += [Condition(large, ">"), Condition(large - 1 - small, ">=")]
            start = ZERO if function == "exp" else ONE
            for relation, ends in ((">", (start, None)), ("<", (None, start))):
                facts += [Condition(large - 1, relation), Condition(small, relation)] * within(x, *ends)
        elif function in ("sin", "cos"):
            sine, cosine = call("sin", x), call("cos", x)
            facts.append(Condition(sine**2 + cosine**2 - 1, "="))
            facts += [Condition(sine, ">")] * within(x, ZERO, pi) + [Condition(sine, "<")] * within(x, -pi, ZERO)
            facts += [Condition(cosine, ">")] * within(x, -pi / 2, pi / 2)
    return facts


def _logs_cancel(constant: Scalar) -> bool:
    """Whether this is a sum of multiples of logarithms of rationals, such as log(4) - 2 log(2), that is zero."""
    if isinstance(constant, fmpq) or constant.numerator.total_degree() != 1:
        return False
    product = ONE
    for powers, coefficient in constant.numerator.terms():
        atom = ATOMS.get(constant.numerator.context().names()[powers.index(1)]) if any(powers) else None
        if atom is None or atom.function != "log" or not isinstance(atom.argument, fmpq):
            return False
        if abs(coefficient) * atom.argument.height_bits() > 4 * limits.DIGITS.most:
            return False
        product *= atom.argument ** int(coefficient)
    return product == 1
