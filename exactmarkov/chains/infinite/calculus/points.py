"""Points at which to look for a witness: rational ones anywhere in a region, and whole values of one symbol."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import combinations
from math import floor

from flint import fmpq

from exactmarkov.algebra.numbers.formulas import ZERO, Scalar, substitute, symbol
from exactmarkov.algebra.regions.conditions import Condition, Point, rational_part
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.regions.transcendental import sign_of
from exactmarkov.errors import InvalidInput, Undecided

_SAMPLES = 4
_MOST_BRANCHES = 200


def sample_points(region: Region, names: Iterable[str]) -> Iterator[dict[str, fmpq]]:
    """A few allowed rational points. As far as can be, no two coordinates are equal and no value comes twice."""
    free = sorted({*names, *region.symbols} - set(region.definitions))
    apart = [Condition(symbol(a) - symbol(b), "!=") for a, b in combinations(sorted(set(names) & set(free)), 2)]
    new = [Condition(symbol(name), "!=") for name in free]
    with suppress(Undecided):
        for attempt in range(_SAMPLES if free else 1):
            point = region.find(*apart, *new) or (region.find() if not attempt else None)
            if point is None or len(rational_part(point)) < len(point):
                return
            yield (at := dict.fromkeys(free, fmpq(1, 2)) | rational_part(point))
            new += [Condition(symbol(name) - at[name], "!=") for name in free]


def sign_at(value: Scalar, point: dict[str, fmpq]) -> int:
    """The sign there, if that is proved to be 1 or -1; otherwise 0."""
    try:
        return sign_of(substitute(value, point))
    except (ZeroDivisionError, InvalidInput, Undecided):
        return 0


def whole_point(region: Region, condition: Condition, name: str, first: int) -> Point | None:
    """An allowed point that meets the condition, with the symbol a whole number from `first` on; None if there is none.

    It is branch and bound: around each real solution the whole numbers are tried, and then the ranges on both sides.
    """
    n, pending = symbol(name), [(first, first), (first + 1, None)][::-1]
    for _ in range(_MOST_BRANCHES):
        if not pending:
            return None
        low, high = pending.pop()
        if low == high:
            with suppress(ZeroDivisionError):
                there = Condition(substitute(condition.value, {name: fmpq(low)}), condition.relation)
                if (point := region.find(there)) is not None:
                    return {**point, name: fmpq(low)}
        elif high is None or low < high:
            inside = Condition(ZERO if high is None else high - n, ">=")
            if (point := region.find(condition, Condition(n - low, ">="), inside)) is not None:
                value = point[name]
                near = max(low, int(value.floor()) if isinstance(value, fmpq) else floor(float(value.digits)))
                near = near if high is None else min(near, high - 1)
                pending += [(near + 2, high), (near + 1, near + 1), (near, near), (low + 1, near - 1), (low, low)]
    raise Undecided(f"it is not known whether {condition} for some whole {name}")
