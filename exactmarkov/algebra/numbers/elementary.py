"""exp, log, sin, cos, sqrt, abs and pi inside formulas.

A call that does not simplify becomes an atom: a generator of the polynomial ring, named by its own text. So softmax
and trigonometric rows are rational functions too, and an identity that needs no more than algebra stays exact.
"""

from flint import fmpq

from exactmarkov.algebra.numbers.formulas import (
    ATOMS,
    ONE,
    ZERO,
    Atom,
    RationalFunction,
    Scalar,
    as_scalar,
    atoms_in,
    formula_text,
    quotient,
    symbol,
)
from exactmarkov.errors import InvalidInput

FUNCTIONS = ("exp", "log", "sin", "cos", "sqrt", "abs")
_MOST_SPLIT = 20  # exp(20t) is exp(t)^20; past that it is an atom of its own.


def call(function: str, argument: Scalar) -> Scalar:
    if function == "pi":
        return _atom("pi", ZERO)
    value: Scalar | None
    if isinstance(argument, fmpq) and (value := _of_rational(function, argument)) is not None:
        return value
    inner = ATOMS.get(formula_text(argument)) if isinstance(argument, RationalFunction) else None
    if inner and (function, inner.function) == ("log", "exp"):
        return inner.argument
    if function == "exp":
        return _exponential(argument)
    if function in ("sin", "cos") and (value := _of_simple_angle(function, argument)) is not None:
        return value
    if function in ("sin", "cos", "abs") and _looks_negative(argument):
        return (-1 if function == "sin" else 1) * _atom(function, -argument)
    return _atom(function, argument)


def derivative(value: Scalar, name: str) -> Scalar:
    """The exact derivative by a symbol, through any atoms."""
    if not isinstance(value, RationalFunction) or name not in value.symbols:
        return ZERO
    top, bottom = value.numerator, value.denominator
    total: Scalar = ZERO
    for generator in sorted(value.generators):
        if slope := _slope(generator, name):
            total += slope * quotient(
                top.derivative(generator) * bottom - top * bottom.derivative(generator), bottom**2
            )
    return total


def _slope(generator: str, name: str) -> Scalar:
    if generator not in ATOMS:
        return fmpq(generator == name)
    (function, x, _), y = ATOMS[generator], symbol(generator)
    if not (inner := derivative(x, name)):
        return ZERO
    if function in ("sin", "cos"):
        return inner * (call("cos", x) if function == "sin" else -call("sin", x))
    return inner * {"exp": y, "log": 1 / x, "sqrt": 1 / (2 * y), "abs": x / y}[function]


def without_squares(value: Scalar) -> Scalar:
    """`value` with sin² written as 1 - cos², and the squares of sqrt and abs worked out."""
    for name, (function, argument, _) in atoms_in([value]).items():
        if function in ("sin", "sqrt", "abs") and isinstance(value, RationalFunction) and name in value.generators:
            square = {"sin": 1 - call("cos", argument) ** 2, "sqrt": argument, "abs": argument**2}[function]
            top, bottom = (_with_square(as_scalar(part), name, square) for part in (value.numerator, value.denominator))
            if not bottom:
                raise InvalidInput("the formula divides by zero")
            value = top / bottom
    return value


def _with_square(polynomial: Scalar, name: str, square: Scalar) -> Scalar:
    if not isinstance(polynomial, RationalFunction) or name not in polynomial.generators:
        return polynomial
    ring = polynomial.numerator.context()
    index, total = ring.names().index(name), polynomial * 0
    for powers, coefficient in polynomial.numerator.terms():
        pairs, odd = divmod(int(powers[index]), 2)
        rest = ring.term(coefficient, (*powers[:index], odd, *powers[index + 1 :]))
        total += as_scalar(rest) * square**pairs
    return total


def _of_rational(function: str, value: fmpq) -> fmpq | None:
    if (function == "log" and value <= 0) or (function == "sqrt" and value < 0):
        raise InvalidInput(f"{function}({value}) is not a real number")
    if function == "abs":
        return abs(value)
    if function == "sqrt":
        root = fmpq(value.numerator.isqrt(), value.denominator.isqrt())
        return root if root**2 == value else None
    return {("exp", ZERO): ONE, ("log", ONE): ZERO, ("sin", ZERO): ZERO, ("cos", ZERO): ONE}.get((function, value))


def _of_simple_angle(function: str, angle: Scalar) -> Scalar | None:
    """The value at a multiple of pi/6 or pi/4."""
    twelfths = 12 * angle / call("pi", ZERO) - 6 * (function == "sin")
    if not isinstance(twelfths, fmpq) or twelfths.denominator != 1:
        return None
    from_top = abs((int(twelfths.numerator) + 12) % 24 - 12)
    square = {0: ONE, 2: fmpq(3, 4), 3: fmpq(1, 2), 4: fmpq(1, 4), 6: ZERO}.get(min(from_top, 12 - from_top))
    return None if square is None else (1 if from_top <= 6 else -1) * call("sqrt", square)


def _exponential(argument: Scalar) -> Scalar:
    """A small linear exponent is split, so that exp(a - b) and exp(a)/exp(b) are the same formula."""
    for name, (function, base, _) in atoms_in([argument]).items():
        power = argument / symbol(name)
        if function == "log" and isinstance(power, fmpq) and power.denominator == 1 and abs(power) <= _MOST_SPLIT:
            return base ** int(power.numerator)
    if isinstance(argument, RationalFunction) and argument.denominator.is_one() and not atoms_in([argument]):
        top = argument.numerator
        if top.total_degree() == 1 and all(abs(c) <= _MOST_SPLIT for powers, c in top.terms() if any(powers)):
            result: Scalar = ONE
            for powers, coefficient in top.terms():
                term = as_scalar(top.context().term(1, powers))
                result *= _atom("exp", term) ** int(coefficient) if any(powers) else call("exp", fmpq(coefficient))
            return result
    return 1 / _atom("exp", -argument) if _looks_negative(argument) else _atom("exp", argument)


def _looks_negative(value: Scalar) -> bool:
    return bool(value < 0 if isinstance(value, fmpq) else value.numerator.leading_coefficient() < 0)


def _atom(function: str, argument: Scalar) -> Scalar:
    name = "pi" if function == "pi" else f"{function}({formula_text(argument)})"
    ATOMS.setdefault(name, Atom(function, argument, call))
    return symbol(name)
