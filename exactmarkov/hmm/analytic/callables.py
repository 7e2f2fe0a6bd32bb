"""Checks of any Python function."""

from collections.abc import Callable
from typing import Any

from exactmarkov.algebra.numbers.arithmetic import Multiprecision, Number, one_precision_at_a_time
from exactmarkov.algebra.numbers.reals import bits_for
from exactmarkov.algebra.regions.region import Region
from exactmarkov.asks.types import NumberLike
from exactmarkov.asks.verdicts import Verdict
from exactmarkov.chains.asks import arguments
from exactmarkov.core import limits
from exactmarkov.errors import InvalidInput, located, quoted
from exactmarkov.io.grammar.reader import IMAGINARY_UNITS, Reader, complex_parts

_FEWEST_DIGITS, _SPARE_DIGITS = 8, 10


def check_analytic(
    function: Callable[[Any], Any], center: NumberLike | complex, radius: NumberLike, digits: int | str = 20
) -> Verdict:
    """Numerical evidence, never a proof, on whether a function of one complex variable is analytic on a closed disc.

    The function receives mpmath numbers, and runs with mpmath's precision raised. Agreement is sought to `digits`
    digits of its variation over the disc, or to as many as it is found to have.

    >>> check_analytic(lambda z: 1 / (1 - z), 0, "1/2").status, check_analytic(abs, 1, "1/2").status
    ('holds', 'fails')
    """
    import mpmath

    from exactmarkov.hmm.analytic.contours import Disc, check

    if not callable(function):
        raise InvalidInput(f"function: {quoted(function)} cannot be called; give a function of one complex number")
    places = arguments.whole_number(digits, "digits", limits.CONTOUR_DIGITS, least=_FEWEST_DIGITS)

    def read(bits: int) -> tuple[Number, Number]:
        middle, size = _complex(center, "center", bits), _complex(radius, "radius", bits)
        if size.imag or size.real <= 0:
            raise InvalidInput(f"radius: {quoted(radius)} is not a positive number")
        return middle, size.real

    bits = bits_for(places + _SPARE_DIGITS)
    middle, size = read(bits)
    lost = max(0, mpmath.mag(middle / size))  # The leading bits that all points of a small disc share.
    limits.CONTOUR_DIGITS.check(lost * 3 // 10, "the ratio of the center to the radius")
    with one_precision_at_a_time, mpmath.workprec(bits + lost):
        middle, size = map(mpmath.mpmathify, read(bits + lost))
        return check(Disc(function, middle, size, places))


def _complex(given: Any, name: str, bits: int) -> Number:
    from exactmarkov.hmm.analytic.contours import is_mpmath

    arithmetic, reader = Multiprecision(bits), Reader(Region(), IMAGINARY_UNITS)
    context = arithmetic.context

    def lifted(cell: Any) -> Number:
        try:
            return arithmetic.lift(reader.scalar(cell), dict.fromkeys(IMAGINARY_UNITS, context.j))
        except ZeroDivisionError:
            raise InvalidInput(f"{quoted(given)} divides by zero") from None

    with located(name):
        if is_mpmath(given):
            value = context.convert(given)
        else:
            value = context.mpc(*map(lifted, parts)) if (parts := complex_parts(given)) else lifted(given)
        if not context.isfinite(value):
            raise InvalidInput(f"{given} is not a finite number")
        return value
