"""How fast a chain converges: the distance to its stationary law, and its eigenvalues."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

from flint import fmpq

from exactmarkov.algebra.numbers.rationals import to_decimal
from exactmarkov.algebra.numbers.reals import bits_for
from exactmarkov.asks.types import Assignments, NumberLike, Whole
from exactmarkov.chains.asks import arguments
from exactmarkov.chains.asks.arguments import rational_above
from exactmarkov.chains.chain import Chain
from exactmarkov.chains.finite import HasChain
from exactmarkov.chains.maths.generators import exit_rates
from exactmarkov.chains.maths.mixing import Distance
from exactmarkov.core import limits
from exactmarkov.core.characters import printable
from exactmarkov.core.states import Label
from exactmarkov.errors import InvalidInput, shortened, unknown
from exactmarkov.plots.models import rational_chain_of
from exactmarkov.plots.picture import BLUE, GREY, RED, Picture, coordinate, plain_logarithms

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_POINTS = 64
_FEWEST_STEPS = 10
_BITS = bits_for(60)  # As for the mixing time, whose powers are kept.


def convergence(
    model: HasChain,
    epsilon: NumberLike = "1/4",
    start: Label = None,
    n: Whole | None = None,
    scale: str = "linear",
    at: Assignments | None = None,
) -> Picture:
    """The total-variation distance to π up to step n, from one start or the worst, with the exact mixing time.

    >>> convergence(Chain("[0.8 0.2; 0.3 0.7]"), epsilon="1/100")
    <Distance to π from the worst start: the mixing time for ε = 1/100 is 6>
    """
    chain = rational_chain_of(model, at)
    if not isinstance(chain, Chain):
        raise InvalidInput("this picture counts steps, so it needs a chain in discrete time, such as a uniformization")
    if scale not in ("linear", "log"):
        raise unknown("scale", scale, ["linear", "log"])
    limits.CURVE_STATES.check(len(chain), "the chain")
    bound = rational_above(epsilon, "epsilon", above=0, example="1/4")
    height = coordinate(bound, "epsilon")
    distance = Distance(chain.stored, chain.read_starts(start))
    found = distance.mixing_time(bound)
    time = int(found) if isinstance(found, fmpq) else None
    last = max(_FEWEST_STEPS, 3 * (len(chain) if time is None else time)) if n is None else arguments.steps(n)
    stride = 1 << (last // _POINTS).bit_length()  # Its multiples take few matrix products.
    steps = sorted({*range(0, last, stride), last, min(time or 0, last)})
    values = [_nearest_double(distance, step) for step in steps]
    level = str(bound) if len(str(bound)) < 15 else to_decimal(bound, 3)
    origin = "the worst start" if start is None else shortened(printable(start), 30)
    outcome = f"it never falls to ε = {level}" if time is None else f"the mixing time for ε = {level} is {time}"
    title = f"Distance to π from {origin}: {outcome}"

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot(xlabel="n", ylabel="total-variation distance")
        axes.set_title(title, wrap=True)
        axes.plot(list(map(float, steps)), values, color=BLUE, marker="o" if stride == 1 else "", markersize=4)
        axes.axhline(height, color=GREY, linestyle="--", linewidth=1, label=f"ε = {level}")
        if time is not None and time <= last:
            axes.axvline(float(time), color=RED, linestyle=":", label=f"mixing time, {time}")
        if scale == "log" and any(values):
            axes.set_yscale("log")
            plain_logarithms(axes.yaxis)
        else:
            axes.set_ylim(-0.02, 1.02)
        axes.locator_params(axis="x", integer=True)
        axes.legend(loc="best")

    return Picture(title, draw)


def _nearest_double(distance: Distance, steps: int) -> float:
    """From an enclosure, since exact powers grow long."""
    if not steps:
        return float(distance.exactly_after(0))
    ball = distance.ball_after(steps, _BITS)
    if not ball.rad() <= 1e-9 * abs(ball.mid()):
        ball = distance.ball_after(steps, 10 * _BITS)
    return float(ball) if ball > 0 else 0.0


# Eigenvalues in the complex plane.


def eigenvalues(model: HasChain, at: Assignments | None = None) -> Picture:
    """The eigenvalues in the unit disc or, for a generator, in the disc that its largest exit rate gives.

    >>> eigenvalues(Chain("[0.8 0.2; 0.3 0.7]"))
    <Eigenvalues of P: after the leading one, the largest modulus is about 0.5>
    """
    chain = rational_chain_of(model, at)
    spectrum, is_discrete = chain.eigenvalues(), isinstance(chain, Chain)
    rates = [] if is_discrete else exit_rates(chain.stored)
    radius = max((coordinate(rate, "a rate") for rate in rates if rate), default=1.0)
    points = [complex((x.lower + x.upper) / 2, (y.lower + y.upper) / 2) for x, y in spectrum.enclosures(17)]
    places, repeats = dict(zip(spectrum.entries, points, strict=True)), Counter(spectrum.entries)
    centre = 0.0 if is_discrete else -radius
    second = max((abs(z) if is_discrete else z.real for z in points[1:]), default=None)
    measure = "modulus" if is_discrete else "real part"
    heading = f"Eigenvalues of {'P' if is_discrete else 'Q'}"
    remark = "" if second is None else f"after the leading one, the largest {measure} is about {second:.4g}"

    def draw(figure: Figure) -> None:
        from matplotlib.patches import Circle

        figure.set_size_inches(4.8, 5.1)
        axes = figure.add_subplot(title=heading, xlabel="real part", ylabel="imaginary part", aspect="equal")
        axes.add_patch(Circle((centre, 0), radius, facecolor="#f3f7fa", edgecolor=GREY))
        axes.axhline(0, color=GREY, linewidth=0.5)
        axes.axvline(0, color=GREY, linewidth=0.5)
        if second is not None:
            look: dict[str, Any] = {"color": RED, "linestyle": "--", "linewidth": 1}
            mark = (
                axes.add_patch(Circle((0, 0), second, fill=False, **look))
                if is_discrete
                else axes.axvline(second, **look)
            )
            figure.legend([mark], [remark], loc="outside lower center")
        axes.plot([z.real for z in places.values()], [z.imag for z in places.values()], "o", color=BLUE, markersize=5)
        for value, z in places.items():
            if repeats[value] > 1:
                axes.annotate(f"×{repeats[value]}", (z.real, z.imag), (0, 6), textcoords="offset points", ha="center")
        axes.locator_params(nbins=5)

    return Picture(f"{heading}: {remark}".removesuffix(": "), draw)
