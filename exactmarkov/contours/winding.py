"""Following a function once round the circle: where it jumps, and how often it winds about zero."""

from collections.abc import Callable
from itertools import pairwise

import mpmath

from exactmarkov.contours.disc import Disc, Turn, turns
from exactmarkov.domains.arithmetic import Number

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
