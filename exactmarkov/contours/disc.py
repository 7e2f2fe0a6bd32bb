"""A callable on a disc: its values, each computed once, and how far they can be trusted.

Points are relative: w stands for center + radius·w, so the disc is |w| ≤ 1.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from numbers import Complex
from typing import Any, TypeAlias

import mpmath

from exactmarkov.domains.arithmetic import Number, Numbers
from exactmarkov.errors import InvalidInput, Undefined, quoted
from exactmarkov.verdict import Status

Turn: TypeAlias = Any  # A place on the circle, as a share of one revolution.

# Off the centre, where conj and log|L| have the mean-value property, and off every likely line of symmetry.
INNER_POINTS = (0.3137 + 0.2171j, -0.5419 + 0.1283j, 0.0911 - 0.6277j)
_SAFETY = 100  # Rounding is measured at one place, and may be worse at others.
_DOUBLE_ROUNDING = 2.0**-52
_BITS_FOR_A_CONSTANT = 4096


class NoValue(Exception):
    """The function has no finite value at a point. `status` is what that says about its analyticity."""

    def __init__(self, status: Status, point: Number, reason: str) -> None:
        super().__init__(f"At {shown(point)} the function {reason}.")
        self.status, self.point = status, point


class Disc:
    """Use it only at the working precision at which it was made."""

    def __init__(self, function: Callable[[Any], Any], center: Number, radius: Number, digits: int) -> None:
        self.center, self.radius, self.digits = center, radius, digits
        self.values: dict[Number, Number] = {}
        self._function, self._gives_doubles = function, False

    def point(self, w: Number) -> Number:
        return mpmath.mpc(self.center + self.radius * w)

    def at(self, w: Number) -> Number:
        w = mpmath.mpc(w)
        if w not in self.values:
            self.values[w] = self._evaluate(self.point(w))
        return self.values[w]

    def on_circle(self, turn: Turn) -> Number:
        return self.at(direction(turn))

    def circle(self, nodes: int) -> Numbers:
        return list(map(self.on_circle, turns(nodes)))

    def spread(self, circle: Numbers) -> Number:
        """How much the function varies. Errors are relative to this, so that an added constant hides nothing."""
        middle = self.at(0)
        return max(abs(value - middle) for value in [*circle, *map(self.at, INNER_POINTS)])

    def is_constant(self) -> bool:
        """Asked when all values agree. Far more digits show whether a large constant has swallowed the rest."""
        with mpmath.extraprec(_BITS_FOR_A_CONSTANT):
            return len({self._evaluate(self.point(w)) for w in INNER_POINTS}) == 1

    def noise(self, circle: Numbers) -> Number:
        """A generous estimate of the rounding error in one value."""
        roughness, size = self._roughness
        # A function that is flat over the probe may be rounding its argument to a double.
        rounding = _DOUBLE_ROUNDING if self._gives_doubles or roughness is None else mpmath.eps
        largest = max(map(abs, circle))
        slope = max(abs(b - a) for a, b in pairwise(circle)) * len(circle) / (2 * mpmath.pi * self.radius)
        expected = rounding * (largest + slope * (abs(self.center) + self.radius))
        return _SAFETY * max(expected, roughness * max(1, largest / size) if roughness else 0)

    @cached_property
    def _roughness(self) -> tuple[Number | None, Number]:
        """What high differences along a tiny segment leave, which is rounding; and the size of the values there."""
        step = mpmath.mpc(3, 1) / (mpmath.pi * 2**20)
        row = [self.at(INNER_POINTS[0] + k * step) for k in range(self.digits // 4 + 14)]
        size = max(map(abs, row))
        if len(set(row)) == 1:
            return None, size
        while len(row) > 4:
            row = [(b - a) / 2 for a, b in pairwise(row)]
        return max(map(abs, row)), size

    def _evaluate(self, point: Number) -> Number:
        try:
            with mpmath.workprec(mpmath.mp.prec):  # The function may set a precision of its own.
                result = self._call(point)
        except Undefined as error:
            raise NoValue("fails", point, f"has no value ({error})") from None
        except ZeroDivisionError:
            raise NoValue("fails", point, "divides by zero") from None
        except OverflowError:
            raise NoValue("undecided", point, "overflows") from None
        except Exception as error:
            raise InvalidInput(f"function: at {shown(point)} it raised {type(error).__name__}: {error}") from error
        result = result.item() if getattr(result, "shape", None) == () else result
        if isinstance(result, bool) or not (isinstance(result, Complex) or is_mpmath(result)):
            raise InvalidInput(f"function: at {shown(point)} it returned {quoted(result)}, which is not a number")
        is_double = isinstance(result, float | complex)
        self._gives_doubles |= is_double
        value = mpmath.mpc(mpmath.mpmathify(result))
        if mpmath.isfinite(value):
            return value
        if is_double:
            raise NoValue("undecided", point, f"is {result}, which in doubles is a singularity or an overflow")
        raise NoValue("fails", point, f"is {result}")

    def _call(self, point: Number) -> Any:
        try:
            return self._function(point)
        except (TypeError, AttributeError):  # NumPy's functions refuse mpmath's numbers.
            self._gives_doubles = True
            return self._function(complex(point))


def is_mpmath(value: object) -> bool:
    return hasattr(value, "_mpf_") or hasattr(value, "_mpc_")


def turns(nodes: int) -> list[Turn]:
    return [mpmath.mpf(j) / nodes for j in range(nodes)]


def direction(turn: Turn) -> Number:
    return mpmath.expjpi(2 * turn)


def shown(number: Number, digits: int = 6) -> str:
    return str(mpmath.nstr(number if number.imag else number.real, digits)).strip("()").replace("j", "i")
