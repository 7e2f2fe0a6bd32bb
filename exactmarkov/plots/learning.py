"""Where recursive maximum likelihood went, and how fast."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from exactmarkov.asks.types import Assignments, NumberLike, Observations
from exactmarkov.errors import InvalidInput, Undefined, located
from exactmarkov.hmm.asks.learning import RecursiveML
from exactmarkov.hmm.float64.doubles import doubles
from exactmarkov.hmm.hmm import HMM
from exactmarkov.hmm.learning.slopes import Tangent
from exactmarkov.plots.models import hmm_of, one_sequence
from exactmarkov.plots.picture import BLUE, INK, RED, Picture, plain_logarithms

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROWS = 10_000
_POINTS = 250


def recursive_ml(
    model: HMM,
    observations: Observations,
    start: Assignments,
    c: NumberLike | None = None,
    n0: NumberLike | None = None,
    a: NumberLike | None = None,
    limit: Assignments | None = None,
    exponent: NumberLike = 2,
    at: Assignments | None = None,
) -> Picture:
    """The trajectory and the rate of one pass of recursive maximum likelihood, with steps c/(n + n0)^a."""
    sequence = one_sequence(hmm_of(model), observations)
    run = RecursiveML(model, start, c=c, n0=n0, a=a, every=len(sequence) // _ROWS + 1, at=at)
    return trajectory(run.feed(sequence), limit, exponent)


def trajectory(run: RecursiveML, limit: Assignments | None = None, exponent: NumberLike = 2) -> Picture:
    """The same for a run that you have fed. `limit` and `exponent` are as for its `rates`."""
    if not isinstance(run, RecursiveML):
        raise InvalidInput("this picture is of a RecursiveML run; for a model and observations, ask for recursive_ml")
    steps, clock, estimates = run.trajectory
    if len(steps) < 3:
        raise InvalidInput("the trajectory is too short to draw; feed more observations, or lower `every`")
    model, end = run._recursion.model, np.asarray(run.estimate)
    if limit is not None:
        with located("limit"):
            end = doubles(list(Tangent(model, model.substituted(limit)).point.values()))
    try:
        allowed, measured = run.rates(exponent, limit).distance
    except Undefined:  # The theorem does not speak of these step sizes.
        allowed = measured = None
    rows = np.unique(np.geomspace(1, len(steps) - 1, _POINTS).round().astype(int))
    steps, clock, estimates, names = steps[rows], clock[rows], estimates[rows], run.symbols
    distances = np.linalg.norm(estimates - end, axis=1)
    slopes = [
        (measured, RED, "-", f"measured rate, {measured or 0:.2f}"),
        (allowed, INK, "--", f"allowed rate, {allowed}"),
    ]

    def draw(figure: Figure) -> None:
        figure.set_size_inches(9, 3.8)
        left, right = figure.subplots(1, 2)
        left.set(title="The estimate", xlabel="observations", xscale="log")
        for name, values, last in zip(names, estimates.T, end, strict=True):
            (line,) = left.plot(steps, values, linewidth=1.2, label=f" {name}")  # A legend drops what starts with _.
            if limit is not None:
                left.axhline(last, color=line.get_color(), linestyle=":", linewidth=1)
        left.legend(loc="center left", bbox_to_anchor=(1, 0.5), ncols=len(names) // 16 + 1)
        target = "the last estimate" if limit is None else "the limit"
        right.set(title=f"Distance to {target}", xlabel="clock: 1 plus the step sizes so far")
        if (apart := distances > 0).any():
            right.loglog(clock[apart], distances[apart], color=BLUE, linewidth=1.2)
            right.set_ylim(right.get_ylim())
            late = slice(apart.sum() // 2, None)  # The slopes pass through the middle of this part.
            x, y = (np.exp(np.log(each[apart][late]).mean()) for each in (clock, distances))
            for rate, colour, style, label in slopes:
                if rate is not None and abs(rate) < 100:
                    right.plot(clock, y * (clock / x) ** -float(rate), style, color=colour, linewidth=1, label=label)
                    right.legend(loc="lower left")
            plain_logarithms(right.xaxis, right.yaxis)
        plain_logarithms(left.xaxis)

    return Picture(f"Recursive maximum likelihood over {run.count} observations", draw)
