"""The branch of the log-likelihood at complex parameters: the one continued from the real axis.

Neither the principal logarithm of the likelihood nor a sum of principal logarithms per step is that branch for long
sequences or outliers. So the phase is followed along the straight line from the parameters' real parts.
"""

import math
from collections.abc import Callable
from functools import cache

from flint import fmpq

from exactmarkov.errors import Undecided, Undefined

_NUDGE = fmpq(1, 2**26)
_MOST_STRETCHES = 4000


def whole_turns(log_at: Callable[[fmpq], complex]) -> int:
    """How many times 2πi to add to `log_at(1)`, a logarithm on any branch at a fraction of the way.

    A stretch is accepted when the slopes at its ends are alike and predict its change of phase. A zero near the
    line would upset both, so this is reliable; but it is numerical evidence.
    """
    log_at = cache(log_at)

    def slope(s: fmpq) -> complex:
        change = log_at(s + _NUDGE) - log_at(s)
        return complex(change.real, math.remainder(change.imag, math.tau)) / float(_NUDGE)

    start = log_at(fmpq(0))
    if not math.isfinite(start.real):
        raise Undefined("the likelihood is zero at the real parts of these values, so no branch starts there")
    # Outside the allowed region a likelihood can be negative, and then starts from the principal phase.
    phase, pending = math.pi * round(abs(math.remainder(start.imag, math.tau)) / math.pi), [(fmpq(0), fmpq(1))]
    for _ in range(_MOST_STRETCHES):
        low, high = pending.pop()
        length = float(high - low)
        predicted = (slope(low) + slope(high)) / 2 * length
        change = log_at(high) - log_at(low) - predicted
        miss = complex(change.real, math.remainder(change.imag, math.tau))
        if abs(miss) < 0.25 and abs(slope(high) - slope(low)) * length < 1:
            phase += predicted.imag + miss.imag
        elif high - low > 16 * _NUDGE:
            pending += [((low + high) / 2, high), (low, (low + high) / 2)]
        else:
            raise Undefined("the line from the real axis to these values meets a zero or a pole of the likelihood")
        if not pending:
            return round((phase - log_at(fmpq(1)).imag) / math.tau)
    raise Undecided("the likelihood's phase turns too fast to be followed from the real axis")
