"""One strongly connected block of a system, as every method receives it, and as it returns the solution."""

from collections.abc import Callable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from exactmarkov.algebra.linear.sparse import Palette, Row
from exactmarkov.algebra.native.loader import LARGEST, Ints, Kernel, filled
from exactmarkov.algebra.numbers.formulas import ONE, Element, Ring, Scalar
from exactmarkov.core.budget import progress


class Block(NamedTuple):
    """x = Qx + b for each b in `sides`. An entry of Q may be listed in several parts, and they are sorted by row.

    The last unknown is the one most likely to be wanted, and methods make it the cheapest to get.
    """

    size: int
    rows: Ints
    columns: Ints
    codes: Ints
    values: Palette
    sides: list[Row]


class Scaled(NamedTuple):
    """A solution whose entry i is multiple(i) · unit. So a common denominator is cancelled only on demand."""

    multiple: Callable[[int], Scalar]
    unit: Scalar


class Cleared(NamedTuple):
    """A block without fractions: scales[i] z(i) = b(i) + Σ weight · z(column), over the entries of row i."""

    scales: Sequence[Element]
    rows: Ints
    columns: Ints
    weights: Sequence[Element]
    sides: list[Sequence[Element]]


class Quotients(NamedTuple):
    """A solution of a cleared block. A method that has reduced its entries gives those, over 1."""

    numerator: Callable[[int], Element]
    denominator: Element


def cleared(block: Block, ring: Ring, *, by_columns: bool) -> tuple[Cleared, Callable[[list[Quotients]], list[Scaled]]]:
    """The block without fractions, and the way back from its solutions.

    A chain's entries share a denominator within a source state, so Q is cleared by rows, or `by_columns` when it is
    a transpose. The other way would multiply all the denominators together.
    """
    scales, weights = _by_owner(block.columns if by_columns else block.rows, block, ring)
    sides, divisors = [], []
    for side in block.sides:
        if len(side) == block.size and len(set(map(id, side.values()))) == 1:  # As for mean times.
            (top,), divisor = ring.clear([side[0]])
            column = [top] * block.size if by_columns else scales if top == 1 else [top * scale for scale in scales]
        else:
            scaled = side.values() if by_columns else [x * ring.scalar(scales[i]) for i, x in side.items()]
            (tops, divisor), column = ring.clear(scaled), [ring.zero if ring.symbols else 0] * block.size
            for i, top in zip(side, tops, strict=True):
                column[i] = top
        sides.append(column)
        divisors.append(divisor)

    def restored(solution: Quotients, divisor: Element) -> Scaled:
        top, bottom = solution.numerator, solution.denominator * divisor
        unit = ONE if bottom == 1 else ring.fraction(ring.one, bottom)
        return Scaled(lambda i: ring.scalar(top(i) * scales[i] if by_columns else top(i)), unit)

    return Cleared(scales, block.rows, block.columns, weights, sides), lambda found: [*map(restored, found, divisors)]


def _by_owner(owners: Ints, block: Block, ring: Ring) -> tuple[Sequence[Element], Sequence[Element]]:
    """The least common denominator of each owner's entries, and each entry times that of its owner."""
    size, codes, values = block.size, block.codes, block.values
    if not ring.symbols and values.words:
        words = filled(size, 1), filled(len(codes))
        if _clear.for_work(2 * len(codes))(owners, codes, len(codes), *values.words, *words):
            return words
    edges: list[list[int]] = [[] for _ in range(size)]
    for edge, owner in enumerate(owners):
        edges[owner].append(edge)
    scales, weights = [], [ring.zero] * len(codes)
    for owned in edges:
        tops, scale = ring.clear([values[codes[edge]] for edge in owned])
        scales.append(scale)
        for edge, top in zip(owned, tops, strict=True):
            weights[edge] = top
    return scales, weights


@Kernel
def _clear(owners: Ints, codes: Ints, count: int, tops: Ints, bottoms: Ints, scales: Ints, weights: Ints) -> int:
    """Whether machine integers were enough."""
    for edge in range(count):
        scale, bottom = scales[owners[edge]], bottoms[codes[edge]]
        shared, rest = bottom, scale % bottom
        if rest:
            while rest:
                shared, rest = rest, shared % rest
            if scale > LARGEST // (bottom // shared):
                return 0
            scales[owners[edge]] = scale * (bottom // shared)
    for edge in range(count):
        top, bottom = tops[codes[edge]], bottoms[codes[edge]]
        if top > bottom or -top > bottom:
            return 0
        weights[edge] = top * (scales[owners[edge]] // bottom)
    return 1


# An order of elimination that keeps a sparse block sparse.

_MOST_FILL = 3_000_000  # Among the unknowns that are left. Each new entry takes over 100 bytes here.


def least_fill(system: Cleared) -> tuple[list[int], int]:
    """Each unknown's place in the order, which leaves the last one last, and a bound on the entries of the factors."""
    size = len(system.scales)
    order: dict[int, int] = {}
    with progress() as show:
        for i, entries in _while_sparse(system):
            order[i] = entries
            if len(order) % 64 == 0:
                show(f"ordering: {len(order):,} of {size:,} unknowns")
    places = [0] * size
    for place, i in enumerate(order | dict.fromkeys(range(size))):
        places[i] = place
    return places, sum(order.values()) + (size - len(order)) ** 2


def _while_sparse(system: Cleared) -> Iterator[tuple[int, int]]:
    """Unknowns by Markowitz's rule, the fewest sources times ends first, with the entries in their row and column."""
    size = len(system.scales)
    sources: list[set[int]] = [set() for _ in range(size)]
    ends: list[set[int]] = [set() for _ in range(size)]
    for i, j in zip(system.rows, system.columns, strict=True):
        if i != j:
            ends[i].add(j)
            sources[j].add(i)
    queue = [len(sources[i]) * len(ends[i]) * size + i for i in range(size - 1)]
    heapify(queue)
    left, fill = size, 0
    while queue:
        cost, i = divmod(heappop(queue), size)
        inward, outward = sources[i], ends[i]
        if not inward or cost > (now := len(inward) * len(outward)):
            continue
        if cost < now:  # A rise is noticed only here, which spares most of the pushing.
            heappush(queue, now * size + i)
            continue
        if 3 * cost > left * left > 100 or fill > _MOST_FILL:  # The rest will be full, in any order.
            return
        yield i, len(inward) + len(outward)
        for neighbours, changed, other, added in ((inward, ends, sources, outward), (outward, sources, ends, inward)):
            for k in neighbours:
                found = changed[k]
                before = len(found)
                found |= added
                found.discard(k)
                found.remove(i)
                fill += len(found) - before
                if len(found) < before and k < size - 1:
                    heappush(queue, len(found) * len(other[k]) * size + k)
        left, fill = left - 1, fill - len(inward) - len(outward)
        inward.clear()
        outward.clear()
