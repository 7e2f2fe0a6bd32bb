"""The choice of a method for each strongly connected block."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain

from flint import fmpq

from exactmarkov.algebra.linear.blocks import Block, Cleared, Quotients, Scaled, cleared
from exactmarkov.algebra.linear.elimination import solve_dense, solve_in_balls, solve_thin, solve_thin_in_balls
from exactmarkov.algebra.linear.enclosing import WANTED, Enclosed, TooWide, length_of
from exactmarkov.algebra.numbers.formulas import Ring

_FEW_STATES = 10
_LONG_PATH = 100
_LARGE = 120
_LONG = 2_000
_FEWEST_IN_BALLS = 300  # On a thin block of fewer states, fractions are as quick.
_LONG_ENTRY = 100  # Bits. With shorter ones, the exact solve is as quick as one in balls.
_FEW_SIDES = 4


def solve_block(block: Block, is_transposed: bool) -> list[Scaled]:
    """The solution for each side. The rarer methods are imported only when they are chosen."""
    if (accuracy := WANTED.get()) is None:
        return _exactly(block, is_transposed)
    kinds: set[type] = {type(constant) for side in block.sides for constant in side.values()}
    is_dear = accuracy.is_for(block.size, len(block.codes), block.values, len(block.sides))
    if (is_dear or Enclosed in kinds) and kinds <= {fmpq, Enclosed} and block.values.is_rational:
        from exactmarkov.algebra.floats.systems import enclose_block

        with suppress(TooWide):
            return enclose_block(block, accuracy.bits)
        if length_of(block.values) > _LONG_ENTRY and 4 * len(block.codes) > block.size**2:
            with suppress(TooWide):
                return solve_in_balls(block, accuracy.bits)
        if places := _thin_order(block, _FEWEST_IN_BALLS):
            return solve_thin_in_balls(block, places)
    if Enclosed in kinds:
        raise TooWide
    return _exactly(block, is_transposed)


def _thin_order(block: Block, least: int) -> Sequence[int] | None:
    """An order of elimination that fills little, for a block of at least that size."""
    if block.size < least or len(block.codes) > 8 * block.size:
        return None
    from exactmarkov.algebra.linear.orders import in_rounds

    return in_rounds(block)


def _exactly(block: Block, is_transposed: bool) -> list[Scaled]:
    size, entries, is_wide = block.size, len(block.codes), len(block.sides) > _FEW_SIDES
    used = () if block.values.is_rational else map(block.values.__getitem__, set(block.codes))
    ring = Ring(chain(used, *(side.values() for side in block.sides)))

    def without_fractions(method: Callable[[Cleared], list[Quotients]]) -> list[Scaled]:
        system, restored = cleared(block, ring, by_columns=is_transposed)
        return restored(method(system))

    if size <= _FEW_STATES and len(ring.symbols) > size + 2 and not is_wide:
        from exactmarkov.algebra.linear.polynomial import solve_by_minors

        return without_fractions(lambda system: solve_by_minors(system, ring))
    if ring.symbols:  # A gcd of polynomials costs many products, so none is taken until the end.
        from exactmarkov.algebra.linear.polynomial import solve_polynomial

        return without_fractions(lambda system: solve_polynomial(system, ring))
    if size >= _LONG_PATH and entries < 3 * size and not is_wide:
        from exactmarkov.algebra.linear import paths

        if places := paths.places(block):  # A product of small matrices, in time near that of writing the answer.
            return without_fractions(lambda system: paths.solve_path(system, places))
    if size < _LONG and entries <= 3 * size and (solved := solve_thin(block)):  # Nothing to set up.
        return solved
    if (order := _thin_order(block, _LONG)) and (solved := solve_thin(block, order)):
        return solved
    if size < _LARGE or 4 * entries > size * size or (is_wide and size < 40 * len(block.sides)):
        return without_fractions(solve_dense)
    from exactmarkov.algebra.linear.lifting import solve_sparse

    return without_fractions(solve_sparse)
