"""Taking longer words until an enclosure is as deep or as narrow as was asked."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import accumulate, islice

from flint import arb

from exactmarkov import limits
from exactmarkov.domains.enclosures import Enclosure
from exactmarkov.errors import LimitExceeded
from exactmarkov.hmm.asymptotics.bounds import Bounds, Ends
from exactmarkov.progress import progress

# With neither a depth nor a width, the work stops at whichever of these comes first.
_USUAL_WIDTH, _USUAL_SIZE = Fraction(1, 10**15), 200_000
_LEAST_BITS, _GUARD_BITS = 128, 32


def bits_for_width(width: Fraction | None) -> int:
    return max(_LEAST_BITS, int(1 / width).bit_length() + _GUARD_BITS if width else 0)


def enclose(bounds: Bounds, unit: arb, depth: int | None, width: Fraction | None) -> Enclosure:
    """The rate divided by `unit`. Given both a depth and a width, it stops at the first that is reached."""

    def enclosure(ends: Ends) -> Enclosure:
        return Enclosure.between(ends[0] / unit, ends[1] / unit)

    is_usual, is_fixed = depth is None and width is None, depth is not None and width is None
    totals: Iterable[int] = islice(accumulate(bounds.sizes), depth or limits.WORD_LENGTH.most)
    if is_fixed:  # Refused before any work is done.
        totals = [_checked(total, f"depth {depth}") for total in totals]
    best = enclosure(bounds.always)
    with progress() as show:
        for length, total in enumerate(totals, 1):
            if is_usual and length > 1 and total > _USUAL_SIZE:
                break
            _checked(total, f"depth {length - 1} gives {best}, and the next")
            show(f"words of length {length}" + (f" of {depth}" if is_fixed else f"; so far {best}"))
            ends = next(bounds.by_depth)
            if is_fixed and length != depth:
                continue
            found = enclosure(ends())
            best = Enclosure(max(best.lower, found.lower), min(best.upper, found.upper))
            if best.width <= (width or _USUAL_WIDTH):
                return best
    if width is not None and depth is None:
        most = limits.WORD_LENGTH
        raise LimitExceeded(f"the limit of {most.most:,} {most.unit} gives only {best}; ask for a larger width")
    return best


def _checked(total: int, subject: str) -> int:
    limits.WORDS.check(total, subject)
    return total
