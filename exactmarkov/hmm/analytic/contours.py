"""Numerical evidence that a callable is analytic on a disc. Importing this loads mpmath."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property
from itertools import pairwise
from numbers import Complex
from typing import Any, TypeAlias

import mpmath

from exactmarkov.algebra.numbers.arithmetic import Number, Numbers
from exactmarkov.asks.verdicts import Status, Verdict, all_of
from exactmarkov.errors import InvalidInput, Undefined, quoted

# A callable on a disc: its values, each computed once, and how far they can be trusted.
#
# Points are relative: w stands for center + radius·w, so the disc is |w| ≤ 1.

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


# Following a function once round the circle: where it jumps, and how often it winds about zero.

_MOST_BISECTIONS = 128


def find_jump(disc: Disc, nodes: int, tolerance: Number, shortest: Turn) -> tuple[Turn, Number] | None:
    """Where the function jumps, and by how much: a step that survives halving its arc down to `shortest`."""
    circle = disc.circle(nodes)
    steps = [b - a for a, b in pairwise([*circle, circle[0]])]
    worst = max(range(nodes), key=lambda j: abs(2 * steps[j] - steps[j - 1] - steps[(j + 1) % nodes]))
    start, end = mpmath.mpf(worst) / nodes, mpmath.mpf(worst + 1) / nodes

    def step(arc: tuple[Turn, Turn]) -> Number:
        return disc.on_circle(arc[1]) - disc.on_circle(arc[0])

    while abs(step((start, end))) > max(abs(steps[worst]) / 4, tolerance):
        if end - start <= shortest:
            return start, step((start, end))
        middle = (start + end) / 2
        start, end = max((start, middle), (middle, end), key=lambda arc: abs(step(arc)))
    return None


def winding(phase: Callable[[Turn], Number | None], nodes: int) -> int | None:
    """The revolutions of a phase, known modulo 2π. None if it is undefined somewhere, or too quick to follow."""
    arcs, total, bisections = list(pairwise([*turns(nodes), mpmath.mpf(1)])), 0, 0
    while arcs:
        start, end = arcs.pop()
        before, after = phase(start), phase(end)
        if before is None or after is None or bisections > _MOST_BISECTIONS:
            return None
        change = (after - before) / (2 * mpmath.pi)
        change -= mpmath.nint(change)
        if abs(change) < 1 / 8:
            total += change
        else:
            arcs += [(start, (start + end) / 2), ((start + end) / 2, end)]
            bisections += 1
    return int(mpmath.nint(total))


# Four checks of analyticity, on a circle whose nodes are doubled until they settle.
#
# A residual of an analytic function falls to the rounding level as the nodes double, and that of any other tends to a
# limit. So a check holds in the first case, fails in the second, and is undecided until one of them is seen.

PARTS = ("cauchy_riemann", "cauchy_integral", "taylor", "zeros")
_FIRST_NODES, _NODES_FOR_A_FAILURE = 32, 128
_COEFFICIENTS = 16
_CLEARLY = 16  # A residual is real when it is this many times its own uncertainty.
_WORST_NOISE = 1e-6  # As a share of the function's variation.


def check(disc: Disc) -> Verdict:
    try:
        disc.at(0)
        grid, parts = _refined(disc)
    except NoValue as missing:
        verdict = _verdict(missing.status, str(missing), at=missing.point)
        return replace(verdict, parts=dict.fromkeys(PARTS, verdict))
    digits = int(-mpmath.log10(grid.resolution) + 1e-9)
    agreement = f"Four checks agree with analyticity, to {digits} digits on {grid.nodes} nodes. This is not a proof."
    verdict = all_of(parts, agreement)
    deciding = [part for part in parts.values() if part.status == verdict.status]
    facts = {key: value for part in reversed(deciding) for key, value in (part.facts or {}).items()}
    facts |= {"nodes": grid.nodes, "evaluations": len(disc.values), "digits": digits, "tolerance": grid.tolerance}
    explanation = agreement if verdict.status == "holds" else deciding[0].explanation
    return replace(verdict, explanation=explanation, evidence="numerical", facts=facts)


def _refined(disc: Disc) -> tuple["Grid", dict[str, Verdict]]:
    nodes, most = _FIRST_NODES, max(1024, 32 * disc.digits)
    while True:
        grid = Grid(disc, nodes)
        if grid.resolution > _WORST_NOISE:
            reason = "Rounding in the function's values hides how it varies on this disc; give it more digits."
            return grid, dict.fromkeys(PARTS, _verdict("undecided", reason))
        statuses = {grid.cauchy_integral.status, grid.taylor.status}
        if statuses == {"holds"} or nodes >= most or (nodes >= _NODES_FOR_A_FAILURE and grid.shows_a_failure()):
            return grid, {name: getattr(grid, name) for name in PARTS}
        nodes *= 2


class Grid:
    """The checks at one number of nodes."""

    def __init__(self, disc: Disc, nodes: int) -> None:
        self.disc, self.nodes, self.circle = disc, nodes, disc.circle(nodes)
        spread, noise, wanted = disc.spread(self.circle), disc.noise(self.circle), mpmath.mpf(10) ** -disc.digits
        self.tolerance = max(noise, wanted * spread)
        self.resolution = min(1, self.tolerance / spread) if spread else wanted if disc.is_constant() else 1

    def shows_a_failure(self) -> bool:
        parts = (self.cauchy_integral, self.taylor, self.cauchy_riemann)
        return any(part.status == "fails" for part in parts) or self._jump is not None

    @cached_property
    def cauchy_riemann(self) -> Verdict:
        """∂f/∂z̄ by central differences. Doubling the step shows how much of it is the differences' own error."""
        disc, step = self.disc, mpmath.ldexp(1, mpmath.mag(self.resolution) // 3)

        def residual(w: complex, h: Number) -> Number:
            return sum(unit * disc.at(w + h * unit) for unit in (1, 1j, -1, -1j)) / (4 * h)

        status: Status = "holds"
        for w in INNER_POINTS:
            fine, coarse = residual(w, step), residual(w, 2 * step)
            uncertainty = abs(fine - coarse) + self.tolerance / step
            if abs(fine) > _CLEARLY * uncertainty:
                size, point = abs(fine) / disc.radius, disc.point(w)
                explanation = f"The Cauchy–Riemann equations miss by {shown(size, 3)} at {shown(point)}."
                return _verdict("fails", explanation, at=point, residual=size)
            status = status if abs(fine) <= uncertainty else "undecided"
        words = "are met" if status == "holds" else "are neither clearly met nor clearly missed"
        return _verdict(status, f"The Cauchy–Riemann equations {words} at {len(INNER_POINTS)} points.")

    @cached_property
    def cauchy_integral(self) -> Verdict:
        def miss(w: complex) -> Callable[[Numbers, Numbers], Number]:
            # In barycentric form, so that the kernel's own pole at w adds no error.
            def of(places: Numbers, values: Numbers) -> Number:
                weights = [place / (place - w) for place in places]
                return mpmath.fdot(weights, values) / mpmath.fsum(weights) - self.disc.at(w)

            return of

        misses = {w: miss(w) for w in INNER_POINTS}
        sizes = {w: abs(each(_roots(self.nodes), self.circle)) for w, each in misses.items()}
        worst = max(sizes, key=sizes.__getitem__)
        size, point = sizes[worst], self.disc.point(worst)
        if size <= self.tolerance:
            return _verdict("holds", f"Cauchy's integral gives the values at {len(sizes)} points off the centre.")
        explanation = f"Cauchy's integral misses the value at {shown(point)} by {shown(size, 3)}"
        return self._unmet(misses[worst], explanation, at=point, residual=size)

    @cached_property
    def taylor(self) -> Verdict:
        """The Fourier modes on the circle are the Laurent coefficients, and those of negative powers must vanish."""
        modes, radius = [mode / self.nodes for mode in _fourier(self.circle)], self.disc.radius
        order = max(range(1, self.nodes // 8 + 1), key=lambda k: abs(modes[-k]))
        size = abs(modes[-order])
        if size <= self.tolerance:
            coefficients = [mode / radius**k for k, mode in enumerate(modes[:_COEFFICIENTS])]
            errors = [self.tolerance / radius**k for k in range(_COEFFICIENTS)]
            explanation = "The series on the circle has no negative powers."
            return _verdict("holds", explanation, coefficients=coefficients, coefficient_errors=errors)

        def mode(places: Numbers, values: Numbers) -> Number:
            return mpmath.fdot([place**order for place in places], values) / len(places)

        explanation = f"On the circle the series has a term of power -{order} and size {shown(size, 3)}"
        return self._unmet(mode, explanation, power=-order)

    @cached_property
    def zeros(self) -> Verdict:
        """The function's own zeros are harmless. A logarithm jumps if what it is the logarithm of has one."""
        if self._jump is not None:
            return self._discontinuity(*self._jump)
        if self.cauchy_integral.status == "undecided" or self.taylor.status == "undecided":
            return _verdict("undecided", f"{self.nodes} nodes are too few to follow the function round the circle.")

        def phase(turn: Turn) -> Number | None:
            value = self.disc.on_circle(turn)
            return mpmath.arg(value) if abs(value) > self.tolerance else None

        count = winding(phase, self.nodes)
        if count is not None and count < 0 and self.taylor.status == "fails":
            explanation = f"The function winds {count} times about 0, which no analytic function does."
            return _verdict("fails", explanation, winding=count)
        words = "its zeros could not be counted" if count is None else f"its winding number is {count}"
        return _verdict("holds", f"No jump was found on the circle, and {words}.", winding=count)

    @cached_property
    def _jump(self) -> tuple[Turn, Number] | None:
        if self.cauchy_integral.status == self.taylor.status == "holds":
            return None
        return find_jump(self.disc, self.nodes, _CLEARLY * self.tolerance, self.resolution)

    def _discontinuity(self, turn: Turn, jump: Number) -> Verdict:
        point, sheets = self.disc.point(direction(turn)), jump / (2j * mpmath.pi)
        explanation = f"The function jumps by {shown(mpmath.chop(jump, abs(jump) / 1e4), 4)} at {shown(point)}."
        count = None
        if mpmath.nint(sheets.real) and abs(sheets - mpmath.nint(sheets.real)) < 1e-3:
            count = winding(lambda each: self.disc.on_circle(each).imag, self.nodes)
        if count:
            explanation += f" It is like a logarithm of a function whose zeros less poles in the disc number {count}."
        elif count == 0:
            explanation += " Its exponential does not wind, so it may be a logarithm on the wrong branch."
        return _verdict("fails", explanation, at=point, jump=jump, exponential_winding=count)

    def _unmet(self, residual: Callable[[Numbers, Numbers], Number], explanation: str, /, **facts: Any) -> Verdict:
        """A residual above the tolerance fails if it is the same on half the nodes, and on unrelated ones."""
        roots = _roots(self.nodes)
        value = residual(roots, self.circle)

        def agrees(places: Numbers) -> bool:
            change = abs(residual(places, list(map(self.disc.at, places))) - value)
            return bool(abs(value) > _CLEARLY * (change + self.tolerance))

        # Nested nodes share their aliases: z¹⁰²³ is conj z on all of them.
        if agrees(roots[::2]) and agrees([root * mpmath.expj(1) for root in _roots(self.nodes // 2 + 1)]):
            return _verdict("fails", f"{explanation}.", **facts)
        advice = "A singularity may lie near the circle; try another radius."
        return _verdict("undecided", f"{explanation}, which has not settled at {self.nodes} nodes. {advice}", **facts)


def _verdict(status: Status, explanation: str, **facts: Any) -> Verdict:
    extent: Any = {"holds": "everywhere", "fails": "nowhere"}.get(status, "unknown")
    return Verdict(status, explanation, extent, "numerical", facts)


def _roots(count: int) -> Numbers:
    return _roots_at(count, mpmath.mp.prec)


@cache
def _roots_at(count: int, _precision: int) -> Numbers:
    return list(map(direction, turns(count)))


def _fourier(values: Numbers) -> Numbers:
    """The discrete Fourier transform, for a length that is a power of two."""
    if len(values) == 1:
        return values
    evens, odds, roots = _fourier(values[::2]), _fourier(values[1::2]), _roots(len(values))
    pairs = [(even, odd * roots[-k]) for k, (even, odd) in enumerate(zip(evens, odds, strict=True))]
    return [a + b for a, b in pairs] + [a - b for a, b in pairs]
