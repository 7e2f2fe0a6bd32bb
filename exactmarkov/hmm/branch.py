"""The branch of the log-likelihood at complex parameters: the one continued from the real axis.

Neither the principal logarithm of the likelihood nor a sum of principal logarithms per step is that branch for long
sequences or outliers. So the phase is followed along the straight line from the parameters' real parts.
"""

from collections.abc import Callable
from functools import cache
from itertools import pairwise

from flint import acb, arb, fmpq

from exactmarkov.domains.arithmetic import balls
from exactmarkov.domains.reals import exact_value
from exactmarkov.errors import Undecided, Undefined

ACCURACY = 130  # Bits after the point that `log_at` must give.
_NUDGE = fmpq(1, 2**100)
_SHORTEST = fmpq(1, 2**60)
_CUT = fmpq(55, 144)  # Far from any simple ratio, so that samples do not fall into step with a periodic entry.
_MOST_STRETCHES = 4000
ON_THE_WAY = "the line from the real axis to these values meets a zero, a pole or a branch cut of the likelihood"


def continued_phase(log_at: Callable[[fmpq], acb], reach: fmpq) -> arb:
    """The imaginary part at the end of the line. `log_at` gives a logarithm, on any branch, at a fraction of the way.

    `reach` is the largest imaginary part of a parameter. A stretch is accepted when the slopes at its ends are alike
    and predict its change. A zero near the line would upset both, so this is reliable; but it is numerical evidence.
    """
    log_at, pieces = cache(log_at), int((2 * reach).ceil()) or 1
    pending = [(fmpq(k, pieces), fmpq(k + 1, pieces)) for k in range(min(pieces, _MOST_STRETCHES + 1))]
    with balls(1000):

        @cache
        def slope(s: fmpq) -> acb:
            return _principal(log_at(s + _NUDGE) - log_at(s)) / _NUDGE

        def change(low: fmpq, high: fmpq) -> arb | None:
            predicted = (slope(low) + slope(high)) * ((high - low) / 2)
            miss = _principal(log_at(high) - log_at(low) - predicted)
            is_smooth = abs(miss) < 0.25 and abs(slope(high) - slope(low)) * (high - low) < 1
            return (predicted + miss).imag if is_smooth else None

        # Outside the allowed region a likelihood can be negative, and then starts from the principal phase.
        phase = arb.pi() if abs(_principal(log_at(fmpq(0))).imag) > 1 else arb(0)
        for _ in range(_MOST_STRETCHES):
            low, high = pending.pop()
            halves = list(pairwise([low, low + _CUT * (high - low), high]))
            changes = [found for half in halves if (found := change(*half)) is not None]
            if len(changes) == 2:
                phase += changes[0] + changes[1]
            elif high - low > _SHORTEST:
                pending += halves
            else:
                raise Undefined(ON_THE_WAY)
            if not pending:
                return phase
    raise Undecided("the likelihood's phase turns too fast to be followed from the real axis")


def turns_between(phase: arb, other: arb | float) -> int:
    """The nearest whole number of turns from `other` up to `phase`."""
    with balls(1000):
        return int((exact_value((phase - other) / (2 * arb.pi())) + fmpq(1, 2)).floor())


def _principal(log: acb) -> acb:
    return log - acb(0, 2 * arb.pi() * turns_between(log.imag, 0))
