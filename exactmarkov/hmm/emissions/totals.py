"""Whether a formula that is given as the law of an observation has the total 1.

This guards the input, and proves nothing about it: a formula with no closed integral passes on quadrature.
"""

from contextlib import suppress
from functools import lru_cache
from typing import Any

import mpmath
from flint import fmpq

from exactmarkov.algebra.numbers.arithmetic import Multiprecision
from exactmarkov.algebra.numbers.formulas import ONE, Scalar, substitute, symbol
from exactmarkov.algebra.numbers.reals import Real
from exactmarkov.algebra.regions.region import Region
from exactmarkov.chains.infinite.calculus.integrals import Diverges, Integral, NotElementary
from exactmarkov.chains.infinite.calculus.statements import Scope
from exactmarkov.errors import InvalidInput, Undecided
from exactmarkov.hmm.emissions.family import OBSERVATION

_NEAR = 1e-6  # A constant may have been typed to seven places.


@lru_cache(maxsize=256)
def is_mass_function(formula: Scalar, low: fmpq | None, high: fmpq | None) -> bool:
    """False for a density, and true if the whole numbers in the support have the total 1. Refuses anything else."""
    integral = Integral(substitute(formula, {OBSERVATION: symbol("y")}), "y", low, high)
    exact = _exactly(integral)
    area = _numerically(integral, summed=False) if exact is None else exact
    if abs(area - 1) < _NEAR:
        return False
    if abs(_numerically(integral, summed=True) - 1) < _NEAR:
        return True
    # Quadrature can miss a narrow peak.
    if (
        exact is None
        and Scope(Region().where(*integral.inside)).has_integral(integral, ONE, ("", "")).status == "holds"
    ):
        return False
    found = f"{'seems to integrate' if exact is None else 'integrates'} to {area:.7g}"
    raise InvalidInput(
        f"it {found if area < mpmath.inf else 'has no finite integral'}, not to 1, and is no mass function either; "
        "correct it or its `support`, or say normalized=False to use it as a weight"
    )


def _exactly(integral: Integral) -> float | None:
    try:
        _, total = next(integral.exactly(Region()))
        return float(Real.of(total).to_text(12))
    except Diverges:
        return float("inf")
    except (NotElementary, Undecided):
        return None


def _numerically(integral: Integral, *, summed: bool) -> float:
    arithmetic = Multiprecision(53)
    context = arithmetic.context

    def value(y: Any) -> Any:
        with suppress(ZeroDivisionError):
            return arithmetic.lift(integral.integrand, {integral.variable: y})
        return context.zero

    low = -context.inf if integral.low is None else arithmetic.lift(integral.low)
    high = context.inf if integral.high is None else arithmetic.lift(integral.high)
    with suppress(InvalidInput, ArithmeticError, ValueError, TypeError):
        if summed:
            return float(context.nsum(value, [context.ceil(low), context.floor(high)])) if _is_short(low, high) else 0.0
        return float(context.quad(value, [low, *(x for x in (-1, 0, 1) if low < x < high), high]))
    return float("nan")


def _is_short(low: Any, high: Any) -> bool:
    """A finite sum is added up term by term."""
    return not 10_000 < high - low < mpmath.inf
