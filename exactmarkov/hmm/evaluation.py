"""Choosing the arithmetic for a question: exact where that is possible, and otherwise balls with guaranteed digits."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from math import log10
from typing import Any

from flint import arb, fmpq

from exactmarkov import limits
from exactmarkov.domains.arithmetic import Arithmetic, Formulas, Integers, Number, Numbers, balls
from exactmarkov.domains.elementary import call
from exactmarkov.domains.functions import ZERO, Scalar
from exactmarkov.domains.reals import USUAL_DIGITS, Real, bits_for, log_of
from exactmarkov.domains.scalars import Entry, Special
from exactmarkov.errors import InvalidInput, listed
from exactmarkov.hmm.model import HiddenModel
from exactmarkov.hmm.recursions import trellis_of

_ADVICE = "the exact answer (ask with digits= instead)"


def require_values(model: HiddenModel) -> None:
    if model.symbols:
        raise InvalidInput(f"this needs values for {listed(sorted(model.symbols))}; give them with `at`")


def is_exact(model: HiddenModel, digits: int | None) -> bool:
    """Finite alphabets are exact unless digits are asked for, or the entries are irrational constants."""
    return model.is_finite and digits is None and (bool(model.symbols) or not model.formulas)


def exact_arithmetic(model: HiddenModel, length: int, numbers: int = 1) -> Arithmetic:
    """The arithmetic for an exact result of so many `numbers`, unless they would be too long."""
    if model.formulas:
        limits.SYMBOLIC_STEPS.check(length, "the sequence")
        return Formulas()
    _, matrix, weight = trellis_of(model, Integers(), []).scales
    digits = length * log10(int(matrix * weight))
    limits.DIGITS.check(digits, _ADVICE)
    limits.TOTAL_DIGITS.check(digits * numbers, _ADVICE)
    return Integers()


def entries(
    model: HiddenModel, compute: Callable[[Arithmetic], Numbers], length: int, numbers: int, digits: int | None
) -> Sequence[Entry]:
    """What `compute` gives for a sequence of that length, exactly or to that many digits."""
    if is_exact(model, digits):
        return compute(exact_arithmetic(model, length, numbers))
    enclose, digits = _enclosures(model, compute), digits or USUAL_DIGITS

    def one(index: int, bits: int) -> arb:
        return enclose(bits)[index]

    return [Real(partial(one, index), digits) for index in range(len(enclose(bits_for(digits))))]


def logarithm(model: HiddenModel, compute: Callable[[Arithmetic], Number], length: int, digits: int | None) -> Entry:
    """The logarithm of a probability: a formula if symbols remain, and otherwise a number to that many digits."""

    @cache
    def exact() -> Any:
        return compute(exact_arithmetic(model, length))

    def formula() -> Scalar:
        return call("log", exact())

    if model.symbols and is_exact(model, digits):
        return formula() if exact() != ZERO else Special.MINUS_INFINITE
    probability, digits = _enclosures(model, lambda arithmetic: [compute(arithmetic)]), digits or USUAL_DIGITS
    if probability(bits_for(digits))[0].is_zero():
        return Special.MINUS_INFINITE
    is_rational = model.is_finite and not model.formulas

    def enclose(bits: int) -> arb:
        with balls(bits):
            ball = probability(bits)[0].log()
        # No ball gives a digit of log 1, so a probability that near 1 is taken exactly.
        return log_of(fmpq(exact()), bits) if is_rational and ball.contains(0) else ball

    return Real(enclose, digits, formula if is_rational else None)


def _enclosures(model: HiddenModel, compute: Callable[[Arithmetic], Numbers]) -> Callable[[int], list[arb]]:
    require_values(model)

    @cache
    def enclose(bits: int) -> list[arb]:
        with balls(bits) as arithmetic:
            return compute(arithmetic)

    return enclose
