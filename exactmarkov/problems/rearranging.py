"""Right answers that are laid out otherwise than the true value is."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, islice

from exactmarkov import graph
from exactmarkov.errors import Ambiguous, Undecided
from exactmarkov.reading.layout import fits
from exactmarkov.reading.shapes import Layout
from exactmarkov.values import Array, Matrix, Vector

IsRight = Callable[[int, int], bool]  # Whether the cell written at one position gives the true entry at another.
_MOST_ORDERS_TRIED = 20_000


def rearranged(layout: Layout, like: Array) -> Layout:
    """Cells that have another shape than `like`, placed as that shape alone shows them to be meant."""
    cells, lengths, _ = layout
    if fits(lengths, like.shape):
        return layout
    if isinstance(like, Matrix) and like.roles[0] == "t" and lengths == (len(like),) * like.shape[1]:
        height, width = like.shape  # A trellis with the states down the side.
        return Layout({k % height * width + k // height: cell for k, cell in cells.items()}, (width,) * height)
    if not isinstance(like, Vector):
        return layout
    size = len(like)
    for evident in like.evident:
        kept = [position for position, label in enumerate(like.states) if label not in evident]
        if kept and fits(lengths, (len(kept),)):
            return Layout({kept[k]: cell for k, cell in cells.items()}, (size,))
    if lengths == (size,) * size:  # The limit of Pⁿ, which has the law in every row or in every column.
        for firsts in ([k % size for k in cells], [k // size * size for k in cells]):
            if all(str(cell) == str(cells[first]) for cell, first in zip(cells.values(), firsts, strict=True)):
                return Layout(dict(enumerate(cells[k] for k in sorted(set(firsts)))), (size,))
    return layout


def turned_cells(truth: Matrix, is_right: IsRight) -> list[int] | None:
    """A square trellis without labels may have the times or the states down the side."""
    size, everything = len(truth), range(len(truth.entries))
    turned = [k % size * size + k // size for k in everything]
    is_square = truth.shape == (size, size)
    return turned if is_square and all(map(is_right, everything, turned)) else None


def canonical_cells(truth: Matrix, written: Sequence[int] | None, is_right: IsRight) -> list[int] | None:
    """A canonical form keeps each recurrent class together, and the transient states before them all or after."""
    size = len(truth)
    by_rows = truth if truth.convention == "rows" else truth.transpose()
    successors = [[j for j in range(size) if by_rows.entries[i * size + j]] for i in range(size)]
    closed = [each for each in graph.components(successors) if all(set(successors[i]) <= set(each) for i in each)]
    block = {state: number for number, members in enumerate(closed) for state in members}  # Transient ones have none.

    def is_canonical(order: Sequence[int]) -> bool:
        runs = [number for number, _ in groupby(order, block.get)]
        return len(runs) == len(set(runs)) and None not in runs[1:-1]

    def orders(start: list[int]) -> Iterator[list[int]]:
        """Every start of an order that fits the cells."""
        yield start
        a = len(start)
        for i in (i for i in range(size) if i not in start):
            pairs = [*enumerate(start), (a, i)]
            if all(is_right(a * size + b, i * size + j) and is_right(b * size + a, j * size + i) for b, j in pairs):
                yield from orders([*start, i])

    if written is not None:
        if not is_canonical(written):
            raise Ambiguous("its labels do not keep the transient states, and each recurrent class, together")
        return None
    search = orders([])
    for order in islice(search, _MOST_ORDERS_TRIED):
        if len(order) == size and is_canonical(order):
            return [i * size + j for i in order for j in order]
    if next(search, None) is not None:
        raise Undecided("there are too many orders of the states to try; label the rows and columns")
    return None
